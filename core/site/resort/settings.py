"""What a user can choose about a piste and a lift."""

from ...runtime.settings import Settings, setting


class PisteSettings(Settings):
    width: float = setting(35.0, "Width", "Of the groomed snow", minimum=5, maximum=150, unit="m")
    grading: float = setting(
        30.0, "Grading", "Bumps shorter than this are levelled", minimum=3, maximum=300, unit="m"
    )
    nets: bool = setting(True, "Nets", "Wherever the ground falls away beside it")


class LiftSettings(Settings):
    span: float = setting(
        110.0, "Span", "The most from one tower to the next", minimum=20, maximum=600, unit="m"
    )
    clearance: float = setting(
        7.0, "Clearance", "The least from the cable to the ground", minimum=4, maximum=50, unit="m"
    )
