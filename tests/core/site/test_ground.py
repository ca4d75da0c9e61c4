"""The ground's generated textures, and the user's texture sets."""

import numpy as np
import pytest

from ridgelift.core.runtime.errors import RidgeliftError
from ridgelift.core.site.ground_textures import plain_cover, texture_sets
from ridgelift.core.site.ground_textures.canvas import Canvas
from ridgelift.core.site.ground_textures.catalog import TEXTURES


@pytest.mark.parametrize("name", [name for name in TEXTURES if not name.startswith(("Spring", "Autumn"))])
def test_a_texture_has_no_seam(name):
    canvas = Canvas(1, 192, TEXTURES[name].width)
    TEXTURES[name].draw(canvas)
    for grid in (canvas.heights, canvas.heights.T):
        steps = np.abs(grid - np.roll(grid, 1, axis=0)).mean(axis=1)
        assert 0 < steps[0] <= 1.1 * steps[1:].max()


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (
            "rough_rock_{}_2k.png",
            {"color": "diff", "normal": "nor_gl", "directx": "nor_dx", "roughness": "rough"},
        ),
        ("Snow004_1K-JPG_{}.jpg", {"color": "Color", "normal": "NormalGL", "height": "Displacement"}),
        ("moss {}.TIF", {"color": "Base_Color", "directx": "Normal_DirectX", "height": "Height"}),
        ("{}.png", {"color": "meadow"}),
    ],
)
def test_a_texture_set_is_found_from_any_of_its_images(tmp_path, pattern, words):
    maps = {kind: tmp_path / pattern.format(word) for kind, word in words.items()}
    for path in (*maps.values(), tmp_path / pattern.format("ao"), tmp_path / "another_height.png"):
        path.touch()
    assert all(texture_sets.maps_of(path) == maps for path in maps.values())


def test_a_map_that_is_not_used_still_leads_to_its_set(tmp_path):
    for word in ("Color", "AmbientOcclusion"):
        (tmp_path / f"Ground_2K_{word}.png").touch()
    found = texture_sets.maps_of(tmp_path / "Ground_2K_AmbientOcclusion.png")
    assert found == {texture_sets.COLOR: tmp_path / "Ground_2K_Color.png"}


def test_a_set_with_no_colour_is_refused(tmp_path):
    (tmp_path / "rock_normal.png").touch()
    with pytest.raises(RidgeliftError, match="no colour image"):
        texture_sets.maps_of(tmp_path / "rock_normal.png")


def test_a_picture_of_scattered_points_has_no_holes():
    uvs = np.random.default_rng(0).random((200, 2))
    picture = plain_cover.splatted(uvs, 1.0 + (uvs[:, :1] > 0.5), 64)
    assert (picture[:, :32] == 1).all()
    assert (picture[:, 32:] == 2).all()
