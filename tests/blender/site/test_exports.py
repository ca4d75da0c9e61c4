"""What an export takes from the scene: earthworks, the ground's colours, plants and the user's models."""

import csv
import json
from pathlib import Path

import bpy
import numpy as np
import pytest

from tests.blender.looking import everything, hillside, line
from tests.blender.rigging import select
from tests.reading_glb import Glb

ops = bpy.ops.ridgelift
SMALL = {"size": 4000, "resolution": 257, "faces": 20_000, "tiles": 2}


@pytest.fixture(autouse=True)
def few_plants(empty_scene):
    bpy.context.scene.ridgelift.trees, bpy.context.scene.ridgelift.undergrowth = 300, False


def export(terrain, path, **settings):
    select(terrain)
    before = everything()
    ops.export_terrain(filepath=str(path), **settings)
    assert everything() == before
    return Glb(path) if path.suffix == ".glb" else path


def pixels(path):
    """As (rows, columns, RGBA), from the south."""
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.is_data = True
    return np.reshape(image.pixels[:], (*image.size[:][::-1], 4))


def ground_colors(terrain, folder, **settings):
    glb = export(terrain, folder / "ground.glb", **{"texture": 64} | settings)
    (folder / "ground.png").write_bytes(glb.color_picture("Tile_0_LOD0"))
    return pixels(folder / "ground.png")[..., :3]


def add_material(target):
    material = bpy.data.materials.new("Mine")
    material.use_nodes = True
    target.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"].inputs


def add_picture(tree, socket):
    """Red in the west, and blue in the east."""
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("Halves", 8, 8)
    node.image.pixels = ([1, 0, 0, 1] * 4 + [0, 0, 1, 1] * 4) * 8
    tree.links.new(node.outputs["Color"], socket)
    return node


def test_a_heightmap_is_the_surface_that_blender_shows(tmp_path):
    terrain = hillside(1000)
    natural = pixels(export(terrain, tmp_path / "before.exr", resolution=101))[..., 0]
    line((-300, -100), (-100, 300))
    ops.add_piste(width=40)
    select(terrain)
    bpy.context.scene.cursor.location = 103, 201, 60  # No sample lies on the take-off's edge.
    ops.add_ski_hill(hill="HS100")
    hill = bpy.context.object
    bpy.ops.mesh.primitive_plane_add(size=55, location=(300, -300, -70))
    bpy.context.object.ridgelift.set_into = terrain
    sheets = [terrain, bpy.data.objects["Line Piste"], bpy.context.object, hill]
    heights = pixels(export(terrain, tmp_path / "after.exr", resolution=101))[..., 0]
    assert np.abs(heights - natural).max() > 5
    hit_sheets = set()
    for row, column in np.ndindex(99, 99):
        for sheet in sheets:
            start = np.linalg.inv(sheet.matrix_world) @ (10 * column - 490, 10 * row - 490, 900, 1)
            is_hit, position, *_ = sheet.ray_cast(start[:3], (0, 0, -1))
            if is_hit:
                assert heights[row + 1, column + 1] == pytest.approx(
                    (sheet.matrix_world @ position).z, abs=0.02
                )
                hit_sheets.add(sheet)
                break
    assert len(hit_sheets) == 4
    piste = pixels(tmp_path / "after_weight_piste.png")[..., 0]
    assert (piste[60, 30], piste[20, 80], piste[5, 5]) == (1, 0, 0)


def test_the_plant_list_is_where_the_plants_are_on_a_turned_terrain_in_centimetres(tmp_path):
    bpy.context.scene.ridgelift.wind_speed = 0  # The list has the plants at rest.
    bpy.context.scene.unit_settings.scale_length = 0.01
    ops.add_mountains(**SMALL)
    terrain = bpy.context.object
    terrain.rotation_euler.z, terrain.location.x = 0.5, 7000
    export(terrain, tmp_path / "a.png", resolution=65)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    matrices = np.array([each.matrix_world.copy() for each in instances if each.is_instance])
    facts = json.loads((tmp_path / "a.json").read_text())
    with (tmp_path / facts["plants"]).open() as file:
        listed = np.array([row[2:] for row in list(csv.reader(file))[1:]], float)
    assert len(listed) == len(matrices) > 200
    positions = matrices[:, :2, 3] / 100 - (70, 0) - facts["south_west"]
    nearest = np.linalg.norm(listed[:, None, :2] - positions, axis=2).argmin(axis=1)
    assert listed[:, :2] == pytest.approx(positions[nearest], abs=0.01)
    along_x = listed[:, 4] * np.exp(1j * np.radians(listed[:, 3]))
    axes = matrices[nearest, :3, 0] / 100  # A tree that leans keeps its width.
    headings = np.exp(1j * np.arctan2(axes[:, 1], axes[:, 0]))
    assert along_x == pytest.approx(np.linalg.norm(axes, axis=1) * headings, abs=0.01)


def test_ground_cover_is_drawn_as_cycles_bakes_it(tmp_path):
    ops.add_mountains(**SMALL)
    terrain = bpy.context.object
    (cover,) = (node for node in terrain.active_material.node_tree.nodes if "Grass" in node.inputs)
    cover.inputs["Grass"].default_value = 0.4, 0.1, 0.02, 1
    drawn, baked = (ground_colors(terrain, tmp_path, texture=256, bake=bake) for bake in (False, True))
    assert drawn.mean(axis=(0, 1)) == pytest.approx(baked.mean(axis=(0, 1)), abs=0.015)
    assert drawn.std(axis=(0, 1)) == pytest.approx(baked.std(axis=(0, 1)), abs=0.02)
    assert np.abs((drawn - baked).reshape(16, 16, 16, 16, 3).mean(axis=(1, 3))).mean() < 0.035


@pytest.mark.parametrize("is_inverted", [False, True])
def test_the_users_own_ground_material_is_drawn_or_baked(tmp_path, is_inverted):
    terrain = hillside(200)
    tree, shader = add_material(terrain)
    invert = tree.nodes.new("ShaderNodeInvert")
    tree.links.new(invert.outputs[0], shader["Base Color"])
    add_picture(tree, invert.inputs["Color"] if is_inverted else shader["Base Color"])
    installed = Path(bpy.utils.user_resource("EXTENSIONS"))
    before = {*installed.glob(".local/lib/*/site-packages/*"), *installed.glob(".cache/*")}
    colors = np.abs(ground_colors(terrain, tmp_path) - is_inverted)
    assert before and all(path.exists() for path in before)  # The Blender that bakes must leave these alone.
    assert colors[32, [16, 48]] == pytest.approx(np.array([[1, 0, 0], [0, 0, 1]]), abs=0.02)


def test_trees_have_cut_out_foliage_levels_of_detail_and_snow_in_winter(tmp_path):
    ops.add_mountains(**SMALL)
    terrain = bpy.context.object
    select(terrain)
    ops.dress_terrain(trees=300, undergrowth=False, season="WINTER")
    glb = export(terrain, tmp_path / "a.glb", texture=64)
    name = "01 Spruce Winter"
    bark, foliage = (glb.material(name, primitive) for primitive in range(2))
    assert "alphaMode" not in bark and "baseColorTexture" in bark["pbrMetallicRoughness"]
    assert foliage["alphaMode"] == "MASK" and foliage == glb.material(f"{name}_LOD1")
    packed = bpy.data.images["Ridgelift Foliage Winter"].packed_file.data
    assert glb.color_picture(f"{name}_LOD1") == packed
    (card,) = (glb.tree["nodes"][index] for index in glb.nodes[name]["extensions"]["MSFT_lod"]["ids"])
    assert card["extensions"].items() <= glb.nodes[name]["extensions"].items()  # the same instances
    assert len(glb.mesh(card["name"])[1]) <= 20
    cards = export(terrain, tmp_path / "b.glb", texture=64, tree_detail="CARD")
    assert len(cards.mesh(name)[1]) <= 20 and f"{name}_LOD1" not in cards.nodes


def test_a_child_keeps_its_uvs_normals_textures_and_materials(tmp_path):
    terrain = hillside(200)
    bpy.ops.mesh.primitive_uv_sphere_add(radius=2, location=(10, 20, 30))
    ball = bpy.context.object
    bpy.ops.object.shade_smooth()
    bpy.ops.object.empty_add()
    bpy.context.object.parent, ball.parent = terrain, bpy.context.object
    ball.scale = -1, 1, 2
    tree, shader = add_material(ball)
    image = add_picture(tree, shader["Base Color"]).image
    image.file_format, image.filepath_raw = "JPEG", str(tmp_path / "paint.jpg")
    image.save()
    add_material(ball)[1]["Base Color"].default_value = 0.1, 0.2, 0.3, 1
    ball.data.polygons[0].material_index = 1
    bpy.ops.mesh.primitive_cube_add()  # This one is no child.
    bpy.ops.mesh.primitive_cone_add()
    bpy.context.object.parent, bpy.context.object.hide_render = terrain, True

    glb = export(terrain, tmp_path / "a.glb")
    assert not {"Cube", "Cone"} & set(glb.nodes)
    assert "Sphere-colonly" in glb.nodes
    assert glb.color_picture("Sphere") == (tmp_path / "paint.jpg").read_bytes()
    assert glb.material("Sphere", 1)["pbrMetallicRoughness"]["baseColorFactor"] == pytest.approx(
        (0.1, 0.2, 0.3, 1)
    )
    vertices, faces = glb.mesh("Sphere")
    spokes = vertices - (10, 20, 30)
    outward = spokes / (1, 1, 4)
    normals = glb.attribute("Sphere", "NORMAL")[:, [0, 2, 1]] * (1, -1, 1)
    assert ((normals * outward).sum(axis=1) / np.linalg.norm(outward, axis=1)).min() > 0.995
    assert (np.linalg.det(spokes[faces]) > 0).all()
    latitudes = np.arccos(np.clip(spokes[:, 2] / 4, -1, 1)) / np.pi
    assert glb.attribute("Sphere", "TEXCOORD_0")[:, 1] == pytest.approx(latitudes, abs=2e-3)


def test_a_mirrored_terrain_still_faces_up_and_gets_lighter(tmp_path):
    terrain = hillside(200)
    terrain.scale.x = -1
    glb = export(terrain, tmp_path / "a.glb")
    vertices, faces = glb.mesh("Tile_0_LOD2")
    a, b, c = vertices[faces.T]
    assert np.cross(b - a, c - a)[:, 2].min() > 0
    assert len(faces) < len(glb.mesh("Tile_0_LOD0")[1]) / 6


def test_a_lifts_pieces_are_imported_where_they_were_without_its_curve(tmp_path):
    terrain = hillside(1000)
    curve = line((-200, -300), (100, 300))
    ops.add_lift()
    curve.parent = terrain
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    before = np.array(
        [
            np.array(each.matrix_world).ravel()
            for each in instances
            if each.is_instance and each.parent.name.endswith(("Cable", "Chairs"))
        ]
    )
    glb = export(terrain, tmp_path / "a.glb")
    assert len(glb.nodes) == 4 * 4 + 6  # four tiles, the lift's four parts, and colliders for two of them
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    after = np.array([np.array(each.matrix_world).ravel() for each in bpy.data.objects])
    assert len(before) > 100
    assert np.abs(before[:, None] - after).max(axis=2).min(axis=1).max() < 0.01
