"""Build the extension's zip with the wheels of the lock file: python -m tools.package FOLDER [--all]."""

import json
import platform
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from .environment import CHECKOUT, package_files
from .msvc_runtime import with_private_runtime
from .wheels import TARGETS, gaps, wheels_for


def build_zip(name: str, folder: Path, manifest: str, wheels: list[Path]) -> Path:
    """Return the path of a new zip for the platform `name`, whose manifest lists it and these wheels."""
    path = folder / f"ridgelift-{tomllib.loads(manifest)['version']}-{name}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob(f"ridgelift-*-{name}.zip"):  # A repository can offer only one.
        earlier.unlink()
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        wheels = with_private_runtime(wheels, Path(scratch))
        listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels], indent=2)
        archive.writestr("blender_manifest.toml", f'platforms = ["{name}"]\nwheels = {listed}\n{manifest}')
        for file in package_files():
            archive.write(file, file.relative_to(CHECKOUT))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    return path


def this_platform() -> str:
    """Return Blender's name for this machine's platform, or exit if Ridgelift has no build for it."""
    here = sys.platform, platform.machine()
    for name, target in TARGETS.items():
        if (target.system, target.machine) == here:
            return name
    sys.exit(f"Ridgelift has no build for {' on '.join(here)}.")


def main(folder: str, *flags: str) -> None:
    """Build the zip for this platform or for all of them. Exit if a platform's wheels are not complete."""
    for name in TARGETS if "--all" in flags else [this_platform()]:
        wheels = wheels_for(name)
        if missing := list(gaps(TARGETS[name], wheels)):
            sys.exit("\n".join([f"The wheels for {name} are not complete:", *missing]))
        print(build_zip(name, Path(folder), (CHECKOUT / "blender_manifest.toml").read_text(), wheels))


if __name__ == "__main__":
    main(*sys.argv[1:])
