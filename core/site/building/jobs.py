"""Jobs."""


def model_buildings() -> None:
    raise NotImplementedError
