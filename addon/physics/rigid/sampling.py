"""The frames of a bake, and playing the scene to sample the poses of characters and props.

A performer is a character or a prop in the bake, and its `target` is the Blender object.
Samples are the matrices that Blender plays for it, frame by frame. Keys are plain if there is no NLA strip,
F-curve modifier or extrapolation.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from ....core.physics.skeleton.settings import LONGEST_BAKE, BakeSettings, SpanSettings
from ....core.runtime.errors import RidgeliftError
from ...runtime.overrides import all_overridden
from ...scene import timeline, visibility
from ...scene.animated_colliders import restoring_frame
from ..skeleton import attachments
from . import bake_actions, channels, original_values
from .simulated_objects import Samples, SimulatedObject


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
def scrubbing(context: Any, targets: Sequence[Any], spared: Sequence[Any] = ()) -> Iterator[None]:
    """Speed up frame changes by turning off the modifiers of the targets' skins, and restore the frame.

    The targets are evaluated even at frames at which they are hidden. `spared` skins keep their modifiers.
    """
    unchanged = {*targets, *spared}
    meshes = (mesh for mesh in context.scene.objects if mesh.type == "MESH" and mesh not in unchanged)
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


def sample_around(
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
