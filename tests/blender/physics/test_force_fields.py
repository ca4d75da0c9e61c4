"""Blender's force fields, as the air that they move."""

import importlib

import bpy
import numpy as np
import pytest

from tests.blender.rigging import bake, cube, key, played

PACKAGE = "bl_ext.user_default.ridgelift"
FieldSampler = importlib.import_module(f"{PACKAGE}.addon.physics.force_fields").FieldSampler
speed_of = importlib.import_module(f"{PACKAGE}.core.physics.force_fields").speed_of
POINTS = np.random.default_rng(1).uniform(-3, 3, (40, 3))


def _field(kind="WIND", **values):
    bpy.ops.object.effector_add(type=kind, location=(0.2, 0.1, -0.3), rotation=(0.4, 0.2, 0))
    for name, value in values.items():
        setattr(bpy.context.object.field, name, value)
    return bpy.context.object


def _particle_accelerations():
    """Return what Blender's own fields do to particles at POINTS."""
    scene = bpy.context.scene
    scene.use_gravity = False
    emitter = bpy.data.objects.new("Emitter", bpy.data.meshes.new("Emitter"))
    emitter.data.from_pydata(POINTS.tolist(), [], [])
    scene.collection.objects.link(emitter)
    emitter.modifiers.new("Particles", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.count, settings.emit_from, settings.use_emit_random = len(POINTS), "VERT", False
    settings.frame_end, settings.normal_factor, settings.integrator = 1, 0, "EULER"
    scene.frame_set(1)
    scene.frame_set(2)
    particles = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0].particles
    return np.array([particle.velocity for particle in particles]) / settings.timestep


@pytest.mark.parametrize(
    "values",
    [
        {"falloff_power": 1, "z_direction": "POSITIVE"},
        {"shape": "POINT", "falloff_power": 2, "use_min_distance": True, "distance_min": 1.5},
        {"use_max_distance": True, "distance_max": 2},
        {"falloff_type": "TUBE", "use_radial_max": True, "radial_max": 3, "radial_falloff": 1},
        {"falloff_type": "CONE", "use_radial_max": True, "radial_max": 60, "falloff_power": 1},
        {"kind": "FORCE", "shape": "LINE", "falloff_power": 1},
    ],
)
def test_a_field_has_the_direction_and_the_falloff_that_it_has_for_particles(empty_scene, values):
    _field(**values)
    sampler = FieldSampler(bpy.context)
    sampler.sample()
    air = importlib.import_module(f"{PACKAGE}.core.physics.air")
    velocities = air.Air(np.zeros((1, 3)), sampler.fields()).velocities(POINTS, 0)
    assert velocities.any()
    assert velocities / speed_of(1) == pytest.approx(_particle_accelerations(), abs=1e-3)


def test_a_keyed_wind_blows_only_the_props_within_its_reach_and_a_hidden_one_none(empty_scene):
    scene = bpy.context.scene
    scene.frame_end, scene.use_gravity = 24, False
    near, far = cube((0, 0, 0), "BOX"), cube((30, 0, 0), "BOX")
    near.ridgelift_density = far.ridgelift_density = 20
    wind = _field(shape="POINT", use_max_distance=True, distance_max=10)
    key(wind.field, "strength", {12: 0, 13: 1000})
    _field(strength=5000).hide_set(True)
    bake(near)
    paths = played(lambda: [near.location[:], far.location[:]])
    assert np.abs(paths[:12, 0]).max() < 1e-5
    assert paths[-1, 0] @ wind.matrix_world.col[2].xyz > 1
    assert np.ptp(paths[:, 1], axis=0).max() < 1e-5
