"""What a user can choose about a lift."""

from ...runtime.settings import Settings, setting

LIFT_TYPES = {  # OpenStreetMap's values of `aerialway`, in capitals
    "CHAIR_LIFT": "Chairlift",
    "GONDOLA": "Gondola",
    "CABLE_CAR": "Cable Car",
    "MIXED_LIFT": "Chairs and Cabins",
    "T_BAR": "T-Bar",
    "J_BAR": "J-Bar",
    "PLATTER": "Platter",
    "DRAG_LIFT": "Drag Lift",
    "ROPE_TOW": "Rope Tow",
    "MAGIC_CARPET": "Magic Carpet",
}


class LiftSettings(Settings):
    span: float = setting(
        110.0, "Span", "The longest distance from one tower to the next", minimum=20, maximum=600, unit="m"
    )
    clearance: float = setting(
        7.0, "Clearance", "The least height of the cable above the ground", minimum=4, maximum=50, unit="m"
    )
    lift_type: str = setting("CHAIR_LIFT", "Type", "What carries the skiers", choices=LIFT_TYPES)
    seats: int = setting(0, "Seats", "The people in one chair or cabin. 0 is the usual number", maximum=250)
    towers_at_points: bool = setting(
        False, "Towers at Points", "Stand a tower at each inner point of the curve, as at a map's pylons"
    )
