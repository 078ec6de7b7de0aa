"""Asks each service a question whose answer is known, to see that it still behaves as the feeds assume."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from functools import partial
from itertools import islice
from typing import NamedTuple

from streamproc.events.feed import Service
from streamproc.feeds import arxiv, biorxiv, crossref, pubmed, pubmed_updates, retractions, sources
from streamproc.feeds.batches import DAY, Question, Window
from streamproc.feeds.client import Client, ServiceError
from streamproc.feeds.paging import Pager, ResultPage, walk
from streamproc.formats.records import Item, Reading
from streamproc.settings import Settings

_MOST_RECORDS = 1_000
_PAGES = 3

# Zhu et al., "A Novel Coronavirus from Patients with Pneumonia in China, 2019", published on 24 January 2020.
KNOWN_PMID = "31978945"
KNOWN_DOI = "10.1056/nejmoa2001017"
KNOWN_TRIAL = "NCT04280705"  # ACTT, of remdesivir
KNOWN_PREPRINT = "10.64898/2026.07.13.738145"
KNOWN_RETRACTION = "9500320"  # Wakefield et al., 1998

_PUBLISHED = date(2020, 1, 24)
_POSTED = date(2026, 7, 15)
_MISSPELT = "qzxjvkwqzx"


class CheckResult(NamedTuple):
    service: str
    check: str
    passed: bool
    found: str


_Step = tuple[str, bool, str]
_Check = Callable[[Client, date], Iterator[_Step]]


def check_services(settings: Settings, services: Sequence[Service], today: date) -> list[CheckResult]:
    """Side by side, so that all take no longer than the slowest."""
    with ThreadPoolExecutor(len(services)) as pool:
        return [result for results in pool.map(partial(_results, settings, today), services) for result in results]


def _results(settings: Settings, today: date, service: Service) -> list[CheckResult]:
    results = []
    with closing(Client(settings, patient=False)) as client:
        try:
            for step in CHECKS[service](client, today):
                results.append(CheckResult(service, *step))
        except ServiceError as error:
            results.append(CheckResult(service, "answers", False, str(error)))
    return results


def _search(client: Client, service: Service, query: str, window: Window, known: str) -> Iterator[_Step]:
    """The very request that a feed makes, but in small pages."""
    pager_of = partial(sources.PAGERS[service], client)
    everything, dated = (_total(pager_of(Question(query, days, size=1))) for days in (None, window))
    yield "dates", 0 < dated < everything, f"{dated:,} of {everything:,} records are from {window}"
    if 0 < dated <= _MOST_RECORDS:
        yield from _whole(client, pager_of(Question(query, window, size=min(-(-dated // _PAGES), 100))), known)
    else:
        yield "paging and totals", False, f"between 1 and {_MOST_RECORDS:,} records were expected"


def _total(pager: Pager) -> int:
    return pager.fetch(pager.start).total or 0


def _whole(client: Client, pager: Pager, known: str) -> Iterator[_Step]:
    cursors = set()

    def fetch(cursor: str) -> ResultPage:
        cursors.add(cursor)
        return pager.fetch(cursor)

    items = list(islice(walk(client, pager._replace(fetch=fetch)), _MOST_RECORDS))
    yield "paging and totals", len(cursors) > 1, f"{len(items):,} different records in {len(cursors)} requests"
    yield _holds(items, known)


def _holds(items: Sequence[Item], known: str) -> _Step:
    papers = [item.paper for item in items if isinstance(item, Reading)]
    if len(papers) < len(items):
        return "known record", False, f"{len(items) - len(papers):,} records could not be read"
    found = any(known in (paper.doi, paper.pmid, *paper.identifiers.values()) for paper in papers)
    return "known record", found, f"{known} is {'' if found else 'not '}among them"


def _key(key: object) -> _Step:
    """A service refuses every request that has a wrong key, so this comes after those that it answered."""
    return "key", True, "accepted" if key else "none is set"


def _pubmed(client: Client, today: date) -> Iterator[_Step]:
    window = Window(_PUBLISHED, _PUBLISHED + 7 * DAY)
    yield from _search(client, "pubmed", "coronavirus[ti] AND pneumonia[ti]", window, KNOWN_PMID)
    _, passed, found = _holds(pubmed.records(client, [KNOWN_PMID]), KNOWN_DOI)
    yield "whole records", passed, found
    mistyped = pubmed.pager(client, Question(f"{_MISSPELT}[tiab]", size=1))
    page = mistyped.fetch(mistyped.start)
    said = " ".join((*page.faults, *page.remarks))
    yield "mistyped terms", bool(said), said or "it does not report them"
    yield _key(client.settings.pubmed_api_key)


def _pubmed_updates(client: Client, today: date) -> Iterator[_Step]:
    name, posted = max(pubmed_updates.files(client).items())
    yield "list of files", today - posted <= 7 * DAY, f"the latest is {name}, of {posted}"
    yield "checksum", True, pubmed_updates.checksum(client, name)


def _europepmc(client: Client, today: date) -> Iterator[_Step]:
    window = Window(_PUBLISHED, _PUBLISHED + 21 * DAY)
    return _search(client, "europepmc", "TITLE:coronavirus AND TITLE:pneumonia", window, KNOWN_PMID)


def _openalex(client: Client, today: date) -> Iterator[_Step]:
    window = Window(_PUBLISHED - 3 * DAY, _PUBLISHED + 3 * DAY)
    yield from _search(client, "openalex", '"novel coronavirus" AND pneumonia AND China', window, KNOWN_DOI)
    yield _key(client.settings.openalex_api_key)


def _crossref(client: Client, today: date) -> Iterator[_Step]:
    """A work's index date moves on with each citation, so the known one is asked for by its registration."""
    created = f"from-created-date:{_PUBLISHED},until-created-date:{_PUBLISHED + DAY}"
    filters = f"{crossref.indexed(Window(_PUBLISHED, today))},{created}"
    yield from _whole(client, crossref.filtered(client, filters, "coronavirus", size=5), KNOWN_DOI)
    week = Window(today - 7 * DAY, today)
    everything, dated = (_total(crossref.pager(client, Question("coronavirus", days, size=1))) for days in (None, week))
    yield "dates", 0 < dated < everything, f"{dated:,} of {everything:,} records are from {week}"
    notices = crossref.filtered(client, retractions.crossref_filters(week), size=5)
    yield _has_notices(notices.fetch(notices.start).items)


def _clinicaltrials(client: Client, today: date) -> Iterator[_Step]:
    # From 2021, so that a few trials that were last updated before then are left out.
    return _search(client, "clinicaltrials", "remdesivir", Window(date(2021, 1, 1), today), KNOWN_TRIAL)


def _biorxiv(client: Client, today: date) -> Iterator[_Step]:
    return _whole(client, biorxiv.pager(client, "biorxiv", Window(_POSTED, _POSTED)), KNOWN_PREPRINT)


def _medrxiv(client: Client, today: date) -> Iterator[_Step]:
    items = list(walk(client, biorxiv.pager(client, "medrxiv", Window(_POSTED, _POSTED))))
    days = {item.paper.date if isinstance(item, Reading) else "" for item in items}
    yield "dates and totals", days == {str(_POSTED)}, f"{len(items):,} records for {_POSTED}"


def _arxiv(client: Client, today: date) -> Iterator[_Step]:
    pager = arxiv.pager(client, today - 7 * DAY)
    first = pager.fetch(pager.start)
    papers = [item.paper for item in first.items if isinstance(item, Reading) and "arxiv" in item.paper.identifiers]
    yield "records", 0 < len(papers) == len(first.items), f"{len(papers):,} of {len(first.items):,} could be read"
    second = pager.fetch(first.next).items if first.next else []
    following = {item.paper.id for item in second if isinstance(item, Reading)}
    new = len(following - {paper.id for paper in papers})
    yield "paging", new > 0, f"{new:,} more on the second page"


def _retractions(client: Client, today: date) -> Iterator[_Step]:
    pager = pubmed.pager(client, Question(f"{retractions.PUBMED_TERM} AND {KNOWN_RETRACTION}[uid]"))
    yield _holds(pager.fetch(pager.start).items, KNOWN_RETRACTION)
    yield _has_notices(pubmed.records(client, [KNOWN_RETRACTION]))


def _has_notices(items: Sequence[Item]) -> _Step:
    count = sum(isinstance(item, Reading) and bool(item.paper.notices) for item in items)
    return "notices", 0 < count == len(items), f"{count} of {len(items)} records bear one"


CHECKS: dict[Service, _Check] = {
    "pubmed": _pubmed,
    "pubmed-updates": _pubmed_updates,
    "europepmc": _europepmc,
    "openalex": _openalex,
    "crossref": _crossref,
    "clinicaltrials": _clinicaltrials,
    "biorxiv": _biorxiv,
    "medrxiv": _medrxiv,
    "arxiv": _arxiv,
    "retractions": _retractions,
}
