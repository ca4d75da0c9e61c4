"""These tests start Blender, pip and the command from outside, as a user does."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import scattered, write_las
from tools import blenders


def pytest_generate_tests(metafunc):
    """A module whose tests share one run of the newest Blender says so with `ONE_BLENDER`."""
    if "blender" in metafunc.fixturenames and hasattr(metafunc.module, "ONE_BLENDER"):
        metafunc.parametrize("blender", blenders.for_tests()[-1:], ids=lambda each: each.name, scope="module")
    elif "blender" in metafunc.fixturenames:
        metafunc.parametrize("blender", blenders.for_tests(), ids=lambda each: each.name)


def pytest_collection_modifyitems(items):
    """`dev.py test` runs each Blender's tests in a lane of their own, and the rest in another."""

    def lane_of(item):
        return item.callspec.params["blender"].name if "blender" in item.fixturenames else ""

    if "RIDGELIFT_LANE" in os.environ:
        items[:] = [item for item in items if lane_of(item) == os.environ["RIDGELIFT_LANE"]]


@pytest.fixture
def run_blender(blender, tmp_path):
    def run(*arguments, screen=""):
        command = blender.command(*arguments, screen=screen)
        return subprocess.run(
            command, env=blender.environment(), cwd=tmp_path, capture_output=True, text=True, timeout=400
        )

    return run


@pytest.fixture
def run_session(blender, run_blender, monkeypatch):
    """One of the `*_session.py` scripts, in a real window."""
    if not blender.debian_root:
        pytest.skip("the virtual screen needs Debian's Blender")

    # Nothing reads the picture that Monado warps for the lenses, which would be half of a session's work.
    monkeypatch.setenv("XRT_COMPOSITOR_NULL", "1")

    def run(script, *arguments, screen="display", flags=("--enable-event-simulate",)):
        window = "--window-geometry", "0", "0", "800", "600"
        done = run_blender(
            *window, *flags, "-P", Path(__file__).with_name(script), "--", *arguments, screen=screen
        )
        assert "SESSION PASSED" in done.stdout, done.stdout[-3000:] + done.stderr[-5000:]
        assert "Traceback" not in done.stdout + done.stderr, done.stdout[-3000:] + done.stderr[-5000:]
        return done

    return run


@pytest.fixture
def scan(tmp_path):
    return write_las(tmp_path / "hill side é.laz", scattered(noise=0.01))
