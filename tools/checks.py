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
    paths = [word for word in pytest_arguments if Path(word.split("::")[0]).resolve().is_relative_to(_TESTS)]
    options = [word for word in pytest_arguments if word not in paths]
    totals: Counter[str] = Counter()

    def run_lane(lane: list[_Suite]) -> list[tuple[str, bool, dict[str, int]]]:
        return [_run_suite(suite, options, is_alone=bool(pytest_arguments)) for suite in lane]

    core_lanes = _core_lanes(paths, is_whole=not pytest_arguments)
    with ThreadPoolExecutor(1 if pytest_arguments else 2) as pool:
        installing = pool.submit(_blender_lanes, paths)  # On a new machine, the core is tested meanwhile.
        checking = pool.submit(list if pytest_arguments else _static_checks)
        outcomes = chain(pool.map(run_lane, core_lanes), pool.map(run_lane, installing.result()))
        failed = checking.result()
        for name, passed, counts in chain.from_iterable(outcomes):
            failed += [] if passed else [name]
            totals.update(counts)
    if failed:
        say(f"FAILED: {', '.join(failed)}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if failed or not totals.total() else 0


def _pytest() -> list[str]:
    return [str(python_with("dev")), "-m", "pytest"]


def _core_lanes(paths: list[str], is_whole: bool) -> list[list[_Suite]]:
    """In parts, so that neither core waits long for the other."""
    if core := _within("core", paths):
        install_open3ds_libraries()
    pytest, variables = _pytest(), source_environment()
    files = sorted(map(str, (_TESTS / "core").rglob("test_*.py")))
    parts = [files[first::_PARTS] for first in range(_PARTS)] if is_whole else [core]
    return [[_Suite("core tests", pytest + part, variables)] for part in parts if part]


def _blender_lanes(paths: list[str]) -> list[list[_Suite]]:
    """A Blender's suites share its profile, so they are one lane. This installs all that they need."""
    system, inside = _within("system", paths), _within("blender", paths)

    def starting(name: str) -> list[_Suite]:
        title, variables = f"tests that start {name or 'no Blender'}", {"RIDGELIFT_LANE": name}
        return [_Suite(title, _pytest() + system, source_environment() | variables)] if system else []

    lanes = [starting("")]
    for blender in blenders.for_tests() if system or inside else []:
        script = "-b", "--python-exit-code", "1", "-P", CHECKOUT / "tools" / "pytest_in_blender.py"
        command = blender.command(*script, "--", pure_pytest(), *inside)
        within = [_Suite(f"tests in {blender}", command, blender.environment())] if inside else []
        lanes.append(starting(blender.name) + within)
    return lanes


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


def pure_pytest() -> Path:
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
