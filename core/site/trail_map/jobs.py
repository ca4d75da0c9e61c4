"""Jobs."""


def write_trail_map() -> None:
    raise NotImplementedError
