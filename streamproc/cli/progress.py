"""What a command tells while it works: its alerts and, on a terminal, progress bars."""

import sys
from typing import TYPE_CHECKING

from streamproc.cli.output import printable, say
from streamproc.events.outputs import Alert, DeadLetter
from streamproc.runners.runner import Observer

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBars(Observer):
    """Shows the task in hand, and leaves no trace when it is done."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._task = ""

    def progressed(self, task: str, done: int, total: int) -> None:
        if not task or not sys.stderr.isatty():
            return
        if task != self._task or done >= total:
            self.close()
        if done < total:
            bar = self._bar or self._open(task)
            bar.update(bar.task_ids[0], completed=done, total=total)

    def published(self, event: Alert | DeadLetter) -> None:
        if isinstance(event, Alert):
            say(f"alert: {event.review_id}: {event.message}" if event.review_id else f"alert: {event.message}")

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._task = None, ""

    def _open(self, task: str) -> Progress:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        self._bar, self._task = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False), task
        self._bar.add_task(escape(printable(task)))
        self._bar.start()
        return self._bar
