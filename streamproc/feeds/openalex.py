"""OpenAlex, by publication date, since asking by arrival needs a paid plan. A monthly sweep finds what came late."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from urllib.parse import quote

import orjson

from streamproc.errors import UserError
from streamproc.events.wire import digest
from streamproc.feeds.batches import DAY, FeedBatch, Fetched, PassedOver, Question, Run, Window
from streamproc.feeds.client import Client, Host, NoSuchRecordError, Parameters, ServiceError
from streamproc.feeds.paging import Pager, ResultPage, items_in, walk
from streamproc.feeds.query import OTHER_SYNTAX, outside_quotes
from streamproc.formats.records import Item, Reading

_PAGE = 100
_MAX_WITHOUT_KEY = 10_000
_SEARCH_TIMEOUT_MS = 5_000
_OVERLAP = 60 * DAY
_SWEPT_BY_YEAR_FROM = 2000
_WILDCARD = re.compile(r"\w\*|\w\?\w")
_MISREAD = re.compile(rf"{OTHER_SYNTAX}|\b(?:or|Or|not|Not)\b|(?<!\S)-\w+")
# OpenAlex was rebuilt in October 2025, and gave most of the works that it already had a new `created_date`.
_REBUILT = Window(date(2025, 10, 10), date(2025, 10, 31))
_FIRST_NUMBER_AFTER_REBUILD = 4_400_000_000
_USUAL_LONGEST_DELAY = 365 * DAY


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    _require(run.feed.query)
    start = run.complete_to or run.feed.since
    for window in (Window(start - _OVERLAP, start - DAY), *run.windows(start)):
        yield window.batch(walk(client, pager(client, run.question(window))))
    yield from _sweep(client, run)


def check_query(query: str) -> None:
    """OpenAlex refuses little: it reads another service's syntax as more words that every work must have."""
    _require(query)
    if found := _MISREAD.search(outside_quotes(query)):
        raise UserError(
            f"OpenAlex would take {found[0]!r} for a word to find. Write AND, OR and NOT in capitals, "
            "and leave out field tags: it searches titles and abstracts"
        )


def _require(query: str) -> None:
    if not query:
        raise UserError(
            "an OpenAlex feed needs a query: without one, it would miss the works that OpenAlex indexes late. "
            "For every new paper, use Crossref or PubMed"
        )


def pager(client: Client, question: Question) -> Pager:
    window = question.window
    dates = f"from_publication_date:{window.first},to_publication_date:{window.last}" if window else ""
    # The usual search is stemmed, and refuses wildcards.
    search = f"search.title_and_abstract{'.exact' if _WILDCARD.search(question.query) else ''}"
    return _pager(client, _host(client, is_search=True), {"filter": dates, search: question.query}, question.size)


def works(client: Client, filters: str, **options: str) -> Iterator[Item]:
    return walk(client, _pager(client, _host(client), {"filter": filters, **options}, _PAGE))


def _pager(client: Client, host: Host, asked: dict[str, str], size: int) -> Pager:
    size = size or _PAGE

    def by_cursor(cursor: str) -> ResultPage:
        return _ask(client, host, {**asked, "per_page": size, "cursor": cursor})

    def by_number(number: str) -> ResultPage:
        if (end := int(number) * size) > _MAX_WITHOUT_KEY:
            raise ServiceError(f"OpenAlex gives {_MAX_WITHOUT_KEY:,} works without a key: set openalex_api_key")
        page = _ask(client, host, {**asked, "per_page": size, "page": number})
        has_more = len(page.items) >= size and end < (page.total or 0)  # so a page that is cut short is asked for again
        return page._replace(next=str(int(number) + 1) if has_more else None)

    # Only a caller with a key may follow a cursor.
    return Pager(host, by_cursor, "*") if host.bearer else Pager(host, by_number, "1")


def work(client: Client, name: str) -> list[Item]:
    """The work with this id, or the one that it was merged into; or none."""
    try:
        return client.ask(_host(client), f"/works/{quote(name, safe=':')}", {}, _single)
    except NoSuchRecordError:
        return []


def first_works(client: Client, filters: str) -> list[Item]:
    return _ask(client, _host(client), {"filter": filters, "per_page": 10}).items


def _sweep(client: Client, run: Run) -> Iterator[FeedBatch]:
    """All that the query matches, once a month. It goes by year, so that a spent budget keeps what was done."""
    years = range(run.today.year + 1, _SWEPT_BY_YEAR_FROM - 1, -1)  # an issue can be dated ahead
    windows = [Window(date(year, 1, 1), date(year, 12, 31)) for year in years]
    for window in [*windows, Window(date(1000, 1, 1), windows[-1].first - DAY)]:
        year = window.last.year
        swept, surveyed = f"swept {year} in {run.today:%Y-%m}", f"surveyed {year}"
        if swept not in run.marks:
            found = walk(client, pager(client, run.question(window)))
            yield FeedBatch(
                f"late arrivals of {year}", _late(run, found, surveyed in run.marks), marks=(swept, surveyed)
            )


def _late(run: Run, items: Iterable[Item], is_surveyed: bool) -> Iterator[Fetched]:
    """The first sweep notes the works that came before the feed. After it, any other is new, whatever its dates."""
    for item in items:
        if not isinstance(item, Reading):
            yield item
            continue
        mark = digest("passed over", item.paper.identifiers.get("openalex") or item.paper.id)[:16]
        if mark not in run.marks and (is_surveyed or _arrived_since(run.feed.since, item)):
            yield item
        else:
            yield PassedOver(mark)
            yield from item.paper.named_notices()


def _arrived_since(since: date, work: Reading) -> bool:
    """A recent work counts whenever it arrived: it may match only now that it has an abstract."""
    created = str(work.fields.get("created_date") or since)[:10]
    if created < str(since):
        return work.paper.date >= str(since - _OVERLAP)
    return not _is_redated(work, created) or work.paper.date >= str(since - _USUAL_LONGEST_DELAY)


def _is_redated(work: Reading, created: str) -> bool:
    number = work.paper.identifiers.get("openalex", "").removeprefix("W")
    is_old = number.isdecimal() and int(number) < _FIRST_NUMBER_AFTER_REBUILD
    return created == str(_REBUILT.first) or (is_old and str(_REBUILT.first) <= created <= str(_REBUILT.last))


def _host(client: Client, *, is_search: bool = False) -> Host:
    """A search with more than five operators may be made once a second."""
    settings = client.settings
    return Host(
        "OpenAlex", settings.openalex_url, 1 if is_search else 0.1, settings.openalex_api_key.get_secret_value()
    )


def _ask(client: Client, host: Host, asked: Parameters) -> ResultPage:
    def page(body: bytes) -> ResultPage:
        meta, items = orjson.loads(body)["meta"], items_in(body)
        # A search that runs out of time gives what it has found so far, and may count only that.
        if len(items) < int(asked["per_page"]) and (meta.get("db_response_time_ms") or 0) >= _SEARCH_TIMEOUT_MS:
            raise ValueError("the search was cut off")
        return ResultPage(items, int(meta["count"]), meta.get("next_cursor"))

    return client.ask(host, "/works", asked, page)


def _single(body: bytes) -> list[Item]:
    if "id" not in orjson.loads(body):
        raise ValueError("not a work")
    return items_in(body)
