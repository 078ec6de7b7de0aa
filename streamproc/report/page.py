"""The report as one HTML page, which needs no other file and no network. Every other format is made from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from streamproc.events.entries import ReviewState
from streamproc.events.feed import SERVICE_NAMES, Feed
from streamproc.events.model import ModelSettings
from streamproc.events.outputs import ModelCard
from streamproc.events.wire import Documented
from streamproc.report.boxes import Flow
from streamproc.report.changes import MethodChange, model_name
from streamproc.report.diagram import FONT_SIZE, LINE, lay_out
from streamproc.report.references import NamedStudy, Reference
from streamproc.review.counts import NO_REASON, Counts, SourceCount
from streamproc.review.living import ScheduledSearch, interval_in_words, trigger_in_words
from streamproc.review.periods import MethodPeriod
from streamproc.review.searches import METHOD_NAMES, search_name, searched_on
from streamproc.wording import counted, day, percent

CountRow = tuple[str, str, str, int]
"""A number of a flow diagram: its period, its column, its label and itself."""


class Version(Documented):
    """A closed version of a review."""

    KIND = "Version"

    review_id: str
    number: int
    time: datetime
    included: int
    """Its included reports."""
    digest: str
    """Names the parts in which its report is kept."""
    studies: int | None = None
    """None for a version of format 1, which did not group reports."""
    by: str = ""
    reason: str = ""
    """What prompted it."""


class ReportPart(NamedTuple):
    """What is said once of the whole review, and once of the time since its last version."""

    scope: Literal["whole", "update"]
    name: str
    counts: Counts
    sources: Sequence[SourceCount]
    flow: Flow
    methods: Sequence[str]


class ResultChange(NamedTuple):
    study: str
    change: str
    reports: Sequence[Reference]


class TurnedDown(NamedTuple):
    study: str
    report: Reference
    reason: str
    is_new: bool


@dataclass(frozen=True)
class Report:
    review: ReviewState
    time: datetime
    number: int | None
    """None for a draft."""
    triggers: Sequence[str]
    """What prompted this version."""
    earlier: Sequence[Version]
    whole: ReportPart
    update: ReportPart | None
    method_changes: Sequence[MethodChange]
    result_changes: Sequence[ResultChange]
    included: Sequence[NamedStudy]
    ongoing: Sequence[NamedStudy]
    awaiting: Sequence[NamedStudy]
    excluded: Sequence[TurnedDown]
    not_retrieved: Sequence[TurnedDown]
    criteria: Sequence[MethodPeriod]
    schedule: Sequence[ScheduledSearch]
    stream_feeds: Sequence[Feed]
    """Those that now supply the shared stream."""
    settings: ModelSettings
    card: ModelCard | None
    outlook: dict[str, str]
    unprocessed: bool
    """Whether some papers or decisions were still on their way."""

    def html(self) -> str:
        return _templates().get_template("report.html").render(vars(self), followed=self._followed())

    def _followed(self) -> list[list[datetime | None]]:
        return [[datetime.fromtimestamp(end, UTC) if end else None for end in ends] for ends in self.review.followed]

    def rows(self) -> Iterator[CountRow]:
        for part in filter(None, (self.whole, self.update)):
            yield from ((part.name, *line) for line in part.flow.lines())


@cache
def _templates() -> Environment:
    pages = Environment(
        loader=PackageLoader("streamproc.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"n": "{:,}".format, "day": day, "counted": counted, "percent": percent}
    pages.filters |= {
        one.__name__: one for one in (model_name, search_name, searched_on, interval_in_words, trigger_in_words)
    }
    pages.globals |= {"lay_out": lay_out, "line": LINE, "font_size": FONT_SIZE, "release": version("streamproc")}
    pages.globals |= {"no_reason": NO_REASON, "method_names": METHOD_NAMES, "service_names": SERVICE_NAMES}
    return pages
