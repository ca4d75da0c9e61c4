"""Jobs."""


def sun_position() -> None:
    raise NotImplementedError


def hours_of_sun() -> None:
    raise NotImplementedError
