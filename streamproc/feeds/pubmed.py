"""PubMed's E-utilities, by the day on which a record was created."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median_low
from typing import Any

import orjson

from streamproc.feeds.batches import DAY, FeedBatch, Fetched, QueryWarning, Question, Run, Window
from streamproc.feeds.client import Client, Host, Parameters
from streamproc.feeds.paging import Pager, ResultPage, ShortfallError, items_in, offset_page, walk
from streamproc.formats.records import Item, Reading, Unreadable, excerpt

Term = Callable[[Window], str]

MAX_HITS = 9_999
"""A search reaches no further, however it is paged."""
_FETCHED_AT_ONCE = 200
_OVERLAP_DAYS = 3
_ALL_PMIDS = range(1, 1_000_000_000)
_OWN_DATES = re.compile(r"\d{4}/\d\d/\d\d")
_FAULTS = {"phrasesnotfound": "PubMed finds no record with", "fieldsnotfound": "PubMed has no field"}
_REMARKS = {"quotedphrasesnotfound": "PubMed does not know the phrase", "phrasesignored": "PubMed ignores"}


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    for window in run.windows(run.start(_OVERLAP_DAYS)):
        yield window.batch(search(client, lambda days: _term(run.question(days)), window, run.feed.query))


def pager(client: Client, question: Question) -> Pager:
    """Its records hold only a PMID."""
    fetch = partial(_hits, client, _term(question), size=question.size or MAX_HITS, query=question.query)
    return Pager(_host(client), fetch, "0")


def _term(question: Question) -> str:
    if not (window := question.window):
        return question.query
    # A record may match only once it has been revised, as when it gets its MeSH headings.
    revised = f"{days(window)}[lr] AND {days(Window(question.revised_from or window.first, window.last))}[crdt]"
    dated = f"{days(window)}[crdt] OR ({revised})"
    return f"({question.query}) AND ({dated} OR {days(window)}[mhda])" if question.query else dated


def days(window: Window) -> str:
    return f"{window.first:%Y/%m/%d}:{window.last:%Y/%m/%d}"


def search(client: Client, term: Term, window: Window, query: str = "") -> Iterator[Fetched]:
    """`query` is the part of the term that a person wrote."""
    first = _hits(client, term(window), "0", query=query)
    if first.total:  # of a search that finds nothing in these days, PubMed may say that any of its terms is not found
        yield from map(QueryWarning, (*first.faults, *first.remarks))
    pmids, withheld = sorted(_pmids(client, term, window, _ALL_PMIDS, first)), 0
    for start in range(0, len(pmids), _FETCHED_AT_ONCE):
        wanted = list(map(str, pmids[start : start + _FETCHED_AT_ONCE]))
        items = records(client, wanted)
        if missing := _missing(wanted, items):
            items += records(client, missing)
            missing = _missing(wanted, items)
        yield from items
        if missing:  # a record that was deleted between the two requests is no longer listed
            listed = _hits(client, " OR ".join(f"{pmid}[uid]" for pmid in missing), "0")
            unreadable = sum(isinstance(item, Unreadable) for item in items)
            withheld += max(len(set(missing) & set(map(str, _numbers(listed.items)))) - unreadable, 0)
    if (received := len(pmids) - withheld) < (total := max(len(pmids), first.total or 0)):
        raise ShortfallError("PubMed", received, total)


def records(client: Client, pmids: Sequence[str]) -> list[Item]:
    """PubMed leaves out those that it does not know."""
    return _ask(client, "efetch", {"id": ",".join(pmids), "retmode": "xml"}, items_in)


def with_dois(client: Client, dois: Sequence[str]) -> list[str]:
    """The PMIDs of the records that have these DOIs."""
    term = " OR ".join(f'"{doi}"[aid]' for doi in dois if '"' not in doi)
    return list(map(str, _numbers(_hits(client, term, "0").items)))[:_FETCHED_AT_ONCE] if term else []


def _missing(pmids: Sequence[str], items: Sequence[Item]) -> list[str]:
    given = {item.paper.pmid for item in items if isinstance(item, Reading)}
    return [pmid for pmid in pmids if pmid not in given]


def _pmids(client: Client, term: Term, window: Window, among: range, first: ResultPage | None = None) -> set[int]:
    """All that can be had. A search with too many hits is halved: by date and, within one day, by PMID."""
    # PubMed can drop a very high bound without a word, so only PMIDs that it has given serve as bounds.
    text = term(window) if among.stop == _ALL_PMIDS.stop else f"({term(window)}) AND 1:{among[-1]}[uid]"
    text = text if among.start == 1 else f"({text}) NOT 1:{among.start - 1}[uid]"
    first = first or _hits(client, text, "0")
    if (first.total or 0) <= MAX_HITS or not first.items:
        unread = [first]
        pages = Pager(_host(client), lambda at: unread.pop() if unread else _hits(client, text, at), "0")
        return set(_numbers(list(walk(client, pages))))
    if window.first < window.last:
        middle = window.first + (window.last - window.first) // 2
        halves = [(Window(window.first, middle), among), (Window(middle + DAY, window.last), among)]
    elif (pivot := median_low(_numbers(first.items))) in among[:-1]:
        halves = [(window, range(among.start, pivot + 1)), (window, range(pivot + 1, among.stop))]
    else:
        halves = []
    return set(_numbers(first.items)).union(*(_pmids(client, term, *half) for half in halves))


def _hits(client: Client, term: str, offset: str, *, size: int = MAX_HITS, query: str = "") -> ResultPage:
    def page(body: bytes) -> ResultPage:
        result = orjson.loads(body)["esearchresult"]
        faults = _said(result.get("errorlist"), _FAULTS, query)
        remarks = _said(result.get("warninglist"), _REMARKS, query)
        return offset_page(items_in(body), int(result["count"]), offset, size)._replace(faults=faults, remarks=remarks)

    most = min(size, MAX_HITS - int(offset))
    return _ask(client, "esearch", {"term": term, "retmode": "json", "retstart": offset, "retmax": most}, page)


def _said(lists: dict[str, Any] | None, sentences: dict[str, str], query: str) -> tuple[str, ...]:
    """PubMed lists the terms that it could not use inside a successful reply. The feed's own dates are left out."""
    terms = ((start, str(term)) for name, start in sentences.items() for term in (lists or {}).get(name) or ())
    return tuple(f"{start} {excerpt(term)}." for start, term in terms if query and not _OWN_DATES.search(term))


def _numbers(items: Sequence[Item]) -> list[int]:
    return [int(item.paper.pmid) for item in items if isinstance(item, Reading)]


def _host(client: Client) -> Host:
    return Host("PubMed", client.settings.pubmed_url, 1 / 10 if client.settings.pubmed_api_key else 1 / 3)


def _ask[T](client: Client, utility: str, asked: Parameters, parse: Callable[[bytes], T]) -> T:
    settings = client.settings
    who = {"tool": "streamproc", "email": settings.contact_email, "api_key": settings.pubmed_api_key.get_secret_value()}
    # By POST, which has room for a review's whole search strategy and keeps the key out of proxies' logs.
    return client.ask(_host(client), f"/{utility}.fcgi", {"db": "pubmed", **asked, **who}, parse, post=True)
