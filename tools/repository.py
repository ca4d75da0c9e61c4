"""A folder of zips as an extension repository, by Blender's own tools."""

from pathlib import Path

from .blenders import Blender
from .environment import run, say


def make_index(blender: Blender, folder: Path) -> Path:
    """Return the path of a new `index.json` for the folder's zips, after validating each of them.

    A page to download from is written beside it. The addresses in both are relative.
    """
    for archive in sorted(folder.glob("*.zip")):
        say(f"validating {archive.name}")
        run(*blender.command("-c", "extension", "validate", archive), env=blender.environment())
    generate = "-c", "extension", "server-generate", "--html", "--repo-dir", folder
    run(*blender.command(*generate), env=blender.environment())
    return folder / "index.json"
