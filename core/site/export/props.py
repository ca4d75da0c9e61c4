"""Making the props that Blender has gathered ready for a game engine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...formats.models import Surface, srgb_to_linear
from ...geometry.mesh import Mesh, concatenate_meshes
from ...geometry.transforms import compose
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..dressing.results import COLORS
from .level import Prop

_SNOW = srgb_to_linear(np.array(list(bytes.fromhex(COLORS["Snow"]))) / 255)
_SNOW_EDGE = 0.3, 0.6  # Snow sets in between these values of the normal's Z, as in the plants' material.
_SNOW_GRAIN = 0.12  # the deviation of the noise that is added to it
_MIN_SQUARENESS = 1 - 1e-5  # the volume of a matrix over that of a box with the same edges
_MIN_SCALE = 1e-7
_MAX_COLLIDER_FACES = 300_000  # of all the instances of one model, beyond which each gets a cylinder
_FOOT = 0.05  # the lowest fraction of a model's height, whose width is its trunk's
_MIN_TRUNK_RADIUS = 0.01  # of its height
_UP, _EAST, _NORTH = np.array([[0, 0, 1.0], [1, 0, 0], [0, 1, 0]])


def prepared(props: Sequence[Prop]) -> list[Prop]:
    """Return the props with shared vertices, tangents and snow, and matrices that an engine can decompose.

    A prop that stands in one place, and is no plant, has its rotation and scale applied to its vertices. So
    has each instance that is sheared or mirrored. Those that are scaled to nothing are left out.
    """
    ready = []
    for prop in props:
        if not all(np.isfinite(each).all() for each in (prop.matrices, *(s.vertices for s in prop.surfaces))):
            raise RidgeliftError(f"some of the coordinates of {prop.name} are not numbers")
        surfaces = [_welded(_snowed(surface) if prop.has_snow else surface) for surface in prop.surfaces]
        x, y, z = prop.matrices[:, :3, :3].transpose(2, 1, 0)  # Each is (3, instances).
        lengths = [np.sqrt((axis * axis).sum(axis=0)) for axis in (x, y, z)]
        volumes = (np.cross(x, y, axis=0) * z).sum(axis=0)
        is_shown = (np.minimum.reduce(lengths) > _MIN_SCALE) & (volumes != 0)
        is_square = volumes > _MIN_SQUARENESS * np.prod(lengths, axis=0)
        is_instance = is_shown & is_square & bool(prop.group or len(volumes) > 1)
        if is_instance.any():
            matrices = prop.matrices if is_instance.all() else prop.matrices[is_instance]
            is_heavy = len(matrices) * sum(len(each.faces) for each in surfaces) > _MAX_COLLIDER_FACES
            collider = "trunk" if prop.collider == "mesh" and is_heavy else prop.collider
            finished = list(map(_with_tangents, surfaces))
            coarser = [[_with_tangents(_welded(each)) for each in level] for level in prop.coarser]
            ready.append(
                replace(prop, surfaces=finished, matrices=matrices, collider=collider, coarser=coarser)
            )
        if len(rest := prop.matrices[is_shown & ~is_instance]):
            ready.append(_applied(replace(prop, surfaces=surfaces), rest))
    return ready


def is_instanced(prop: Prop) -> bool:
    """Return whether a prepared prop is drawn by instancing. Any other only has a position."""
    return (
        bool(prop.group) or len(prop.matrices) > 1 or not np.array_equal(prop.matrices[0, :3, :3], np.eye(3))
    )


def collision_mesh(prop: Prop) -> Mesh:
    """Return the triangles of all of a prop's instances, in the level's frame."""
    vertices, faces = concatenate_meshes([Mesh(surface.vertices, surface.faces) for surface in prop.surfaces])
    placed = vertices @ prop.matrices[:, :3, :3].transpose(0, 2, 1) + prop.matrices[:, None, :3, 3]
    offsets = len(vertices) * np.arange(len(placed))
    return Mesh(placed.reshape(-1, 3), (faces + offsets[:, None, None]).reshape(-1, 3))


def trunk_of(prop: Prop) -> tuple[Floats, float, float]:
    """Return the centre, radius and height of a cylinder as tall as a model and as wide as its trunk."""
    vertices = np.vstack([surface.vertices for surface in prop.surfaces]).astype(float)
    bottom, top = vertices[:, 2].min(), vertices[:, 2].max()
    if prop.trunk_radius:
        return np.array([0, 0, (bottom + top) / 2]), prop.trunk_radius, float(top - bottom)
    foot = np.unique(vertices[vertices[:, 2] <= bottom + _FOOT * (top - bottom), :2], axis=0)
    centre = foot.mean(axis=0)
    radius = max(np.linalg.norm(foot - centre, axis=1).mean(), _MIN_TRUNK_RADIUS * (top - bottom), _MIN_SCALE)
    return np.array([*centre, (bottom + top) / 2]), float(radius), float(max(top - bottom, _MIN_SCALE))


def _applied(prop: Prop, matrices: Floats) -> Prop:
    """Return a prop of one mesh that holds all these instances, with its origin at the first one's."""
    pivot = matrices[0, :3, 3].astype(float)
    linear = matrices[:, :3, :3].astype(float)
    is_mirrored = np.linalg.det(linear) < 0
    surfaces = []
    for surface in prop.surfaces:
        assert surface.normals is not None
        count = len(surface.vertices)
        faces = np.where(is_mirrored[:, None, None], surface.faces[:, ::-1], surface.faces)
        faces = (faces + count * np.arange(len(matrices))[:, None, None]).reshape(-1, 3)
        vertices = surface.vertices @ linear.transpose(0, 2, 1) + (matrices[:, None, :3, 3] - pivot)
        normals = _unit((surface.normals @ np.linalg.inv(linear)).reshape(-1, 3), _UP)
        copies = surface.subset(np.tile(np.arange(count), len(matrices)), faces)
        surfaces.append(_with_tangents(replace(copies, vertices=vertices.reshape(-1, 3), normals=normals)))
    collider = "none" if prop.collider == "none" else "mesh"
    return Prop(prop.name, surfaces, compose(np.eye(3)[None], pivot), collider)  # type: ignore[arg-type]


def _unit(vectors: Floats, fallback: Floats) -> Floats:
    """Return the vectors with a length of 1, and `fallback` in place of any that has none."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > _MIN_SCALE**2, vectors / np.maximum(lengths, _MIN_SCALE**2), fallback)


def _welded(surface: Surface) -> Surface:
    """Return the surface with one vertex for all the corners that are alike in every value."""
    assert surface.normals is not None
    arrays = surface.vertices, surface.normals, surface.uvs, surface.colors
    rows = np.hstack([each for each in arrays if each is not None], dtype=np.float32)
    _, kept, indices = np.unique(
        rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    return replace(surface, normals=_unit(surface.normals, _UP)).subset(kept, indices[surface.faces])


def _snowed(surface: Surface) -> Surface:
    """Return the surface with white vertex colours where it is level enough for snow to lie."""
    if surface.colors is None or surface.normals is None:
        return surface
    _, places = np.unique(surface.vertices, axis=0, return_inverse=True)
    grain = np.random.default_rng(0).normal(0, _SNOW_GRAIN, len(places))[places.ravel()]
    snow = np.interp(np.abs(surface.normals[:, 2]) + grain, _SNOW_EDGE, (0, 1))[:, None]
    return replace(surface, colors=(1 - snow) * surface.colors[:, :3] + snow * _SNOW)


def _with_tangents(surface: Surface) -> Surface:
    """Return the surface with tangents if it has a normal map, averaged over its faces (Lengyel 2001)."""
    normals, uvs, faces = surface.normals, surface.uvs, surface.faces
    if not (surface.material and surface.material.normal_texture) or normals is None or uvs is None:
        return surface
    first, second = (surface.vertices[faces[:, corner]] - surface.vertices[faces[:, 0]] for corner in (1, 2))
    (u1, v1), (u2, v2) = ((uvs[faces[:, corner]] - uvs[faces[:, 0]]).T[..., None] for corner in (1, 2))
    signs = np.sign(u1 * v2 - u2 * v1)
    along_u, along_v = (
        np.column_stack([np.bincount(faces.ravel(), np.repeat(axis, 3), len(normals)) for axis in per_face.T])
        for per_face in (signs * (first * v2 - second * v1), signs * (second * u1 - first * u2))
    )
    any_tangent = _unit(np.cross(_NORTH, normals), _EAST)
    tangents = _unit(along_u - normals * (along_u * normals).sum(axis=1, keepdims=True), any_tangent)
    handedness = np.where((np.cross(normals, tangents) * along_v).sum(axis=1) < 0, -1, 1)
    return replace(surface, tangents=np.column_stack([tangents, handedness]))
