"""Messages and progress bars, all on standard error."""

from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

# Markup is off so that brackets in a user's file name stay text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


def warn(message: str) -> None:
    console.print(f"Warning: {message}", style="yellow")


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items` under a progress bar; a log file gets one line instead."""
    if not console.is_terminal:
        say(f"{description}...")
        yield from items
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as progress:
        yield from progress.track(items, total=total, description=description)
