"""Placing the kit's pieces on a town's walls and roofs.

A wall is divided into *cells*, each a window bay wide and a storey high. Every choice comes from the seed of
the building, so it keeps its looks whatever happens to the others. Lengths are metres.
"""

from typing import NamedTuple, Self

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask
from ..chance import chance
from . import kit
from .results import STOREY_HEIGHT, WINDOW_MIDDLE
from .roof_trim import Rim, roof_faces
from .shells import Shells, best_of_each, counted

HIDDEN = -1  # in place of a piece's number
_MAX_BAYS, _MAX_ROWS = 400, 200  # on one face
_OFF_DIAGONAL = 1e-4  # of a bay, so that a cell's middle is in only one of a wall's triangles
_UPRIGHT = 0.2  # the most Z of a wall's normal
_MIN_SILL = 0.45  # over the ground
_DOOR_FLOORS = -0.7, 1.0  # a floor's heights over the ground at which a door can stand on that
_MIN_BALCONY_HEIGHT = 1.9
_BALCONY_ARCS = 0.72, -0.1  # the cosines within which walls have balconies, on most houses and on a few
_SOUTH_SPREAD = 2.6  # radians within which a house's balconies face south
# The shares of houses, and then of cells, that have each thing.
_SHUTTERED, _WITH_BALCONIES, _WRAP_AROUND, _WITH_FLOWERS = 0.8, 0.9, 0.4, 0.6
_BLANK, _SMALL, _CLOSED, _EXTRA_DOORS, _WOODPILES, _FRENCH_DOORS = 0.12, 0.12, 0.1, 0.1, 0.14, 0.55
_BENCHES, _SKI_RACKS, _ICY_EAVES = 0.12, 0.1, 0.55
_SILL_BOX, _RAIL_BOX = (0.12, -0.7), (1.2, 0.98)  # how far out and up flowers hang

_LEVEL_EDGE = 0.1  # the most gradient of eaves
_MIN_GABLE_RISE, _GABLE_WINDOW_DROP = 1.9, 0.58  # The second is a fraction of the rise.
_PURLIN_SPACING = 2.6
_CHIMNEY_FACE_AREA, _CHIMNEY_NORMAL_Z = 9.0, (0.6, 0.99)
_CHIMNEY_WEIGHTS = 0.18, 0.32, 0.5  # of a face's corners, from the lowest to the highest

_VIEWPORT_QUADS, _VIEWPORT_WINDOWS = 16_000, 6000


class Placements(NamedTuple):
    """Pieces of the kit, as they stand."""

    pieces: Integers  # their numbers in the kit
    positions: Floats
    poses: Floats  # (n, 3): the tilt about X, the stretch along X, and the turn about Z
    owners: Integers  # each one's building


class _Anchors(NamedTuple):
    """Places at which a piece could hang."""

    positions: Floats
    outward: Floats  # (n, 3), along which a piece's Y would lie
    widths: Floats
    owners: Integers

    def put(self, name: str, where: Mask | Integers, out: float = 0, up: Floats | float = 0) -> Placements:
        """Return a piece at some of the places, moved out and up. One that spans a bay is stretched."""
        x, y, z = self.outward.T
        spans = name.endswith(("Balcony", "Rafters", "Gutter", "Icicles"))
        stretches = self.widths / kit.BAY if spans else np.ones(len(x))
        poses = np.column_stack([np.arctan2(z, np.hypot(x, y)), stretches, np.arctan2(-x, y)])
        positions = self.positions + out * self.outward + np.multiply.outer(up, (0, 0, 1))
        pieces = np.full(len(x), list(kit.pieces()).index(name))
        return Placements(pieces[where], positions[where], poses[where], self.owners[where])


class _Cells(NamedTuple):
    """The cells of all walls. Their anchors are at the height of a window's middle."""

    anchors: _Anchors
    bays: Integers
    rows: Integers
    floors: Floats  # the height of each one's floor over the ground

    @classmethod
    def of(cls, shells: Shells) -> Self:
        """Return the cells whose middles lie on the walls."""
        spans = shells.facade[:, 1:] - shells.facade[:, :1]
        is_wall = ~shells.is_roof & (np.abs(shells.normals[:, 2]) < _UPRIGHT) & (shells.storeys > 0)
        walls = np.flatnonzero(is_wall & (np.abs(np.linalg.det(spans)) > _OFF_DIAGONAL))
        middle = 0.5 + _OFF_DIAGONAL, WINDOW_MIDDLE
        low = np.ceil(shells.facade[walls].min(axis=1) - middle).astype(int)
        high = np.ceil(shells.facade[walls].max(axis=1) - middle).astype(int)
        high[:, 1] = np.minimum(high[:, 1], shells.storeys[walls])
        sizes = (high - low).clip(0, (_MAX_BAYS, _MAX_ROWS))
        wall, number = counted(sizes.prod(axis=1))
        cells = low[wall] + np.column_stack(np.divmod(number, sizes[wall, 1]))
        faces, to_weights = walls[wall], np.linalg.inv(spans[walls])[wall]
        weights = np.einsum("ni,nij->nj", cells + middle - shells.facade[faces, 0], to_weights)
        weights = np.column_stack([1 - weights.sum(axis=1), weights])
        inside = weights.min(axis=1) >= 0
        faces, cells, weights = faces[inside], cells[inside], weights[inside]

        corners = shells.vertices[shells.faces[faces]]
        bay_vectors = np.einsum("nj,njk->nk", to_weights[inside, 0], corners[:, 1:] - corners[:, :1])
        anchors = _Anchors(
            np.einsum("nc,nck->nk", weights, corners),
            shells.normals[faces] * (1, 1, 0),
            np.linalg.norm(bay_vectors, axis=1),
            shells.owners[faces],
        )
        heights = (weights * shells.ground[shells.faces[faces]]).sum(axis=1)
        return cls(anchors, cells[:, 0], cells[:, 1], heights - WINDOW_MIDDLE * STOREY_HEIGHT)


def place_pieces(shells: Shells, is_winter: bool) -> Placements:
    """Return every piece on every building."""
    parts = [*_on_walls(shells, is_winter), *_on_rims(shells, is_winter), *_chimneys(shells, is_winter)]
    return Placements(*map(np.concatenate, zip(*parts, strict=True)))


def _on_walls(shells: Shells, is_winter: bool) -> list[Placements]:
    """Return the doors, balconies and windows, and what goes with them."""
    anchors, bays, rows, floors = _Cells.of(shells)
    seeds, is_chalet = shells.seeds[anchors.owners], shells.is_chalet[anchors.owners]
    heading = np.arctan2(anchors.outward[:, 1], anchors.outward[:, 0])
    of_column = chance(seeds, heading.round(1), bays)
    of_cell, to_floor = chance(of_column, rows), -WINDOW_MIDDLE * STOREY_HEIGHT
    clears_ground = floors - to_floor - kit.WINDOW_SIZE[1] / 2 > _MIN_SILL

    is_at_ground = (floors > _DOOR_FLOORS[0]) & (floors < _DOOR_FLOORS[1])
    is_door = is_at_ground & (of_cell < _EXTRA_DOORS)
    main_doors = best_of_each(anchors.owners, is_at_ground - of_cell)
    is_door[main_doors] = is_at_ground[main_doors]
    outside = np.digitize(chance(of_cell), np.cumsum([_WOODPILES, _BENCHES, _SKI_RACKS]))
    has_wood, has_bench, has_skis = (is_at_ground & is_chalet & ~is_door & (outside == n) for n in range(3))

    front = -np.pi / 2 + _SOUTH_SPREAD * (chance(seeds, 1) - 0.5)
    arcs = np.where(chance(seeds, 2) < _WRAP_AROUND, *_BALCONY_ARCS[::-1])
    has_balcony = is_chalet & (chance(seeds, 3) < _WITH_BALCONIES) & (np.cos(heading - front) > arcs)
    has_balcony &= (floors > _MIN_BALCONY_HEIGHT) & (rows > 0)
    is_french = has_balcony & (of_column < _FRENCH_DOORS)

    is_window = clears_ground & ~is_door & ~is_french & (has_balcony | (of_column < 1 - _BLANK))
    is_small = is_window & ~has_balcony & (of_column < _SMALL)
    is_full = is_window & ~is_small
    has_shutters = is_full & (chance(seeds, 4) < _SHUTTERED)
    is_closed = has_shutters & (chance(of_cell, 1) < _CLOSED)
    has_flowers = (chance(seeds, 5) < _WITH_FLOWERS) & is_chalet & (not is_winter)
    return [
        anchors.put("Door", is_door, up=to_floor - floors),
        anchors.put("Snow on Door", is_door & is_winter, up=to_floor - floors),
        anchors.put("Woodpile", has_wood, up=to_floor - floors),
        anchors.put("Bench", has_bench, up=to_floor - floors),
        anchors.put("Skis", has_skis & is_winter, up=to_floor - floors),
        anchors.put("Balcony", has_balcony, up=to_floor),
        anchors.put("Snow on Balcony", has_balcony & is_winter, up=to_floor),
        anchors.put("French Door", is_french, up=to_floor),
        anchors.put("Small Window", is_small),
        anchors.put("Window", is_full & ~has_shutters),
        anchors.put("Shuttered Window", has_shutters & ~is_closed),
        anchors.put("Closed Window", is_closed),
        anchors.put("Flower Box", has_flowers & is_full & ~has_balcony & ~is_closed, *_SILL_BOX),
        anchors.put("Flower Box", has_flowers & has_balcony, _RAIL_BOX[0], to_floor + _RAIL_BOX[1]),
    ]


def _on_rims(shells: Shells, is_winter: bool) -> list[Placements]:
    """Return the rafters and gutters under deep eaves, and the purlins and windows in their gables."""
    rim = Rim.of(shells)
    starts, ends = shells.vertices[rim.edges].swapaxes(0, 1)
    owners, rises = shells.owners[rim.faces], (ends - starts)[:, 2]
    lengths = np.linalg.norm(ends - starts, axis=1)
    is_level, is_trimmed = np.abs(rises) < _LEVEL_EDGE * lengths, shells.has_eaves[owners]

    def along(is_chosen: Mask, spacing: float, offset: float) -> _Anchors:
        counts = np.where(is_chosen & is_trimmed, np.round(lengths / spacing), 0).astype(int)
        edge, step = counted(counts)
        positions = starts[edge] + ((step + offset) / counts[edge])[:, None] * (ends - starts)[edge]
        return _Anchors(positions, rim.outward[edge], lengths[edge] / counts[edge], owners[edge])

    eaves = along(is_level, kit.BAY, 0.5)
    is_icy = is_winter & (chance(shells.seeds[eaves.owners], eaves.widths.round(1)) < _ICY_EAVES)
    rising, falling = (
        along(~is_level & (rises > 0), _PURLIN_SPACING, 1),
        along(~is_level & (rises < 0), _PURLIN_SPACING, 1),
    )
    # A gable's peak is where one edge of the rim stops rising and the next begins to fall.
    falls = np.zeros(len(shells.vertices))
    falls[rim.edges[:, 0]] = -rises
    heights = np.minimum(rises, falls[rim.edges[:, 1]])
    gables = _Anchors(ends, rim.outward * (1, 1, 0), lengths, owners)
    return [
        eaves.put("Rafters", eaves.widths > 0),
        eaves.put("Gutter", eaves.widths > 0, out=shells.overhangs.max(initial=0)),
        eaves.put("Icicles", is_icy, out=shells.overhangs.max(initial=0)),
        rising.put("Purlin", rising.widths > 0),
        falling.put("Purlin", falling.widths > 0),
        gables.put(
            "Shuttered Window", is_trimmed & (heights > _MIN_GABLE_RISE), up=-_GABLE_WINDOW_DROP * heights
        ),
    ]


def _chimneys(shells: Shells, is_winter: bool) -> list[Placements]:
    """Return a chimney on one large, sloping face of each roof."""
    faces = roof_faces(shells, _CHIMNEY_NORMAL_Z[0])
    areas = np.linalg.norm(shells.area_vectors[faces], axis=1)
    faces = faces[(areas > _CHIMNEY_FACE_AREA) & (shells.normals[faces, 2] < _CHIMNEY_NORMAL_Z[1])]
    owners = shells.owners[faces]
    faces = faces[
        best_of_each(owners, chance(shells.seeds[owners], faces - np.searchsorted(shells.owners, owners)))
    ]
    corners = shells.vertices[shells.faces[faces]]
    corners = np.take_along_axis(corners, corners[..., 2:].argsort(axis=1, kind="stable"), axis=1)
    positions = np.einsum("c,nck->nk", _CHIMNEY_WEIGHTS, corners)
    anchors = _Anchors(
        positions, shells.normals[faces] * (1, 1, 0), np.ones(len(faces)), shells.owners[faces]
    )
    return [
        anchors.put("Chimney", faces >= 0),
        anchors.put("Snow on Chimney", np.full(len(faces), is_winter)),
    ]


def viewport_pieces(placements: Placements) -> Integers:
    """Return what the viewport shows for each piece, so that a large town stays light there.

    The buildings in the middle of the town have all their pieces, and the next ones only plain windows.
    """
    if not len(placements.pieces):
        return placements.pieces
    names, owners = list(kit.pieces()), placements.owners
    costs = np.array([len(piece.quads) for piece in kit.pieces().values()])[placements.pieces]
    is_window = np.array([name.endswith("Window") for name in names])[placements.pieces]
    offsets = placements.positions - np.median(placements.positions, axis=0)
    distances = np.bincount(owners, np.linalg.norm(offsets, axis=1)) / np.bincount(owners).clip(1)
    order = distances.argsort()

    def fits(amounts: Floats | Mask, budget: int) -> Mask:
        return (np.bincount(owners, amounts)[order].cumsum() <= budget)[order.argsort()][owners]

    plain = np.where(is_window & fits(is_window, _VIEWPORT_WINDOWS), names.index("Plain Window"), HIDDEN)
    return np.where(fits(costs, _VIEWPORT_QUADS), placements.pieces, plain)
