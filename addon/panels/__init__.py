"""The sidebar. Each panel has one obvious button, and the rest folds away."""

from .flight import RIDGELIFT_PT_flight
from .fly import RIDGELIFT_PT_fly
from .hill import RIDGELIFT_MT_hills, RIDGELIFT_PT_hill
from .mountains import RIDGELIFT_PT_mountains
from .physics import RIDGELIFT_MT_ragdoll_presets, RIDGELIFT_PT_physics
from .samples import RIDGELIFT_PT_samples
from .soft import RIDGELIFT_PT_soft_bodies
from .terrain import RIDGELIFT_PT_scan, RIDGELIFT_PT_terrain
from .walk import RIDGELIFT_PT_walk

CLASSES = (
    RIDGELIFT_PT_samples,
    RIDGELIFT_PT_scan,
    RIDGELIFT_PT_mountains,
    RIDGELIFT_PT_terrain,
    RIDGELIFT_MT_hills,
    RIDGELIFT_PT_hill,
    RIDGELIFT_MT_ragdoll_presets,
    RIDGELIFT_PT_physics,
    RIDGELIFT_PT_walk,
    RIDGELIFT_PT_soft_bodies,
    RIDGELIFT_PT_fly,
    RIDGELIFT_PT_flight,
)
