import json
import re
import subprocess

import pytest

from tools import package, repository
from tools.environment import CHECKOUT
from tools.wheels import TARGETS


def test_blender_installs_and_updates_from_the_index(blender, tmp_path):
    if blender.name == "bpy":
        pytest.skip("the bpy module has no `extension` command")
    folder, profile = tmp_path / "repository", tmp_path / "profile"

    def publish(version):
        manifest = (CHECKOUT / "blender_manifest.toml").read_text()
        manifest = re.sub(r'(?m)^version = ".*"', f'version = "{version}"', manifest)
        for name in {package.this_platform(), "windows-x64"}:  # Without wheels, which take long to unpack.
            package.build_zip(name, folder, manifest, [])
        return repository.make_index(blender, folder)

    def extension(*words):
        variables = blender.environment() | {"BLENDER_USER_RESOURCES": str(profile)}
        subprocess.run(blender.command("--online-mode", "-c", "extension", *words), env=variables, check=True)

    def installed():
        return (profile / "extensions/own/ridgelift/blender_manifest.toml").read_text()

    index = publish("1.0.0")
    assert {each["platforms"][0] for each in json.loads(index.read_text())["data"]} <= TARGETS.keys()
    extension("repo-add", "own", "--url", index.as_uri(), "--clear-all")
    extension("install", "ridgelift", "--sync")
    assert 'version = "1.0.0"' in installed()
    publish("1.1.0")
    extension("update", "--sync")
    assert 'version = "1.1.0"' in installed()
    assert f'platforms = ["{package.this_platform()}"]' in installed()
