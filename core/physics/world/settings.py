"""What a user can choose about a bake of the whole world."""

from ..skeleton.settings import BakeSettings
from ..soft.settings import SoftBakeSettings


class WorldBakeSettings(SoftBakeSettings, BakeSettings):
    """The frames that are baked, and how rigid and soft bodies' motion is stored."""
