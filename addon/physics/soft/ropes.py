"""Reading a mesh as a rope or a net.

Its cords are its edges, and the bake puts tubes round them. A mesh that is a modelled tube already keeps its
faces, and its cord is its centre line. So does the mesh that stands in for a curve, whose centre line is in
it as loose edges. A mesh's paint is its weights in vertex groups such as "Soft Pin".
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....core.geometry.centre_lines import centre_lines, nearest_points
from ....core.geometry.quad_mesh import QuadMesh
from ....core.geometry.transforms import transform_points
from ....core.physics.collision.collider import MovingCollider
from ....core.physics.soft.body import Rope
from ....core.physics.soft.cords import tubes_around
from ....core.physics.soft.settings import PAINTS, SOFT_PREFIX, RopeSettings
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError
from ...scene import attributes
from . import cloth, cloth_cutting
from .remodelling import Cutting, Tubing

_MAX_FACE_VERTICES = 200_000  # Finding a centre line takes some seconds at this many.
_MM_PER_METRE = 1000
_LONG_EDGE = 1.6  # segments of the centre line
_UNPINNED_INFLUENCE = 1e-6  # of a vertex on the animation of its centre line, beside a pinned one's 1


class ReadRope(NamedTuple):
    """A rope, and what the bake is to do to its mesh."""

    rope: Rope
    remodelling: Tubing | Cutting | None
    centre_line: range = range(0)  # those of the rope's vertices that the mesh does not have


def read(
    target: Any,
    mesh: Any,
    surface: MovingCollider,
    weights: dict[str, Floats],
    body_count: int,
    subdivide: bool,
    has_centre_line: bool,
) -> ReadRope:
    """Return an object as a rope or a net.

    `mesh` is its evaluated mesh at the first frame, and `surface` has that mesh's motion.
    """
    edges = attributes.read(mesh, ".edge_verts") if mesh.edges else np.empty((0, 2), int)
    fields = cloth.shared_fields(target, surface, body_count)
    rope = Rope(surface, weights, settings=settings_of(target), edges=edges, **fields)
    centre_line = range(0)
    if has_centre_line:
        rope.edges = loose_edges(mesh)
    elif len(surface.faces) and not len(loose_edges(mesh)) and np.isfinite(rope.positions).all():
        if len(rope.positions) > _MAX_FACE_VERTICES:
            raise RidgeliftError(
                f"it has {len(rope.positions):,} vertices, and a rope can have {_MAX_FACE_VERTICES:,}"
            )
        lines, radius = centre_lines(rope.positions, surface.faces)
        if lines:
            rope = _with_centre_lines(replace(rope, settings=settings_of(target, radius)), lines)
            centre_line = range(len(mesh.vertices), len(rope.positions))
    rope.check()
    if not (len(surface.faces) and (has_centre_line or centre_line)):
        return ReadRope(rope, _add_cords(rope))
    cutting = Cutting(surface.matrices[0], _LONG_EDGE * rope.spacing)
    if subdivide and cloth_cutting.can_cut(mesh):
        rope.added_vertices, _ = cloth_cutting.result_of_cut(mesh, cutting.matrix, cutting.max_length)
    return ReadRope(rope, cutting if len(rope.added_vertices) else None, centre_line)


def settings_of(target: Any, radius: float = 0) -> RopeSettings:
    """Return an object's settings, for a cord that was modelled with this radius in metres, if any.

    The weight follows the modelled cross-section, unless the user has set it.
    """
    settings = RopeSettings.taken_from(target, SOFT_PREFIX)
    if not radius:
        return settings
    declared = RopeSettings.declared()
    values = {"diameter": 2 * radius * _MM_PER_METRE}
    if not target.is_property_set(SOFT_PREFIX + "linear_density"):
        values["linear_density"] = (
            settings.linear_density * (values["diameter"] / RopeSettings().diameter) ** 2
        )
    for name, value in values.items():
        values[name] = float(np.clip(value, declared[name].minimum, declared[name].maximum))
    return replace(settings, **values)


def with_centre_line(moved: Floats, positions: Floats) -> Floats:
    """Return a modelled tube's moved vertices, and then those of its centre line, moved as the nearest are.

    `positions` has both kinds of vertex before the move.
    """
    own, on_line = np.split(positions, [len(moved)])
    return np.vstack([moved, on_line + (moved - own)[nearest_points(on_line, own)]])


def loose_edges(mesh: Any) -> Integers:
    """Return the two vertices of each edge that is in no face."""
    if not mesh.edges:
        return np.empty((0, 2), int)
    in_faces = attributes.read(mesh, ".corner_edge") if mesh.polygons else np.empty(0, int)
    return np.delete(attributes.read(mesh, ".edge_verts"), in_faces, axis=0)


def _with_centre_lines(rope: Rope, lines: list[Floats]) -> Rope:
    """Return a modelled tube with these polylines, in the world, as further vertices and as its only edges.

    Each new vertex takes the paint and the animation of the vertices to which it is the nearest.
    """
    points = np.vstack(lines)
    starts = np.delete(np.arange(len(points)), np.cumsum(list(map(len, lines))) - 1)
    owners = nearest_points(rope.positions, points)
    counts = np.bincount(owners, minlength=len(points))
    is_owner = counts > 0
    paint = {}
    for name, weights in rope.paint.items():
        on_line = np.full(len(points), PAINTS[name])
        if name == "Pin":
            np.maximum.at(on_line, owners, weights)
        else:
            on_line[is_owner] = np.bincount(owners, weights, len(points))[is_owner] / counts[is_owner]
        paint[name] = np.append(weights, on_line)

    shapes = rope.mesh.vertices
    influences = rope.weights_of("Pin") + _UNPINNED_INFLUENCE
    influences /= np.bincount(owners, influences)[owners]
    local = np.repeat(
        transform_points(np.linalg.inv(rope.mesh.matrices[0]), points)[None], len(shapes), axis=0
    )
    np.add.at(local.swapaxes(0, 1), owners, ((shapes - shapes[0]) * influences[:, None]).swapaxes(0, 1))
    mesh = replace(rope.mesh, vertices=np.concatenate([shapes, local], axis=1, dtype=np.float32))
    edges = len(rope.positions) + np.column_stack([starts, starts + 1])
    return replace(rope, mesh=mesh, paint=paint, edges=edges)


def _add_cords(rope: Rope) -> Tubing:
    """Give a rope the vertices of tubes round its edges, and return what makes the same of its mesh."""
    points, segments, *_ = rope.divided
    to_local = np.linalg.inv(rope.mesh.matrices[0])
    tubes = tubes_around(points, segments, rope.radius)
    order = slice(None, None, int(np.sign(np.linalg.det(to_local))))  # A mirror would turn them inside out.
    mesh = QuadMesh(transform_points(to_local, tubes.mesh.vertices), tubes.mesh.quads[:, order])
    added_points = transform_points(to_local, points[len(rope.positions) :])
    rope.added_vertices = np.vstack([added_points, mesh.vertices])
    return Tubing(added_points, segments, tubes._replace(mesh=mesh, uvs=tubes.uvs[:, order]))
