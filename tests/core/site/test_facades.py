"""The windows, doors, balconies and roof trim that are derived from buildings' meshes."""

from dataclasses import replace

import numpy as np
import pytest

from ridgelift.core.geometry.mesh import Mesh
from ridgelift.core.site.building import facades, kit, roof_trim
from ridgelift.core.site.building.jobs import model_buildings
from ridgelift.core.site.building.results import BuildingSources
from ridgelift.core.site.building.settings import BuildingSettings
from ridgelift.core.site.building.shells import Shells
from ridgelift.core.site.maps.footprints import Footprint

NAMES = np.array(list(kit.pieces()))
RING = np.array([(-7, -5), (7, -5), (7, 5), (-7, 5), (-7, -5.0)])


def town(count=1, gradient=0.0, ring=RING, **settings):
    """Copies of one house of three levels, 30 m apart along X, on ground that rises along Y."""
    corners = np.array([(-50, -50), (50, -50), (50, 50), (-50, 50.0)])
    ground = Mesh(np.column_stack([corners, gradient * corners[:, 1]]), np.array([(0, 1, 2), (0, 2, 3)]))
    sources = BuildingSources([ground], footprints=[Footprint("way/1", "", [ring], {})])
    (house,) = model_buildings(sources, BuildingSettings(levels=3, **settings))
    vertices, faces = house.mesh
    return Shells(
        np.vstack([vertices + house.origin + (30 * number, 0, 0) for number in range(count)]),
        np.tile(house.over_ground, count),
        np.vstack([faces + len(vertices) * number for number in range(count)]),
        np.arange(count).repeat(len(faces)),
        *(np.concatenate([each] * count) for each in (house.is_roof, house.facade, house.storeys)),
        seeds=(np.arange(count) + 1) / (count + 1),
        is_chalet=np.ones(count, bool),
    )


def of_kind(placements, *endings):
    return np.array([name.endswith(endings) and "Snow" not in name for name in NAMES])[placements.pieces]


@pytest.mark.parametrize("gradient", [0, 0.35])
def test_openings_lie_on_the_walls_face_outwards_and_keep_out_of_the_ground(gradient):
    placed = facades.place_pieces(town(12, gradient), is_winter=False)
    x, y, z = (placed.positions - np.outer(placed.owners, (30, 0, 0))).T
    is_opening = of_kind(placed, "Window", "Door") & (z < 3 * 2.8)
    outward = np.column_stack([-np.sin(placed.poses[:, 2]), np.cos(placed.poses[:, 2])])
    reach = (outward * np.column_stack([x, y])).sum(axis=1)
    assert reach[is_opening] == pytest.approx(np.abs(outward[is_opening]) @ (7, 5), abs=0.01)
    assert len(np.unique(placed.positions[is_opening].round(1), axis=0)) == is_opening.sum() > 12 * 30
    over_ground, is_door = z - gradient * y, NAMES[placed.pieces] == "Door"
    assert over_ground[is_door] == pytest.approx(0, abs=0.05)
    assert set(placed.owners[is_door]) == set(range(12))
    assert over_ground[of_kind(placed, "Window")].min() > 1
    assert over_ground[of_kind(placed, "Balcony")].min() > 1.8


def test_houses_differ_but_none_depends_on_another():
    shells = town(12)
    placed = facades.place_pieces(shells, is_winter=True)
    assert len({tuple(placed.pieces[placed.owners == house]) for house in range(12)}) == 12
    alone = facades.place_pieces(replace(town(), seeds=shells.seeds[5:6]), is_winter=True)
    assert alone.positions + (150, 0, 0) == pytest.approx(placed.positions[placed.owners == 5], abs=1e-3)
    assert "Flower Box" not in NAMES[placed.pieces]


@pytest.mark.parametrize("pitch", [0, 28])
def test_snow_covers_a_deck_that_overhangs_the_roof(pitch):
    shells = town(roof_pitch=pitch)
    bare, snowy = roof_trim.roof_trim(shells, 0), roof_trim.roof_trim(shells, 0.8)
    assert roof_trim.MATERIALS.index("Snow") not in bare.materials
    overhang = 0.65 if pitch else 0.15
    assert bare.vertices.max(axis=0) - shells.vertices.max(axis=0) == pytest.approx(
        (overhang, overhang, 0.04), abs=0.01
    )
    snow = snowy.vertices[snowy.faces[snowy.materials == roof_trim.MATERIALS.index("Snow")]]
    assert snow[..., 2].max() - bare.vertices[:, 2].max() == pytest.approx(0.6, abs=0.01)
    from_above = np.cross(snow[:, 1] - snow[:, 0], snow[:, 2] - snow[:, 0])[:, 2].sum() / 2
    assert from_above == pytest.approx(np.ptp(bare.vertices[:, :2], axis=0).prod(), rel=0.02)


def test_a_roof_too_steep_for_snow_and_a_shed_too_small_for_windows_get_none():
    shells = town(ring=RING / 8, roof_pitch=60, eaves=0)
    assert roof_trim.MATERIALS.index("Snow") not in roof_trim.roof_trim(shells, 1).materials
    assert not len(facades.viewport_pieces(facades.place_pieces(shells, is_winter=True)))


def test_a_large_town_stays_light_in_the_viewport_and_in_the_file():
    shells = town(2000)
    shown = facades.viewport_pieces(facades.place_pieces(shells, is_winter=True))
    quads = np.array([len(piece.quads) for piece in kit.pieces().values()])
    assert 15_000 < quads[shown[shown != facades.HIDDEN]].sum() < 35_000
    assert len(roof_trim.roof_trim(shells, 0.6).faces) < 70 * 2000
