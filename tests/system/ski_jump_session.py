"""Two ski jumps in a real OpenXR session, whose controllers are moved through Monado's socket."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driving import frames, module, run_modal, until
from headset import eye, flown, live, state, tap
from monado import Person

review = module("addon.ui.flight_review")
ridgelift, scene = bpy.ops.ridgelift, bpy.context.scene


def one_jump(person, late_by):
    """By the trigger. Time is slowed near the table, to aim at it in spite of the slow frames."""
    jumper = live.current.flight.jumpers[0]
    live.current._clock.tick = lambda _now: 0.02 if -14 < jumper["x"] < 0 else 0.12
    yield from tap(person, "trigger")
    yield from until(lambda: jumper["to_go"] < (0.33 - late_by) * jumper["speed"])
    person.pressed = {"trigger"}
    yield from until(lambda: jumper["phase"] > 1)
    person.pressed, person.stick = set(), (0, 0.5)
    yield from until(lambda: jumper["wanted_torso"] < 15 or jumper["phase"] > 2)
    person.stick, profile = (0, 0), live.current.flight.course.profile
    yield from until(lambda: jumper["z"] - profile.height(jumper["x"]) < 1.9)
    yield from tap(person, "trigger")
    for _ in until(lambda: live.current._view.notice):
        assert eye().z > profile.height(eye().x) + 0.3
        assert abs((state().viewer_pose_rotation @ Vector((0, 0, -1))).z) < 1e-3, "the view pitched"
        yield
    return live.current.flight.score, jumper.copy()


def ski_jumping():
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    ridgelift.add_ski_hill()
    for name in (
        "surroundings",
        "stands",
        "signs",
        "fences",
        "start_gates",
        "lines",
    ):  # They slow the frames.
        setattr(bpy.context.object.ridgelift_hill, name, False)
    scene.ridgelift.gate, person = 24, Person()
    module("addon.session.flight_files").scores_file().unlink(missing_ok=True)
    ridgelift.bake_jump()
    skin = bpy.context.object.children[0]
    ridgelift.fly(mode="SKI_JUMP")
    yield from until(lambda: live.current.tracker.sees_head)
    assert not skin.visible_get()
    yield from tap(person, "trigger")
    assert (eye() - Vector((-80.8, 0, 43.1))).length < 0.3
    good, first = yield from one_jump(person, 0)
    for person.stick in ((1, 0), (0, 0)) * 2:  # The take-off, and then the side view.
        yield from frames(3)
    assert live.current.activity._page == 2
    yield from flown(0.5)
    yield from tap(person, "trigger")
    late, second = yield from one_jump(person, 0.2)
    assert abs(first["timing"]) < 0.05 < 0.15 < second["timing"]
    assert good.distance > max(late.distance + 15, 110)
    assert good.total > late.total
    assert str(good.total) in module("addon.session.flight_files").scores_file().read_text()
    ridgelift.end_flight()
    yield from until(lambda: not state())
    assert skin.visible_get()
    ridgelift.fly(replay=str(review.current.flight.path))
    yield from flown(0.5)


run_modal(ski_jumping())
