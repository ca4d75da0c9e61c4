"""Lint, types, import rules and the tests, for `python dev.py test`."""

import os
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

from . import blenders
from .environment import (
    CACHE,
    CHECKOUT,
    LOCKS,
    checkout_cache,
    install_open3ds_libraries,
    made_once,
    python_with,
    run,
    say,
    source_environment,
)

_NOTHING_COLLECTED = 5
_PARTS = 4
_TESTS = CHECKOUT / "tests"


@dataclass(frozen=True)
class _Suite:
    name: str
    command: list[str]  # pytest's options go on the end
    environment: dict[str, str]


def run_all(pytest_arguments: list[str]) -> int:
    """Run everything, even after a failure, two lanes at once. With arguments, only pytest, in turn."""
    os.chdir(CHECKOUT)
    failed = [] if pytest_arguments else _static_checks()
    paths = [word for word in pytest_arguments if Path(word.split("::")[0]).resolve().is_relative_to(_TESTS)]
    options = [word for word in pytest_arguments if word not in paths]
    totals: Counter[str] = Counter()

    def run_lane(lane: list[_Suite]) -> list[tuple[str, bool, dict[str, int]]]:
        return [_run_suite(suite, options, is_alone=bool(pytest_arguments)) for suite in lane]

    with ThreadPoolExecutor(1 if pytest_arguments else 2) as pool:
        for name, passed, counts in chain.from_iterable(
            pool.map(run_lane, _lanes(paths, not pytest_arguments))
        ):
            failed += [] if passed else [name]
            totals.update(counts)
    if failed:
        say(f"FAILED: {', '.join(failed)}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if failed or not totals.total() else 0


def _lanes(paths: list[str], is_whole: bool) -> list[list[_Suite]]:
    """A Blender's suites share its profile, so they are one lane. This installs all that they need."""
    core, system, inside = (_within(folder, paths) for folder in ("core", "system", "blender"))
    if core:
        install_open3ds_libraries()
    pytest, variables, lanes = [str(python_with("dev")), "-m", "pytest"], source_environment(), []

    def starting(name: str) -> list[_Suite]:
        title = f"tests that start {name or 'no Blender'}"
        return [_Suite(title, pytest + system, variables | {"RIDGELIFT_LANE": name})] if system else []

    for blender in blenders.for_tests() if system or inside else []:
        script = "-b", "--python-exit-code", "1", "-P", CHECKOUT / "tools" / "pytest_in_blender.py"
        command = blender.command(*script, "--", _pure_pytest(), *inside)
        within = [_Suite(f"tests in {blender}", command, blender.environment())] if inside else []
        lanes.append(starting(blender.name) + within)
    # In parts, so that both cores stay busy to the end.
    files = sorted(map(str, (_TESTS / "core").glob("test_*.py"))) if is_whole else []
    parts = [files[first::_PARTS] for first in range(_PARTS)] if files else [core] * bool(core)
    return [*lanes, *([_Suite("core tests", pytest + part, variables)] for part in parts), starting("")]


def _run_suite(suite: _Suite, options: list[str], is_alone: bool) -> tuple[str, bool, dict[str, int]]:
    say(suite.name)
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+", errors="replace") as log:
        report, output = Path(scratch, "report.xml"), None if is_alone else log
        command = [*suite.command, *options, f"--junit-xml={report}"]
        status = subprocess.call(command, env=suite.environment, stdout=output, stderr=output)
        log.seek(0)
        print("" if is_alone else f"\n{suite.name}:\n{log.read()}", end="", flush=True)
        return suite.name, status in (0, _NOTHING_COLLECTED) and report.exists(), _counts_in(report)


def _static_checks() -> list[str]:
    python, scratch = python_with("dev"), checkout_cache()
    mypy = "-m", "mypy", f"--cache-dir={scratch / 'mypy'}"
    checks: dict[str, list[str | Path]] = {
        "ruff check": [python, "-m", "ruff", "check", "--no-cache"],
        "ruff format": [python, "-m", "ruff", "format", "--check", "--no-cache"],
        "mypy": [python, *mypy, "-p", "ridgelift", "-p", "tools", "-p", "benchmarks", "-m", "dev"],
        "import-linter": [python.with_name("lint-imports"), "--no-cache", "--no-logo"],
    }
    failed = []
    for name, command in checks.items():
        say(name)
        if subprocess.call(command, env=source_environment()):
            failed.append(name)
    return failed


def _within(suite: str, paths: list[str]) -> list[str]:
    """What the chosen paths select of one folder of tests; all of it if none were chosen."""
    folder = _TESTS / suite
    if not paths or any(Path(path).resolve() == _TESTS for path in paths):
        return [str(folder)]
    return [path for path in paths if Path(path).resolve().is_relative_to(folder)]


def _pure_pytest() -> Path:
    """A folder with pytest, which is pure Python and so runs in any Blender."""
    pin = next(line for line in (LOCKS / "dev.txt").read_text().splitlines() if line.startswith("pytest=="))
    folder = CACHE / "python" / pin.replace("==", "-")
    return made_once(
        folder, pin, lambda: run(python_with("dev"), "-m", "pip", "install", "--target", folder, pin)
    )


def _counts_in(report: Path) -> dict[str, int]:
    suite = ElementTree.parse(report).find("testsuite") if report.exists() else None
    if suite is None:
        return {}
    tests, failures, errors, skipped = (
        int(suite.attrib[name]) for name in ("tests", "failures", "errors", "skipped")
    )
    return {"passed": tests - failures - errors - skipped, "failed": failures + errors, "skipped": skipped}
