"""arXiv over OAI-PMH, by the day on which a record last changed."""

from collections.abc import Iterator
from datetime import date

from lxml import etree

from streamproc.feeds.batches import FeedBatch, Run, Window
from streamproc.feeds.client import Client, Host
from streamproc.feeds.paging import Pager, ResultPage, items_in, walk

_OVERLAP_DAYS = 2
_START = "*"


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    window = Window(run.start(_OVERLAP_DAYS), run.today)  # just one, since arXiv asks harvesters to give no end
    yield window.batch(walk(client, pager(client, window.first)))


def pager(client: Client, since: date) -> Pager:
    host = Host("arXiv", client.settings.arxiv_url, 3)

    def fetch(token: str) -> ResultPage:
        which = {"metadataPrefix": "arXiv", "from": str(since)} if token == _START else {"resumptionToken": token}
        return client.ask(host, "", {"verb": "ListRecords", **which}, _page)

    return Pager(host, fetch, _START)


def _page(body: bytes) -> ResultPage:
    items = items_in(body)
    root = etree.fromstring(body, etree.XMLParser(resolve_entities=False))
    if root.find(".//{*}record") is None and root.find("{*}error") is None:
        raise ValueError("a result without records says noRecordsMatch, so this page is wrongly empty")
    return ResultPage(items, None, root.findtext(".//{*}resumptionToken", "").strip())
