"""Finishes the upgrade of reviews that were stored in format 1. It is safe to repeat, or to cut short."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Document, Upgraded
from streamproc.events.tagged import untag
from streamproc.events.topics import Topic
from streamproc.events.upgrade import parts_in
from streamproc.events.wire import STORAGE_VERSION
from streamproc.review.stream import arrivals
from streamproc.runners.runner import Runner
from streamproc.stages.records import is_on_shared_stream, papers_in


def outdated(runner: Runner) -> list[ReviewState]:
    return [review for review in runner.store.ledgers.reviews() if review.storage_version < STORAGE_VERSION]


def upgrade_reviews(runner: Runner, reviews: Sequence[ReviewState]) -> None:
    if not reviews:
        return
    waiting = list(waiting_documents(runner))  # first, since they may be entered meanwhile
    runner.catch_up()
    documents, retained = [*runner.store.all_documents(), *waiting], 0
    for records in runner.replay(Topic.PAPERS, "Counting the stream"):
        for record in records:
            retained += len(papers := list(papers_in([record])))
            runner.publish(arrivals(list(filter(is_on_shared_stream, papers)), record.source, record.timestamp))
    outcomes = runner.store.ledgers.outcomes()
    expired = sum(outcomes.get(f"papers_{outcome}", 0) for outcome in ("scored", "no_text", "notice")) > retained
    runner.publish(upgrades(reviews, documents, runner.settings.retention, stream_incomplete=expired))


def upgrades(
    reviews: Iterable[ReviewState], documents: Iterable[Document], retention: timedelta, *, stream_incomplete: bool
) -> Iterator[Upgraded]:
    parts = parts_in(documents)
    for review in reviews:
        since = review.created.timestamp() - retention.total_seconds()  # as far as its first look-back reached
        yield Upgraded(review_id=review.id, stream_since=since, stream_incomplete=stream_incomplete, **parts[review.id])


def waiting_documents(runner: Runner) -> Iterator[Document]:
    """Those that have been published, and that no worker has entered yet."""
    for records in runner.unprocessed(Topic.INBOX):
        lines = (line for record in records for line in record.value.splitlines())
        yield from untag(b"\n".join(line for line in lines if line.startswith((b'["document"', b'["Filed"'))))
