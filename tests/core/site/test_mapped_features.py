"""Runs as maps have them (short, winding, outlined, ungroomed), and roads, streams, lakes and forests."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from ridgelift.core.geometry.height_field import MeshHeights
from ridgelift.core.geometry.mesh import vertex_normals
from ridgelift.core.site.build import build_site
from ridgelift.core.site.earthworks.splitting import doubled_areas
from ridgelift.core.site.modelling.model import copies
from ridgelift.core.site.resort.settings import LandSettings
from ridgelift.core.site.sources import LandSource, SiteSources
from tests.core.site.test_sites import border_length, dressed, finished, piste, sheet, standing

BLOB = [(-90, -200), (60, -230), (130, 0), (20, 40), (70, 190), (-120, 150), (-90, -200)]
ISLAND = [(-60, -60), (0, -60), (0, 0), (-60, 0), (-60, -60)]


def land(kind, *lines, **settings):
    return LandSource(kind, [np.array(line, float) for line in lines], LandSettings(kind=kind, **settings))


def area_of(surface):
    return doubled_areas(surface.mesh.vertices[surface.mesh.faces].astype(float)).sum() / 2


def trees_in(sources, ring, inset=5):
    return shapely.contains_xy(shapely.Polygon(ring).buffer(-inset), standing(sources).positions[:, :2]).sum()


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (3, 12)],
        [(0, 300), (200, 280), (0, 260), (200, 240), (0, 220)],
        [(0, -300), (0, 100), (300, 100), (300, -100), (-200, -100)],
        [(695, -300), (699, 300)],
    ],
    ids=["short", "hairpins", "loop", "along the edge"],
)
def test_any_line_on_the_terrain_gets_a_piste_that_covers_it(points):
    sources = SiteSources(sheet(), [piste("Run", *points)])
    site = build_site(sources)
    assert not site.problems
    assert border_length(finished(sources, site)) == pytest.approx(4 * 1400)
    line = shapely.LineString(points)
    on_line = shapely.get_coordinates(line.interpolate(np.linspace(0.1, 0.9, 50), normalized=True))
    assert np.isfinite(MeshHeights(*site.surfaces["Run"].mesh)(*on_line.T)).mean() > 0.85
    assert np.quantile(vertex_normals(*site.surfaces["Run"].mesh)[:, 2], 0.01) > 0.85


def test_an_outlined_run_keeps_its_outline_and_its_island_and_joins_a_piste():
    outlined = replace(piste("Bowl"), lines=[np.array(BLOB, float), np.array(ISLAND, float)])
    site = build_site(SiteSources(sheet(), [outlined]))
    assert area_of(site.surfaces["Bowl"]) == pytest.approx(shapely.Polygon(BLOB, [ISLAND]).area, rel=0.005)
    sources = SiteSources(sheet(), [outlined, piste("Run", (-400, 400), (50, -100), (300, -500))])
    assert border_length(finished(sources, build_site(sources))) == pytest.approx(4 * 1400)


def test_ungroomed_runs_and_glades_keep_their_ground_and_a_glade_some_trees():
    sources = replace(dressed(), land=[land("FOREST", np.multiply(BLOB, 2))])
    full = trees_in(sources, BLOB)
    counts = {}
    for grooming in ("UNGROOMED", "GLADE"):
        run = piste("Run", *BLOB, grooming=grooming, difficulty="EASY")
        site = build_site(replace(sources, pistes=[run]))
        assert (site.patch, list(site.pistes["Run"].parts)) == (None, ["Blue Markers"])
        counts[grooming] = trees_in(replace(sources, pistes=[run]), BLOB)
    assert (counts["UNGROOMED"], counts["GLADE"] / full) == (0, pytest.approx(0.2, abs=0.05))


def test_a_forest_fills_its_outline_above_the_tree_line_and_buildings_clear_it():
    high = np.add(BLOB, (0, 500))
    sources = dressed()
    wooded = replace(sources, land=[land("FOREST", high)])
    assert trees_in(sources, high) < 20 < 300 < trees_in(wooded, high)
    house = np.add(ISLAND, (0, 500.0))
    assert trees_in(wooded, house, -3) > 10
    assert trees_in(replace(wooded, footprints=[house]), house, -3) == 0


def test_a_lake_is_level_a_road_is_graded_and_a_stream_passes_under_it():
    ground = sheet(lambda x, y: 0.05 * y + 0.04 * x)
    road, stream = land("ROAD", [(-600, 400), (600, 420)]), land("STREAM", [(0, 650), (30, 100)], width=3)
    sources = SiteSources(ground, land=[land("LAKE", BLOB, ISLAND), road, stream])
    site = build_site(sources)
    lake = site.land["LAKE"]
    assert np.ptp(lake.mesh.vertices[:, 2]) < 1e-3
    assert area_of(lake) == pytest.approx(shapely.Polygon(BLOB, [ISLAND]).area, rel=1e-4)
    assert area_of(site.land["ROAD"]) == pytest.approx(6 * 1200, rel=0.01)
    water = site.land["STREAM"].mesh.vertices
    assert np.isnan(MeshHeights(*site.land["ROAD"].mesh)(*water.T[:2])).all()
    assert np.isnan(MeshHeights(*lake.mesh)(*water.T[:2])).all()
    assert area_of(site.land["STREAM"]) == pytest.approx(3 * 460, rel=0.05)
    whole = finished(sources, replace(site, surfaces={"lake": lake, "road": site.land["ROAD"]}))
    assert border_length(whole) == pytest.approx(4 * 1400, rel=0.001)


def test_a_street_has_lamps_cars_and_people_only_among_houses_and_clear_of_a_junction():
    ground = sheet(lambda x, y: 0.08 * x)
    street = land("ROAD", [(-600, 0), (600, 0)])
    lane = replace(land("ROAD", [(0, -300), (0, 300)]), name="Lane")
    houses = [np.array([(x, 12), (x + 12, 12), (x + 12, 22), (x, 22)], float) for x in range(-190, 200, 40)]
    sources = SiteSources(ground, land=[street, lane], footprints=houses)
    built = build_site(sources).roads["ROAD"]
    cars, lamps = (
        np.vstack([each.pieces for each in built.parts[name]]) for name in ("Cars", "Street Lamps")
    )
    for places in (cars, lamps, built.people):
        assert len(places) > 5
        assert np.abs(places[:, 0]).min() > 5.9
        assert np.abs(places[:, 0]).max() < 215
    assert np.abs(cars[:, 1]).max() < 3 < np.abs(lamps[:, 1]).min()
    for model, pieces in built.parts["Cars"]:
        for piece in pieces[np.abs(pieces[:, 0]) > 40]:
            x, _, z = copies(model, piece[None]).mesh.vertices.T
            for axle in (x < piece[0], x > piece[0]):
                assert (z - 0.08 * x)[axle].min() == pytest.approx(0, abs=0.08)
    assert not build_site(replace(sources, footprints=())).roads["ROAD"].parts
    bare = replace(street, settings=replace(street.settings, furniture=False))
    assert not build_site(replace(sources, land=[bare])).roads


def test_a_driveway_leads_to_each_house_through_a_gap_in_the_fence_and_no_car_blocks_it():
    corners = np.array([(0, 0), (12, 0), (12, 10), (0, 10)], float)
    houses = [corners + place for place in ((-100, 12), (-40, -25), (20, 15), (80, -20), (140, 70))]
    sources = SiteSources(sheet(lambda x, y: 0.05 * x), land=[land("ROAD", [(-300, 0), (300, 0)])])
    built = build_site(replace(sources, footprints=houses)).roads["ROAD"]
    x, y = built.driveways[np.argsort(built.driveways[:, 0, 0])].T[:2]
    assert x.mean(axis=0) == pytest.approx([-94, -34, 26, 86], abs=2.1)  # The last house is too far away.
    assert np.abs(y).min(axis=0) == pytest.approx(3, abs=0.01)
    assert np.abs(y).max(axis=0) == pytest.approx([12, 15, 15, 10], abs=1.01)
    panels = max(built.parts["Fences"], key=lambda each: len(each.pieces)).pieces
    for places in (panels, *(each.pieces for each in built.parts["Cars"])):
        is_same_side = np.sign(places[:, 1:2]) == np.sign(y[0])
        assert not (is_same_side & (np.abs(places[:, :1] - x.mean(axis=0)) < 3)).any()
    assert not len(build_site(sources).roads["ROAD"].driveways)


def test_an_outline_that_encloses_nothing_is_named():
    site = build_site(SiteSources(sheet(), land=[land("LAKE", [(0, 0), (100, 0)])]))
    assert site.problems == {"LAKE": "it encloses nothing"}
