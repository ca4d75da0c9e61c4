"""A map's building outlines, as a terrain stores them."""

from dataclasses import dataclass

from ...runtime.arrays import Floats


@dataclass(frozen=True)
class Footprint:
    """One building on a map."""

    identifier: str  # It is the same when the map is imported again.
    name: str  # which may be empty
    rings: list[Floats]  # closed, in X and Y metres in the site's frame: its outline, and then any courtyards
    tags: dict[str, str]  # of OpenStreetMap's `building`, `height`, `building:levels` and `roof:shape`
    file: str = ""  # the name of the map that it came from
