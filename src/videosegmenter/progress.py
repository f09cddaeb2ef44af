"""Progress, on standard error: a bar on a terminal, and a line now and then in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn


class Advance(Protocol):
    """Counts items, and may replace the text beside the bar."""

    def __call__(self, note: str | None = None, items: int = 1) -> None: ...


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    Console(stderr=True).print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(title: str, total: int | None, done: int = 0, show: bool = True) -> Iterator[Advance]:
    """Count up to `total`, if that is known."""
    console = Console(stderr=True)
    label, text = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[note]}", markup=False)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn(), text
    bar = Progress(*columns, console=console, redirect_stdout=False, disable=not (show and console.is_terminal))
    bar.add_task(title, total=total, completed=done, note="")
    (task,) = bar.tasks

    said = 0.0

    def advance(note: str | None = None, items: int = 1) -> None:
        nonlocal said
        bar.update(task.id, advance=items, note=task.fields["note"] if note is None else note)
        if show and bar.disable and (task.elapsed or 0) - said >= min(5 + said / 4, 60):
            said = task.elapsed or 0
            say(f"{title} {task.completed:.0f}/{total or '?'} {said:.0f}s {task.fields['note']}")

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance
