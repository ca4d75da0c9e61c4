"""Settings."""

from ...runtime.settings import Settings


class BuildingSettings(Settings):
    pass
