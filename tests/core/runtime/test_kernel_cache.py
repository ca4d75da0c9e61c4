"""An update must never run a kernel that was compiled from older code."""

import ast
import os
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from ridgelift import core

CORE = Path(core.__file__).parent
SOURCES = {
    "constants.py": "GRAVITY = 10.0\n",
    "forces.py": "from . import constants\nfrom .runtime.kernels import inline\n\n"
    "@inline\ndef weight(mass):\n    return mass * constants.GRAVITY\n",
    "motion.py": "from .forces import (\n    weight,\n)\nfrom .runtime.kernels import kernel\n\n"
    "@kernel\ndef load(mass):\n    return weight(mass)\n",
    "unrelated.py": "",
}


@pytest.fixture(params=["NUMBA_CACHE_DIR", "__pycache__"])
def run_kernel(request, tmp_path):
    shutil.copytree(CORE, tmp_path / "product", ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in SOURCES.items():
        (tmp_path / "product" / name).write_text(text)
    folder = str(tmp_path / "kernels") if request.param == "NUMBA_CACHE_DIR" else ""
    code = "from product.motion import load; print(load(2.0), len(load.stats.cache_hits))"

    def run():
        variables = os.environ | {"NUMBA_CACHE_DIR": folder}
        printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=variables)
        result, hits = printed.split()
        return float(result), "cached" if int(hits) else "compiled"

    return run


def test_a_kernel_is_compiled_again_when_anything_that_it_uses_changes(run_kernel, tmp_path):
    assert run_kernel() == (20, "compiled")
    (tmp_path / "product/unrelated.py").write_text("CHANGED = True\n")
    assert run_kernel() == (20, "cached")
    (tmp_path / "product/constants.py").write_text("GRAVITY = 11.0\n")
    assert run_kernel() == (22, "compiled")
    (tmp_path / "product/forces.py").write_text(SOURCES["forces.py"].replace("mass *", "mass +"))
    assert run_kernel() == (13, "compiled")
    assert len(list(tmp_path.rglob("motion.*.nbi"))) == 1


def test_the_quick_search_for_imports_finds_all_that_the_parser_does():
    from ridgelift.core.runtime.kernel_cache import _direct_imports

    for source in CORE.rglob("*.py"):
        package = ".".join(source.parent.relative_to(CORE.parent).parts)
        names = [
            ".".join(filter(None, (resolve_name("." * node.level + (node.module or ""), package), name)))
            for node in ast.parse(source.read_text(encoding="utf-8")).body
            if isinstance(node, ast.ImportFrom) and node.level
            for name in ("", *(alias.name for alias in node.names))
        ]
        files = {CORE.parent.joinpath(*name.split(".")).with_suffix(".py") for name in names}
        assert set(filter(Path.is_file, files)) <= _direct_imports(source), source
