"""Colliders that are animated, followed from frame to frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

import bpy
import numpy as np

from ...core.arrays import Floats, Integers
from ...core.bodies.actor import Stage
from ...core.bodies.frames import moved
from ...core.collide.shape import Mover, Shape
from ...core.errors import RidgeliftError
from . import attributes, colliders, survey, timeline

_MOST_TRIANGLES = 5_000_000
_MOST_PLACES = 200_000_000  # of the vertices of one mesh that changes shape, over all frames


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
            part.session_uid in moving for part in each.instance_collection.all_objects
        ):
            moving.add(each.session_uid)
            deforming.add(each.session_uid)
    return moving, deforming


@dataclass
class Tracked:
    target: Any
    first: Shape
    faces: Integers
    deforms: bool
    is_plain: bool  # one mesh, and no instances
    vertices: list[Floats] = field(default_factory=list)  # in its own axes
    matrices: list[Floats] = field(default_factory=list)
    is_unsteady: bool = False

    @classmethod
    def of(cls, context: Any, target: Any, shapes: list[Shape], deforms: bool, frames: int) -> Self:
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
        self.matrices.append(survey.in_metres(context.scene, self.target.matrix_world))
        if not self.deforms:
            return
        if self.is_plain:
            mesh = self.target.evaluated_get(context.evaluated_depsgraph_get()).data
            vertices = attributes.read(mesh, "position") if len(mesh.vertices) else np.empty((0, 3))
        else:
            vertices, _ = _flattened(
                context, self.target, colliders.gather(context, {self.target.session_uid})
            )
        is_alike = not self.vertices or len(vertices) == len(self.vertices[0])
        self.is_unsteady |= not is_alike
        self.vertices.append(vertices if is_alike else self.vertices[-1])

    def mover(self) -> Mover:
        vertices = np.array(self.vertices[:1] if self.is_unsteady else self.vertices, np.float32)
        first = self.first
        return Mover(vertices, self.faces, np.array(self.matrices), first.name, first.friction, first.bounce)

    def notes(self) -> list[str]:
        return [
            f"{self.first.name} gains or loses vertices, so it collides in its first shape"
        ] * self.is_unsteady


@dataclass
class Scenery:
    """The colliders of a bake, from its first frame."""

    shapes: list[Shape]
    tracked: list[Tracked]
    moving: set[int]  # the session_uids of all that depends on time, colliders or not
    deforming: set[int]

    @classmethod
    def of(cls, context: Any, targets: list[Any], frames: range) -> Self:
        context.scene.frame_set(frames.start - 1)
        moving, deforming = changed_by_time(context.scene, frames.start)
        shapes, animated = list[Shape](), dict[Any, list[Shape]]()
        for owner, shape in colliders.with_owners(context, {each.session_uid for each in targets}):
            (animated.setdefault(owner, []) if owner.session_uid in moving else shapes).append(shape)
        tracked = [
            Tracked.of(context, each, animated[each], each.session_uid in deforming, len(frames))
            for each in targets
            if each in animated
        ]
        return cls(shapes, tracked, moving, deforming)

    def sample(self, context: Any) -> None:
        for each in self.tracked:
            each.sample(context)

    def stage(self, scene: Any, first_frame: int) -> Stage:
        x, y, z = scene.gravity * scene.use_gravity
        movers = [each.mover() for each in self.tracked]
        return Stage(
            first_frame, scene.render.fps / scene.render.fps_base, self.shapes, movers, gravity=(x, y, z)
        )

    def notes(self, will_fall: bool) -> list[str]:
        notes = [note for each in self.tracked for note in each.notes()]
        if will_fall and not self.shapes and not self.tracked:
            notes.append("nothing in the scene is there to land on: add a floor")
        return notes


def _flattened(context: Any, target: Any, shapes: list[Shape]) -> tuple[Floats, Integers]:
    """One mesh, in the object's own axes."""
    outward = survey.in_metres(context.scene, target.matrix_world)
    inward = np.linalg.pinv(outward)
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for shape in shapes:
        for matrix in shape.matrices:
            own = np.eye(4) if np.allclose(matrix, outward) else inward @ matrix
            vertices.append(moved(own, shape.vertices))
            faces.append(shape.faces + count)
            count += len(shape.vertices)
    return np.vstack(vertices), np.vstack(faces)
