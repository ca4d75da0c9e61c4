"""Jobs."""


def read_map() -> None:
    raise NotImplementedError


def terrain_for_map() -> None:
    raise NotImplementedError


def write_sample_map() -> None:
    raise NotImplementedError
