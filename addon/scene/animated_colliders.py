"""Sampling a scene's colliders over the frames of a bake.

An object that does not depend on time becomes a `StaticCollider`: a mesh with a world matrix for each of its
instances. One that does becomes a `MovingCollider`: a mesh with a matrix for each frame, and with vertices
for each frame if it deforms. The solver interpolates those linearly, so a frame in which an object spins fast
is also sampled at subframes.

Matrices give metres. A `frame_index` counts from the bake's first frame. Sets of objects hold `session_uid`s.
An object's keyed switches are those of `hide_viewport` and `hide_render` that are animated. Its shapes are
the meshes that it shows or instances at one frame, each as a `StaticCollider`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import bpy
import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.physics.collision.collider import MovingCollider, StaticCollider
from ...core.physics.rigid.actor import Environment
from ...core.runtime.arrays import Floats, Integers
from ...core.runtime.errors import RidgeliftError
from ..runtime.overrides import all_overridden
from . import attributes, colliders, coordinates, records, scatters, timeline, visibility
from .motion_gauge import MotionGauge

_MAX_TRIANGLES = 5_000_000  # of one animated object
_MAX_VERTEX_SAMPLES = 200_000_000  # the vertices of one deforming object, times the frames
_MAX_SUBFRAME_TRIANGLES = 20_000_000  # all animated triangles, times the subframes of one frame
_SURFACE_TYPES = "MESH", "CURVE", "SURFACE", "FONT", "META"


@contextmanager
def restoring_frame(scene: Any) -> Iterator[None]:
    """Let the caller step through frames, and then restore the current one.

    Meanwhile Time Stretching is off. Plants, and carriers that nothing collides with, are not evaluated.
    """
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        with timeline.unstretched(scene), without_decorations(scene):
            yield
    finally:
        scene.frame_set(frame, subframe=subframe)


@contextmanager
def without_decorations(scene: Any) -> Iterator[None]:
    """Keep Blender from evaluating plants, and those carriers of lifts that bakes pass through."""
    targets = (each for each in scene.objects if not each.library and each.ridgelift.collides != "ALWAYS")
    modifiers = list(filter(None, map(colliders.carrier_modifier, targets)))
    with all_overridden(modifiers, "show_viewport", False), scatters.left_out_of_viewport(scene):
        yield


def time_dependent_objects(scene: Any, frame: int) -> tuple[set[int], set[int]]:
    """Go to a frame, and return the objects that Blender re-evaluated, and those of them that deformed."""
    moving: set[int] = set()
    deforming: set[int] = set()

    def collect_updates(_scene: Any, depsgraph: Any) -> None:
        for update in depsgraph.updates:
            if not isinstance(update.id, bpy.types.Object):
                continue
            # Plants collide as they stand, however they sway or follow the camera.
            deforms = update.is_updated_geometry and not records.is_a(update.id.original, "plants")
            if update.is_updated_transform or deforms:
                moving.add(update.id.original.session_uid)
            if deforms:
                deforming.add(update.id.original.session_uid)

    handlers: Any = bpy.app.handlers.frame_change_post
    handlers.append(collect_updates)
    try:
        scene.frame_set(frame)
    finally:
        handlers.remove(collect_updates)
    # A collection instance deforms when an object in its collection moves, appears or disappears.
    for instancer in scene.objects:
        if instancer.instance_collection and any(
            member.session_uid in moving or visibility.keyed_switches(member)
            for member in instancer.instance_collection.all_objects
        ):
            moving.add(instancer.session_uid)
            deforming.add(instancer.session_uid)
    return moving, deforming


@dataclass
class SurfaceTrack:
    """The samples of one object's surface, over frames in which it keeps the same triangles."""

    target: Any  # the object
    first: StaticCollider  # its first mesh at the first sample, which gives the name, friction and bounce
    faces: Integers
    deforms: bool
    is_plain: bool  # It is a single mesh with no instances, which is quicker to read.
    vertices: list[Floats] = field(default_factory=list)  # local: for each sample if it deforms, or else once
    matrices: list[Floats] = field(default_factory=list)  # for each sample
    has_changed_vertex_count: bool = False  # It has gained or lost vertices.
    triangles: int = 0  # how many the last sample had, if it deforms

    @classmethod
    def of(cls, context: Any, target: Any, shapes: list[StaticCollider], deforms: bool, frames: int) -> Self:
        """Return an empty track for an object that now shows `shapes`, unless it is too heavy to follow."""
        triangle_count = sum(len(shape.faces) * len(shape.matrices) for shape in shapes)
        vertex_count = sum(len(shape.vertices) * len(shape.matrices) for shape in shapes)
        if triangle_count > _MAX_TRIANGLES or (deforms and vertex_count * frames > _MAX_VERTEX_SAMPLES):
            raise RidgeliftError(
                f"{target.name} is animated, and too heavy to collide with ({triangle_count:,} triangles):"
                " set its Collides to Never, or give it a lighter stand-in"
            )
        vertices, faces = _merged_local_mesh(context, target, shapes)
        is_single = len(shapes) == 1 and len(shapes[0].matrices) == 1
        is_plain = target.type == "MESH" and is_single and shapes[0].name == target.name
        return cls(target, shapes[0], faces, deforms, is_plain, [] if deforms else [vertices])

    def sample(self, context: Any) -> None:
        """Append the object's current matrix and, if it deforms, its vertices.

        If the number of vertices has changed, the previous ones are repeated and `has_changed_vertex_count`
        is set.
        """
        self.matrices.append(coordinates.in_metres(context.scene, self.target.matrix_world))
        if not self.deforms:
            return
        if self.is_plain:
            mesh = self.target.evaluated_get(context.evaluated_depsgraph_get()).data
            vertices = attributes.read(mesh, "position") if len(mesh.vertices) else np.empty((0, 3))
            self.triangles = attributes.triangle_count(mesh)
        else:
            shapes = colliders.gather(context, {self.target.session_uid})
            vertices, faces = _merged_local_mesh(context, self.target, shapes)
            self.triangles = len(faces)
        has_same_count = not self.vertices or len(vertices) == len(self.vertices[0])
        self.has_changed_vertex_count |= not has_same_count
        self.vertices.append(vertices if has_same_count else self.vertices[-1])

    def as_collider(self) -> MovingCollider:
        """Return the samples as a collider. If the vertex count has changed, it keeps its first shape."""
        vertices = np.array(self.vertices[:1] if self.has_changed_vertex_count else self.vertices, np.float32)
        first = self.first
        return MovingCollider(
            vertices, self.faces, np.array(self.matrices), first.name, first.friction, first.bounce
        )


class AnimatedCollider:
    """One object's surface over a whole bake.

    A new track begins whenever the object appears, teleports or changes its topology, and each track
    becomes one `MovingCollider`.
    """

    def __init__(
        self, target: Any, shapes: list[StaticCollider], deforms: bool, frames: range, units_per_metre: float
    ) -> None:
        """`shapes` are the meshes that the object shows at the first frame."""
        self.target = target
        self._first_shapes = shapes
        self._deforms = deforms
        self._frames = frames
        self._keyed_switches = visibility.keyed_switches(target)
        self._gauge = MotionGauge(target, units_per_metre)
        self._finished: list[MovingCollider] = []
        self._track: SurfaceTrack | None = None  # None while the object has no surface
        self._track_start = 0  # a frame index
        self._subframes: dict[int, MovingCollider] = {}  # of the track, by the frame index that they follow
        self._was_hidden = False

    def sample(self, context: Any, frame_index: int) -> None:
        """Add the current frame, ending or beginning a track if the object requires it."""
        if visibility.is_hidden(self.target, self._keyed_switches) or _has_no_size(self.target):
            self._disappear(frame_index)
            return
        if self._was_hidden and self._keyed_switches and not self._deforms:
            # Blender reports no updates for a hidden object, so whether it deforms is only known now.
            _, deforming = time_dependent_objects(context.scene, self._frames[frame_index])
            self._deforms = self.target.session_uid in deforming
        if track := self._track:
            track.sample(context)
            if track.has_changed_vertex_count or (track.deforms and track.triangles != len(track.faces)):
                # The topology has changed. The old mesh holds its last shape until the new one takes over.
                track.vertices[-1] = track.vertices[-2]
                track.has_changed_vertex_count = False
                self._end_track(frame_index)
        if not self._track and (self._deforms or self._was_hidden or frame_index == 0):
            self._begin_track(context, frame_index)
        self._was_hidden = False
        if track := self._track:
            # The gauge measures the spin and travel since the last frame, to tell if subframes are needed.
            self._gauge.update(track.vertices[-2:], track.faces, is_new=self._track_start == frame_index)

    def _begin_track(self, context: Any, frame_index: int) -> None:
        """Start a track at the current frame, if the object has a surface."""
        shapes = colliders.gather(context, {self.target.session_uid}) if frame_index else self._first_shapes
        if shapes:
            frames_left = len(self._frames) - frame_index
            self._track = SurfaceTrack.of(context, self.target, shapes, self._deforms, frames_left)
            self._track_start = frame_index
            self._subframes = {}
            self._track.sample(context)

    def _disappear(self, frame_index: int) -> None:
        """End the track, with its motion extrapolated by one frame."""
        if self._track and len(matrices := self._track.matrices) > 1:
            # A hidden object has no transform to read, and must not stop dead under whatever rides on it.
            matrices.append(matrices[-1] @ np.linalg.pinv(matrices[-2]) @ matrices[-1])
        self._end_track(frame_index)
        self._was_hidden = True

    def _end_track(self, frame_index: int) -> None:
        """Keep the current track, if there is one, as a finished collider that stops at this frame."""
        if self._track:
            self._finished.append(replace(self._collider_of(self._track), stop=frame_index))
        self._track = None

    def _collider_of(self, track: SurfaceTrack) -> MovingCollider:
        return replace(track.as_collider(), start=self._track_start, subframes=self._subframes)

    def moving_colliders(self) -> list[MovingCollider]:
        """Return a collider for each track, except one that would begin only as the bake ends."""
        last_index = max(len(self._frames) - 1, 1)
        unfinished = [self._collider_of(self._track)] if self._track else []
        return [collider for collider in self._finished + unfinished if collider.start < last_index]

    def subframes_needed(self) -> int:
        """Return into how many steps the interval up to the current frame should be divided."""
        return self._gauge.subframes_needed() if self._track else 1

    def triangle_count(self) -> int:
        return len(self._track.faces) if self._track else 0

    def vertex_samples(self) -> int:
        """Return how many vertices have been sampled so far, over all frames."""
        finished = sum(collider.vertices[..., 0].size for collider in self._finished)
        vertices = self._track.vertices if self._track else []
        return finished + (len(vertices) * len(vertices[0]) if vertices else 0)

    def track_for_subframes(self) -> SurfaceTrack:
        """Return a copy of the track that holds only the previous frame, to which subframes can be added."""
        assert self._track
        track = self._track
        return replace(track, vertices=track.vertices[-2:][:1], matrices=track.matrices[-2:-1])

    def add_subframes(self, context: Any, subframes: SurfaceTrack, frame_index: int) -> None:
        """Keep the subframes that lead up to the current frame, or begin a new track after a teleport.

        An object has teleported if it stood still through the subframes, and is now far away.
        """
        assert self._track
        stood_still = np.allclose(subframes.matrices[0], subframes.matrices[-1]) and np.array_equal(
            subframes.vertices[0], subframes.vertices[-1]
        )
        if stood_still and self._gauge.has_jumped():
            self._track.matrices.pop()
            del self._track.vertices[len(self._track.matrices) :]
            self._end_track(frame_index)
            self._begin_track(context, frame_index)
        elif not stood_still and not subframes.has_changed_vertex_count:
            subframes.sample(context)
            self._subframes[frame_index - 1] = subframes.as_collider()


def _has_no_size(target: Any) -> bool:
    """Return whether the object is scaled to a point or a line, which is another way to hide it."""
    matrix = target.matrix_world
    return not matrix.determinant() and sorted(map(abs, matrix.to_scale()))[1] == 0


@dataclass
class ColliderSampler:
    """Collects a bake's static and animated colliders, while the caller steps through its frames."""

    static: list[StaticCollider]
    tracked: list[AnimatedCollider]
    moving: set[int]  # every object that depends on time, whether or not it is a collider
    deforming: set[int]  # those of them whose shape changes
    frames: range
    _frames_sampled: int = 0

    @classmethod
    def of(cls, context: Any, targets: list[Any], frames: range) -> Self:
        """Return a sampler for these objects, and leave the scene at the first frame."""
        context.scene.frame_set(frames.start - 1)
        moving, deforming = time_dependent_objects(context.scene, frames.start)
        moving |= {target.session_uid for target in targets if visibility.keyed_switches(target)}
        static: list[StaticCollider] = []
        animated: dict[Any, list[StaticCollider]] = {}
        for owner, shape in colliders.gather_with_owners(context, {target.session_uid for target in targets}):
            if owner.session_uid in moving:
                animated.setdefault(owner, []).append(shape)
            else:
                static.append(shape)
        units_per_metre = coordinates.units_per_metre(context.scene)
        tracked = []
        for target in targets:
            deforms = target.session_uid in deforming
            if target in animated or (target.session_uid in moving and _may_appear(context, target, deforms)):
                shapes = animated.get(target, [])
                tracked.append(AnimatedCollider(target, shapes, deforms, frames, units_per_metre))
        return cls(static, tracked, moving, deforming, frames)

    def sample(self, context: Any) -> None:
        """Add the current frame, with subframes for fast objects. Call this at each frame in turn."""
        frame_index = self._frames_sampled
        self._frames_sampled += 1
        for collider in self.tracked:
            collider.sample(context, frame_index)
        if fast := [collider for collider in self.tracked if collider.subframes_needed() > 1]:
            needed = max(collider.subframes_needed() for collider in fast)
            triangle_count = sum(collider.triangle_count() for collider in self.tracked)
            steps = max(min(needed, _MAX_SUBFRAME_TRIANGLES // triangle_count), 2)
            self._sample_subframes(context, fast, steps, frame_index)

    def _sample_subframes(
        self, context: Any, fast: list[AnimatedCollider], steps: int, frame_index: int
    ) -> None:
        """Replay the interval up to the current frame in even steps, and sample the fast objects at each."""
        tracks = [collider.track_for_subframes() for collider in fast]
        for step in range(1, steps):
            context.scene.frame_set(self.frames[frame_index - 1], subframe=step / steps)
            for track in tracks:
                track.sample(context)
        context.scene.frame_set(self.frames[frame_index])
        for collider, track in zip(fast, tracks, strict=True):
            collider.add_subframes(context, track, frame_index)

    def environment(self, scene: Any, first_frame: int) -> Environment:
        """Return all the colliders, with the scene's frame rate and gravity, as the solver takes them."""
        x, y, z = scene.gravity * (1 if scene.use_gravity else 0)
        moving = [collider for animated in self.tracked for collider in animated.moving_colliders()]
        fps = scene.render.fps / scene.render.fps_base
        return Environment(first_frame, fps, self.static, moving, gravity=(x, y, z))

    def notes(self, will_fall: bool) -> list[str]:
        """Return a warning for the user if something will fall, and there is no collider to stop it."""
        if will_fall and not self.static and not any(each.moving_colliders() for each in self.tracked):
            return ["nothing in the scene is there to land on: add a floor"]
        return []


def can_have_surface(target: Any) -> bool:
    """Return whether an object is of a type that has a surface, or instances a collection."""
    return bool(target.type in _SURFACE_TYPES or target.instance_collection)


def _may_appear(context: Any, target: Any, deforms: bool) -> bool:
    """Return whether an animated object that has no surface at the first frame could get one later."""
    can_be_solid = can_have_surface(target) and target.ridgelift.collides != "NEVER"
    if not can_be_solid or not visibility.can_show(context, target):
        return False
    return deforms or bool(visibility.keyed_switches(target))


def _merged_local_mesh(context: Any, target: Any, shapes: list[StaticCollider]) -> tuple[Floats, Integers]:
    """Return the vertices and faces of all the shapes' instances, as one mesh in the object's local space."""
    to_world = coordinates.in_metres(context.scene, target.matrix_world)
    to_local = np.linalg.pinv(to_world)
    vertices = [np.empty((0, 3))]
    faces = [np.empty((0, 3), int)]
    vertex_count = 0
    for shape in shapes:
        for matrix in shape.matrices:
            local_matrix = np.eye(4) if np.allclose(matrix, to_world) else to_local @ matrix
            vertices.append(transform_points(local_matrix, shape.vertices))
            faces.append(shape.faces + vertex_count)
            vertex_count += len(shape.vertices)
    return np.vstack(vertices), np.vstack(faces)
