"""The progress bar of long jobs."""

import contextlib
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console


@contextlib.contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Callable[[float, str], None]]:
    """Yield a function that takes the share done and a line of status. Draws on standard error."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        disable=not shown,
        refresh_per_second=2,
    ) as bar:
        task = bar.add_task(title, total=1.0, status="")
        yield lambda share, status: bar.update(task, completed=share, status=status)
