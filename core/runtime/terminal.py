"""Showing progress in a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from . import progress


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the code inside as a bar, if standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    from tqdm import tqdm

    with tqdm(total=1.0, leave=False, bar_format="{desc:<36.36} {percentage:3.0f}% |{bar}| {elapsed}") as bar:

        def show(stage: str, fraction: float) -> None:
            if stage != bar.desc:
                bar.set_description_str(stage)
            bar.update(fraction - bar.n)

        with progress.watched_by(show):
            yield
