"""A lift's moving chairs, cabins or bars in Blender."""

from collections.abc import Sequence

from ...core.runtime.arrays import Floats
from ...core.site.lift.results import Carriers
from .parts import Parts


def write(parts: Parts, carriers: Sequence[Carriers], origin: Floats) -> None:
    """Fill a lift's parts for its carriers. `origin` is that of the lift's object, in the site's frame."""
