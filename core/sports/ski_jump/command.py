"""One jump's figures, and its report if that is asked for."""

from pathlib import Path
from typing import Any

from ...site.hill.profile import Profile
from .outcome import Outcome
from .plots import write_report
from .settings import JumpSettings


def report_jump(
    name: str, profile: Profile, settings: JumpSettings, target: float, report: Path | None
) -> tuple[dict[str, Any], list[str]]:
    outcome = Outcome.of(profile, settings, target)
    if report:
        write_report(name, profile, settings, outcome, report)
    return outcome.facts(), outcome.notes
