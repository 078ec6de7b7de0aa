"""What the commands, the web pages and the stages need of either runner."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from streamproc.events.entries import Offer
from streamproc.events.outputs import Alert, DeadLetter
from streamproc.events.topics import JOB_INPUTS, Message, Record, Topic
from streamproc.events.wire import Event
from streamproc.settings import Settings
from streamproc.stages.background import Sampled
from streamproc.store.store import Store

if TYPE_CHECKING:
    from streamproc.review.entry import Entry

Outgoing = Event | Offer | Sampled | Message
Clock = Callable[[], datetime]

INPUTS = (Topic.REVIEWS, Topic.DECISIONS, Topic.INBOX, Topic.PAPERS, *JOB_INPUTS)
BATCH_BYTES = 4_000_000
"""How much input a stage takes at once. It bounds memory, and the work that a crash repeats."""


def system_clock() -> datetime:
    return datetime.now(UTC)


class Observer:
    """Is told what a runner does. This one ignores it; progress bars and metrics do not."""

    def progressed(self, task: str, done: int, total: int) -> None:
        pass

    def processed(self, records: Sequence[Record]) -> None:
        pass

    def entered(self, entry: Entry) -> None:
        pass

    def published(self, event: Alert | DeadLetter) -> None:
        pass

    def retrained(self, cause: str) -> None:
        pass


class Runner(Protocol):
    """For one thread at a time; open another for another thread."""

    settings: Settings
    store: Store
    store_path: Path
    clock: Clock
    observer: Observer

    def publish(self, events: Iterable[Outgoing]) -> None:
        """Put events on their topics, and return once they are durable."""

    def catch_up(self, topics: Sequence[Topic] = ...) -> None:
        """Bring the store up to date with what is on these topics, by default those in `FOLDED`."""

    def settle(self) -> None:
        """Do all the work that there is, if the stages run in this process. On Kafka, workers do it."""

    def replay(self, topic: Topic, task: str = "") -> Iterator[list[Record]]:
        """What the topic retains now, in batches. `task` names the work to the observer."""

    def unprocessed(self, topic: Topic) -> Iterator[list[Record]]:
        """The records of an input topic that no stage has finished with."""

    def lag(self) -> dict[Topic, int]:
        """The records on each input topic that no stage has finished with."""

    def countdown(self, topics: Sequence[Topic]) -> Callable[[], int]:
        """A way to ask how much is left of what is on these input topics now, whatever arrives later."""

    def for_another_thread(self) -> Runner:
        """A runner on the same store. Whoever asks for it closes it."""

    def close(self) -> None: ...
