"""What a user can choose about a piste and a lift."""

from ...runtime.settings import Settings, setting


class PisteSettings(Settings):
    width: float = setting(35.0, "Width", "The width of the groomed snow", minimum=5, maximum=150, unit="m")
    grading: float = setting(
        30.0, "Grading", "Bumps shorter than this are levelled", minimum=3, maximum=300, unit="m"
    )
    nets: bool = setting(True, "Nets", "Put up safety nets wherever the ground falls away beside the piste")


class LiftSettings(Settings):
    span: float = setting(
        110.0, "Span", "The longest distance from one tower to the next", minimum=20, maximum=600, unit="m"
    )
    clearance: float = setting(
        7.0, "Clearance", "The least height of the cable above the ground", minimum=4, maximum=50, unit="m"
    )
