"""Groups whose links and constants are made in one batch."""

import bpy
import pytest
from bl_ext.user_default.ridgelift.addon.scene import node_batches
from bl_ext.user_default.ridgelift.addon.scene.node_groups import new_group


def described(tree):
    """Its sockets' constants and states, and its links, by the names of their nodes."""

    def constant(socket):
        value = getattr(socket, "default_value", None)
        return (
            value.name
            if isinstance(value, bpy.types.ID)
            else str(value[:] if hasattr(value, "__len__") else value)
        )

    sockets = [
        (node.name, socket.identifier, socket.enabled, socket.display_shape, constant(socket))
        for node in tree.nodes
        for socket in (*node.inputs, *node.outputs)
    ]
    links = [
        (link.from_node.name, link.from_socket.identifier, link.to_node.name, link.to_socket.identifier)
        + (link.multi_input_sort_id, link.is_valid)
        for link in tree.links
    ]
    return sockets, sorted(links)


def groups_of_a_dressing():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_grid_add(size=300)
    bpy.ops.ridgelift.dress_terrain(trees=50)
    return {tree.name: described(tree) for tree in bpy.data.node_groups}


def test_a_dressing_has_the_same_groups_as_with_one_edit_at_a_time():
    batched = groups_of_a_dressing()
    bpy.utils.unregister_class(node_batches.RidgeliftBatchTree)
    try:
        plain = groups_of_a_dressing()
    finally:
        bpy.utils.register_class(node_batches.RidgeliftBatchTree)
    assert len(plain) > 20
    assert batched == plain


def test_an_edit_that_fails_is_raised_and_leaves_nothing_waiting():
    def group(constant):
        return new_group("Sum", {}, {"Sum": 0.0}, lambda nodes, _: (nodes.math("ADD", constant, 2.0),))

    with pytest.raises(TypeError):
        group("one")
    (node,) = (each for each in group(1.0).nodes if each.type == "MATH")
    assert [each.default_value for each in node.inputs[:2]] == [1.0, 2.0]
    assert {tree.bl_idname for tree in bpy.data.node_groups} == {"ShaderNodeTree"}
