"""The library of one season's trees: the parts, how each tree is assembled from them, and their textures.

A tree has up to a hundred thousand triangles, but only a few hundred copies of a few parts. So a file stores
the parts and their placements, and the copies are made when it is opened.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ...formats.texture_jpeg import as_texture_jpeg
from ...runtime.arrays import Floats, Integers
from . import boughs, cards
from .bark import bark_picture
from .catalog import TREES, TreeModel
from .growth import Placement, Tree, bough_name
from .parts import Part
from .pictures import Atlas, Random, encoded
from .species import BARE_TWIGS, DEAD, HABITS
from .sprays import spray_picture

_BARK_STEP = 14  # of the JPEG's quantiser
_LIMB_VARIANTS = 2
_SPLATS_PER_PIXEL = 2.5  # of a tree's picture, for each layer of foliage
_TRUNK_WEIGHT = 6.0  # on the area of the trunk, the first part, so that its picture has no holes
_MIN_SPLATS = 12  # of each copy of a part


class Assembly(NamedTuple):
    """The copies of parts that make a tree a metre tall."""

    parts: Integers  # indices into the library's
    positions: Floats
    rotations: Floats  # XYZ Euler angles
    scales: Floats


class Library(NamedTuple):
    """The trees of one season. Those of the catalog are listed in its order."""

    parts: dict[str, tuple[Part, Part]]  # by name, in full and reduced
    assemblies: list[Assembly]
    cards: list[tuple[Part, ...]]  # each with its proxy
    foliage: bytes  # a PNG file, with the pictures of all the cards
    bark: bytes  # a JPEG file


def grow_library(season: str) -> Library:
    """Return all the trees in one of the dressing's seasons. The result is the same every time."""
    has_snow = season == "WINTER"
    atlas, bark = Atlas(), bark_picture()
    parts: dict[str, tuple[Part, Part]] = {}
    splats: dict[str, cards.Splats] = {}

    def add(name: str, full: Part, reduced: Part | None) -> None:
        """Add a part. If it has no reduced mesh, it gets cards."""
        splats[name] = cards.splats_of(full, atlas.picture(), bark, _random(name))
        parts[name] = full, reduced or cards.bough_cards(splats[name], atlas, _random(name))

    twigs = atlas.add(spray_picture(BARE_TWIGS, None, False, _random(DEAD)))
    limbs: dict[str, list[tuple[str, boughs.Limb]]] = {}
    for species, habit in HABITS.items():
        colors = habit.colors.get(season)
        spray = atlas.add(spray_picture(habit.spray, colors, False, _random(species))) if colors else None
        laden = (
            atlas.add(spray_picture(habit.spray, colors, True, _random(species)))
            if spray and has_snow
            else None
        )
        for variant, length in enumerate(habit.bough.lengths):
            name = bough_name(species, variant)
            random = _random(name)
            skeleton = boughs.grow_bough(habit, length, random)
            if spray:
                add(name, boughs.leafy_bough(habit, skeleton, spray, laden, random), None)
            else:
                bare = boughs.bare_bough(habit, skeleton, twigs, has_snow, random)
                add(name, bare, boughs.reduced_bare_bough(habit, skeleton, random))
        if habit.crown.limbs or species == DEAD:
            names = [f"{species} Limb {variant + 1}" for variant in range(_LIMB_VARIANTS)]
            limbs[species] = [(name, boughs.grow_limb(habit, has_snow, _random(name))) for name in names]
            for name, limb in limbs[species]:
                add(name, limb.full, limb.reduced)

    assemblies, tree_cards = [], []
    for model in TREES:
        tree = Tree(model, has_snow, _random(model.name))
        trunk = Placement(f"{model.name} Trunk", np.zeros(3), 0, 0, 0, 1)
        add(trunk.part, *tree.trunks())
        placements = [trunk, *tree.branches(limbs)]
        points = _splats_of_tree(model, placements, splats)
        height = points.positions[:, 2].max()
        flat = cards.tree_cards(points, season not in HABITS[tree.foliage].colors, atlas, _random(model.name))
        tree_cards.append(tuple(each._replace(vertices=each.vertices / height) for each in flat))
        assemblies.append(_assembly(placements, list(parts), height))
    return Library(
        parts,
        assemblies,
        tree_cards,
        encoded(atlas.picture()),
        as_texture_jpeg(np.rint(255 * bark.colors).astype(np.uint8), _BARK_STEP),
    )


def triangle_count(library: Library, kind: int, detail: int) -> int:
    """Return how many triangles one of the catalog's trees has, in full or reduced."""
    quads = np.array([len(meshes[detail].quads) for meshes in library.parts.values()])
    return 2 * int(quads[library.assemblies[kind].parts].sum())


def _random(name: str) -> Random:
    """Return a generator that is seeded by a name, so that a change to one part leaves the others alone."""
    return np.random.default_rng(crc32(name.encode()))


def _assembly(placements: Sequence[Placement], names: list[str], height: float) -> Assembly:
    """Return the placements as arrays, for a tree that is scaled down from this height to a metre."""
    return Assembly(
        np.array([names.index(each.part) for each in placements]),
        np.array([each.position for each in placements]) / height,
        np.array([each.euler() for each in placements]),
        np.array([each.scale for each in placements]) / height,
    )


def _splats_of_tree(
    model: TreeModel, placements: Sequence[Placement], splats: Mapping[str, cards.Splats]
) -> cards.Splats:
    """Return as many of the points of a tree's parts as its picture needs."""
    area_per_splat = (model.height / cards.TREE_ROWS) ** 2 / _SPLATS_PER_PIXEL
    copies = []
    for placement in placements:
        positions, colors, areas = splats[placement.part]
        area = areas[0] * len(areas) * placement.scale**2
        area *= _TRUNK_WEIGHT if placement is placements[0] else 1
        count = min(max(int(area / area_per_splat), _MIN_SPLATS), len(areas))
        placed = positions[:count] @ placement.matrix().T + placement.position
        copies.append(np.column_stack([placed, colors[:count], np.full(count, area / count)]))
    rows = np.vstack(copies, dtype=np.float32)
    rows = rows.take(_random(model.name).permutation(len(rows)), axis=0)
    return cards.Splats(rows[:, :3], rows[:, 3:6], rows[:, 6])
