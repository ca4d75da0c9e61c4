"""Lint, types, import rules and the tests, for `python dev.py test`."""

import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from . import blenders
from .environment import (
    CACHE,
    CHECKOUT,
    LOCKS,
    checkout_cache,
    made_once,
    python_with,
    run,
    say,
    source_environment,
)

_NOTHING_COLLECTED = 5
_TESTS = CHECKOUT / "tests"


def run_all(pytest_arguments: list[str]) -> int:
    """Run everything, even after a failure. With arguments, only pytest runs."""
    os.chdir(CHECKOUT)
    failed = [] if pytest_arguments else _static_checks()
    paths = [word for word in pytest_arguments if Path(word.split("::")[0]).resolve().is_relative_to(_TESTS)]
    options = [word for word in pytest_arguments if word not in paths]
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.xml"
        options.append(f"--junit-xml={report}")

        def record(name: str, status: int) -> None:
            if status not in (0, _NOTHING_COLLECTED) or not report.exists():
                failed.append(name)
            totals.update(_counts_in(report))
            report.unlink(missing_ok=True)

        if outside := [*_within("core", paths), *_within("system", paths)]:
            say("tests outside Blender")
            pytest = [str(python_with("dev")), "-m", "pytest", *outside, *options]
            record("tests outside Blender", subprocess.call(pytest, env=source_environment()))
        if inside := _within("blender", paths):
            for blender in blenders.for_tests():
                say(f"tests in {blender}")
                script = "-b", "--python-exit-code", "1", "-P", CHECKOUT / "tools" / "pytest_in_blender.py"
                record(f"tests in {blender}", blender.call(*script, "--", _pure_pytest(), *inside, *options))

    if failed:
        say(f"FAILED: {', '.join(failed)}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if failed or not totals.total() else 0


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
