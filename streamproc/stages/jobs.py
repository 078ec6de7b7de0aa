"""The jobs on the stream: what they send for papers, and what they are told. A job is loaded only when needed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from streamproc.events.jobs import JobRecord, RecordKind
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Paper
from streamproc.events.topics import Message, Record, Topic
from streamproc.events.wire import MAX_RECORD_BYTES, decode, encode
from streamproc.stages.records import events_in
from streamproc.stages.release import JobRelease

if TYPE_CHECKING:
    from streamproc.jobs.grants.events import GrantLink
    from streamproc.jobs.triage.events import TriagedPaper

Stage = Callable[[Sequence[Paper]], Iterator[Message]]

_TITLE_LETTERS = 1_000


def _triage(release: JobRelease) -> Stage:
    from streamproc.jobs.triage.model import TriageModel

    model = TriageModel.from_bytes(release.model)
    return lambda papers: (output_message(Topic.TRIAGE, triaged) for triaged in model.score(papers).events())


def _grant_links(release: JobRelease) -> Stage:
    from streamproc.jobs.grants.model import GrantModel

    model = GrantModel.from_bytes(release.model)

    return lambda papers: (
        output_message(Topic.GRANT_LINKS, link) for link in model.link_funded(papers, release.card.funders)
    )


STAGES: dict[str, Callable[[JobRelease], Stage]] = {"triage": _triage, "grants": _grant_links}


def output_message(topic: Topic, output: TriagedPaper | GrantLink) -> Message:
    value = encode(output)
    if len(value) > MAX_RECORD_BYTES:  # a huge paper with very many groups: the paper itself is on `papers`
        named = Paper(id=output.paper.id, title=output.paper.title[:_TITLE_LETTERS])
        value = encode(output.model_copy(update={"paper": named}))
    return Message(topic, value, output.id.encode())


def job_records(record: Record) -> Iterator[JobRecord | DeadLetter]:
    """Checks a record on one of the jobs' input topics."""
    for found in events_in(record, partial(_job_record, record)):
        yield found if isinstance(found, DeadLetter) else found[1]


def _job_record(record: Record, line: bytes) -> JobRecord:
    from streamproc.jobs.collections.events import INTERACTIONS
    from streamproc.jobs.grants.events import LINK_DECISIONS
    from streamproc.jobs.triage.events import CORRECTIONS

    if record.topic is Topic.INTERACTIONS:
        # It gets no default time: dated by its record, a backlog sent at once would look like a bot.
        return INTERACTIONS.by_content(decode(INTERACTIONS.event, line))
    kind: RecordKind[Any] = CORRECTIONS if record.topic is Topic.CORRECTIONS else LINK_DECISIONS
    feedback = decode(kind.event, line)
    return kind.by_content(feedback.model_copy(update={"time": feedback.time or record.time}))
