"""The functions of this package that run as jobs."""

from .extent import terrain_for_map as terrain_for_map
from .importing import read_map as read_map
from .sample import write_sample_map as write_sample_map
