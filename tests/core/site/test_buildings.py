"""Buildings from points and from footprints, against analytic roofs and two real towns."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from ridgelift.core.site.building.jobs import model_buildings
from ridgelift.core.site.building.results import STOREY_HEIGHT, BuildingSources
from ridgelift.core.site.building.roof_plans import RoofPlan
from ridgelift.core.site.building.settings import BuildingSettings
from ridgelift.core.site.building.solids import extrude
from ridgelift.core.site.maps.footprints import Footprint
from tests.support import DATA
from tests.towns import assert_closed, footprint, real_town, slope, tops, volume

HOUSE = shapely.box(-8, -5, 8, 5)
CLOISTER = shapely.box(-15, -15, 15, 15).difference(shapely.box(-7, -7, 7, 7))
ELL = np.array([(0, 0), (20, 0), (20, 10), (8, 10), (8, 22), (0, 22)])
# Each roof over HOUSE, with its mean height, and the fewest triangles that it could have.
ROOFS = {
    "flat": (lambda x, y: 6 + 0 * x, 6, 12),
    "gabled": (lambda x, y: 9 - 0.6 * abs(y), 7.5, 16),
    "hipped": (lambda x, y: 6 + 0.6 * np.minimum(5 - abs(y), 8 - abs(x)), 6 + 190 / 160, 16),
    "stepped": (lambda x, y: np.where(x > 2, 4.0, 9 - 0.6 * abs(y)), (10 * 7.5 + 6 * 4) / 16, 26),
}


def modelled(points=(), footprints=(), ground=None, reserved=None, **settings):
    sources = BuildingSources(
        [ground or slope()], np.reshape(points, (-1, 3)), list(footprints), reserved or {}
    )
    buildings = model_buildings(sources, BuildingSettings(**settings))
    for building in buildings:
        assert_closed(building)
    return buildings


def scanned(outline, roof, density=12, noise=0.02, turn=0.0):
    random = np.random.default_rng(1)
    west, south, east, north = outline.bounds
    step = density**-0.5
    grid = np.mgrid[west + step / 2 : east : step, south + step / 2 : north : step].reshape(2, -1)
    x, y = grid + random.uniform(-step / 2, step / 2, grid.shape)
    turned = (x + 1j * y) * np.exp(1j * np.radians(turn))
    points = np.column_stack([turned.real, turned.imag, roof(x, y) + random.normal(0, noise, len(x))])
    return points[shapely.contains_xy(outline, x, y)]


def plan_of(building):
    return shapely.Polygon(building.outline + building.origin[:2])


def heights_of(building):
    return building.mesh.vertices[:, 2] + building.origin[2]


@pytest.mark.parametrize("has_footprint", [True, False])
@pytest.mark.parametrize("shape", ROOFS)
def test_a_scanned_roof_gets_its_planes_and_square_walls(shape, has_footprint):
    roof, mean_height, fewest = ROOFS[shape]
    points, outline = scanned(HOUSE, roof, turn=25), affinity.rotate(HOUSE, 25, (0, 0))
    (house,) = modelled(points, [footprint(outline)] * has_footprint, foundation=1)
    assert np.percentile(abs(tops([house], *points.T[:2]) - points[:, 2]), 95) < 0.06
    assert volume(house) == pytest.approx(160 * (mean_height + 1), rel=0.01 if has_footprint else 0.04)
    assert len(house.mesh.faces) <= 2 * fewest
    assert len(house.outline) == 4
    assert plan_of(house).hausdorff_distance(outline) < (0.01 if has_footprint else 0.3)
    walls = np.diff(house.outline, axis=0)
    assert abs(walls[0] @ walls[1]) < 0.01


@pytest.mark.parametrize(("density", "noise"), [(2, 0.04), (200, 0.03)])
def test_sparse_and_dense_scans_give_the_same_house(density, noise):
    points = scanned(HOUSE, ROOFS["gabled"][0], density, noise)
    (house,) = modelled(points, foundation=1)
    assert volume(house) == pytest.approx(160 * 8.5, rel=0.07)
    assert tops([house], 0, np.array([-3, 0, 3])) == pytest.approx([7.2, 9, 7.2], abs=0.08)


@pytest.mark.parametrize(("has_points", "has_footprint"), [(True, True), (True, False), (False, True)])
def test_a_courtyard_stays_open(has_points, has_footprint):
    points = scanned(CLOISTER, lambda x, y: 9 - 0.5 * abs(np.maximum(abs(x), abs(y)) - 11))
    (cloister,) = modelled(points if has_points else (), [footprint(CLOISTER)] * has_footprint)
    vertices, faces = cloister.mesh
    assert len(vertices) - len(faces) / 2 == 0  # Euler's characteristic of a torus
    assert np.isnan(tops([cloister], [0, 6], [0, 6])).all()
    ridges, slopes = (tops([cloister], [r, -r, 0, 0], [0, 0, r, -r]) for r in (11, 14))
    assert ridges - slopes == pytest.approx(
        [3 * (0.5 if has_points else np.tan(np.radians(28)))] * 4, abs=0.05
    )


def test_a_terrace_is_split_by_its_footprints_and_the_rest_is_traced():
    points = scanned(shapely.box(0, 0, 30, 10), lambda x, y: 10 - abs(x % 6 - 3))
    houses = [footprint(shapely.box(x, 0, x + 6, 10), f"way/{x}") for x in (0, 6)]
    unscanned = footprint(shapely.box(50, 0, 60, 8), "way/50")
    buildings = modelled(points, [*houses, unscanned])
    assert [plan_of(each).area for each in buildings] == pytest.approx([60, 60, 80, 180], rel=0.04)
    assert [each.is_scanned for each in buildings] == [True, True, False, True]
    assert plan_of(buildings[1]).intersection(plan_of(buildings[3])).area < 1e-6
    assert tops(buildings, np.arange(3, 30, 6), 5) == pytest.approx([10] * 5, abs=0.05)


def test_a_footprint_that_is_off_does_not_cut_its_house_in_two():
    points = scanned(HOUSE, ROOFS["gabled"][0])
    (house,) = modelled(points, [footprint(affinity.translate(HOUSE, 2.5))])
    assert np.isfinite(tops([house], *points.T[:2])).mean() > 0.97


def test_a_footprint_that_the_scan_ends_in_gets_no_spike():
    points = scanned(shapely.box(-8, -5, 8, -1), lambda x, y: 10 + y)
    (house,) = modelled(points, [footprint(HOUSE)])
    assert heights_of(house).max() < 11


def test_roofs_that_touch_at_a_corner_are_manifold():
    squares = np.array([shapely.box(x, y, x + 4, y + 4) for x in (0, 4) for y in (0, 4)])
    solid = extrude(RoofPlan(squares, np.array([(0, 0, 8.0), (0, 0, 3), (0, 0, 4), (0, 0, 9)])), 0.0)
    edges = np.sort([solid.faces.ravel(), solid.faces[:, [1, 2, 0]].ravel()], axis=0)
    assert set(np.unique(edges, axis=1, return_counts=True)[1]) == {2}
    assert np.linalg.det(solid.vertices[solid.faces]).sum() / 6 == pytest.approx(16 * 24, abs=0.1)


@pytest.mark.parametrize(
    ("tag", "metres"), [("12", 12), ("7,5 m", 7.5), ("30 ft", 9.144), ("20'6\"", 6.2484), ("2.5", 2.5)]
)
def test_a_mapped_height_is_that_of_the_ridge(tag, metres):
    (house,) = modelled(footprints=[footprint(HOUSE, height=tag, building_levels="9")])
    assert heights_of(house).max() == pytest.approx(metres, abs=0.01)


@pytest.mark.parametrize(
    ("tags", "levels"),
    [
        ({"building_levels": "5"}, 5),
        ({"building": "garage"}, 1),
        ({"height": "tall", "building_levels": "-1"}, 2),
    ],
)
def test_levels_give_the_eaves_and_the_rows_of_windows(tags, levels):
    (house,) = modelled(footprints=[footprint(HOUSE, **tags)], roof_pitch=45)
    eaves, ridge = tops([house], 0, np.array([5.499, 0]))
    assert eaves == pytest.approx(levels * STOREY_HEIGHT, abs=0.3)
    assert ridge - eaves == pytest.approx(5.5, abs=0.01)
    assert house.storeys.max() == levels


@pytest.mark.parametrize(
    ("shape", "planes"), [("flat", 1), ("skillion", 1), ("gabled", 2), ("hipped", 4), ("?", 2)]
)
def test_a_mapped_roof_has_its_shape(shape, planes):
    (house,) = modelled(footprints=[footprint(affinity.rotate(HOUSE, 70), roof_shape=shape)])
    corners = house.mesh.vertices[house.mesh.faces[house.is_roof]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    gradients = normals[:, :2] / normals[:, 2:]
    assert len(np.unique(gradients.round(2) + 0, axis=0)) == planes
    assert gradients.any() == (shape != "flat")


@pytest.mark.parametrize("error", [0, 0.03])
def test_each_wing_has_its_own_ridge(error):
    outline = shapely.Polygon(ELL + np.random.default_rng(0).uniform(-error, error, ELL.shape))
    (house,) = modelled(footprints=[footprint(outline)], eaves=0, roof_pitch=45)
    rises = tops([house], [15, 4, 4], [5, 18, 9]) - tops([house], 15, 1)
    assert rises == pytest.approx([4, 3, 3], abs=0.01 + 3 * error)


def test_walls_reach_into_a_slope_and_the_roof_clears_it():
    (house,) = modelled(footprints=[footprint(HOUSE, building_levels="1")], ground=slope(0.7), foundation=2)
    assert heights_of(house).min() == pytest.approx(-0.7 * 8 - 2, abs=0.01)
    assert tops([house], 8, 5) > 0.7 * 8 + 2


def test_any_mapped_outline_gives_a_closed_building():
    random = np.random.default_rng(2)
    shapes = [shapely.Point(0, 0).buffer(9), shapely.box(0, 0, 0.4, 30)]
    for _ in range(60):
        corners = random.uniform(0, 14, (4, 2))
        blocks = shapely.union_all(shapely.box(*corners.T, *(corners + random.uniform(4, 16, (4, 2))).T))
        shapes.append(affinity.rotate(shapely.get_parts(blocks)[0], random.uniform(0, 90)))
    footprints = [
        footprint(affinity.translate(shape, 60 * n), str(n), roof_shape=("gabled", "hipped")[n % 2])
        for n, shape in enumerate(shapes)
    ]
    buildings = modelled(footprints=footprints)
    assert len(buildings) == len(shapes)
    assert all(np.ptp(each.mesh.vertices[each.mesh.faces[each.is_roof], 2]) > 0.2 for each in buildings)


def test_faulty_and_distant_input_is_left_out():
    rings = {
        "bow tie": [(0, 0), (9, 9), (9, 0), (0, 9), (0, 0)],
        "line": [(0, 0), (5, 5), (9, 9), (0, 0)],
        "short": [(0, 0), (1, 1)],
        "not a number": [(0, 0), (np.nan, 9), (9, 0), (0, 0)],
        "off the terrain": [(9000, 0), (9009, 9), (9009, 0), (9000, 0)],
    }
    footprints = [Footprint(name, "", [np.array(ring, float)], {}) for name, ring in rings.items()]
    wire = np.linspace((20, 0, 5), (60, 0, 5), 200)
    assert [each.identifier for each in modelled(wire, footprints)] == ["bow tie", "bow tie part 1"]
    assert modelled(wire[:3]) == modelled() == []


def test_a_reserved_building_stays_away_when_a_map_renames_it():
    points = scanned(HOUSE, ROOFS["gabled"][0])
    (house,) = modelled(points)
    reserved = {house.identifier: house.outline + house.origin[:2]}
    footprints = [footprint(HOUSE), footprint(shapely.box(8, -5, 14, 5), "next door")]
    assert modelled(points, reserved=reserved) == []
    assert [each.identifier for each in modelled(points, footprints, reserved=reserved)] == ["next door"]


@pytest.mark.skipif(not (DATA / "buildings").exists(), reason="the shared data is absent")
@pytest.mark.parametrize("has_footprints", [True, False])
@pytest.mark.parametrize("town", ["ign", "delft"])
def test_real_roofs_are_near_their_points(town, has_footprints):
    points, footprints = real_town(town)
    buildings = modelled(points, footprints if has_footprints else ())
    # The vertical distance is never less than the true one. Points on walls and off the models count too.
    distances = np.nan_to_num(abs(tops(buildings, *points.T[:2]) - points[:, 2]), nan=np.inf)
    assert np.median(distances) < 0.05
    assert np.mean(distances < 0.15) > 0.7
    assert sum(len(each.mesh.faces) for each in buildings if each.is_scanned) < len(points) / 8
    if has_footprints:
        assert {each.identifier for each in footprints} <= {each.identifier for each in buildings}
    elif town == "ign":
        assert len(buildings) == 4  # three houses and a shed
