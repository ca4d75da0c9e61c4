"""What lies on a town's roofs: a deck that overhangs them, with its fascia, and in winter a blanket of snow.

Lengths are metres. A roof's *rim* is the edges that only one of its triangles has.
"""

from typing import NamedTuple, Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from ..chance import chance
from .shells import Shells, counted

MATERIALS = "Roof", "Timber", "Snow"
_DECK_RISE = 0.03, 0.05  # over the roof. It varies, so that the decks of neighbours do not coincide.
_FASCIA_DEPTH, _DECK_THICKNESS = 0.2, 0.14
_MIN_MITRE = 0.8  # the least squared sum of a corner's two normals, which keeps a sharp corner short
_STEEPEST_ROOF, _STEEPEST_SNOW = 0.2, 0.6  # the Z of a normal
_SNOW_FRACTION, _MAX_SNOW = 0.75, 1.2  # Roofs have this much of the ground's snow, up to this depth.
# The edge of the snow from the deck up, as how far out, how high and how uneven it is, in its depths.
_SNOW_PROFILE = (-0.05, 0.0, 0.0), (0.22, 0.1, 0.3), (0.25, 0.55, 0.3), (-0.1, 0.88, 0.16), (-0.9, 1.0, 0.0)
_MAX_SNOW_INSET = 0.45
_LUMP_LENGTH, _MAX_LUMPS = 0.9, 6000  # A large town has longer lumps, and a simpler profile.


class Trim(NamedTuple):
    """A triangle mesh."""

    vertices: Floats
    faces: Integers
    materials: Integers  # of each face, as an index into `MATERIALS`
    owners: Integers  # of each face: its building's index


class Rim(NamedTuple):
    """The edges round some faces, which run anticlockwise from above."""

    edges: Integers  # (n, 2) vertices
    faces: Integers  # the one that has each edge
    outward: Floats  # (n, 3): the step along that face's plane that goes a metre out from the edge
    mitres: Floats  # of every vertex: the step that moves both its edges a metre out, or zero

    @classmethod
    def of(cls, shells: Shells, least_normal_z: float = _STEEPEST_ROOF) -> Self:
        """Return the rim of the roofs that are no steeper than this."""
        chosen, count = roof_faces(shells, least_normal_z), len(shells.vertices)
        edges = shells.faces[chosen][:, [(0, 1), (1, 2), (2, 0)]].reshape(-1, 2).astype(np.int64)
        is_rim = ~np.isin(edges @ (count, 1), edges @ (1, count))
        edges, faces = edges[is_rim], chosen.repeat(3)[is_rim]
        along = np.diff(shells.vertices[edges], axis=1)[:, 0]
        normals = along[:, [1, 0]] * (1, -1) / np.hypot(*along[:, :2].T).clip(1e-6)[:, None]
        gradients = -shells.normals[faces, :2] / shells.normals[faces, 2:]
        sums = np.zeros((count, 4))
        np.add.at(sums, edges, np.hstack([normals, gradients / 2])[:, None])
        mitres = 2 * sums[:, :2] / (sums[:, :2] ** 2).sum(axis=1, keepdims=True).clip(_MIN_MITRE)
        return cls(edges, faces, _on_plane(normals, gradients), _on_plane(mitres, sums[:, 2:]))


def _on_plane(steps: Floats, gradients: Floats) -> Floats:
    """Return level steps with the rise that they have on planes of these gradients."""
    return np.column_stack([steps, (steps * gradients).sum(axis=1)])


def roof_faces(shells: Shells, least_normal_z: float = _STEEPEST_ROOF) -> Integers:
    """Return the indices of the roofs' faces that are no steeper than this."""
    return np.flatnonzero(shells.is_roof & (shells.normals[:, 2] > least_normal_z))


def roof_trim(shells: Shells, snow_depth: float) -> Trim:
    """Return the decks of all roofs, and their snow if the ground has any."""
    owners = np.zeros(len(shells.vertices), int)
    owners[shells.faces] = shells.owners[:, None]
    rim, up = Rim.of(shells), np.array([0, 0, 1.0])
    inner = shells.vertices + np.interp(shells.seeds, (0, 1), _DECK_RISE)[owners, None] * up
    deck = inner + shells.overhangs[owners, None] * rim.mitres
    drip, back = deck - _FASCIA_DEPTH * up, inner - _DECK_THICKNESS * up
    parts = [
        _sheet(shells, deck, roof_faces(shells), "Roof"),
        _band(np.array([back, drip, deck]), rim.edges, shells.owners[rim.faces], "Timber"),
    ]
    if snow_depth:
        parts += _snow(shells, deck, min(_SNOW_FRACTION * snow_depth, _MAX_SNOW))
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    faces = np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)])
    used, faces = np.unique(faces, return_inverse=True)
    vertices, _, materials, face_owners = map(np.concatenate, zip(*parts, strict=True))
    return Trim(vertices[used], faces.reshape(-1, 3), materials, face_owners)


def _sheet(shells: Shells, vertices: Floats, chosen: Integers, material: str) -> Trim:
    """Return some of the buildings' faces, with their vertices moved."""
    materials = np.full(len(chosen), MATERIALS.index(material))
    return Trim(vertices, shells.faces[chosen], materials, shells.owners[chosen])


def _band(rings: Floats, edges: Integers, owners: Integers, material: str) -> Trim:
    """Return the faces that join (rings, vertices, 3) positions along some edges, from the lowest ring up."""
    count = rings.shape[1]
    start, end = edges.T
    first = np.column_stack([start, end, end + count, start, end + count, start + count]).reshape(-1, 3)
    faces = np.vstack([first + count * ring for ring in range(len(rings) - 1)])
    materials = np.full(len(faces), MATERIALS.index(material))
    return Trim(rings.reshape(-1, 3), faces, materials, np.tile(owners.repeat(2), len(rings) - 1))


def _snow(shells: Shells, deck: Floats, depth: float) -> list[Trim]:
    """Return the top of the snow on a deck, and its edge, which is rounded, uneven and overhanging."""
    rim = Rim.of(shells, _STEEPEST_SNOW)
    lengths = np.linalg.norm(np.diff(deck[rim.edges], axis=1)[:, 0], axis=1)
    lump_length = max(_LUMP_LENGTH, lengths.sum() / _MAX_LUMPS)
    profile = depth * np.array(_SNOW_PROFILE[:: 1 if lump_length < 3 * _LUMP_LENGTH else 2])
    profile[:, 0] = profile[:, 0].clip(-_MAX_SNOW_INSET)

    # Each edge is cut into lumps, whose points are added after the deck's own vertices.
    counts = np.ceil(lengths / lump_length).astype(int).clip(1)
    edge, step = counted(counts)
    starts, ends = rim.edges[edge].T
    fractions = (step / counts[edge])[:, None]
    points, mitres = (
        np.vstack([at, at[starts] + fractions * (at[ends] - at[starts])]) for at in (deck, rim.mitres)
    )
    added = len(deck) + np.arange(len(edge))
    lumps = np.column_stack(
        [np.where(step, added, starts), np.where(step + 1 < counts[edge], added + 1, ends)]
    )
    unevenness = np.zeros((len(points), 2))
    unevenness[added] = (
        chance(shells.seeds[shells.owners[rim.faces[edge]], None], fractions, np.arange(2)) - 0.5
    )

    rings = np.array(
        [
            points
            + mitres * (out + uneven * unevenness[:, :1])
            + (0, 0, 1) * (up + uneven * unevenness[:, 1:] / 2)
            for out, up, uneven in profile
        ]
    )
    top = _sheet(shells, rings[-1, : len(deck)], roof_faces(shells, _STEEPEST_SNOW), "Snow")
    return [top, _band(rings, lumps, shells.owners[rim.faces[edge]], "Snow")]
