"""The job behind the `jump` command and the Plot and Sweep button."""

from pathlib import Path
from typing import Any

from ...site.hill.profile import Profile
from .outcome import Outcome
from .report import write_report
from .settings import JumpSettings


def report_jump(
    name: str, profile: Profile, settings: JumpSettings, target: float, report: Path | None
) -> tuple[dict[str, Any], list[str]]:
    """Return one jump's results and warnings, and write its HTML page to `report` if that is given.

    `name` is the hill's. `target` is a distance in metres to choose the start gate for, or 0.
    """
    outcome = Outcome.of(profile, settings, target)  # This simulates and scores the jump.
    if report:
        write_report(name, profile, settings, outcome, report)
    return outcome.summary(), outcome.notes
