"""Playing the scene through once, to gather all that a simulation needs. The scene is left as it was."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor, Environment, Push
from ....core.physics.skeleton.settings import LONGEST_BAKE, BakeSettings, SpanSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.sports.flight.settings import wind_of
from ...runtime.overrides import all_overridden
from ...scene import coordinates, timeline, visibility
from ...scene.animated_colliders import ColliderSampler, keeping_frame
from ..skeleton import attachments
from . import channels, held, restarts, takes
from .bone_controls import Director
from .cannons import CannonSampler
from .performers import Samples, SimulatedObject


@dataclass
class SampledScene:
    frames: range
    actors: list[Actor]
    environment: Environment
    notes: list[str]


def frames_of(scene: Any, settings: SpanSettings) -> range:
    """Return the frames of the animation to bake. Start and End are frames of the timeline."""
    start, end = settings.start or scene.frame_start, settings.end or scene.frame_end
    if end <= start:
        raise RidgeliftError(f"the bake must end after it starts, but is from frame {start} to {end}")
    first = timeline.animation_frame(scene, start)
    last = max(timeline.animation_frame(scene, end), first + 1)
    frames = range(first, last + 1)
    if len(frames) > LONGEST_BAKE:
        raise RidgeliftError(f"a bake can have {LONGEST_BAKE:,} frames, and this has {len(frames):,}")
    if isinstance(settings, BakeSettings) and settings.blend_in + settings.blend_out > len(frames):
        raise RidgeliftError(
            f"Blend In and Blend Out are together longer than the bake's {len(frames)} frames"
        )
    return frames


@contextmanager
def scrubbing(context: Any, targets: Sequence[Any]) -> Iterator[None]:
    """Skins are most of the cost of changing the frame, and are not needed."""
    meshes = (each for each in context.scene.objects if each.type == "MESH" and each not in targets)
    modifiers = [each for skin in meshes if attachments.holder_of(skin, targets) for each in skin.modifiers]
    with (
        keeping_frame(context.scene),
        all_overridden(modifiers, "show_viewport", False),
        visibility.evaluating(context, targets),
    ):
        yield


def gather(
    context: Any,
    performers: list[SimulatedObject],
    settings: BakeSettings,
    watchers: Sequence[Callable[[], None]] = (),
    needs_floor: bool = True,
) -> SampledScene:
    """Each of the `watchers` is called at every frame."""
    scene, targets = context.scene, [each.target for each in performers]
    frames = frames_of(scene, settings)
    for performer, target in zip(performers, targets, strict=True):
        channels.check(target, performer.ragdoll)
    takes.follow_renames(targets)
    restarts.adopt(context, performers, frames.start)
    with ExitStack() as stack:
        if retimed := [each.target for each in performers if each.is_retimed]:
            stack.enter_context(keeping_frame(scene))
            for target in retimed:
                stack.enter_context(takes.rewound(target))
        return _sample_scene(context, performers, frames, settings, watchers, needs_floor)


def _sample_scene(
    context: Any,
    performers: list[SimulatedObject],
    frames: range,
    settings: BakeSettings,
    watchers: Sequence[Callable[[], None]],
    needs_floor: bool,
) -> SampledScene:
    scene, targets = context.scene, [each.target for each in performers]
    units = coordinates.units_per_metre(scene)
    others = attachments.apart_from(context, targets)
    pushers = sorted(
        (each for each in context.view_layer.objects if is_push(each) and visibility.can_show(context, each)),
        key=lambda each: each.name,
    )
    pushes: list[list[Floats]] = []
    winds, gunners = [], CannonSampler.all_of(context, targets)
    props = [target for each, target in zip(performers, targets, strict=True) if not each.shown_by]
    switches = {each: found for each in (*props, *pushers) if (found := visibility.keyed_switches(each))}
    hidden = {each: list[bool]() for each in switches}
    with scrubbing(context, targets):
        scenery = ColliderSampler.of(context, others, frames)
        directors = [Director(each, performers) for each in performers]
        for frame in range(frames.start - 1, frames.stop):
            scene.frame_set(frame)
            for performer, target in zip(performers, targets, strict=True):
                performer.sample(target, performer.samples)
            if frame in frames:
                for note in (*(each.note for each in directors), *(each.note for each in gunners), *watchers):
                    note()
                scenery.sample(context)
                for each, series in hidden.items():
                    series.append(visibility.is_hidden(each, switches[each]))
                pushes.append([_push_of(each, units) for each in pushers])
                winds.append((*wind_of(scene.ridgelift.wind_speed, scene.ridgelift.wind_from), 0))
        _sample_around(context, performers, frames, settings)
    for performer in performers:
        restarts.apply_to_samples(performer, frames.start)

    forces = np.array(pushes).reshape(len(frames), len(pushers), 2, 3)
    for at, each in enumerate(pushers):
        forces[hidden.get(each, []), at, 1] = 0
    stage = replace(
        scenery.environment(scene, frames.start),
        pushes=[
            Push(forces[:, at, 0], forces[:, at, 1], each.ridgelift_reach) for at, each in enumerate(pushers)
        ],
        winds=np.array(winds, float),
        cannons=[each.cannon() for each in gunners],
        hidden={at: np.array(hidden[each]) for at, each in enumerate(targets) if each in hidden},
    )
    return SampledScene(
        frames,
        [each.actor(frames.start, stage.fps) for each in directors],
        stage,
        [note for each in performers for note in each.notes()]
        + scenery.notes(needs_floor and any(stage.gravity)),
    )


def _sample_around(
    context: Any, performers: list[SimulatedObject], frames: range, settings: BakeSettings
) -> None:
    """What plays before the bake, and the original animation under and after it."""
    scene, pairs = context.scene, [(each, each.target) for each in performers]
    _sample_outside(scene, pairs, range(min(scene.frame_start, frames.start - 1), frames.start))
    with ExitStack() as originals:
        if baked := [performer for performer, target in pairs if takes.record_of(target)]:
            for each in baked:
                originals.enter_context(takes.unbaked(each.target))
            for each, source in zip(
                baked, played(context, baked, range(frames.start - 1, frames.stop)), strict=True
            ):
                each.source = source
        if settings.blend_out:
            _sample_outside(scene, pairs, range(frames.stop, max(scene.frame_end, frames.stop) + 1))


def played(context: Any, performers: Sequence[SimulatedObject], frames: range) -> list[Samples]:
    samples, targets = [Samples() for _ in performers], [each.target for each in performers]
    for frame in frames:
        context.scene.frame_set(frame)
        for performer, target, each in zip(performers, targets, samples, strict=True):
            performer.sample(target, each)
    return samples


def is_push(target: Any) -> bool:
    return target.type == "EMPTY" and target.empty_display_type == "SINGLE_ARROW"


def _push_of(arrow: Any, units: float) -> Floats:
    matrix = arrow.matrix_world
    return np.array([matrix.translation / units, matrix.col[2].xyz.normalized() * arrow.ridgelift_force])


def _sample_outside(scene: Any, pairs: Iterable[tuple[SimulatedObject, Any]], frames: range) -> None:
    """What the channels play beside the bake. Where their own keys say, its two ends are enough."""
    jobs = [(performer, target, channels.paths_of(target, performer.ragdoll)) for performer, target in pairs]
    is_told = all(
        channels.keys_tell_all(target) and not (performer.source and frames.start > scene.frame_start)
        for performer, target, _ in jobs
    )
    for frame in sorted({frames[0], frames[-1]}) if is_told else frames:
        scene.frame_set(frame)
        for performer, target, paths in jobs:
            for path in paths:
                performer.outside.setdefault(path, {})[frame] = held.value_at(target, path)
