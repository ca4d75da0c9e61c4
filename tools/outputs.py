"""Recording the outputs of every feature, and checking that a change leaves them the same bit for bit."""

import subprocess

from . import blenders
from .checks import pure_pytest
from .environment import CACHE, CHECKOUT, python_with, source_environment

_RECIPES = CHECKOUT / "tests" / "outputs"
_IN_BLENDER = "operator", "sample"  # how the names of the recipes that need Blender begin


def record_or_check(action: str, names: list[str]) -> int:
    """Run the recipes whose names contain any of these words, or all, and return 1 if an output differs.

    The digests are kept in the cache, since rounding differs between processors.
    """
    folder = CACHE / "outputs"
    folder.mkdir(parents=True, exist_ok=True)
    in_blender = [name for name in names if name.startswith(_IN_BLENDER)]
    without = [name for name in names if name not in in_blender]
    status = 0
    if without or not names:
        command = [python_with("dev"), "-m", "tests.outputs.without_blender", action, folder, *without]
        status |= subprocess.call(list(map(str, command)), env=source_environment())
    if in_blender or not names:
        script = "-b", "--python-exit-code", "1", "-P", _RECIPES / "in_blender.py"
        status |= blenders.newest().call(*script, "--", pure_pytest(), action, folder, *in_blender)
    return status
