"""Reads the streamed papers, and what the jobs sent for them."""

from collections.abc import Iterator

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.events.wire import MAX_RECORD_BYTES, Event, decode
from streamproc.runners.runner import Runner
from streamproc.stages.records import events_in, is_on_shared_stream, papers_in


def streamed_papers(runner: Runner) -> Iterator[Paper]:
    """All that the shared stream retains. A review's own papers are not for the jobs, whose pages any user can see."""
    for records in runner.replay(Topic.PAPERS, "Searching the streamed papers"):
        yield from filter(is_on_shared_stream, papers_in(records))


def papers_to_look_back_on(runner: Runner) -> Iterator[list[Paper]]:
    """In batches, the papers that the score stage hands to the jobs."""
    for records in runner.replay(Topic.PAPERS, "Looking back"):
        yield list(filter(is_on_shared_stream, papers_in(records)))


def recent_outputs[E: Event](runner: Runner, topic: Topic, kind: type[E]) -> Iterator[E]:
    """The latest outputs, newest first."""
    runner.catch_up([topic])
    return runner.store.jobs.recent(topic, kind)


def recent_output[E: Event](runner: Runner, topic: Topic, kind: type[E], output_id: str) -> E:
    found = runner.store.jobs.output(topic, kind, output_id)
    if found is None:
        raise UserError("That paper is no longer among the recent ones, so nothing was saved. Use the command line.")
    return found


def all_outputs[E: Event](runner: Runner, topic: Topic, kind: type[E]) -> Iterator[E]:
    """All the outputs that the topic retains, oldest first, and each once."""
    seen: set[bytes] = set()
    for record in (record for records in runner.replay(topic, f"Reading {topic}") for record in records):
        if record.key not in seen:
            seen.add(record.key)
            found = events_in(record, lambda line: decode(kind, line), MAX_RECORD_BYTES)
            yield from (one[1] for one in found if not isinstance(one, DeadLetter))
