"""The grown trees: their sizes, forms, seasons, textures and levels of detail."""

from functools import cache

import numpy as np
import pytest
import rasterio

from ridgelift.core.formats.models import srgb_to_linear
from ridgelift.core.runtime.disk_cache import cached
from ridgelift.core.site.vegetation import library
from ridgelift.core.site.vegetation.catalog import FULL, REDUCED, TREES
from ridgelift.core.site.vegetation.parts import BARK, FOLIAGE, SNOW, joined
from ridgelift.core.site.vegetation.pictures import Picture, encoded
from ridgelift.core.site.vegetation.species import HABITS
from ridgelift.core.site.vegetation.sprays import ASPECT, WIDEST, spray_picture

grown = cache(library.grow_library)
KINDS = {tree.name: kind for kind, tree in enumerate(TREES)}


@cache
def model(name, season="SUMMER", detail=FULL):
    """A tree as Blender assembles it, in metres."""
    from scipy.spatial.transform import Rotation

    parts, kind = list(grown(season).parts.values()), KINDS[name]
    numbers, positions, rotations, scales = grown(season).assemblies[kind]
    matrices = Rotation.from_euler("xyz", rotations).as_matrix() * scales[:, None, None]
    copies = [
        parts[number][detail]._replace(vertices=parts[number][detail].vertices @ matrix.T + position)
        for number, matrix, position in zip(numbers, matrices, positions, strict=True)
    ]
    whole = joined(copies)
    return whole._replace(vertices=whole.vertices * TREES[kind].height)


def centres(tree, material):
    return tree.vertices[tree.quads[tree.materials == material]].mean(axis=1)


def decoded(png):
    """As RGBA from 0 to 1, from the bottom row."""
    with rasterio.MemoryFile(png) as memory, memory.open() as file:
        palette = np.array([color for _, color in sorted(file.colormap(1).items())])
        return palette[file.read(1)[::-1]] / 255


def test_every_level_of_detail_is_a_metre_tall_and_about_as_wide_as_the_catalog_says():
    for kind, tree in enumerate(TREES):
        full, reduced = (model(tree.name, detail=detail) for detail in (FULL, REDUCED))
        card, proxy = grown("SUMMER").cards[kind]
        assert len(proxy.quads) == 2
        assert 2 * len(full.quads) == library.triangle_count(grown("SUMMER"), kind, FULL) < 100_000
        assert len(card.quads) <= 10 < len(reduced.quads) < min(len(full.quads) / 4, 3000)
        for vertices in (full.vertices, reduced.vertices, card.vertices * tree.height):
            assert np.isfinite(vertices).all()
            assert vertices[:, 2].max() == pytest.approx(tree.height, rel=0.06), tree.name
            assert vertices[:, 2].min() < -0.03 * tree.height  # It stands on a slope without a gap.
            width = np.ptp(vertices[:, :2], axis=0).max()
            assert 0.75 < width / (2 * tree.crown_radius) < 1.6, tree.name


def test_a_trunk_flares_at_its_foot_and_has_the_catalogs_radius_at_breast_height():
    vertices = grown("SUMMER").parts["Spruce Trunk"][FULL].vertices.reshape(-1, 12, 3)
    radii = np.linalg.norm(vertices - vertices.mean(axis=1, keepdims=True), axis=2).mean(axis=1)
    foot, breast, crown = np.interp((0, 1.3, 20), vertices[..., 2].mean(axis=1), radii)
    assert breast == pytest.approx(TREES[0].trunk_radius, rel=0.1)
    assert foot > 1.3 * breast > 3 * crown


def test_a_forest_tree_has_only_dead_twigs_low_down_and_a_stunted_one_is_flagged():
    forest = model("Forest Spruce")
    leaves, wood = centres(forest, FOLIAGE), centres(forest, BARK)
    assert np.percentile(leaves[:, 2], 2) > 6 > np.percentile(centres(model("Spruce"), FOLIAGE)[:, 2], 20)
    assert ((wood[:, 2] < 5) & (np.hypot(*wood[:, :2].T) > 0.8)).sum() > 50
    for name in ("Stunted Spruce", "Stunted Pine"):
        assert (centres(model(name), FOLIAGE)[:, 0] > 0).mean() > 0.65


def test_in_winter_evergreens_carry_pads_of_snow_and_the_others_are_bare():
    assert not (model("Spruce").materials == SNOW).any()
    for name in ("Spruce", "Fir", "Pine"):
        assert len(centres(model(name, "WINTER"), FOLIAGE)) > 0.95 * len(centres(model(name), FOLIAGE))
        assert len(centres(model(name, "WINTER"), SNOW)) > 5000
    for name in ("Larch", "Birch", "Beech"):
        assert len(centres(model(name, "WINTER"), FOLIAGE)) < 0.15 * len(centres(model(name), FOLIAGE))
        assert np.array_equal(*(grown(each).assemblies[KINDS[name]].parts for each in ("SUMMER", "WINTER")))


@pytest.mark.parametrize("species", ["Spruce", "Fir", "Pine", "Larch", "Birch", "Beech"])
def test_a_spray_fills_its_card_has_a_real_albedo_and_turns_gold_unless_it_is_evergreen(species):
    habit = HABITS[species]
    summer, autumn = (
        spray_picture(habit.spray, habit.colors[season], False, np.random.default_rng(0))
        for season in ("SUMMER", "AUTUMN")
    )
    rows, columns = np.indices(summer.is_opaque.shape) / len(summer.is_opaque)
    is_on_card = np.abs(columns - ASPECT / 2) < np.interp(rows, (0, WIDEST, 1), (0, ASPECT / 2, 0))
    assert summer.is_opaque[is_on_card].mean() > 0.33
    assert is_on_card[summer.is_opaque].mean() > 0.94
    red, green, blue = srgb_to_linear(summer.colors[summer.is_opaque]).mean(axis=0)
    assert blue < red < green and 0.04 < (red + green + blue) / 3 < 0.12
    red, green, _ = autumn.colors[autumn.is_opaque].mean(axis=0)
    assert (red > green) == ("WINTER" not in habit.colors)


def test_a_cards_picture_is_its_tree_cut_out_green_in_summer_and_snowy_in_winter():
    whiteness = {}
    for season in ("SUMMER", "WINTER"):
        atlas, card = decoded(grown(season).foliage), grown(season).cards[KINDS["Spruce"]][0]
        u, v = np.random.default_rng(0).random((2, 2000, 1, 1))
        a, b, c, d = card.uvs[:3].transpose(1, 0, 2)
        uvs = (1 - v) * (a + u * (b - a)) + v * (d + u * (c - d))
        texels = atlas[tuple((uvs[..., ::-1] * atlas.shape[:2]).astype(int).reshape(-1, 2).T)]
        assert set(texels[:, 3]) == {0, 1} and texels[:, 3].mean() > 0.5
        whiteness[season] = (texels[texels[:, 3] == 1, :3].min(axis=1) > 0.6).mean()
    assert whiteness["SUMMER"] == 0
    assert 0.15 < whiteness["WINTER"] < 0.7


def test_a_palette_keeps_the_holes_and_nearly_the_colours():
    random = np.random.default_rng(0)
    picture = Picture(random.uniform(0.2, 0.4, (30, 20, 3)), random.random((30, 20)) < 0.7)
    pixels = decoded(encoded(picture))
    assert np.array_equal(pixels[..., 3], picture.is_opaque)
    assert np.abs(pixels[..., :3] - picture.colors)[picture.is_opaque].max() < 0.025


def test_the_disk_cache_is_made_again_if_stale_or_damaged_and_may_be_unwritable(tmp_path):
    path = tmp_path / "new" / "value.pickle"
    assert [cached(path, key, lambda: value) for key, value in ("a1", "a2", "b3")] == ["1", "1", "3"]  # noqa: B023
    path.write_bytes(path.read_bytes()[:-3])
    assert cached(path, "b", lambda: 4) == 4
    assert cached(path / "under a file", "b", lambda: 5) == 5
