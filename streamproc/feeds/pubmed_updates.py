"""PubMed's daily update files: every new, revised and deleted record."""

import re
from collections.abc import Iterator
from datetime import date
from hashlib import md5

from streamproc.feeds.batches import DAY, FeedBatch, Run
from streamproc.feeds.client import Client, Host, ServiceError
from streamproc.formats.reading import read_bytes
from streamproc.formats.records import Item

_LISTED = re.compile(r'href="(pubmed\d\dn\d+\.xml\.gz)".{0,300}?(\d{4}-\d\d-\d\d)', re.DOTALL)
_CHECKSUM = re.compile(r"\b[0-9a-f]{32}\b")
_LONGEST_GAP = 3 * DAY


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    listed = files(client)
    needed, oldest = run.complete_to or run.feed.since, min(listed.values())
    if oldest > needed + _LONGEST_GAP:  # each year's baseline replaces the files before it
        raise ServiceError(
            f"PubMed no longer has update files before {oldest}: move this feed's first day to {oldest}, "
            f"and add a PubMed feed that starts on {needed}"
        )
    for name, posted in sorted(listed.items()):
        if posted >= run.feed.since and name not in run.marks:
            yield FeedBatch(name, _records(client, name), posted, marks=(name,), is_file=True)


def files(client: Client) -> dict[str, date]:
    """The day on which each was posted, by name."""
    return client.ask(_host(client), "/", {}, _listing)


def checksum(client: Client, name: str) -> str:
    return client.ask(_host(client), f"/{name}.md5", {}, lambda body: str(_CHECKSUM.findall(body.decode())[0]))


def _host(client: Client) -> Host:
    return Host("PubMed's file server", client.settings.pubmed_updates_url, 1 / 3)


def _listing(body: bytes) -> dict[str, date]:
    if b"</html>" not in body.lower() or not (listed := _LISTED.findall(body.decode())):
        raise ValueError("not a whole list of update files")
    return {name: date.fromisoformat(posted) for name, posted in listed}


def _records(client: Client, name: str) -> Iterator[Item]:
    expected = checksum(client, name)

    def checked(body: bytes) -> bytes:
        if md5(body, usedforsecurity=False).hexdigest() != expected:
            raise ValueError("the file does not match its checksum")
        return body

    yield from read_bytes(client.ask(_host(client), f"/{name}", {}, checked), name)
