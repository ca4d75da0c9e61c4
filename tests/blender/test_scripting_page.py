"""Each example on the scripting page, run as it stands."""

import re
import shutil
from pathlib import Path

import bpy
import pytest

from tests.support import scattered, write_las

_ROOT = Path(__file__).parents[2]
_EXAMPLES = re.findall(
    r"(?ms)^## ([^\n]*)\n(?:(?!^## ).)*?```python\n(.*?)```", (_ROOT / "docs/scripting.md").read_text("utf-8")
)


def test_no_example_is_missed():
    assert len(_EXAMPLES) == (_ROOT / "docs/scripting.md").read_text("utf-8").count("```python") > 0


@pytest.mark.parametrize("code", [pytest.param(code, id=title) for title, code in _EXAMPLES])
def test_it_runs_and_writes_the_files_that_it_names(code, tmp_path, monkeypatch):
    write_las(tmp_path / "scan.laz", scattered(8000, size=400, noise=0.01))
    shutil.copy(_ROOT / "tests/stored/version-1.flight", tmp_path / "canyon.flight")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PWD", str(tmp_path))  # As a shell does. Blender 4.3 saves relative to it.
    exec(code, {})
    for name in re.findall(r'"(\w+\.(?:blend|glb|tif|html))"', code):
        assert (tmp_path / name).stat().st_size > 1000
    assert bpy.data.objects
