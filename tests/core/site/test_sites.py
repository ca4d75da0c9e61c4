"""A site derived from its sources: earthworks and their volumes, pistes, lifts, hills and local edits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from ridgelift.core.geometry.height_field import MeshHeights
from ridgelift.core.geometry.mesh import Mesh, concatenate_meshes
from ridgelift.core.geometry.polyline_distance import nearest_on_polyline
from ridgelift.core.geometry.quad_mesh import grid_mesh
from ridgelift.core.runtime.digests import digest
from ridgelift.core.site import cache
from ridgelift.core.site.build import build_site, dress_site
from ridgelift.core.site.dressing.sources import DressingSource, Paint
from ridgelift.core.site.earthworks.grading import CUT_GRADIENT, FILL_GRADIENT
from ridgelift.core.site.earthworks.patch import welded
from ridgelift.core.site.earthworks_report import report_earthworks
from ridgelift.core.site.hill.earthworks import Placement, ground_round
from ridgelift.core.site.hill.presets import designed
from ridgelift.core.site.hill.profile import Profile
from ridgelift.core.site.hill.settings import VenueSettings
from ridgelift.core.site.hill.venue import furniture
from ridgelift.core.site.lift.layout import Lift, LiftLine
from ridgelift.core.site.lift.settings import LiftSettings
from ridgelift.core.site.modelling.solids import MAST
from ridgelift.core.site.resort.settings import PisteSettings
from ridgelift.core.site.sources import HillSource, InlaySource, LiftSource, PisteSource, SiteSources
from ridgelift.core.terrain.settings import DressSettings


def rolling(x, y):
    return 0.28 * y + 14 * np.sin(x / 90) * np.cos(y / 170)


def sheet(height=rolling, size=1400, nodes=101):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, nodes)] * 2, indexing="ij")
    vertices, quads = grid_mesh(np.dstack([x, y, height(x, y) + 0 * x]))
    return Mesh(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def piste(name, *points, **settings):
    return PisteSource(name, [np.array(points, float)], PisteSettings(**settings))


def lift(name, *points, **settings):
    return LiftSource(name, [np.array(points, float)], LiftSettings(**settings))


def finished(sources, site):
    """The terrain with its banks and its pistes, as one welded mesh."""
    kept = Mesh(sources.ground.vertices, np.delete(sources.ground.faces, site.patch.replaced, axis=0))
    vertices, faces = concatenate_meshes(
        [kept, site.patch.banks, *(each.mesh for each in site.surfaces.values())]
    )
    return welded(vertices[faces])


def border_length(mesh):
    edges = np.sort(mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    edges, counts = np.unique(edges, axis=0, return_counts=True)
    assert counts.max() == 2
    return np.linalg.norm(np.diff(mesh.vertices[edges[counts == 1], :2], axis=1), axis=2).sum()


@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_point_on_a_polyline_is_the_one_that_brute_force_finds(seed):
    random = np.random.default_rng(seed)
    line, points = random.normal(0, 5, (300, 2)).cumsum(axis=0), random.normal(0, 80, (2000, 2))
    runs, offsets = np.diff(line, axis=0), points[:, None] - line[:-1]
    fractions = ((offsets * runs).sum(axis=2) / (runs**2).sum(axis=1)).clip(0, 1)
    distances = np.linalg.norm(offsets - fractions[..., None] * runs, axis=2).min(axis=1)
    found = nearest_on_polyline(line, points, 40)
    assert found.indices.tolist() == np.flatnonzero(distances < 40).tolist()
    assert found.distances == pytest.approx(distances[found.indices])
    feet = np.column_stack([np.interp(found.stations, np.arange(len(line)), axis) for axis in line.T])
    assert np.linalg.norm(points[found.indices] - feet, axis=1) == pytest.approx(found.distances)


@pytest.mark.parametrize("nodes", [2, 8, 150])
@pytest.mark.parametrize(("level", "side"), [(6, 60), (-9, 25), (1.5, 140)])
def test_a_pad_on_level_ground_has_the_volume_of_its_prism_wedges_and_cones(nodes, level, side):
    pad = sheet(lambda x, y: level, side, 2)
    turned = Mesh(
        pad.vertices @ np.array([(0.8, 0.6, 0), (-0.6, 0.8, 0), (0, 0, 1)]) + (31, -17, 0), pad.faces
    )
    site = build_site(SiteSources(sheet(lambda x, y: 0, 600, nodes), inlays=[InlaySource("Pad", turned)]))
    run = abs(level) / (FILL_GRADIENT if level > 0 else CUT_GRADIENT)
    volume = abs(level) * (side**2 + 2 * side * run + np.pi * run**2 / 3)
    assert site.volumes["Pad"] == pytest.approx((0, volume) if level > 0 else (volume, 0), rel=0.01, abs=1e-6)


@pytest.mark.parametrize("nodes", [2, 40, 200])
def test_a_piste_across_a_side_slope_has_the_volume_of_its_two_wedges(nodes):
    ground, width, side_slope = sheet(lambda x, y: 0.2 * y + 0.4 * x, 1400, nodes), 40, 0.4
    long, short = (
        build_site(SiteSources(ground, [piste("Run", (3, -length / 2), (3, length / 2), width=width)]))
        for length in (1000, 500)
    )
    depth = (side_slope - 0.1) * width / 2  # It keeps a cross slope of 0.1.
    areas = [depth * (width / 2 + depth / (bank - side_slope)) / 2 for bank in (CUT_GRADIENT, FILL_GRADIENT)]
    assert np.subtract(long.volumes["Run"], short.volumes["Run"]) / 500 == pytest.approx(areas, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_any_network_of_pistes_closes_with_its_terrain_and_is_the_same_in_any_order(seed):
    random = np.random.default_rng(seed)
    y = np.linspace(-500, 500, 30)
    pistes = [
        piste(f"Run {number}", *np.column_stack([start + 120 * np.sin(y / 200 + phase), y]), width=width)
        for number, (start, phase, width) in enumerate(random.uniform((-100, 0, 8), (100, 6, 70), (4, 3)))
    ]
    sources = SiteSources(sheet(nodes=int(random.integers(12, 120))), pistes)
    site = build_site(sources)
    assert border_length(finished(sources, site)) == pytest.approx(4 * 1400)
    for surface in site.surfaces.values():
        a, b, c = surface.mesh.vertices[surface.mesh.faces.T].astype(float)
        normals = np.cross(b - a, c - a)
        is_large = normals[:, 2] > 1
        assert normals[:, 2].min() >= 0
        assert (np.hypot(*normals[is_large, :2].T) / normals[is_large, 2]).max() < 0.8
    cache.clear()
    assert digest(build_site(replace(sources, pistes=pistes[::-1]))) == digest(site)


def test_a_piste_is_smooth_nearly_level_across_and_marked_by_its_grade():
    ground = sheet(lambda x, y: 0.3 * y + 0.4 * x + 1.5 * np.sin(y / 4), 800, 401)
    stray = piste("Stray", (0, -300), (900, 100))
    site = build_site(SiteSources(ground, [piste("Run", (0, -300), (0, 300)), stray]))
    x, y, z = site.surfaces["Run"].mesh.vertices.T
    is_inner = np.abs(y) < 200
    assert z[is_inner] == pytest.approx(0.3 * y[is_inner] + 0.1 * x[is_inner], abs=0.05)
    assert (np.ptp(x), np.ptp(y)) == pytest.approx((35, 600), abs=0.3)
    assert set(site.pistes["Run"].parts) >= {"Red Markers", "Nets"}
    assert "leaves the terrain" in site.problems["Stray"]


def test_a_cable_clears_a_hump_between_its_towers():
    def ground(x, y):
        return 0.3 * y + 25 * np.exp(-(((y - 450) / 20) ** 2))

    built = Lift.over(
        LiftLine.along(np.array([(0, 0), (0, 900.0)]), ground, LiftSettings()), ground, [], LiftSettings()
    )
    assert (built.rope_at(built.profile.distances) - built.ground[:, 2])[8:-8].min() > 7 - 1e-6
    assert np.abs(np.diff(built.ground[built.supports, 1])).max() < 114


@pytest.mark.parametrize("seed", range(4))
def test_towers_stand_on_the_finished_ground_and_off_the_pistes_that_they_cross(seed):
    random = np.random.default_rng(seed)
    pistes = [
        piste(f"Run {y}", (-400, y - 100), (400, y + 100), width=random.uniform(20, 60))
        for y in (-250, 0, 250)
    ]
    sources = SiteSources(sheet(), pistes, [lift("Chair", (random.uniform(-90, 90), -600), (0, 600))])
    site = build_site(sources)
    ground = MeshHeights(*finished(sources, site))
    (masts,) = (pieces for model, pieces in site.lifts["Chair"].parts["Towers"] if model is MAST)
    assert masts[:, 2] - masts[:, 8] / 2 - ground(*masts.T[:2]) == pytest.approx(-1.5, abs=0.3)
    assert all(np.isnan(MeshHeights(*each.mesh)(*masts.T[:2])).all() for each in site.surfaces.values())
    (chairs,) = site.lifts["Chair"].carriers
    grips, lowest = chairs.tracks[0].positions, chairs.model.mesh.vertices[:, 2].min()
    heights = grips[:, 2] + lowest - ground(*grips.T[:2])
    assert heights.min() > 0.3  # Riders step on and off in the stations.
    assert heights[np.abs(grips[:, 1]) < 570].min() > 3


def test_stands_step_down_a_side_slope():
    profile = Profile(designed(100))
    tallest = []
    for side_slope in (0, 0.6):
        ground = ground_round(profile, lambda x, y, slope=side_slope: profile.height(x) + slope * y)
        tallest.append(furniture(profile, ground, VenueSettings(), 0, False)["Stands"][0].pieces[:, 8].max())
    assert tallest[1] < tallest[0] + 1.01


def test_a_moved_hill_keeps_its_height_over_the_ground():
    profile, ground = Profile(designed(100)), sheet(lambda x, y: 0.3 * y)
    placed = HillSource("Hill", profile, Placement((0, 200, 70), -np.pi / 2), True)
    rise = build_site(SiteSources(ground, hills=[placed])).hills["Hill"].rise
    moved = replace(placed, placement=Placement((50, 330, 70), -np.pi / 2), rise=rise)
    assert build_site(SiteSources(ground, hills=[moved])).hills["Hill"].placement.origin == pytest.approx(
        (50, 330, 109)
    )


def dressed(**settings):
    sources = SiteSources(sheet(), dressing=DressingSource(DressSettings(trees=9000, **settings), True))
    return replace(sources, dressing=dress_site(sources, None)[0])


def standing(sources):
    dressing = build_site(sources).dressing
    return dressing.plants["Trees"].where(~dressing.cleared["Trees"])


def test_paint_a_piste_a_season_and_sculpting_leave_distant_trees_where_they_are():
    sources = dressed()
    before = standing(sources)
    centre = before.positions[0, :2]
    pixels = np.zeros((700, 700, 2), np.uint8)
    x, y = np.meshgrid(*[np.arange(-699, 700, 2)] * 2)
    pixels[np.hypot(x - centre[0], y - centre[1]) < 40, 1] = 255
    paint = {"forest": Paint(pixels, np.array([(1 / 1400, 0), (0, 1 / 1400), (0.5, 0.5)]))}
    painted = standing(replace(sources, dressing=replace(sources.dressing, image_paint=paint)))
    assert np.hypot(*(painted.positions[:, :2] - centre).T).min() > 38

    def distant(trees):
        return trees.where(np.abs(trees.positions[:, 0] - centre[0]) > 150)

    with_piste = standing(replace(sources, pistes=[piste("Run", (centre[0], -600), (centre[0], 0))]))
    assert len(with_piste.ranks) < len(before.ranks) - 100
    assert distant(painted).digest == distant(with_piste).digest == distant(before).digest
    assert standing(dressed(season="WINTER")).positions.tolist() == before.positions.tolist()
    bump = sheet(
        lambda x, y: rolling(x, y) + 9 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / 900)
    )
    gaps, _ = KDTree(standing(replace(sources, ground=bump)).positions).query(distant(before).positions)
    assert (gaps < 1e-3).mean() > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_a_site_is_the_same_as_one_built_afresh(seed):
    random, sources = np.random.default_rng(seed), dressed()

    def ends():
        return np.column_stack([random.uniform(-760, 600, 3), (-550, random.uniform(-200, 200), 550)])

    def changed(some, new):
        return [*(each for each in some if random.random() < 0.8), new]

    for step in range(10):
        x, y = random.uniform(-400, 400, 2)
        vertices, faces = sources.ground
        match random.integers(5):
            case 0:
                new = piste(f"Run {step}", *ends(), width=random.uniform(10, 80))
                sources = replace(sources, pistes=changed(sources.pistes, new))
            case 1:
                sources = replace(sources, lifts=changed(sources.lifts, lift(f"Lift {step}", *ends()[::2])))
            case 2:
                placement = Placement((x, y, rolling(x, y)), random.uniform(-2, -1))
                new = HillSource(f"Hill {step}", Profile(designed(random.uniform(40, 90))), placement, True)
                sources = replace(sources, hills=changed(sources.hills, new))
            case 3:
                rise = np.maximum(8 - np.hypot(vertices[:, 0] - x, vertices[:, 1] - y) / 9, 0)
                sources = replace(sources, ground=Mesh(vertices + np.outer(rise, (0, 0, 1)), faces))
            case 4:
                pad = sheet(lambda *_: 0, 50, 3)
                new = InlaySource(f"Pad {step}", Mesh(pad.vertices + (x, y, rolling(x, y)), pad.faces))
                sources = replace(sources, inlays=changed(sources.inlays, new))
        edited = build_site(sources)
        if step % 3 == 0:
            cache.clear()
            assert digest(build_site(sources)) == digest(edited)


def test_a_report_has_the_sites_volumes_in_every_format(tmp_path):
    hill = HillSource("=Hill <1>", Profile(designed(60)), Placement((300, 100, 30), -1.5), True)
    pad = InlaySource("Pad", sheet(lambda x, y: 4, 40, 2))
    sources = SiteSources(sheet(), [piste("Run", (-200, -500), (-300, 500))], hills=[hill], inlays=[pad])
    for ending in (".csv", ".html", ".dxf"):
        report_earthworks(tmp_path / f"a{ending}", "Site", sources, np.eye(4), "")
    table = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1, usecols=(1, 2))
    assert table == pytest.approx(np.array(list(build_site(sources).volumes.values())), abs=0.01)
    assert "=Hill &lt;1&gt;" in (tmp_path / "a.html").read_text(encoding="utf-8")
