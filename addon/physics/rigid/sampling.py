"""Playing the scene through to gather the inputs of a rigid-body simulation.

The current frame and the objects' actions are put back afterwards. A performer is a character or a prop in
the bake, and its `target` is the Blender object. An actor is the same thing as the simulation takes it.
Samples are the matrices that Blender plays for it, frame by frame. Keys are plain if there is no NLA strip,
F-curve modifier or extrapolation.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.physics.rigid.actor import Actor, Environment
from ....core.physics.skeleton.settings import LONGEST_BAKE, BakeSettings, SpanSettings
from ....core.runtime.errors import RidgeliftError
from ....core.sports.flight.settings import wind_of
from ...runtime.overrides import all_overridden
from ...scene import timeline, visibility
from ...scene.animated_colliders import ColliderSampler, restoring_frame
from ..force_fields import FieldSampler
from ..skeleton import attachments
from . import bake_actions, channels, original_values, restarts
from .bone_controls import ActorSampler
from .cannons import CannonSampler
from .pushes import PushSampler
from .simulated_objects import Samples, SimulatedObject


@dataclass
class SampledScene:
    """The inputs of a simulation, which hold no Blender data."""

    frames: range
    actors: list[Actor]  # the characters and props
    environment: Environment  # colliders, pushes, wind and gravity
    notes: list[str]  # warnings for the user


def frames_of(scene: Any, settings: SpanSettings) -> range:
    """Return the frames to key. They differ from Start and End where the scene has Time Stretching."""
    start = settings.start or scene.frame_start
    end = settings.end or scene.frame_end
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
    """Speed up frame changes by turning off the modifiers of the targets' skins, and restore the frame.

    The targets are evaluated even at frames at which they are hidden.
    """
    meshes = (mesh for mesh in context.scene.objects if mesh.type == "MESH" and mesh not in targets)
    skins = (mesh for mesh in meshes if attachments.holder_of(mesh, targets))
    modifiers = [modifier for skin in skins for modifier in skin.modifiers]
    with (
        restoring_frame(context.scene),
        all_overridden(modifiers, "show_viewport", False),
        visibility.evaluating(context, targets),
    ):
        yield


def played(context: Any, performers: Sequence[SimulatedObject], frames: range) -> list[Samples]:
    """Return the matrices that each object plays at these frames."""
    all_samples = [Samples() for _ in performers]
    targets = [performer.target for performer in performers]
    for frame in frames:
        context.scene.frame_set(frame)
        for performer, target, samples in zip(performers, targets, all_samples, strict=True):
            performer.sample(target, samples)
    return all_samples


def gather(
    context: Any,
    performers: list[SimulatedObject],
    settings: BakeSettings,
    on_frame: Sequence[Callable[[], None]] = (),
    needs_floor: bool = True,
) -> SampledScene:
    """Return the simulation's inputs, and fill in the performers' samples, which writing the keys needs.

    The functions `on_frame` are called at every frame. If it `needs_floor`, a scene with no collider gets a
    note. Earlier bakes are first updated, for good, with renamed bones and with the user's unkeyed moves.
    """
    targets = [performer.target for performer in performers]
    frames = frames_of(context.scene, settings)
    for performer, target in zip(performers, targets, strict=True):
        channels.check_breakable(target, performer.ragdoll)
    bake_actions.follow_renames(targets)
    restarts.adopt(context, performers, frames.start)
    with ExitStack() as stack:
        # A retimed performer drops its earlier bake, and is sampled with the animation from before that.
        if retimed := [performer.target for performer in performers if performer.is_retimed]:
            stack.enter_context(restoring_frame(context.scene))
            for target in retimed:
                stack.enter_context(bake_actions.rewound(target))
        return _sample_scene(context, performers, frames, settings, on_frame, needs_floor)


def _sample_scene(
    context: Any,
    performers: list[SimulatedObject],
    frames: range,
    settings: BakeSettings,
    on_frame: Sequence[Callable[[], None]],
    needs_floor: bool,
) -> SampledScene:
    """Return the simulation's inputs, from one pass over the frames."""
    scene = context.scene
    targets = [performer.target for performer in performers]
    props = [target for target in targets if target.type != "ARMATURE"]
    obstacles = attachments.apart_from(context, targets)  # the objects that follow none of the targets
    pushes = PushSampler(context)
    cannons = CannonSampler.all_of(context, targets)
    # Of the objects whose visibility is keyed: the keyed properties, and whether they hide it at each frame.
    switches = {
        target: keyed for target in (*props, *pushes.arrows) if (keyed := visibility.keyed_switches(target))
    }
    hidden: dict[Any, list[bool]] = {target: [] for target in switches}
    winds = []
    fields = FieldSampler(context)
    with scrubbing(context, targets):
        colliders = ColliderSampler.of(context, obstacles, frames)
        actors = [ActorSampler(performer, performers) for performer in performers]
        samplers = [*(actor.sample for actor in actors), *(cannon.sample for cannon in cannons), *on_frame]
        for frame in range(frames.start - 1, frames.stop):  # The frame before gives the starting velocity.
            scene.frame_set(frame)
            for performer, target in zip(performers, targets, strict=True):
                performer.sample(target, performer.samples)
            if frame not in frames:
                continue
            for sample in samplers:
                sample()
            colliders.sample(context)
            pushes.sample()
            fields.sample()
            for target, flags in hidden.items():
                flags.append(visibility.is_hidden(target, switches[target]))
            winds.append((*wind_of(scene.ridgelift.wind_speed, scene.ridgelift.wind_from), 0))
        _sample_around(context, performers, frames, settings)
    for performer in performers:
        # The samples are from the earlier bake, and are corrected for what the user has moved since.
        restarts.apply_to_samples(performer, frames.start)

    environment = replace(
        colliders.environment(scene, frames.start),
        pushes=pushes.pushes(hidden),
        winds=np.array(winds, float),
        fields=fields.fields(),
        cannons=[cannon.cannon() for cannon in cannons],
        hidden={index: np.array(hidden[target]) for index, target in enumerate(targets) if target in hidden},
    )
    notes = [note for performer in performers for note in performer.notes()]
    notes += colliders.notes(needs_floor and any(environment.gravity))
    return SampledScene(
        frames, [actor.actor(frames.start, environment.fps) for actor in actors], environment, notes
    )


def _sample_around(
    context: Any, performers: list[SimulatedObject], frames: range, settings: BakeSettings
) -> None:
    """Record what plays before the bake, and the original animation under an earlier bake and after it.

    The original animation goes in each baked performer's `source`, and the rest in its `outside`.
    """
    scene = context.scene
    _sample_outside(scene, performers, range(min(scene.frame_start, frames.start - 1), frames.start))
    with ExitStack() as stack:
        if baked := [performer for performer in performers if bake_actions.record_of(performer.target)]:
            for performer in baked:
                stack.enter_context(bake_actions.unbaked(performer.target))
            originals = played(context, baked, range(frames.start - 1, frames.stop))
            for performer, samples in zip(baked, originals, strict=True):
                performer.source = samples
        if settings.blend_out:
            _sample_outside(scene, performers, range(frames.stop, max(scene.frame_end, frames.stop) + 1))


def _sample_outside(scene: Any, performers: Sequence[SimulatedObject], frames: range) -> None:
    """Record, at frames outside the bake, the values of the properties that it will key.

    Where the new action will inherit plain keys for those frames, the first and the last frame are enough.
    The values go in each performer's `outside`, by data path and frame.
    """
    targets = [performer.target for performer in performers]
    pairs = list(zip(performers, targets, strict=True))
    all_paths = [channels.paths_of(target, performer.ragdoll) for performer, target in pairs]
    inherits_keys = all(
        channels.has_plain_keys(target) and not (performer.source and frames.start > scene.frame_start)
        for performer, target in pairs
    )
    for frame in sorted({frames[0], frames[-1]}) if inherits_keys else frames:
        scene.frame_set(frame)
        for (performer, target), paths in zip(pairs, all_paths, strict=True):
            for path in paths:
                performer.outside.setdefault(path, {})[frame] = original_values.value_at(target, path)
