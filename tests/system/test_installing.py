import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import read_ply
from tools import blenders
from tools.environment import CHECKOUT

HEAVY = {"numba", "scipy", "laspy", "pyproj", "rasterio", "mujoco", "open3d", "trimesh", "tqdm"}


def test_the_zip_validates_and_holds_only_what_ships(blender, run_blender):
    folders = {name.split("/")[0] for name in zipfile.ZipFile(blenders.extension_zip()).namelist()}
    assert folders == {
        "__init__.py",
        "LICENSE",
        "blender_manifest.toml",
        "addon",
        "cli",
        "core",
        "operators",
        "sample_scenes",
        "THIRD-PARTY.md",
        "wheels",
    }
    if blender.name == "bpy":
        pytest.skip("the bpy module has no `extension validate`")
    done = run_blender("-c", "extension", "validate", blenders.extension_zip())
    assert done.returncode == 0, done.stdout


def test_enabling_imports_no_heavy_library(run_blender):
    extension = {"bl_ext.user_default.ridgelift"}
    code = f"import sys; print('LOADED', set(sys.modules) & {extension | HEAVY})"
    assert f"LOADED {extension}" in run_blender("-b", "--python-expr", code).stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Of an environment that is shared, so that the libraries are installed only once."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / ("Scripts" if os.name == "nt" else "bin")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_working_command(tmp_path, scan, source, programs):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, cwd=tmp_path):
        subprocess.run(command, cwd=cwd, env=variables, check=True)

    if source == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=CHECKOUT)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        clone = tmp_path / "clone"
        shutil.copytree(CHECKOUT, clone, ignore=shutil.ignore_patterns(".git", "dist", "output"))
        run("git", "init", "-q", cwd=clone)
        run("git", "add", ".", cwd=clone)
        run(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "-qm",
            "Source",
            cwd=clone,
        )
        requirement = f"git+{clone.as_uri()}"
    run(programs / "pip", "uninstall", "-qy", "ridgelift")
    run(programs / "pip", "install", "-q", "--no-compile", requirement)
    run(programs / "ridgelift", "mesh", scan, "-o", "out.ply", "--faces", "1000")
    assert 998 <= len(read_ply(tmp_path / "out.ply")[1]) <= 1000
