"""The part of `flight.py` that runs in Blender.

A software renderer cannot draw these scenes at 90 Hz. So meshes are left out of the picture, and the
flight's clock moves 1/90 s each frame. Every frame still has a real rendering between it and the last,
which leaves the caches cold. Times are the main thread's, without its waits for the renderer's cores.
"""

import importlib
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests" / "system"))
bpy, driving, monado = map(importlib.import_module, ("bpy", "driving", "monado"))
live = driving.module("addon.live")
FRAMES = 400  # that are timed in each flight
_WARM_UP_FRAMES = 20
_FRAME_RATE = 90  # Hz
_WIND_SPEED = 4  # m/s
_TERRAIN_SIZE = 3000  # m
_TERRAIN_CELLS = 1000  # along a side, which makes 2 million triangles
_START_HEIGHT = 75  # m
# Each scene's name, its number of trees, and the mode and number of AI hawks of each flight in it
_SCENES = (
    ("2M triangles", 0, [("HAWK", 0), ("BIRD", 0), ("HAWK", 50)]),
    ("2M and 100,000 trees", 100_000, [("HAWK", 50)]),
)

draw_times: list[float] = []  # ms in each call of the session's draw handler
renderer_times: list[float] = []  # ms in each call that the handler makes to the software renderer


def add_mountains(trees: int) -> None:
    """Replace the scene's meshes with a terrain of summed sine waves, and instance cones on it as trees."""
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=_TERRAIN_CELLS, y_subdivisions=_TERRAIN_CELLS, size=_TERRAIN_SIZE
    )
    mesh = bpy.context.active_object.data
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    x, y = positions[:, :2].T
    octaves = (60 / k * np.sin(k * x / 170 + k) * np.cos(k * y / 210) for k in (1, 2.3, 5.1, 11, 23))
    positions[:, 2] = sum(octaves)
    mesh.attributes["position"].data.foreach_set("vector", positions.ravel())
    mesh.update()
    if trees:
        forest = bpy.data.objects.new("Forest", bpy.data.meshes.new("Forest"))
        forest.data.from_pydata(np.random.default_rng(0).choice(positions, trees).tolist(), [], [])
        bpy.context.collection.objects.link(forest)
        bpy.ops.mesh.primitive_cone_add(radius1=3, depth=24)
        bpy.context.active_object.parent = forest
        forest.instance_type = "VERTS"
    bpy.context.scene.camera.location = 0, 0, _START_HEIGHT


def time_calls(owner: Any, name: str, times: list[float]) -> None:
    """Wrap a function of `owner`, so that each call appends this thread's time in it to `times`, in ms."""
    function = getattr(owner, name)

    def timed(*arguments: object) -> Any:
        began = time.thread_time()
        result = function(*arguments)
        times.append(1000 * (time.thread_time() - began))
        return result

    setattr(owner, name, timed)


def one_flight(person: Any, scene: str, mode: str, hawks: int) -> Iterator[None]:
    """Fly by flapping the scripted person's arms, and print a row. Each yield lets Blender run a frame."""
    bpy.context.scene.ridgelift.hawks = hawks
    person.hands = lambda _: monado.arms()
    began = time.perf_counter()
    bpy.ops.ridgelift.fly(mode=mode)
    seconds_to_ready = time.perf_counter() - began
    session = live.current
    yield from driving.until(lambda: not session.is_waiting)
    session._clock.tick = lambda _now: 1 / _FRAME_RATE
    person.hands = lambda _: monado.flapping(session.flight.steps / _FRAME_RATE)
    yield from driving.frames(_WARM_UP_FRAMES)

    tick_times: list[float] = []
    draw_times.clear()
    renderer_times.clear()
    time_calls(session, "tick", tick_times)
    yield from driving.until(lambda: len(tick_times) >= FRAMES)
    mean_draw_time = (sum(draw_times) - sum(renderer_times)) / len(tick_times)
    times = *np.percentile(tick_times, (50, 99, 100)), mean_draw_time
    cells = scene, mode.title(), str(hawks), *(f"{ms:.2f} ms" for ms in times), f"{seconds_to_ready:.1f} s"
    print(f"| {' | '.join(cells)} |", flush=True)
    bpy.ops.ridgelift.end_flight()
    yield from driving.until(lambda: not bpy.context.window_manager.xr_session_state)


def flights() -> Iterator[None]:
    """Make each scene, and time each flight in it."""
    person = monado.Person()
    bpy.context.window_manager.xr_session_settings.show_object_viewport_mesh = False
    driving.view()["area"].spaces.active.show_object_viewport_mesh = False
    bpy.context.scene.ridgelift.wind_speed = _WIND_SPEED
    bpy.ops.ridgelift.fly(device="DESKTOP")  # This loads the kernels.
    bpy.ops.ridgelift.end_flight()
    for scene, trees, cases in _SCENES:
        add_mountains(trees)
        bpy.ops.ridgelift.scatter_thermals()
        for mode, hawks in cases:
            yield from one_flight(person, scene, mode, hawks)


if __name__ == "__main__":
    drawing = driving.module("addon.scene.drawing")
    time_calls(drawing, "_submit", renderer_times)
    time_calls(drawing.blf, "draw", renderer_times)
    time_calls(live.load().Live, "_draw", draw_times)
    driving.run_modal(flights())
