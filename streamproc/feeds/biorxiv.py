"""bioRxiv and medRxiv, by the day on which a version was posted."""

from collections.abc import Iterator
from functools import partial

import orjson

from streamproc.feeds.batches import DAY, FeedBatch, Run, Window
from streamproc.feeds.client import Client, Host
from streamproc.feeds.paging import Pager, ResultPage, items_in, offset_page, walk

_PAGE = 30
_OVERLAP_DAYS = 7
_MONTHLY_OVERLAP_DAYS = 45  # it cannot be asked by arrival, and says "no posts found" for days that it has yet to load


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    is_new_month = run.complete_to and run.complete_to + DAY < run.today.replace(day=1)
    for window in run.windows(run.start(_MONTHLY_OVERLAP_DAYS if is_new_month else _OVERLAP_DAYS)):
        yield window.batch(walk(client, pager(client, run.feed.service, window)))


def pager(client: Client, server: str, window: Window) -> Pager:
    """Its total is known to count a few records that it does not have. A whole page is more than that."""
    host = Host("bioRxiv", client.settings.biorxiv_url, 0.5)
    path = f"/details/{server}/{window.first}/{window.last}"
    return Pager(host, partial(_fetch, client, host, path), "0", overstates_by=_PAGE - 1)


def _fetch(client: Client, host: Host, path: str, offset: str) -> ResultPage:
    def page(body: bytes) -> ResultPage:
        items, message = items_in(body), orjson.loads(body)["messages"][0]
        # Records without a total would pass for the last page.
        return offset_page(items, int(message["total"] if items else message.get("total", 0)), offset, _PAGE)

    return client.ask(host, f"{path}/{offset}/json", {}, page)
