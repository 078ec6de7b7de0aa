"""The report as one HTML page, which needs no other file and no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from streamproc.events.entries import ReviewState
from streamproc.events.model import ModelSettings
from streamproc.events.outputs import ModelCard
from streamproc.events.wire import Documented
from streamproc.report.diagram import LINE, diagram
from streamproc.review.agreement import Agreement
from streamproc.review.counts import NO_REASON, Counts, SourceCount
from streamproc.review.periods import MethodPeriod
from streamproc.screening.stopping import Stopping
from streamproc.store.ledgers import Listed
from streamproc.wording import counted, day


class Version(Documented):
    """A closed version of a review."""

    KIND = "Version"

    review_id: str
    number: int
    time: datetime
    included: int
    digest: str
    """Names the parts in which its report is kept."""


@dataclass(frozen=True)
class Report:
    review: ReviewState
    time: datetime
    number: int | None
    """None for a draft."""
    earlier: Sequence[Version]
    whole: Counts
    recent: Counts | None
    """Since the last of the earlier versions."""
    sources: Sequence[SourceCount]
    included: Sequence[Listed]
    newly_included: frozenset[str]
    no_longer_included: Sequence[tuple[str, str]]
    """The title of each include of the last version that no longer stands, and why."""
    criteria: Sequence[MethodPeriod]
    models: Sequence[MethodPeriod]
    teams: Sequence[MethodPeriod]
    settings: ModelSettings
    card: ModelCard | None
    outlook: dict[str, str]
    agreement: Agreement
    stopped: Sequence[Stopping]
    """The test of each batch that the team chose not to finish."""
    unprocessed: bool
    """Whether some input had yet to reach the ledger."""

    def html(self) -> str:
        pages = Environment(
            loader=PackageLoader("streamproc.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        pages.filters |= {"n": "{:,}".format, "day": day, "records": _records, "percent": _percent}
        return pages.get_template("report.html").render(vars(self), diagram=diagram, line=LINE, no_reason=NO_REASON)


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _records(count: int) -> str:
    return counted(count, "record")
