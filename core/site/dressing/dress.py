"""Dressing a terrain: its cover masks and water, and then its plants.

They follow the natural ground, and the user's paint. *Works*, such as pistes and ski hills, then clear the
plants that are in their way and put rivers in culverts. So moving one changes nothing far from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...geometry.quad_mesh import QuadMesh
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested
from ...terrain.hydrology.drainage import Flow
from ...terrain.settings import DressSettings
from ..cache import cached
from ..earthworks.grading import Works, grade
from ..earthworks.splitting import as_area
from ..earthworks.tiles import NaturalGround, Tiles
from ..resort.strips import Strip
from . import paint
from .cover_masks import land_cover
from .land_use import land_uses
from .paint import Wood
from .planting import Habitat
from .results import MASKS, Dressing, Plants, VertexMasks
from .sources import DressingSource, Paint
from .suitability import Conditions, wetness_of
from .viewpoints import find_viewpoint
from .water import WaterBodies, find_water

_MIN_NODES, _MAX_NODES = 129, 1025  # along the longer side of the working grid
_NODES_PER_VERTEX = 2.2  # along a side
_MIN_PLANTED_WIDTH = 30.0  # metres. Anything smaller is taken for a scale model.
_MAX_BANK_DEPTH = 0.05  # metres of cut or fill, beyond which a plant is cleared


@dataclass(frozen=True)
class _Cover:
    """A terrain's top as a height field, with its drainage and its natural cover masks."""

    terrain: HeightField
    flow: Flow
    masks: Floats  # (masks, rows, columns)


@dataclass(frozen=True)
class _Land(Digested):
    """All that the natural cover and water depend on. As an argument, it stands for them in the cache."""

    ground: NaturalGround
    climate: DressSettings  # with only the settings that the masks read
    is_mountain: bool
    scale: float
    sea_level: float | None


def dress(
    ground: NaturalGround,
    source: DressingSource,
    works: Sequence[Works],
    clearings: Sequence[Works],
    woods: Sequence[Wood],
    streams: Sequence[Strip],
) -> Dressing:
    """Return a terrain's cover masks, water and plants. `clearings` keep plants off, but change no ground."""
    land = _land_of(ground, source)
    water = _water_among(land, works) if source.settings.water else None
    plants = _plants(land, source, water, woods)
    return Dressing(
        masks=_vertex_masks(land, source.base_mesh),
        water=water.mesh_among(works, ground.heights)
        if water
        else QuadMesh(np.empty((0, 3)), np.empty((0, 4), int)),
        plants=plants,
        cleared={group: _cleared(each, [*works, *clearings]) for group, each in plants.items()},
        land_uses=land_uses([*works, *clearings], streams) if "Grass" in plants else [],
    )


def with_choices_made(
    ground: NaturalGround, source: DressingSource, canopy_points: Floats | None
) -> DressingSource:
    """Return the source with a viewpoint, and with the trees that a scan's `canopy_points` show, if any."""
    land = _land_of(ground, source)
    cover = _cover(land)
    water = _water(land, []) if source.settings.water else None
    forest = cover.masks[MASKS.index("forest")]
    viewpoint = find_viewpoint(cover.terrain, forest, water, source.sun_azimuth, np.random.default_rng(0))
    source = replace(source, viewpoint=viewpoint)
    if canopy_points is None:
        return source
    trees = Habitat(ground.heights, _conditions(land), cover.masks, water, source, {}).scanned_trees(
        canopy_points
    )
    return replace(source, fixed_plants=source.fixed_plants | {"Trees": trees})


def _land_of(ground: NaturalGround, source: DressingSource) -> _Land:
    look = source.settings
    climate = DressSettings(
        snow=look.snow,
        rock_slope=look.rock_slope,
        season=look.season,
        tree_line=look.tree_line,
        snow_depth=look.snow_depth,
    )
    return _Land(ground, climate, source.is_mountain, source.scale, source.sea_level)


@cached
def _drainage(ground: NaturalGround) -> tuple[HeightField, Flow]:
    """Return the top of the terrain as a height field, and the flow of water over it."""
    nodes = np.clip(_NODES_PER_VERTEX * np.sqrt(len(ground.mesh.vertices)), _MIN_NODES, _MAX_NODES)
    terrain = HeightField.of(ground.mesh.vertices, ground.mesh.faces, int(nodes))
    return terrain, Flow.over(terrain.heights, 1)


@cached
def _cover(land: _Land) -> _Cover:
    terrain, flow = _drainage(land.ground)
    masks = land_cover(terrain, flow, land.climate, land.is_mountain, land.scale, land.sea_level)
    return _Cover(terrain, flow, masks)


@cached
def _conditions(land: _Land) -> Conditions:
    cover = _cover(land)
    return Conditions.of(cover.terrain, wetness_of(cover.flow), cover.masks[MASKS.index("forest")])


@cached
def _vertex_masks(land: _Land, base_mesh: Mesh | None) -> VertexMasks:
    cover = _cover(land)
    vertices = (base_mesh or land.ground.mesh).vertices
    values = np.column_stack([cover.terrain.sample(vertices, mask) for mask in cover.masks])
    return VertexMasks(values.astype(np.float32))


@cached
def _water(land: _Land, dry_boxes: list[Floats]) -> WaterBodies:
    terrain, flow = _drainage(land.ground)
    return find_water(terrain, flow, land.ground.heights, land.scale, land.sea_level, dry_boxes)


def _water_among(land: _Land, works: Sequence[Works]) -> WaterBodies:
    """Return the natural water, less any lake that would flood a ski hill, a set-in mesh or a drawn lake."""
    outlines = [outline for each in works if (outline := each.outline()) is not None]
    boxes = [np.reshape(as_area(outline).bounds, (2, 2)) for outline in outlines]
    terrain = _cover(land).terrain
    return _water(land, [box for box in boxes if _water(land, []).floods(terrain, box)])


@cached
def _plants(
    land: _Land, source: DressingSource, water: WaterBodies | None, woods: Sequence[Wood]
) -> dict[str, Plants]:
    """Return the groups of plants that the settings ask for."""
    cover = _cover(land)
    terrain = cover.terrain
    layers: dict[str, list[Paint]] = {}
    # Trees that a scan showed are not added to by a map's forests.
    woods = [wood for wood in woods if wood.density < 1 or "Trees" not in source.fixed_plants]
    if woods:
        layers["forest"] = [paint.drawn_from_woods(woods, terrain)]
    for name, values in source.vertex_paint.items():
        mesh = source.base_mesh or land.ground.mesh
        layers.setdefault(name, []).append(
            paint.drawn_from_vertices(mesh, values, paint.mapping_of(terrain), terrain.heights.shape)
        )
    for name, image in source.image_paint.items():
        layers.setdefault(name, []).append(image)
    habitat = Habitat(land.ground.heights, _conditions(land), cover.masks, water, source, layers)
    plants = {}
    is_large = (terrain.high - terrain.low).max() > _MIN_PLANTED_WIDTH
    if is_large and source.settings.trees:
        plants["Trees"] = habitat.trees()
    if is_large and source.settings.undergrowth:
        plants["Boulders"] = habitat.boulders()
        plants["Grass"] = habitat.grass()
    return plants


@cached
def _tiles_of(plants: Plants) -> Tiles:
    return Tiles.of(plants.positions, np.arange(len(plants.positions))[:, None])


def _cleared(plants: Plants, works: Sequence[Works]) -> Mask:
    """Return which plants are near any of the works, or on their banks."""
    is_cleared = np.zeros(len(plants.positions), bool)
    if works and len(is_cleared):
        tiles = _tiles_of(plants)
        for number, cleared in tiles.map_near(works, _cleared_in_tiles).items():
            is_cleared[tiles.members[number][cleared]] = True
    return is_cleared


def _cleared_in_tiles(tiles: Tiles, numbers: list[int], works: list[Works]) -> list[Integers]:
    """Return the indices of the cleared plants within each of these tiles."""
    positions = np.concatenate([tiles.corners[number][:, 0] for number in numbers])
    is_cleared = grade(works, positions).depths > _MAX_BANK_DEPTH
    for each in works:
        is_cleared[each.locate(positions, each.clearing).indices] = True
    ends = np.cumsum([len(tiles.members[number]) for number in numbers])
    return [np.flatnonzero(tile) for tile in np.split(is_cleared, ends[:-1])]
