"""A lift's carriers, in a form that Blender's own process can load."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Carriers:
    """The chairs, cabins or bars of one lift, and the loop that they travel round."""
