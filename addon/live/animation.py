"""The scene's own animation in a live session: sampling its colliders beforehand, and showing its frames.

The physics never reads Blender while it runs. It takes the samples, at the time that its step count gives,
and the playhead shows the scene's frame that is nearest to that time.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import bpy
import numpy as np

from ...core.physics.collision.animation import CirculatingCollider, Loop, SceneAnimation
from ...core.physics.collision.collider import MovingCollider, StaticCollider
from ...core.runtime.errors import RidgeliftError
from ..runtime.overrides import all_overridden
from ..scene import animated_colliders, colliders, objects, records, visibility
from ..scene.animated_colliders import ColliderSampler
from ..site import carriers

_MAX_FRAMES = 20_000
_MAX_DEFORMING_VERTICES = 100_000  # in view, which Blender moves and draws afresh at each frame
_MAX_VERTEX_SAMPLES = 15_000_000  # the vertices of all solid meshes that deform, times the frames
_MAX_SAMPLES_WITH_INSTANCES = 2 * _MAX_VERTEX_SAMPLES  # Moving instances can be counted only while sampling.


def loop_of(scene: Any) -> Loop:
    """Return the scene's frame range, as a loop that starts at the current frame."""
    count = scene.frame_end - scene.frame_start + 1
    return Loop(scene.frame_start, count, scene.render.fps / scene.render.fps_base, scene.frame_current)


@dataclass
class SampledAnimation:
    """What moves by itself in a scene."""

    animation: SceneAnimation | None = None  # None if the scene is to stand still
    uids: Collection[int] = ()  # the `session_uid`s of the objects whose colliders are in it
    notes: list[str] = field(default_factory=list)  # for the user

    @classmethod
    def of(cls, context: Any, loop: Loop | None, left_out: Collection[Any] = ()) -> Self:
        """Return the animation of all objects but those `left_out`. The scene stays at its frame.

        With no loop, nothing that moves, or too much that does, the result has no animation.
        """
        if not loop:
            return cls()
        playhead = Playhead(context)
        try:
            return cls._read(context, loop, set(left_out))
        except RidgeliftError as error:
            return cls(notes=[f"The scene's animation does not play: {error}"])
        finally:
            playhead.restore()

    def still_colliders(self, context: Any) -> list[tuple[Any, StaticCollider]]:
        """Return the scene's colliders that are not in the animation, each after its owner."""
        others = {each.session_uid for each in context.view_layer.objects}.difference(self.uids)
        return colliders.gather_with_owners(context, others)

    @classmethod
    def _read(cls, context: Any, loop: Loop, left_out: set[Any]) -> Self:
        scene = context.scene
        context.evaluated_depsgraph_get()  # An edit that is still pending would be taken for animation.
        moving, deforming = animated_colliders.time_dependent_objects(scene, scene.frame_current)
        with context.temp_override(area=None):  # A headset ignores Local View.
            targets = [
                each
                for each in context.view_layer.objects
                if (each.session_uid in moving or visibility.keyed_switches(each))
                and each not in left_out
                and animated_colliders.can_have_surface(each)
                and visibility.can_show(context, each)
                and not records.is_a(each, "plants", "live plants")
            ]
        if not targets:
            return cls()
        lifts = list(filter(carriers.are_standard, targets))
        others = [each for each in targets if each not in lifts]
        solid = [each for each in others if each.ridgelift.collides != "NEVER"]
        _check_size(context, [each for each in others if each.session_uid in deforming], loop)
        if solid and loop.length > _MAX_FRAMES:
            raise RidgeliftError(f"it has over {_MAX_FRAMES:,} frames. Shorten the scene's frame range")
        found: dict[Any, list[MovingCollider] | list[CirculatingCollider]] = {
            each: carriers.colliders_of(scene, each, loop) for each in lifts
        }
        if solid:
            found |= _sample(context, solid, loop, left_out)
        movers = [collider for its in found.values() for collider in its]
        if not movers and len(solid) == len(targets):  # They have keys, but never move.
            return cls()
        return cls(SceneAnimation(loop, movers), {each.session_uid for each in found})


def colliders_as_flown(context: Any, loop: Loop | None) -> tuple[list[StaticCollider], SceneAnimation | None]:
    """Return the colliders that stand still and those that move, for a flight in which this loop played."""
    sampled = SampledAnimation.of(context, loop)
    return [shape for _, shape in sampled.still_colliders(context)], sampled.animation


def _check_size(context: Any, deforming: list[Any], loop: Loop) -> None:
    """Raise an error that names the heaviest of the deforming objects, if they are too much to play."""
    depsgraph = context.evaluated_depsgraph_get()
    counts = {
        each: len(each.evaluated_get(depsgraph).data.vertices) for each in deforming if each.type == "MESH"
    }
    solid = {each: count for each, count in counts.items() if each.ridgelift.collides != "NEVER"}
    for sizes, limit, advice in (
        (counts, _MAX_DEFORMING_VERTICES, "Hide it"),
        (solid, _MAX_VERTEX_SAMPLES // loop.length, "Set its Collides to Never, or shorten the frame range"),
    ):
        if sum(sizes.values()) > limit:
            name = max(sizes, key=sizes.__getitem__).name
            raise RidgeliftError(f"over {limit:,} vertices deform, most of all in {name}. {advice}")


def _sample(
    context: Any, targets: list[Any], loop: Loop, left_out: set[Any]
) -> dict[Any, list[MovingCollider]]:
    """Return the colliders of each of the objects that does move, through the loop and one frame more."""
    frames = range(loop.first, loop.first + loop.length + 1)
    idle = [modifier for each in left_out if not each.library for modifier in each.modifiers]
    with animated_colliders.without_decorations(context.scene), all_overridden(idle, "show_viewport", False):
        sampler = ColliderSampler.of(context, targets, frames)
        for frame in frames:
            context.scene.frame_set(frame)
            sampler.sample(context)
            if sum(each.vertex_samples() for each in sampler.tracked) > _MAX_SAMPLES_WITH_INSTANCES:
                name = max(sampler.tracked, key=lambda each: each.vertex_samples()).target.name
                raise RidgeliftError(f"{name} has too many moving instances. Set its Collides to Never")
    tracks = {each.target: each.moving_colliders() for each in sampler.tracked}
    return {target: its for target, its in tracks.items() if not _stands_still(its, loop)}


def _stands_still(tracks: list[MovingCollider], loop: Loop) -> bool:
    """Return whether an object's colliders are one that is there throughout the loop, and never moves."""
    if len(tracks) != 1 or tracks[0].start > 0 or tracks[0].stop < loop.length:
        return False
    return not (np.ptp(tracks[0].matrices, axis=0).any() or np.ptp(tracks[0].vertices, axis=0).any())


class Playhead:
    """Moves a scene through its frames, and then puts it back."""

    def __init__(self, context: Any) -> None:
        """Remember the frame, and the poses of animated objects and bones, which may not be keyed yet."""
        scene = context.scene
        self._scene_uid = scene.session_uid
        self._frame = scene.frame_current, scene.frame_subframe
        animated = [each for each in scene.objects if each.animation_data and not each.library]
        self._poses = {each.session_uid: _pose_of(each) for each in animated}
        self._unkeyed: dict[int, dict[tuple[str, str], tuple[float, ...]]] | None = None

    def show(self, context: Any, frame: int) -> None:
        """Go to a frame. Blender then evaluates only what depends on time."""
        if frame == context.scene.frame_current:
            return
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        context.evaluated_depsgraph_get()  # A change of frame would hide a pending edit from the handlers.
        if self._unkeyed is None:
            self._find_unkeyed(context.scene)
        context.scene.frame_set(frame)

    def _find_unkeyed(self, scene: Any) -> None:
        """Go to the remembered frame, and keep those of the remembered values that its keys do not give."""
        scene.frame_set(self._frame[0], subframe=self._frame[1])
        self._unkeyed = {}
        for uid, target in objects.by_uid(scene).items():
            if uid in self._poses:
                self._unkeyed[uid] = dict(self._poses[uid].items() - _pose_of(target).items())

    def restore(self) -> None:
        """Go back to the remembered frame, with any poses that were not keyed."""
        if not (
            scene := next((each for each in bpy.data.scenes if each.session_uid == self._scene_uid), None)
        ):
            return
        if self._unkeyed is None:
            self._find_unkeyed(scene)
        else:
            scene.frame_set(self._frame[0], subframe=self._frame[1])
        for uid, target in objects.by_uid(scene).items():
            for (bone, name), value in self._unkeyed.get(uid, {}).items():
                if owner := (target.pose.bones.get(bone) if bone else target):
                    setattr(owner, name, value)


def _pose_of(target: Any) -> dict[tuple[str, str], tuple[float, ...]]:
    """Return the transform properties of an object and its bones, by bone and name. The object's has ""."""
    owners = {"": target} | ({bone.name: bone for bone in target.pose.bones} if target.pose else {})
    return {
        (bone, name): getattr(owner, name)[:] for bone, owner in owners.items() for name in objects.TRANSFORMS
    }
