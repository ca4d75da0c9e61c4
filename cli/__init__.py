"""One parser, for `ridgelift ...` and `blender -c ridgelift ...`."""

import os
import sys
from collections.abc import Sequence

from ..core.runtime.errors import RidgeliftError
from ..core.runtime.process import prepare_process


def main(words: Sequence[str]) -> int:
    from .parser import build_parser  # Late, so that `console` comes before numpy.

    try:
        options = build_parser().parse_args(words)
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
        return 130
    return 0


def console() -> None:
    """The `ridgelift` command. It skips Python's teardown, which takes longer than many jobs."""
    prepare_process()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)
