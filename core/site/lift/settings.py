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
GRIPS = {"AUTO": "Automatic", "FIXED": "Fixed", "DETACHABLE": "Detachable"}


class LiftSettings(Settings):
    span: float = setting(
        0.0,
        "Span",
        "The longest distance from one tower to the next. 0 is usual for the type, such as 110 m for chairs",
        maximum=3000,
        unit="m",
    )
    clearance: float = setting(
        0.0,
        "Clearance",
        "The least height of the cable above the ground. 0 is usual for the type, such as 7 m for chairs",
        maximum=50,
        unit="m",
    )
    lift_type: str = setting("CHAIR_LIFT", "Type", "What carries the skiers", choices=LIFT_TYPES)
    seats: int = setting(0, "Seats", "The people in one chair or cabin. 0 is the usual number", maximum=250)
    towers_at_points: bool = setting(
        False, "Towers at Points", "Stand a tower at each inner point of the curve, as at a map's pylons"
    )
    lift_grip: str = setting(
        "AUTO",
        "Grip",
        "Whether chairs and gondolas leave the rope to slow down in the stations. Large or long lifts do",
        choices=GRIPS,
    )
    lift_speed: float = setting(
        0.0, "Speed", "The speed of the rope. 0 is usual for the type", maximum=15, unit="m/s"
    )
    skiers: bool = setting(
        True, "Skiers", "Put skiers on the chairs and in the queue, while the terrain is dressed for winter"
    )
