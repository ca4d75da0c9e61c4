import ctypes.util

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, rendered
from tests.support import CORNER, scattered, write_las


def shares(picture):
    """Of the terrain's pixels, how many are snow, rock and grass."""
    _, green, blue = picture[picture[..., 3] > 0.99][:, :3].T
    grass, snow = green > 1.25 * blue, blue > 0.6
    return snow.mean(), (~snow & ~grass).mean(), grass.mean()


def test_cycles_and_eevee_agree_on_snow_above_grass_in_a_whole_frame(terrain, tmp_path):
    bpy.ops.ridgelift.dress_terrain(base=False)
    picture = rendered(tmp_path)
    solid = picture[..., 3] > 0.5
    assert solid.mean() > 0.2
    assert not any(edge.any() for edge in (solid[0], solid[-1], solid[:, 0], solid[:, -1]))
    assert shares(picture[60:])[0] > 0.4
    assert shares(picture[:35])[2] > 0.8
    if not ctypes.util.find_library("EGL"):
        pytest.skip("EEVEE needs EGL")
    assert np.abs(rendered(tmp_path, "BLENDER_EEVEE") - picture)[solid].mean() < 0.04


@pytest.mark.parametrize(("slope", "cover"), [(20, 2), (65, 1)])
def test_any_mesh_is_grass_when_gentle_and_rock_when_steep(tmp_path, slope, cover):
    bpy.ops.mesh.primitive_grid_add(size=300, rotation=(np.radians(slope), 0, 0), calc_uvs=False)
    bpy.ops.ridgelift.dress_terrain(snow=0, base=False)
    assert shares(rendered(tmp_path))[cover] > 0.95
    assert bpy.context.object.data.uv_layers


def test_scan_colours_are_used_and_survive_a_rebuild_and_reopening(tmp_path):
    points = scattered(height=lambda x, y: 0.2 * (y - CORNER[1]))
    colours = np.where(points[:, :1] < CORNER[0] + 50, (220, 30, 30), (30, 30, 220))
    bpy.ops.ridgelift.import_scan(filepath=str(write_las(tmp_path / "a.laz", points, colours=colours)))
    bpy.ops.ridgelift.build_terrain(faces=500, dress=True)
    bpy.ops.ridgelift.build_terrain(faces=900)
    assert len(bpy.data.images) == 1
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    picture = rendered(tmp_path)
    assert (picture[55, 55, :3].argmax(), picture[55, 105, :3].argmax()) == (0, 2)


def test_the_base_hangs_from_the_border(terrain):
    bpy.ops.ridgelift.dress_terrain()
    (base,) = terrain.children
    walls = base.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert len(walls.polygons) == 2 * len(terrain.data.edges) - 3 * len(terrain.data.polygons)
    assert np.mean([face.normal.xy.dot(face.center.xy) > 0 for face in walls.polygons]) > 0.99


def test_dressing_again_adds_nothing_and_keeps_the_users_camera(terrain):
    bpy.ops.ridgelift.dress_terrain()
    before = everything()
    bpy.context.scene.camera.location = (1, 2, 300)
    bpy.ops.ridgelift.dress_terrain(snow=0.6)
    assert everything() == before
    assert bpy.context.scene.camera.location[:] == (1, 2, 300)


def test_a_replaced_world_and_material_are_still_in_the_saved_file(terrain, tmp_path):
    bpy.context.scene.world = bpy.data.worlds.new("Mine")
    terrain.data.materials.append(bpy.data.materials.new("Mine"))
    bpy.ops.ridgelift.dress_terrain()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert "Mine" in bpy.data.worlds
    assert "Mine" in bpy.data.materials
