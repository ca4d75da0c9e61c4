"""The sidebar. Each panel has one obvious button, and the rest folds away."""

from .flight import RIDGELIFT_PT_flight
from .fly import RIDGELIFT_PT_fly
from .hill import RIDGELIFT_MT_hills, RIDGELIFT_PT_hill
from .terrain import RIDGELIFT_PT_scan, RIDGELIFT_PT_terrain

CLASSES = (
    RIDGELIFT_PT_scan,
    RIDGELIFT_PT_terrain,
    RIDGELIFT_MT_hills,
    RIDGELIFT_PT_hill,
    RIDGELIFT_PT_fly,
    RIDGELIFT_PT_flight,
)
