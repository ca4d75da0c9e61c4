"""What buildings are modelled from, and the models. Blender's own process loads this module.

Positions are in metres, in the site's frame.
"""

from dataclasses import dataclass, field

import numpy as np

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Mask
from ..maps.footprints import Footprint

STOREY_HEIGHT = 2.8  # metres
WINDOW_MIDDLE = 0.56  # of a storey


@dataclass(frozen=True)
class BuildingSources:
    """All that a terrain's buildings are derived from."""

    grounds: list[Mesh]  # the terrain's natural ground, and then any that earthworks have made of it
    points: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # those of the scans' class 6
    footprints: list[Footprint] = field(default_factory=list)
    # The outlines of the buildings that the user has edited or deleted, by identifier. None is built there.
    reserved: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True)
class Building:
    """One building, as a closed triangle mesh whose faces point outwards."""

    identifier: str  # its footprint's, or else one made from its position
    name: str  # which may be empty
    origin: Floats  # its middle, at the level of its ground floor
    mesh: Mesh  # from that origin
    outline: Floats  # (n, 2) from that origin, round its walls
    is_roof: Mask  # of each face
    facade: Floats  # (faces, 3, 2): each corner's position on its wall, in window bays and in storeys
    storeys: Floats  # of each face: how many rows of windows fit on its wall
    over_ground: Floats  # of each vertex: its height over the ground at the nearest wall
    is_scanned: bool  # Its roof is fitted to points.
    digest: str = ""  # of the other fields
