"""These tests start Blender, pip and the command from outside, as a user does."""

import subprocess

import pytest

from tests.support import scattered, write_las
from tools import blenders


def pytest_generate_tests(metafunc):
    if "blender" in metafunc.fixturenames:
        metafunc.parametrize("blender", blenders.for_tests(), ids=lambda each: each.name)


@pytest.fixture
def run_blender(blender, tmp_path):
    def run(*arguments, screen=""):
        command = blender.command(*arguments, screen=screen)
        return subprocess.run(
            command, env=blender.environment(), cwd=tmp_path, capture_output=True, text=True, timeout=400
        )

    return run


@pytest.fixture
def scan(tmp_path):
    return write_las(tmp_path / "hill side é.laz", scattered(noise=0.01))
