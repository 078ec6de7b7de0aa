"""Crossref, by the day on which a work was indexed. That follows its registration, and each later change."""

from collections.abc import Iterator

import orjson

from streamproc.feeds.batches import DAY, FeedBatch, Question, Run, Window
from streamproc.feeds.client import Client, Host
from streamproc.feeds.paging import Pager, ResultPage, items_in, walk

_PAGE = 500
_OVERLAP_DAYS = 3
_LONGEST_DELAY = 30 * DAY


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    for window in run.windows(run.start(_OVERLAP_DAYS)):
        # Each new citation indexes a work again, so a feed of everything can afford only the young ones.
        created = run.revised_from if run.feed.query else max(run.feed.since, window.first - _LONGEST_DELAY)
        yield window.batch(walk(client, pager(client, Question(run.feed.query, window, created))))


def pager(client: Client, question: Question) -> Pager:
    window = question.window
    filters = f"{indexed(window)},from-created-date:{question.revised_from or window.first}" if window else ""
    return filtered(client, filters, question.query, question.size)


def indexed(window: Window) -> str:
    return f"from-index-date:{window.first},until-index-date:{window.last}"


def filtered(client: Client, filters: str, query: str = "", size: int = 0) -> Pager:
    """A work that is indexed again during the walk moves to a later day, so the total can fall with nothing lost."""
    email = client.settings.contact_email
    host = Host("Crossref", client.settings.crossref_url, 1 / 3 if email else 1)
    asked = {"filter": filters, "query": query, "rows": str(size or _PAGE), "mailto": email}
    return Pager(host, lambda at: client.ask(host, "/works", asked | {"cursor": at}, _page), "*", shifts=True)


def _page(body: bytes) -> ResultPage:
    message = orjson.loads(body)["message"]
    return ResultPage(items_in(body), int(message["total-results"]), message.get("next-cursor"))
