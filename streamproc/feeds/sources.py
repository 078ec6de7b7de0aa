"""Which source serves a feed."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from streamproc.errors import UserError
from streamproc.events.feed import Feed, Service
from streamproc.feeds import (
    arxiv,
    biorxiv,
    clinicaltrials,
    crossref,
    europepmc,
    folder,
    openalex,
    pubmed,
    pubmed_updates,
    query,
    retractions,
)
from streamproc.feeds.batches import DAY, FeedBatch, Question, Run
from streamproc.feeds.client import Client
from streamproc.feeds.paging import Pager

_SOURCES: dict[Service, Callable[[Client, Run], Iterator[FeedBatch]]] = {
    "pubmed": pubmed.batches,
    "pubmed-updates": pubmed_updates.batches,
    "europepmc": europepmc.batches,
    "openalex": openalex.batches,
    "crossref": crossref.batches,
    "clinicaltrials": clinicaltrials.batches,
    "biorxiv": biorxiv.batches,
    "medrxiv": biorxiv.batches,
    "arxiv": arxiv.batches,
    "retractions": retractions.batches,
    "folder": lambda _, run: folder.batches(run),
}
PAGERS: dict[Service, Callable[[Client, Question], Pager]] = {
    "pubmed": pubmed.pager,
    "europepmc": europepmc.pager,
    "openalex": openalex.pager,
    "crossref": crossref.pager,
    "clinicaltrials": clinicaltrials.pager,
}
"""The services that have a search of their own."""
_OVID_SYNTAX = re.compile(r"\badj\d|\.(?:ti|ab|tw|mp)\b", re.I)
_PUBMED_TAG = r"\[(?:tiab|ti|ab|tw|mh|mesh[\w :]*|majr|pt|au|title[\w/]*|all fields)\]"
_PUBMED_OR_OVID_SYNTAX = re.compile(f"{_PUBMED_TAG}|{_OVID_SYNTAX.pattern}", re.I)


def batches(client: Client, run: Run) -> Iterator[FeedBatch]:
    """In order of date. One that is not read to its end must not move the checkpoint, nor may any after it."""
    for batch in _SOURCES[run.feed.service](client, run):
        yield batch._replace(items=query.matching(run.feed.query, batch.items)) if _is_sifted(run.feed) else batch


def remembered_until(feed: Feed, today: date) -> date | None:
    """For as long as the feed looks back. Forgetting too soon would only send a record again."""
    if feed.query:
        return None if feed.service == "openalex" else today + 400 * DAY
    return today + (60 if feed.service in ("biorxiv", "medrxiv") else 21) * DAY


def check(feed: Feed) -> None:
    """Refuse, without asking any service, a feed that could never work."""
    if (feed.service == "folder") != bool(feed.folder):
        raise UserError("a folder feed, and no other, takes --folder")
    if feed.folder and not Path(feed.folder).is_dir():
        raise UserError(f"{feed.folder} is not a folder: create it first")
    if feed.service == "retractions" and (feed.query or feed.review_id):
        raise UserError("a retractions feed serves every review, so it takes no query and no review")
    if feed.only_likely and not feed.review_id:
        raise UserError("only a review's feed can keep to likely hits: the shared stream does so already")
    check_query(feed.service, feed.query)


def check_query(service: Service, text: str) -> None:
    """Refuse a query that its service would take without complaint, and search for something else."""
    query.check_brackets(text)
    if service == "openalex":
        openalex.check_query(text)
    elif service in PAGERS:
        foreign = _OVID_SYNTAX if service == "pubmed" else _PUBMED_OR_OVID_SYNTAX
        if found := foreign.search(query.outside_quotes(text)):
            raise UserError(f"the query holds {found[0]!r}, from another database's syntax: write it in this one's")
    elif text:
        query.check(text)


def _is_sifted(feed: Feed) -> bool:
    return bool(feed.query) and feed.service not in PAGERS
