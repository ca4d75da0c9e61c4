"""Colliders that are animated, followed from frame to frame."""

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
from . import attributes, colliders, coordinates, timeline, visibility
from .motion_gauge import MotionGauge

_MOST_TRIANGLES = 5_000_000
_MOST_PLACES = 200_000_000  # of the vertices of one mesh that changes shape, over all frames
_MOST_SUBFRAME_TRIANGLES = 20_000_000  # the animated triangles times the steps in one frame
_SOLID_TYPES = "MESH", "CURVE", "SURFACE", "FONT", "META"


@contextmanager
def keeping_frame(scene: Any) -> Iterator[None]:
    """Let the scene be played by the frames of its animation, and then return to the present frame."""
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        with timeline.unstretched(scene):
            yield
    finally:
        scene.frame_set(frame, subframe=subframe)


def changed_by_time(scene: Any, frame: int) -> tuple[set[int], set[int]]:
    """Go to a frame, and return the objects that depend on time, and those of them whose shape does."""
    moving, deforming = set(), set()

    def note(_scene: Any, graph: Any) -> None:
        for update in graph.updates:
            if isinstance(update.id, bpy.types.Object) and (
                update.is_updated_transform or update.is_updated_geometry
            ):
                moving.add(update.id.original.session_uid)
                deforming.update([update.id.original.session_uid] * update.is_updated_geometry)

    handlers: Any = bpy.app.handlers.frame_change_post
    handlers.append(note)
    try:
        scene.frame_set(frame)
    finally:
        handlers.remove(note)
    # What a collection's instance shows changes with the objects in it.
    for each in scene.objects:
        if each.instance_collection and any(
            part.session_uid in moving or visibility.keyed_switches(part)
            for part in each.instance_collection.all_objects
        ):
            moving.add(each.session_uid)
            deforming.add(each.session_uid)
    return moving, deforming


@dataclass
class Tracked:
    target: Any
    first: StaticCollider
    faces: Integers
    deforms: bool
    is_plain: bool  # one mesh, and no instances
    vertices: list[Floats] = field(default_factory=list)  # in its own axes
    matrices: list[Floats] = field(default_factory=list)
    is_unsteady: bool = False  # It has gained or lost vertices.
    triangles: int = 0  # in the last sample, if it deforms

    @classmethod
    def of(cls, context: Any, target: Any, shapes: list[StaticCollider], deforms: bool, frames: int) -> Self:
        triangles, places = (
            sum(len(getattr(each, part)) * len(each.matrices) for each in shapes)
            for part in ("faces", "vertices")
        )
        if triangles > _MOST_TRIANGLES or places * deforms * frames > _MOST_PLACES:
            raise RidgeliftError(
                f"{target.name} is animated, and too heavy to collide with ({triangles:,} triangles):"
                " set its Collides to Never, or give it a lighter stand-in"
            )
        vertices, faces = _flattened(context, target, shapes)
        is_plain = target.type == "MESH" and [(each.name, len(each.matrices)) for each in shapes] == [
            (target.name, 1)
        ]
        return cls(target, shapes[0], faces, deforms, is_plain, [] if deforms else [vertices])

    def sample(self, context: Any) -> None:
        self.matrices.append(coordinates.in_metres(context.scene, self.target.matrix_world))
        if not self.deforms:
            return
        if self.is_plain:
            mesh = self.target.evaluated_get(context.evaluated_depsgraph_get()).data
            vertices = attributes.read(mesh, "position") if len(mesh.vertices) else np.empty((0, 3))
            self.triangles = len(mesh.loops) - 2 * len(mesh.polygons)
        else:
            shapes = colliders.gather(context, {self.target.session_uid})
            vertices, faces = _flattened(context, self.target, shapes)
            self.triangles = len(faces)
        is_alike = not self.vertices or len(vertices) == len(self.vertices[0])
        self.is_unsteady |= not is_alike
        self.vertices.append(vertices if is_alike else self.vertices[-1])

    def mover(self) -> MovingCollider:
        vertices = np.array(self.vertices[:1] if self.is_unsteady else self.vertices, np.float32)
        first = self.first
        return MovingCollider(
            vertices, self.faces, np.array(self.matrices), first.name, first.friction, first.bounce
        )


class AnimatedCollider:
    """An object's surface over a bake. It is a new mover whenever it appears, jumps or changes its mesh."""

    def __init__(
        self, target: Any, shapes: list[StaticCollider], deforms: bool, frames: range, units: float
    ) -> None:
        """`shapes` are what it shows at the first frame."""
        self.target, self._deforms, self._frames = target, deforms, frames
        self._switches, self._first_shapes = visibility.keyed_switches(target), shapes
        self._finished: list[MovingCollider] = []
        self._track: Tracked | None = None
        self._start, self._subframes = 0, dict[int, MovingCollider]()
        self._was_hidden, self._motion = False, MotionGauge(target, units)

    def sample(self, context: Any, row: int) -> None:
        """Add the present frame, which is this many after the first."""
        if (self._switches and visibility.is_hidden(self.target, self._switches)) or _has_no_size(
            self.target
        ):
            self._vanish(row)
            return
        if self._was_hidden and self._switches and not self._deforms:
            # Blender does not tell of an object while it is hidden.
            self._deforms = self.target.session_uid in changed_by_time(context.scene, self._frames[row])[1]
        if track := self._track:
            track.sample(context)
            if track.is_unsteady or (track.deforms and track.triangles != len(track.faces)):
                track.vertices[-1], track.is_unsteady = track.vertices[-2], False
                self._finish(row)
        if not self._track and (self._deforms or self._was_hidden or not row):
            self._begin(context, row)
        self._was_hidden = False
        if track := self._track:
            self._motion.note(track.vertices[-2:], track.faces, is_new=self._start == row)

    def _begin(self, context: Any, row: int) -> None:
        shapes = colliders.gather(context, {self.target.session_uid}) if row else self._first_shapes
        if shapes:
            self._track = Tracked.of(context, self.target, shapes, self._deforms, len(self._frames) - row)
            self._start, self._subframes = row, {}
            self._track.sample(context)

    def _vanish(self, row: int) -> None:
        if self._track and len(matrices := self._track.matrices) > 1:
            # A hidden object has no transform to read, and must not stop dead under what rides on it.
            matrices.append(matrices[-1] @ np.linalg.pinv(matrices[-2]) @ matrices[-1])
        self._finish(row)
        self._was_hidden = True

    def _finish(self, row: int) -> None:
        self._finished += [replace(each, stop=row) for each in self._present_mover()]
        self._track = None

    def _present_mover(self) -> list[MovingCollider]:
        if not self._track:
            return []
        return [replace(self._track.mover(), start=self._start, subframes=self._subframes)]

    def movers(self) -> list[MovingCollider]:
        """Return all that it has been. One that would begin only as the bake ends is left out."""
        last = max(len(self._frames) - 1, 1)
        return [each for each in (*self._finished, *self._present_mover()) if each.start < last]

    def steps_wanted(self) -> int:
        """Return into how many steps the last frame should be cut to see what it did."""
        return self._motion.steps_wanted() if self._track else 1

    def triangles(self) -> int:
        return len(self._track.faces) if self._track else 0

    def at_last_frame(self) -> Tracked:
        """Return a track that holds only the frame before the present one, to sample subframes into."""
        assert self._track
        track = self._track
        return replace(track, vertices=track.vertices[-2:][:1], matrices=track.matrices[-2:-1])

    def refine(self, context: Any, finer: Tracked, row: int) -> None:
        """Take in the subframes that lead up to the present frame."""
        assert self._track
        is_held = np.allclose(finer.matrices[0], finer.matrices[-1]) and np.array_equal(
            finer.vertices[0], finer.vertices[-1]
        )
        if is_held and self._motion.has_jumped():
            self._track.matrices.pop()
            del self._track.vertices[len(self._track.matrices) :]
            self._finish(row)
            self._begin(context, row)
        elif not is_held and not finer.is_unsteady:
            finer.sample(context)
            self._subframes[row - 1] = finer.mover()


def _has_no_size(target: Any) -> bool:
    """Return whether it is scaled to a point or a line, which is another way to hide it."""
    matrix = target.matrix_world
    return not matrix.determinant() and sorted(map(abs, matrix.to_scale()))[1] == 0


@dataclass
class ColliderSampler:
    """The colliders of a bake, from its first frame."""

    shapes: list[StaticCollider]
    tracked: list[AnimatedCollider]
    moving: set[int]  # the session_uids of all that depends on time, colliders or not
    deforming: set[int]
    frames: range
    _sampled: int = 0

    @classmethod
    def of(cls, context: Any, targets: list[Any], frames: range) -> Self:
        context.scene.frame_set(frames.start - 1)
        moving, deforming = changed_by_time(context.scene, frames.start)
        moving |= {each.session_uid for each in targets if visibility.keyed_switches(each)}
        shapes, animated = list[StaticCollider](), dict[Any, list[StaticCollider]]()
        for owner, shape in colliders.with_owners(context, {each.session_uid for each in targets}):
            (animated.setdefault(owner, []) if owner.session_uid in moving else shapes).append(shape)
        units = coordinates.units_per_metre(context.scene)
        tracked = [
            AnimatedCollider(each, animated.get(each, []), each.session_uid in deforming, frames, units)
            for each in targets
            if each in animated or (each.session_uid in moving and _may_appear(context, each, deforming))
        ]
        return cls(shapes, tracked, moving, deforming, frames)

    def sample(self, context: Any) -> None:
        """Add the present frame. Call it at each of the frames in turn."""
        row, self._sampled = self._sampled, self._sampled + 1
        for each in self.tracked:
            each.sample(context, row)
        if wanted := {each: steps for each in self.tracked if (steps := each.steps_wanted()) > 1}:
            affordable = _MOST_SUBFRAME_TRIANGLES // sum(each.triangles() for each in self.tracked)
            self._sample_subframes(context, list(wanted), max(min(max(wanted.values()), affordable), 2), row)

    def _sample_subframes(self, context: Any, hurried: list[AnimatedCollider], steps: int, row: int) -> None:
        tracks = [each.at_last_frame() for each in hurried]
        for step in range(1, steps):
            context.scene.frame_set(self.frames[row - 1], subframe=step / steps)
            for track in tracks:
                track.sample(context)
        context.scene.frame_set(self.frames[row])
        for each, track in zip(hurried, tracks, strict=True):
            each.refine(context, track, row)

    def environment(self, scene: Any, first_frame: int) -> Environment:
        x, y, z = scene.gravity * scene.use_gravity
        movers = [mover for each in self.tracked for mover in each.movers()]
        return Environment(
            first_frame, scene.render.fps / scene.render.fps_base, self.shapes, movers, gravity=(x, y, z)
        )

    def notes(self, will_fall: bool) -> list[str]:
        is_empty = will_fall and not self.shapes and not any(each.movers() for each in self.tracked)
        return ["nothing in the scene is there to land on: add a floor"] * is_empty


def _may_appear(context: Any, target: Any, deforming: set[int]) -> bool:
    """Return whether an animated object that has no surface at the first frame could get one later."""
    can_be_solid = target.type in _SOLID_TYPES or target.instance_collection
    if not can_be_solid or target.ridgelift.collides == "NEVER" or not visibility.can_show(context, target):
        return False
    return target.session_uid in deforming or bool(visibility.keyed_switches(target))


def _flattened(context: Any, target: Any, shapes: list[StaticCollider]) -> tuple[Floats, Integers]:
    """One mesh, in the object's own axes."""
    outward = coordinates.in_metres(context.scene, target.matrix_world)
    inward = np.linalg.pinv(outward)
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for shape in shapes:
        for matrix in shape.matrices:
            own = np.eye(4) if np.allclose(matrix, outward) else inward @ matrix
            vertices.append(transform_points(own, shape.vertices))
            faces.append(shape.faces + count)
            count += len(shape.vertices)
    return np.vstack(vertices), np.vstack(faces)
