"""The functions that Blender and the command hand to a worker.

mypy sees the real functions, and so checks each job's arguments and result. At run time each name is only a
reference, so that Blender's own process loads none of their libraries.
"""

from typing import TYPE_CHECKING

from .deferred import deferred_imports

if TYPE_CHECKING:
    from .bodies.baking import bake_ragdolls as bake_ragdolls
    from .bodies.baking import warm_up_ragdolls as warm_up_ragdolls
    from .dressing.dress import dress_terrain as dress_terrain
    from .flight.clips import camera_clip as camera_clip
    from .flight.clips import hawk_clip as hawk_clip
    from .flight.inspection import inspect_flight as inspect_flight
    from .flight.preparation import build_arena as build_arena
    from .flight.preparation import prepare_flight as prepare_flight
    from .flight.preparation import prepare_jump as prepare_jump
    from .flight.preparation import scatter_thermals as scatter_thermals
    from .flight.preparation import survey_ground as survey_ground
    from .flight.report_file import write_flight_report as write_flight_report
    from .hill.fitting import fit_hill as fit_hill
    from .jump.baking import bake_jump as bake_jump
    from .jump.command import report_jump as report_jump
    from .mountains.building import build_mountains as build_mountains
    from .mountains.building import erode_terrain as erode_terrain
    from .mountains.exports import write_range as write_range
    from .mountains.exports import write_scenery as write_scenery
    from .playground.rehearsal import warm_up_playground as warm_up_playground
    from .scan.anchoring import read_anchored as read_anchored
    from .scan.classifying import classify_scans as classify_scans
    from .scan.cleaning import clean_scans as clean_scans
    from .scan.generated import read_sample as read_sample
    from .scan.summary import summarise_scan as summarise_scan
    from .scan.writing import write_ground as write_ground
    from .soft.baking import bake_soft_bodies as bake_soft_bodies
    from .soft.baking import warm_up_soft_bodies as warm_up_soft_bodies
    from .solid.decimating import decimate_file as decimate_file
    from .solid.meshes import decimate_with_mapping as decimate_with_mapping
    from .surface.conversion import build_from_files as build_from_files
    from .surface.conversion import convert_to_mesh as convert_to_mesh
    from .surface.conversion import count_points as count_points
    from .surface.photos import drape_orthophoto as drape_orthophoto
    from .surface.placed import build_from_scans as build_from_scans
    from .surface.placed import warm_up_terrain as warm_up_terrain
    from .walking.baking import bake_walks as bake_walks
    from .walking.baking import warm_up_walks as warm_up_walks
    from .walking.cycles import bake_walk_cycle as bake_walk_cycle
else:
    globals().update(deferred_imports(__file__, __package__))
