"""Europe PMC, by the day on which it first indexed a record."""

from collections.abc import Iterator

import orjson

from streamproc.feeds.batches import FeedBatch, Question, Run
from streamproc.feeds.client import Client, Host
from streamproc.feeds.paging import Pager, ResultPage, items_in, walk

_PAGE = 500
_OVERLAP_DAYS = 14  # in recorded replies, records were indexed up to 8 days after they were created


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    for window in run.windows(run.start(_OVERLAP_DAYS)):
        yield window.batch(walk(client, pager(client, run.question(window))))


def pager(client: Client, question: Question) -> Pager:
    host = Host("Europe PMC", client.settings.europepmc_url, 0.2)
    asked = {"query": _query(question), "format": "json", "resultType": "core", "pageSize": str(question.size or _PAGE)}

    def fetch(cursor: str) -> ResultPage:  # by POST, since a review's whole search strategy does not fit in an address
        return client.ask(host, "/searchPOST", asked | {"cursorMark": cursor}, _page, post=True)

    return Pager(host, fetch, "*")


def _query(question: Question) -> str:
    if not (window := question.window):
        return question.query
    days, arrived = f"[{window.first} TO {window.last}]", f"[{question.revised_from or window.first} TO {window.last}]"
    # A record may match only once it has been revised, as when it gets its MeSH headings.
    dated = f"FIRST_IDATE:{days} OR (UPDATE_DATE:{days} AND FIRST_IDATE:{arrived})"
    return f"({question.query}) AND ({dated})" if question.query else dated


def _page(body: bytes) -> ResultPage:
    reply = orjson.loads(body)
    return ResultPage(items_in(body), int(reply["hitCount"]), reply.get("nextCursorMark"))
