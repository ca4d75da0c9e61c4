"""Colliders that are animated, followed from frame to frame."""

from dataclasses import dataclass, field
from typing import Any, Self

import bpy
import numpy as np

from ...core.arrays import Floats, Integers
from ...core.collide.shape import Mover, Shape
from ...core.errors import RidgeliftError
from . import attributes, colliders, survey

_MOST_TRIANGLES = 5_000_000
_MOST_PLACES = 200_000_000  # of the vertices of one mesh that changes shape, over all frames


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
    def all_of(cls, context: Any, targets: list[Any], deforming: set[int], frames: int) -> list[Self]:
        made = []
        for target in targets:
            if target.type in ("ARMATURE", "CAMERA", "LIGHT") or (
                target.type == "EMPTY" and not target.is_instancer
            ):
                continue
            if shapes := colliders.gather(context, {target.session_uid}):
                deforms = target.session_uid in deforming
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
                is_plain = (
                    target.type == "MESH"
                    and len(shapes) == 1
                    and shapes[0].name == target.name
                    and len(shapes[0].matrices) == 1
                )
                made.append(cls(target, shapes[0], faces, deforms, is_plain, [] if deforms else [vertices]))
        return made

    def sample(self, context: Any) -> None:
        self.matrices.append(_matrix_of(context, self.target))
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


def _matrix_of(context: Any, target: Any) -> Floats:
    matrix = np.array(target.matrix_world)
    matrix[:3] /= survey.units_per_metre(context.scene)
    return matrix


def _flattened(context: Any, target: Any, shapes: list[Shape]) -> tuple[Floats, Integers]:
    """One mesh, in the object's own axes."""
    inward = np.linalg.pinv(_matrix_of(context, target))
    vertices, faces, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for shape in shapes:
        for matrix in shape.matrices:
            own = np.eye(4) if np.allclose(matrix, _matrix_of(context, target)) else inward @ matrix
            vertices.append(shape.vertices @ own[:3, :3].T + own[:3, 3])
            faces.append(shape.faces + count)
            count += len(shape.vertices)
    return np.vstack(vertices), np.vstack(faces)
