"""Settings."""

from ...runtime.settings import Settings


class MapSettings(Settings):
    pass
