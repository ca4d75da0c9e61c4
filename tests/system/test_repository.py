import json
import re
import subprocess

import pytest

from tools import package, repository
from tools.environment import CHECKOUT
from tools.wheels import TARGETS

_RECORD_AND_UNINSTALL = """
import addon_utils, bpy
addon_utils.enable("bl_ext.own.ridgelift", default_set=True)
from bl_ext.own.ridgelift.addon.session import flight_files
flight_files.new_paths()[0].write_text("flown now")
bpy.ops.extensions.package_uninstall(repo_index=0, pkg_id="ridgelift")
"""


def test_blender_installs_and_updates_from_the_index_and_uninstalling_keeps_flights(blender, tmp_path):
    if blender.name == "bpy":
        pytest.skip("the bpy module has no `extension` command")
    folder, profile = tmp_path / "repository", tmp_path / "profile"

    def publish(version):
        manifest = (CHECKOUT / "blender_manifest.toml").read_text()
        manifest = re.sub(r'(?m)^version = ".*"', f'version = "{version}"', manifest)
        for name in {package.this_platform(), "windows-x64"}:  # Without wheels, which take long to unpack.
            package.build_zip(name, folder, manifest, [])
        return repository.make_index(blender, folder)

    def run(*words):
        variables = blender.environment() | {"BLENDER_USER_RESOURCES": str(profile)}
        subprocess.run(blender.command(*words), env=variables, check=True)

    def extension(*words):
        run("--online-mode", "-c", "extension", *words)

    def installed():
        return (profile / "extensions/own/ridgelift/blender_manifest.toml").read_text()

    index = publish("1.0.0")
    assert {each["platforms"][0] for each in json.loads(index.read_text())["data"]} <= TARGETS.keys()
    extension("repo-add", "own", "--url", index.as_uri(), "--clear-all")
    extension("install", "ridgelift", "--sync")
    assert 'version = "1.0.0"' in installed()
    old_flights = profile / "extensions/.user/own/ridgelift/flights"
    kept_flights = profile / "config/ridgelift/flights"
    for place, text in ((old_flights, "flown in 0.7"), (kept_flights, "of the same name")):
        place.mkdir(parents=True)
        (place / "Untitled.flight").write_text(text)
    publish("1.1.0")
    extension("update", "--sync")
    assert 'version = "1.1.0"' in installed()
    assert f'platforms = ["{package.this_platform()}"]' in installed()

    run("-b", "--python-exit-code", "1", "--python-expr", _RECORD_AND_UNINSTALL)
    assert not (profile / "extensions/own/ridgelift").exists()
    kept = {each.read_text() for each in kept_flights.glob("*.flight")}
    assert kept == {"flown in 0.7", "of the same name", "flown now"}
