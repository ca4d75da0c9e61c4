"""A piste's nets and a ski hill's flags in a physics bake, and through later updates of the site."""

import bpy
import numpy as np
import pytest

from tests.blender.rigging import key, played, select
from tests.blender.site.sites import add, add_hill, delete, instances_of, named
from tests.blender.softening import motion

ridgelift = bpy.ops.ridgelift
NETS = "Run Piste Nets"


def traverse():
    """Return the curve of a piste across a steep slope, which has nets along its lower edge at -X."""
    bpy.ops.mesh.primitive_grid_add(size=200, x_subdivisions=20, y_subdivisions=20)
    for vertex in bpy.context.object.data.vertices:
        vertex.co.z = 0.45 * vertex.co.x
    return add("piste", "Run", (0, -40), (0, 40))


def test_a_net_catches_a_prop_and_its_bake_lasts_until_the_prop_loses_its_own():
    curve = traverse()
    standing = instances_of(NETS)[:, :3, 3]
    foot = standing[np.abs(standing[:, 1] - 2).argmin()]
    bpy.ops.mesh.primitive_ico_sphere_add(radius=0.3)
    ball = bpy.context.object
    ball.ridgelift_prop, ball.ridgelift_mass = "SPHERE", 70
    key(ball, "location", {0: foot + (9.8, 0, 1.8), 1: foot + (9, 0, 1.8)})
    bpy.context.scene.frame_end = 26
    ridgelift.bake_ragdoll()
    depths = foot[0] - played(lambda: ball.matrix_world.translation.x)
    assert 0.5 < depths.max() < 3.5
    assert depths[-1] < depths.max()
    (net,) = named(NETS).children
    moved = motion(net, [1, 1 + int(depths.argmax())])
    assert foot[0] - moved[1, :, 0].min() > depths.max()
    assert np.ptp(moved[0, :, 1]) < 30
    left = len(instances_of(NETS))
    assert left < len(standing)

    curve.ridgelift_piste.difficulty = "ADVANCED"
    ridgelift.update_site()
    assert len(instances_of(NETS)) == left
    assert motion(net, [1, 1 + int(depths.argmax())]).tolist() == moved.tolist()
    select(ball)
    ridgelift.bake_ragdoll()
    assert named(NETS).children == (net,)
    deepest = 1 + int(depths.argmax())
    ridgelift.bake_ragdoll(start=deepest, from_here=True)
    assert np.abs(motion(net, [1, deepest]) - moved).max() < 0.01
    carried_on = foot[0] - played(lambda: ball.matrix_world.translation.x)
    assert carried_on[-1] < carried_on.max() < depths.max() + 0.3
    ridgelift.discard_ragdoll()
    assert not named(NETS).children
    assert len(instances_of(NETS)) == len(standing)


def test_a_hills_flags_fly_down_the_wind_and_come_back_when_their_bake_is_deleted():
    hill = add_hill(0, 0)
    scene = bpy.context.scene
    scene.frame_end = 6
    scene.ridgelift.wind_speed, scene.ridgelift.wind_from = 10, 180
    part = named(f"{hill.name} Flags")
    poles = instances_of(part.name)[:, :3, 3]
    ridgelift.bake_physics()
    assert not len(instances_of(part.name))
    (socks,) = part.children
    before, last = motion(socks, [5, 6])
    offsets = last - poles[np.linalg.norm(last[:, None] - poles, axis=2).argmin(axis=1)]
    assert offsets.mean(axis=0) == pytest.approx((0, 0.7, 0), abs=0.25)
    assert np.abs(last - before).max() > 0.005
    assert named(f"{hill.name} Crowd Flags").children[0].data.shape_keys
    delete(socks)
    ridgelift.update_site()
    assert len(instances_of(part.name)) == len(poles)


def test_the_resolution_of_flags_follows_their_number_until_it_is_set():
    hill = add_hill(0, 0)
    bpy.context.scene.frame_end, bpy.context.scene.ridgelift.wind_speed = 2, 10
    ridgelift.bake_physics()
    socks, flags = (named(f"{hill.name} {name}").children[0] for name in ("Flags", "Crowd Flags"))
    chosen = socks.ridgelift_soft_cloth_resolution
    # This is what a bake of a hill with fewer windsocks leaves.
    socks.ridgelift_soft_cloth_resolution = socks["ridgelift_record"]["resolution"] = chosen - 1
    flags.ridgelift_soft_cloth_resolution = 9
    ridgelift.bake_physics()
    assert (socks.ridgelift_soft_cloth_resolution, flags.ridgelift_soft_cloth_resolution) == (chosen, 9)
