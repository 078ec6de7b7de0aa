"""The feeds as they stand, with the reviews that they serve."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from streamproc.events.entries import ReviewState
from streamproc.events.feed import Feed, FeedHealth, FeedProgress, Pause
from streamproc.events.inbox import Document
from streamproc.events.wire import Documented, decode
from streamproc.store.store import Store


def feed_health(store: Store, now: datetime, waiting: Sequence[Document] = ()) -> list[FeedHealth]:
    """In order of their ids. `waiting` are documents that are published, but not yet in the store."""
    progress, found = _documents(store, FeedProgress, waiting), []
    for _, feed in sorted(_documents(store, Feed, waiting).items()):
        review = store.ledgers.get(feed.review_id, deleted_too=True) if feed.review_id else None
        if review and (review.deleted or (review.emptied and review.emptied > feed.added)):
            continue  # it was added or changed just as its review was deleted
        pause = _pause(store, feed, review) if review else Pause()
        found.append(FeedHealth.of(feed, progress.get(feed.key, FeedProgress()), now, pause))
    return found


def _pause(store: Store, feed: Feed, review: ReviewState) -> Pause:
    if review.archived:
        return Pause(cause="its review is archived")
    if (source := store.ledgers.source(review.id, feed.source_id)) and source.removed:
        return Pause(cause="its papers were removed from the review")
    methods = store.ledgers.methods(review.id) if review.methods > 1 else []
    return Pause(ended=max((after.time for before, after in pairwise(methods) if before.archived), default=None))


def _documents[D: Documented](store: Store, kind: type[D], waiting: Sequence[Document]) -> dict[str, D]:
    documents = store.documents(kind)
    for document in waiting:
        if document.kind == kind.KIND and document.body:
            documents[document.key] = decode(kind, document.body)
        elif document.kind == kind.KIND:
            documents.pop(document.key, None)
    return documents
