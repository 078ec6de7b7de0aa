"""ClinicalTrials.gov, by the day on which a registration was posted or last updated."""

from collections.abc import Iterator

import orjson

from streamproc.feeds.batches import FeedBatch, Question, Run, Window
from streamproc.feeds.client import Client, Host
from streamproc.feeds.paging import Pager, ResultPage, items_in, walk

_PAGE = 200
_OVERLAP_DAYS = 7  # its data is refreshed on weekdays only
_START = "*"


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    for window in run.windows(run.start(_OVERLAP_DAYS)):
        yield window.batch(walk(client, pager(client, run.question(window))))


def pager(client: Client, question: Question) -> Pager:
    """An old trial counts when it is updated: it may match only now, or have results."""
    host = Host("ClinicalTrials.gov", client.settings.clinicaltrials_url, 1.5)
    asked = {
        "query.term": question.query,
        "filter.advanced": _updated(question.window) if question.window else "",
        "fields": "ProtocolSection",
        "countTotal": "true",
        "pageSize": str(question.size or _PAGE),
    }

    def fetch(token: str) -> ResultPage:
        def page(body: bytes) -> ResultPage:
            reply = orjson.loads(body)
            total = int(reply["totalCount"]) if token == _START else None  # only the first page has it
            return ResultPage(items_in(body), total, reply.get("nextPageToken"))

        return client.ask(host, "/studies", asked if token == _START else asked | {"pageToken": token}, page)

    return Pager(host, fetch, _START)


def _updated(window: Window) -> str:
    return f"AREA[LastUpdatePostDate]RANGE[{window.first},{window.last}]"
