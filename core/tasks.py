"""The functions that Blender and the command run as jobs in a worker process.

mypy sees the real functions, and so checks each job's arguments and result. At run time each name is only a
reference, so that Blender's own process loads none of their libraries.
"""

from typing import TYPE_CHECKING

from .runtime.deferred import deferred_imports

if TYPE_CHECKING:
    from .formats.orthophoto import drape_orthophoto as drape_orthophoto
    from .geometry.mesh_decimation import decimate_with_mapping as decimate_with_mapping
    from .physics.locomotion.cycles import bake_walk_cycle as bake_walk_cycle
    from .physics.rigid.baking import warm_up_ragdolls as warm_up_ragdolls
    from .physics.world.baking import bake_world as bake_world
    from .physics.world.baking import warm_up_soft_bodies as warm_up_soft_bodies
    from .physics.world.baking import warm_up_walks as warm_up_walks
    from .pointcloud.anchoring import read_anchored as read_anchored
    from .pointcloud.classification import classify_scans as classify_scans
    from .pointcloud.cleaning import clean_scans as clean_scans
    from .pointcloud.summary import summarise_scan as summarise_scan
    from .pointcloud.synthetic import read_sample as read_sample
    from .pointcloud.writing import write_ground as write_ground
    from .session.live.preparation import prepare_flight as prepare_flight
    from .session.live.preparation import prepare_jump as prepare_jump
    from .session.live.preparation import scatter_thermals as scatter_thermals
    from .session.live.preparation import survey_ground as survey_ground
    from .session.playground.warmup import warm_up_playground as warm_up_playground
    from .session.recording.clips import camera_clip as camera_clip
    from .session.recording.clips import hawk_clip as hawk_clip
    from .session.reports.inspection import inspect_flight as inspect_flight
    from .session.reports.report_file import write_flight_report as write_flight_report
    from .site.build import build_site as build_site
    from .site.build import dress_site as dress_site
    from .site.building.jobs import model_buildings as model_buildings
    from .site.dressing.paint import merge_paint as merge_paint
    from .site.earthworks_report import report_earthworks as report_earthworks
    from .site.export.write import write_level as write_level
    from .site.export.write import write_range as write_range
    from .site.hill.fitting import fit_hill as fit_hill
    from .site.maps.jobs import read_map as read_map
    from .site.maps.jobs import terrain_for_map as terrain_for_map
    from .site.maps.jobs import write_sample_map as write_sample_map
    from .site.sun.position import locate_site as locate_site
    from .site.sun.position import sun_position as sun_position
    from .site.sun.position import time_at_elevation as time_at_elevation
    from .site.sun.shadows import hours_of_sun as hours_of_sun
    from .site.trail_map.jobs import write_trail_map as write_trail_map
    from .sports.ski_jump.baking import bake_jump as bake_jump
    from .sports.ski_jump.command import report_jump as report_jump
    from .terrain.mountains.build import build_mountains as build_mountains
    from .terrain.mountains.build import erode_terrain as erode_terrain
    from .terrain.reconstruction.from_files import build_from_files as build_from_files
    from .terrain.reconstruction.from_files import convert_to_mesh as convert_to_mesh
    from .terrain.reconstruction.from_files import count_points as count_points
    from .terrain.reconstruction.from_scene import build_from_scans as build_from_scans
    from .terrain.reconstruction.from_scene import warm_up_terrain as warm_up_terrain
    from .terrain.reconstruction.full_3d.decimate_file import decimate_file as decimate_file
else:
    globals().update(deferred_imports(__file__, __package__))
