"""Retractions, expressions of concern and corrections in PubMed and Crossref, whatever their papers are about."""

from collections.abc import Iterable, Iterator

from streamproc.feeds import crossref, pubmed
from streamproc.feeds.batches import FeedBatch, Fetched, Run, Window
from streamproc.feeds.client import Client
from streamproc.feeds.paging import walk
from streamproc.formats.records import Reading

_OVERLAP_DAYS = 3
_UPDATES = (
    "retraction",
    "partial_retraction",
    "withdrawal",
    "removal",
    "expression_of_concern",
    "correction",
    "corrigendum",
    "erratum",
    "reinstatement",
)
PUBMED_TERM = "(hasretractionin OR hasexpressionofconcernin OR haserratumin)"


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    for window in run.windows(run.start(_OVERLAP_DAYS)):
        yield window.batch(_notices(client, window))


def only_notices(items: Iterable[Fetched]) -> Iterator[Fetched]:
    for item in items:
        yield from item.paper.named_notices() if isinstance(item, Reading) else [item]


def _notices(client: Client, window: Window) -> Iterator[Fetched]:
    yield from only_notices(pubmed.search(client, _term, window))
    yield from only_notices(walk(client, crossref.filtered(client, crossref_filters(window))))


def crossref_filters(window: Window) -> str:
    return ",".join([*(f"update-type:{kind}" for kind in _UPDATES), crossref.indexed(window)])


def _term(window: Window) -> str:
    return f"{PUBMED_TERM} AND {pubmed.days(window)}[lr]"
