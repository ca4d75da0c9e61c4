"""One parser, for `ridgelift ...` and `blender -c ridgelift ...`."""

import gc
import os
import sys
from collections.abc import Sequence

from ..core.errors import RidgeliftError
from .parser import build_parser


def main(words: Sequence[str]) -> int:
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
        print(f"ridgelift: {options.files[0]}: there is not enough memory for this job", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def console() -> None:
    """The `ridgelift` command. Collecting garbage during imports and at exit would add a fifth to a run."""
    gc.disable()
    status = main(sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)
