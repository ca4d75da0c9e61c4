"""Lint, types, import rules and the tests, for `python dev.py test`."""

import os
import shutil
import subprocess
import tempfile
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from threading import Lock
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
_PARTS = 8  # of the core's tests
_NICENESS = "5"
_TESTS = CHECKOUT / "tests"


@dataclass(frozen=True)
class _Suite:
    name: str
    command: list[str]  # pytest's options go on the end
    environment: dict[str, str]


def run_all(pytest_arguments: list[str]) -> int:
    """Run everything, even after a failure. With arguments, run only pytest, one suite after another."""
    os.chdir(CHECKOUT)
    paths = [word for word in pytest_arguments if Path(word.split("::")[0]).resolve().is_relative_to(_TESTS)]
    options = [word for word in pytest_arguments if word not in paths]
    totals: Counter[str] = Counter()
    failed: list[str] = []
    is_whole, counting = not pytest_arguments, Lock()

    def run_lane(lane: list[_Suite]) -> None:
        for suite in lane:
            passed, counts = _run_suite(suite, options, is_alone=not is_whole)
            with counting:
                failed.extend([] if passed else [suite.name])
                totals.update(counts)

    core_lanes = _core_lanes(paths, is_whole)
    if is_whole:
        short_tasks = [partial(run_lane, lane) for lane in core_lanes]
        _run_side_by_side(run_lane, deque([lambda: failed.extend(_static_checks()), *short_tasks]))
    else:
        run_lane(list(chain(*core_lanes, *_blender_lanes(paths))))
    if failed:
        say(f"FAILED: {', '.join(failed)}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if failed or not totals.total() else 0


def _run_side_by_side(run_lane: Callable[[list[_Suite]], None], waiting: deque[Callable[[], None]]) -> None:
    """Run each Blender's lane on a thread, and the waiting tasks on one more, and then on any that is free.

    A flight passes in real time, so the Blenders alone would leave the cores idle for minutes.
    """

    def run_waiting(first: list[_Suite]) -> None:
        run_lane(first)
        while task := _next_of(waiting):
            task()

    with ThreadPoolExecutor() as pool:
        threads = [pool.submit(run_waiting, [])]  # On a new machine, it works while Blender is installed.
        without_blender, *lanes = _blender_lanes([])
        waiting.append(partial(run_lane, without_blender))
        threads += [pool.submit(run_waiting, lane) for lane in lanes]
        for thread in threads:
            thread.result()


def _next_of(waiting: deque[Callable[[], None]]) -> Callable[[], None] | None:
    """Return the first task, which no other thread then gets, or None if there are no more."""
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _pytest() -> list[str]:
    return [str(python_with("dev")), "-m", "pytest"]


def _core_lanes(paths: list[str], is_whole: bool) -> list[list[_Suite]]:
    """In parts, so that neither core waits long for the other."""
    if core := _within("core", paths):
        install_open3ds_libraries()
    # They give way to the Blenders' sessions, which need their frames on time.
    pytest = ["nice", "-n", _NICENESS, *_pytest()] if is_whole and shutil.which("nice") else _pytest()
    variables = source_environment() | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads busy-wait.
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


def _run_suite(suite: _Suite, options: list[str], is_alone: bool) -> tuple[bool, dict[str, int]]:
    """Return whether a suite passed, and its numbers of tests by outcome."""
    say(suite.name)
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+", errors="replace") as log:
        report, output = Path(scratch, "report.xml"), None if is_alone else log
        command = [*suite.command, *options, f"--junit-xml={report}"]
        status = subprocess.call(command, env=suite.environment, stdout=output, stderr=output)
        log.seek(0)
        print("" if is_alone else f"\n{suite.name}:\n{log.read()}", end="", flush=True)
        return status in (0, _NOTHING_COLLECTED) and report.exists(), _counts_in(report)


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
