"""Running the command as `python -m ridgelift.cli`."""

from . import console

console()
