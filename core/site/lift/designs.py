"""The usual dimensions and speeds of each type of lift, in metres and seconds.

Spans are those measured between OpenStreetMap's pylons. A *carrier* is a chair, a cabin, a bar or a handle.
A *detachable* one leaves the rope in a station, and passes through it slowly.
"""

from dataclasses import dataclass, replace
from typing import Literal

from .settings import LiftSettings

Family = Literal["circulating", "reversible", "drag", "rope tow", "carpet"]

_MIN_SPAN = 20.0
_MIN_SPEED = 0.2
_MIN_CLEARANCE_FRACTION = 1.05  # of a station's rope height, below which carriers would touch the ground
_MAX_FIXED_RIDE = 600.0  # A chairlift that would take longer is detachable, unless its chairs are small.
_LARGE_CHAIR, _SMALL_CHAIR = 6, 3  # seats
_CHAIR_GAUGES = {1: 4.0, 2: 4.0, 3: 4.5, 4: 5.0, 5: 5.5, 6: 6.0}  # by seats
_WIDEST_CHAIR_GAUGE = 6.5
_DETACHABLE_SPEED, _DETACHABLE_STATION_LENGTH = 5.0, 15.0
_FIXED_SPEED = 2.3


@dataclass(frozen=True)
class Design:
    """What a lift's layout, structures and motion are made from. The defaults are a fixed-grip chairlift."""

    family: Family = "circulating"
    carrier: str = "chair"  # or "cabin", "mixed", "T", "J", "platter", "handle" or "rib"
    seats: int = 4
    max_seats: int = 8
    gauge: float = 5.0  # between the rope that goes up and the one that comes down, or a belt's width
    span: float = 110.0  # the longest from one tower to the next
    clearance: float = 7.0  # the least height of the rope above the ground
    headroom: float = 3.5  # of a usual tower above the clearance, which leaves room for the sag
    max_raise: float = 10.0  # by which a tower may be made taller, where another is unwelcome
    max_height: float = float("inf")  # of the rope over a hollow, above which a tower holds it down
    sag: float = 2e-4  # w/8T: the sag at the middle of a span, over the square of its length
    mast: float = 0.7  # a tower's diameter
    station_height: float = 3.6  # of the rope above a station's floor
    station_length: float = 5.5  # for which the rope is level, from the end of the line
    speed: float = _FIXED_SPEED
    station_speed: float = 0.0  # of a detachable carrier. It is 0 for one that is fixed to the rope.
    interval: float = 6.0  # from one carrier to the next
    min_length: float = 20.0
    sample_spacing: float = 4.0  # at which the ground is measured

    @property
    def is_aerial(self) -> bool:
        """Whether its riders are carried through the air, and not pulled over the snow."""
        return self.family in ("circulating", "reversible")


_GONDOLA = Design(
    carrier="cabin",
    seats=8,
    max_seats=35,
    gauge=6.0,
    span=135.0,
    clearance=9.0,
    headroom=4.0,
    max_raise=16.0,
    sag=1.5e-4,
    mast=0.95,
    station_height=4.4,
    station_length=18.0,
    speed=5.5,
    station_speed=0.5,
    interval=12.0,
)
_CABLE_CAR = Design(
    family="reversible",
    carrier="cabin",
    seats=80,
    max_seats=250,
    gauge=10.0,
    span=1500.0,
    clearance=12.0,
    headroom=14.0,
    max_raise=35.0,
    sag=4e-5,
    station_height=7.6,
    station_length=8.0,
    speed=10.0,
)
_T_BAR = Design(
    family="drag",
    carrier="T",
    seats=2,
    gauge=3.0,
    span=85.0,
    clearance=5.0,
    headroom=2.5,
    max_raise=5.0,
    max_height=11.0,
    mast=0.45,
    station_height=4.3,
    station_length=2.2,
    speed=3.0,
    min_length=10.0,
)
_PLATTER = replace(_T_BAR, carrier="platter", seats=1, gauge=2.4, span=70.0, mast=0.36, speed=2.8, interval=5)
_ROPE_TOW = Design(
    family="rope tow",
    carrier="handle",
    seats=1,
    gauge=0.9,
    span=36.0,
    clearance=0.7,
    headroom=0.55,
    max_raise=0.4,
    max_height=1.8,
    mast=0.14,
    station_height=1.0,
    station_length=0.5,
    speed=1.8,
    interval=5.0,
    min_length=10.0,
    sample_spacing=2.0,
)
_CARPET = replace(
    _ROPE_TOW, family="carpet", carrier="rib", gauge=0.8, speed=0.7, interval=1.5, min_length=4.0
)
DESIGNS = {
    "CHAIR_LIFT": Design(),
    "GONDOLA": _GONDOLA,
    "CABLE_CAR": _CABLE_CAR,
    "MIXED_LIFT": replace(
        _GONDOLA, carrier="mixed", seats=6, max_seats=8, gauge=6.4, speed=5.0, station_speed=1.0, interval=6.0
    ),
    "T_BAR": _T_BAR,
    "J_BAR": replace(_PLATTER, carrier="J", speed=2.5),
    "PLATTER": _PLATTER,
    "DRAG_LIFT": replace(_PLATTER, gauge=2.7, span=80.0, mast=0.4, speed=3.0),
    "ROPE_TOW": _ROPE_TOW,
    "MAGIC_CARPET": _CARPET,
}


def design_for(settings: LiftSettings, length: float) -> Design:
    """Return the design of a lift of this length: its type's, with whatever the user has chosen."""
    design = DESIGNS[settings.lift_type]
    design = replace(design, seats=min(settings.seats or design.seats, design.max_seats))
    if design.carrier == "chair":
        design = replace(design, gauge=_CHAIR_GAUGES.get(design.seats, _WIDEST_CHAIR_GAUGE))
        if _has_detachable_chairs(settings.lift_grip, design.seats, length):
            design = replace(
                design, speed=_DETACHABLE_SPEED, station_speed=1.0, station_length=_DETACHABLE_STATION_LENGTH
            )
    elif design.station_speed and settings.lift_grip == "FIXED":
        design = replace(design, speed=_FIXED_SPEED, station_speed=0.0, station_length=Design.station_length)
    if settings.lift_type == "DRAG_LIFT" and design.seats > 1:
        design = replace(design, carrier="T")
    if settings.span:
        design = replace(design, span=max(settings.span, _MIN_SPAN))
    if settings.clearance:
        lowest = min(design.clearance, _MIN_CLEARANCE_FRACTION * design.station_height)
        clearance = max(settings.clearance, lowest)
        design = replace(
            design, clearance=clearance, max_height=design.max_height + clearance - design.clearance
        )
    if settings.lift_speed:
        speed = max(settings.lift_speed, _MIN_SPEED)
        design = replace(design, speed=speed, station_speed=min(design.station_speed, speed))
    return design


def _has_detachable_chairs(grip: str, seats: int, length: float) -> bool:
    """Return whether a chairlift is detachable: as the user has chosen, or else if it is large or long."""
    if grip != "AUTO":
        return grip == "DETACHABLE"
    return seats >= _LARGE_CHAIR or (seats > _SMALL_CHAIR and length / _FIXED_SPEED > _MAX_FIXED_RIDE)
