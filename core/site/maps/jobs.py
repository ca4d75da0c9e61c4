"""Jobs."""

from .importing import read_map as read_map


def terrain_for_map() -> None:
    raise NotImplementedError


def write_sample_map() -> None:
    raise NotImplementedError
