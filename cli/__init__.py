"""The command line, which is the same for `ridgelift ...` and `blender -c ridgelift ...`."""

import os
import sys
from collections.abc import Sequence

from ..core.runtime.errors import RidgeliftError
from ..core.runtime.process import prepare_process

_INTERRUPTED_STATUS = 130  # what a shell gives for Ctrl+C


def main(words: Sequence[str]) -> int:
    """Run the command that the arguments name, and return its exit status. Errors go to standard error."""
    from .commands import build_parser  # This loads numpy, which must come after `prepare_process`.

    try:
        options = build_parser().parse(words)
    except SystemExit as usage:
        return int(usage.code or 0)
    try:
        options.action(options)
    except RidgeliftError as error:
        print(f"ridgelift: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        subject = getattr(options, "output", None) or options.files[0]
        print(f"ridgelift: {subject}: there is not enough memory for this job", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS
    return 0


def console() -> None:
    """Run the `ridgelift` command, and exit without Python's teardown, which takes longer than many jobs."""
    prepare_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)
