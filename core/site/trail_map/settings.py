"""Settings."""

from ...runtime.settings import Settings


class TrailMapSettings(Settings):
    pass
