from pathlib import Path

import pytest

from tests.support import scattered, write_las


def test_a_session_in_a_real_window(blender, run_blender, tmp_path):
    if not blender.debian_root:
        pytest.skip("the virtual screen needs Debian's Blender")
    scan = write_las(tmp_path / "hill.laz", scattered(100_000, noise=0.03))
    done = run_blender(
        "--enable-event-simulate",
        "-P",
        Path(__file__).with_name("window_session.py"),
        "--",
        scan,
        screen="display",
    )
    assert "SESSION PASSED" in done.stdout, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
