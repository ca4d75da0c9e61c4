"""The sidebar. Each panel has one obvious button, and the rest folds away."""

from .flight_panel import RIDGELIFT_PT_flight
from .fly_panel import RIDGELIFT_PT_fly
from .hill_panel import RIDGELIFT_MT_hills, RIDGELIFT_PT_hill
from .mountains_panel import RIDGELIFT_PT_mountains
from .physics_panel import RIDGELIFT_MT_add_physics, RIDGELIFT_MT_ragdoll_presets, RIDGELIFT_PT_physics
from .resort_panel import RIDGELIFT_PT_resort
from .samples_panel import RIDGELIFT_PT_samples
from .terrain_panel import RIDGELIFT_PT_scan, RIDGELIFT_PT_terrain

CLASSES = (
    RIDGELIFT_PT_samples,
    RIDGELIFT_PT_scan,
    RIDGELIFT_PT_mountains,
    RIDGELIFT_PT_terrain,
    RIDGELIFT_PT_resort,
    RIDGELIFT_MT_hills,
    RIDGELIFT_PT_hill,
    RIDGELIFT_MT_add_physics,
    RIDGELIFT_MT_ragdoll_presets,
    RIDGELIFT_PT_physics,
    RIDGELIFT_PT_fly,
    RIDGELIFT_PT_flight,
)
