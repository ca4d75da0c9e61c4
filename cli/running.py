"""Running a core function for a command, with a progress bar, and printing its notes."""

import sys
from collections.abc import Callable, Sequence

from ..core.runtime.jobs import Arguments, Result
from ..core.runtime.terminal import progress_bar


def run(
    function: Callable[Arguments, tuple[Result, Sequence[str]]],
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Result:
    """Call a function that returns a result and notes for the user, print the notes, and return the result.

    Inside Blender, the function runs in a worker process.
    """
    if "bpy" in sys.modules:
        # Debian's Blender has a PROJ of its own loaded, which breaks pyproj's.
        from ..addon.runtime.jobs import Job

        result, notes = Job(function, *arguments, **keywords).result()
    else:
        with progress_bar():
            result, notes = function(*arguments, **keywords)
    for note in notes:
        print_note(note)
    return result


def print_note(note: str) -> None:
    print(f"ridgelift: note: {note}", file=sys.stderr)
