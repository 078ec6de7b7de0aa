"""All that the ledgers know, as events that rebuild it when they are entered into an empty store."""

from collections import Counter
from collections.abc import Iterator

from streamproc.events.entries import Counted, Listing, RestoredText, ReviewState
from streamproc.events.paper import Notice
from streamproc.events.wire import Event, decode
from streamproc.store.store import Store


def ledger_events(store: Store, counted_again: Counter[str]) -> Iterator[Event]:
    """`counted_again` are the outcomes of records that will be processed again, and so are left out of the totals."""
    ledgers = store.ledgers
    yield from (decode(Notice, body) for (body,) in store.db.execute("SELECT DISTINCT body FROM notices"))
    for review in ledgers.reviews(deleted_too=True):
        yield from [review] if review.deleted else review_events(store, review)
    yield from ledgers.parked()
    yield from store.all_documents()
    yield from ledgers.arrivals()
    yield Counted(outcomes=Counter(ledgers.outcomes()) - counted_again, offsets={})


def review_events(store: Store, review: ReviewState) -> Iterator[Event]:
    ledgers, sources = store.ledgers, store.ledgers.sources(review)

    def texts(listing: Listing) -> Iterator[RestoredText]:
        for text in dict.fromkeys((listing.text, *listing.texts)):
            yield RestoredText(review_id=review.id, digest=text, paper=ledgers.paper(text))

    yield review.model_copy(update={"importing": True})  # no model is built from half a review
    yield from (*ledgers.methods(review.id), *ledgers.stops(review.id), *sources, *ledgers.study_links(review.id))
    yield from ledgers.near_misses(review.id)
    for listing in ledgers.listings(review.id):
        yield from texts(listing)
        yield listing
    for withdrawn in (one for source in sources for one in ledgers.withdrawn(review.id, source.id)):
        yield from texts(withdrawn.listing)
        yield withdrawn
    yield review
