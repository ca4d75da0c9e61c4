"""Settings."""

from ...runtime.settings import Settings


class SunSettings(Settings):
    pass
