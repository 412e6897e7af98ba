"""A progress bar for long work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from trainer.batch import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal only."""
    if not sys.stderr.isatty():
        yield lambda step, done, total: None
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:
        task = bars.add_task("Opening drives", total=None)
        yield lambda step, done, total: bars.update(task, description=step, completed=done, total=total)
