"""Finds a review's papers by their words and by filters."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from threading import Lock

from streamproc.events.entries import Listing, ReviewState
from streamproc.review.filters import PaperFilter
from streamproc.store.search_index import SearchIndex
from streamproc.store.store import Store

_NO_YEAR = 10_000


class PaperSearch:
    """One review's. Safe to share between threads, and holds up nobody who screens."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = Lock()
        self._indexed: object = None

    def keys(
        self, store: Store, review: ReviewState, wanted: PaperFilter, viewer: str, in_transit: Iterable[Listing]
    ) -> list[str]:
        """Best match first or, without words, in order of arrival. `in_transit` are ahead of the store."""
        asked = {"source": wanted.source, "reason": wanted.reason, "decision": wanted.mine}
        fields = {name: value for name, value in asked.items() if value}
        keys = store.lookups.keys(review.id, wanted.places(), wanted.tag, fields)
        if wanted.reason or wanted.mine:  # the store's answer takes in hidden and withdrawn votes
            listings = filter(None, (store.ledgers.listing(review.id, key) for key in keys))
            keys = [listing.key for listing in listings if wanted.admits(listing, viewer)]
        admitted = dict.fromkeys(keys, True) | {one.key: wanted.admits(one, viewer) for one in in_transit}
        order = self._by_text(store, review, wanted) if wanted.asks_of_text else admitted
        return [key for key in order if admitted.get(key)]

    def _by_text(self, store: Store, review: ReviewState, wanted: PaperFilter) -> list[str]:
        with self._lock, closing(SearchIndex(self._home, review)) as index:
            state = review.created, store.lookups.text_changes(review.id)
            if state != self._indexed or index.is_empty:
                index.bring_up_to_date(store.ledgers.text_digests(review.id), store.ledgers.paper)
                self._indexed = state
            found = index.find(wanted.words)
        if wanted.year_from is None and wanted.year_to is None:
            return [key for key, _ in found]
        years = range(wanted.year_from or 0, _NO_YEAR if wanted.year_to is None else wanted.year_to + 1)
        return [key for key, year in found if year is not None and year in years]
