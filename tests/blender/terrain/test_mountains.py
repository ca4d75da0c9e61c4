"""Generated ranges, erosion, pistes and lifts in the scene, and their export."""

import json
import struct

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, line, values
from tests.blender.rigging import select
from tests.blender.softening import places

ops = bpy.ops.ridgelift
SMALL = {"size": 4000, "resolution": 129, "faces": 8000, "tiles": 2}


@pytest.fixture(autouse=True)
def few_plants(empty_scene):
    bpy.context.scene.ridgelift.trees, bpy.context.scene.ridgelift.undergrowth = 300, False


def open_edges(target):
    """The ends of those with one face, in the world."""
    mesh = target.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    uses = np.bincount(values(mesh, ".corner_edge", dtype=np.int32), minlength=len(mesh.edges))
    return places(target)[values(mesh, ".edge_verts", width=2, dtype=np.int32)[uses == 1]]


def gaps_between(edges, others):
    """From each end of the first to the nearest of the second."""
    ends, starts, runs = edges.reshape(-1, 1, 3), others[:, 0], others[:, 1] - others[:, 0]
    shares = np.clip(((ends - starts) * runs).sum(axis=2) / (runs**2).sum(axis=1), 0, 1)
    return np.linalg.norm(ends - starts - shares[..., None] * runs, axis=2).min(axis=1)


def test_a_range_replaces_its_preview_and_is_one_dressed_sheet_in_any_units():
    bpy.context.scene.unit_settings.scale_length = 0.01
    ops.add_mountains(preview=True, scale=0.1, **SMALL)
    preview = places(bpy.context.object)
    ops.add_mountains(scale=0.1, **SMALL)
    terrain = bpy.context.object
    assert "Mountains Preview" not in bpy.data.objects
    assert terrain.dimensions[:2] == pytest.approx((40_000, 40_000))
    assert np.abs(open_edges(terrain)[..., :2]).max(axis=2).min() == pytest.approx(20_000, abs=1)
    assert places(terrain)[:, 2].max() == pytest.approx(preview[:, 2].max(), rel=0.25)
    assert {"snow", "tile"} <= set(terrain.data.attributes.keys())
    assert bpy.data.images[0].size[:] == (129, 129)


def test_a_picture_and_a_curve_say_where_mountains_go():
    picture = bpy.data.images.new("Where", 16, 16)
    picture.pixels = np.tile(np.repeat([(0, 0, 0, 1), (1, 1, 1, 1)], 8, axis=0), (16, 1)).ravel().tolist()
    line((-4000, -4000), (-4000, 4000))
    ops.add_mountains(size=14_000, preview=True, where="Where", ridge="Line")
    x, y, z = places(bpy.context.object).T
    on_line, between, painted = (
        z[(np.abs(x - at) < 300) & (np.abs(y) < 3000)].mean() for at in (-4000, -1000, 4000)
    )
    assert min(on_line, painted) > 1.5 * between


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"where": "Map"}, "no picture named 'Map'"),
        ({"like": "Hillside"}, "Hillside: it has 0 peaks"),
        ({"around": "Hillside", "size": 2000}, "needs to be 3,000 m"),
    ],
)
def test_bad_direction_is_named_and_changes_nothing(given, words):
    hillside(1500)
    before = everything()
    with pytest.raises(RuntimeError, match=words):
        ops.add_mountains(**SMALL | given)
    assert everything() == before


def test_a_scan_is_set_into_a_range_with_no_seam(terrain):
    ops.add_mountains(around=terrain.name, dress=False, **SMALL)
    around, inner = bpy.context.object, open_edges(terrain)
    edges = open_edges(around)
    hole = edges[np.abs(edges - np.array(around.location))[..., :2].max(axis=(1, 2)) < 1990]
    assert max(gaps_between(hole, inner).max(), gaps_between(inner, hole).max()) < 0.02
    terrain.ridgelift.set_into = None
    assert not around.modifiers


def test_a_hill_is_set_into_a_range_and_has_no_trees_on_it():
    bpy.context.scene.ridgelift.trees = 40_000
    ops.add_ski_hill(hill="HS40")
    hill = bpy.context.object
    ops.add_mountains(around=hill.name, range="APPALACHIANS", **SMALL)
    assert hill.ridgelift_hill.terrain == bpy.context.object
    trees = bpy.data.objects[f"{bpy.context.object.name} Trees"]
    standing = (
        values(trees.data, "position", "vector", 3)[~values(trees.data, "cleared", dtype=bool)]
        + trees.matrix_world.translation
    )
    assert np.linalg.norm(standing[:, None, :2] - places(hill)[::40, :2], axis=2).min() > 20


def test_erosion_makes_a_lower_rougher_copy_and_keeps_the_original():
    original = hillside(3000)
    ops.erode_terrain(detail=129)
    eroded = places(bpy.context.object)
    cut = np.array(
        [original.ray_cast((0.999 * x, 0.999 * y, 9000), (0, 0, -1))[1].z - z for x, y, z in eroded[::20]]
    )
    assert original.hide_get()
    assert cut.min() > -3
    assert cut.std() > 3


def test_a_piste_is_graded_into_the_ground_and_a_lift_clears_it():
    terrain = hillside(1500)
    ops.dress_terrain(trees=8000, undergrowth=False, cover="LOWLAND")
    run = line((0, -500), (60, -250), (-60, 0), (0, 300))
    ops.add_piste()
    before = everything()
    ops.add_piste(width=30)
    assert everything() == before
    piste, edges, trees = (
        bpy.data.objects["Line Piste"],
        open_edges(terrain),
        bpy.data.objects["Hillside Trees"],
    )
    assert gaps_between(edges[np.abs(edges[..., :2]).max(axis=(1, 2)) < 700], open_edges(piste)).max() < 0.02
    assert "Line Piste Red Markers" in bpy.data.objects
    line((300, -500), (300, 500))
    ops.add_lift()
    standing = values(trees.data, "position", "vector", 3)[~values(trees.data, "cleared", dtype=bool)]
    assert np.linalg.norm(standing[:, None, :2] - places(piste)[::3, :2], axis=2).min() > 5
    assert np.abs(standing[np.abs(standing[:, 1]) < 500, 0] - 300).min() > 9
    run.location.x = 740
    select(run)
    with pytest.raises(RuntimeError, match="Line: it"):
        ops.add_piste()
    bpy.data.objects.remove(piste)
    bpy.context.view_layer.update()
    assert not terrain.modifiers


def test_a_dressed_range_exports_with_its_colours_instances_and_collision(tmp_path):
    ops.add_mountains(**SMALL)
    terrain = bpy.context.object
    line((0, -300), (0, 300))
    ops.add_lift()
    select(terrain)
    before, highest = everything(), places(terrain)[:, 2].max()
    for name in ("a.glb", "a.tif", "a.png"):
        ops.export_terrain(filepath=str(tmp_path / name), texture=64)
    assert everything() == before
    assert {"a.tif", "a_snow.png", "a.json"} <= {each.name for each in tmp_path.iterdir()}
    data = (tmp_path / "a.glb").read_bytes()
    tree = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    assert [each["name"] for each in tree["scenes"]] == ["Scene", "Collision"]
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    assert max(
        places(bpy.data.objects[f"Tile_{number}_LOD0"])[:, 2].max() for number in range(4)
    ) == pytest.approx(highest)
    assert len(bpy.data.objects) > 300
    assert any("Cable" in each.name for each in bpy.data.objects)
    colors = np.reshape(next(each for each in bpy.data.images if each.size[0] == 64).pixels[:], (-1, 4))
    assert colors[:, :3].min(axis=1).max() > 0.7
    assert (colors[:, 1] > 1.3 * colors[:, 2]).mean() > 0.2


def test_pistes_that_cross_share_a_surface_and_go_with_their_terrain():
    terrain = hillside(1500)
    for ends in (((-200, -300), (200, 300)), ((200, -300), (-200, 300))):
        line(*ends)
        ops.add_piste()
    pistes = [bpy.data.objects[name] for name in ("Line Piste", "Line.001 Piste")]
    first = places(pistes[0])
    edges = [each[np.abs(each).max(axis=(1, 2)) < 100] for each in map(open_edges, (*pistes, terrain))]
    for target, some in zip((*pistes, terrain), edges, strict=True):
        assert (
            gaps_between(some, np.vstack([open_edges(each) for each in {*pistes, terrain} - {target}])).max()
            < 0.02
        )
    markers = np.vstack(
        [
            values(each.data, "position", "vector", 3) + each.matrix_world.translation
            for each in bpy.data.objects
            if "Markers" in each.name or "Nets" in each.name
        ]
    )
    assert np.linalg.norm(markers[:, :2], axis=1).min() > 20
    terrain.location.z += 200
    bpy.context.view_layer.update()
    assert places(bpy.data.objects["Line Piste"]) == pytest.approx(first + (0, 0, 200), abs=1e-3)


def test_a_preview_that_was_built_on_stays_and_a_small_range_can_be_like_another():
    ops.add_mountains(preview=True, size=20_000)
    line((0, 0), (0, 500))
    ops.add_lift()
    ops.add_mountains(like="Mountains Preview", dress=False, **SMALL)
    assert {"Mountains Preview", "Mountains"} <= set(bpy.data.objects.keys())
