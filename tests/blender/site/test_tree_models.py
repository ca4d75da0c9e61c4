"""The standard trees as Blender data."""

import bpy
import numpy as np
import pytest

from tests.blender.looking import module

models = module("addon.site.dressing.models")
TREES = module("core.site.vegetation.catalog").TREES


def shown(season, detail):
    collection = models.collection_of("Trees", season, detail)
    bpy.context.scene.collection.children.link(collection)
    return sorted(collection.objects, key=lambda model: model.name)


@pytest.mark.parametrize("detail", range(4))
def test_each_model_is_one_textured_mesh_a_metre_tall(empty_scene, detail):
    objects = shown("WINTER", detail)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    assert [models.tree_of(model) for model in objects] == list(TREES)
    assert not any(instance.is_instance for instance in depsgraph.object_instances)
    for model in objects:
        mesh = model.evaluated_get(depsgraph).data
        assert models.triangle_count(model) == 2 * len(mesh.polygons) > 0
        assert np.array(model.evaluated_get(depsgraph).bound_box)[:, 2].max() == pytest.approx(1, abs=0.06)
        assert mesh.uv_layers.active.name == "UVMap" and mesh.uv_layers.active.active_render
        assert not any(name.startswith("part") for name in mesh.attributes.keys())  # noqa: SIM118
        image = mesh.materials[0].node_tree.nodes.active.image  # Solid shading shows this.
        assert image.packed_file and min(image.size) >= 512


def test_a_season_that_is_no_longer_shown_is_removed_but_for_a_model_that_the_user_kept(empty_scene):
    kept = shown("WINTER", 0)[3]
    bpy.context.scene.collection.children.unlink(kept.users_collection[0])
    bpy.context.scene.collection.objects.link(kept)
    summer = shown("SUMMER", 1)
    models.remove_unused()
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 1 + len(summer) + 2  # with each one's parts
    assert kept.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons
