"""An entry in the making: what one inbox record changes, and what it sends."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from streamproc.events.entries import CastVote, Change, Counted, Listing, Offer, ReviewState, Streamed, Unlisted
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.source import Source
from streamproc.review.finding import Incoming
from streamproc.review.notices import warned
from streamproc.review.stages import is_kept, staged
from streamproc.review.state import HeldCopy, LedgerState
from streamproc.review.votes import without_repeats


@dataclass
class _Unwritten:
    stored: Listing
    listing: Listing
    votes: list[CastVote] = field(default_factory=list)


class Entry:
    """Each item sees what the ones before it did.

    A paper that many items touch is written once, when the entry is flushed, so that the cost grows in step with them.
    """

    def __init__(self, state: LedgerState, now: datetime) -> None:
        self.state = state
        self.now = now
        self.changes: list[Change] = []
        self.offered: list[Offer | Streamed] = []
        self.alerts: list[Alert] = []
        self.outcomes: Counter[str] = Counter()
        self.offsets: dict[str, int] = {}
        self.changed_reviews: dict[str, ReviewState] = {}
        self._reviews: dict[str, ReviewState | None] = {}
        self._sources: dict[tuple[str, str], Source | None] = {}
        self._unwritten: dict[tuple[str, str], _Unwritten] = {}
        self._texts: dict[str, Paper] = {}

    @property
    def outputs(self) -> list[Offer | Streamed | Alert]:
        return [*self.offered, *self.alerts]

    def put(self, change: Change) -> None:
        self.state.apply(change)
        self.changes.append(change)
        if isinstance(change, ReviewState):
            self._reviews[change.id] = change
            self.changed_reviews.pop(change.id, None)
        elif isinstance(change, Source):
            self._sources[change.review_id, change.id] = change

    def close(self) -> None:
        self.flush()
        for review in self.changed_reviews.values():
            self.state.apply(review)
            self.changes.append(review)
        if self.outcomes or self.offsets:
            self.put(Counted(outcomes=self.outcomes, offsets=self.offsets))

    def forget(self) -> None:
        """After a deletion, nothing that was read or kept before it may be taken as stored."""
        self._sources.clear()
        self._texts.clear()

    # Reviews and their sources

    def review(self, review_id: str) -> ReviewState | None:
        """A deleted one too."""
        if review_id not in self._reviews:
            self._reviews[review_id] = self.state.review(review_id)
        return self._reviews[review_id]

    def existing(self, review_id: str) -> ReviewState:
        review = self.review(review_id)
        assert review is not None, "the ledger parks the items of a review that does not exist"
        return review

    def update_review(self, review_id: str, **fields: Any) -> ReviewState:
        """Written once, at `close`: a history changes its review's counters with every line."""
        review = self._reviews[review_id] = self.existing(review_id).model_copy(update=fields)
        self.changed_reviews[review_id] = review
        return review

    def call_for_model(self, review_id: str) -> ReviewState:
        """A new model is built at once, and looks back."""
        return self.update_review(review_id, revision=self.existing(review_id).revision + 1)

    def source(self, review_id: str, source_id: str) -> Source | None:
        if (review_id, source_id) not in self._sources:
            self._sources[review_id, source_id] = self.state.source(review_id, source_id)
        return self._sources[review_id, source_id]

    # Papers

    def paper(self, text: str) -> Paper:
        return self._texts.get(text) or self.state.paper(text)

    def notices(self, handles: Sequence[int]) -> list[Notice]:
        return self.state.notices(handles)

    def listing(self, review_id: str, key: str) -> Listing | None:
        """Its votes and its stage are as of the last flush."""
        unwritten = self._unwritten.get((review_id, key))
        return unwritten.listing if unwritten else self.state.listing(review_id, key)

    def listings(self, review_id: str, stages: Sequence[str] = ()) -> Iterator[Listing]:
        self.flush()
        return self.state.listings(review_id, stages)

    def held(self, handles: Sequence[int], review_ids: Sequence[str] | None) -> list[HeldCopy]:
        return self.state.held(handles, review_ids)

    def keep(self, incoming: Incoming) -> str:
        """Store a copy's text, and return its digest."""
        if incoming.digest not in self._texts:
            self._texts[incoming.digest] = incoming.paper
            self.put(incoming.text)
        return incoming.digest

    def amend(self, before: Listing, listing: Listing) -> None:
        """Change a listing at the next flush. It may gain copies, but not lose any."""
        if listing is not before:
            self._unwritten_of(before).listing = listing

    def cast(self, listing: Listing, vote: CastVote) -> None:
        self._unwritten_of(listing).votes.append(vote)

    def flush(self) -> None:
        unwritten, self._unwritten = self._unwritten.values(), {}
        for one in unwritten:
            listing = one.listing
            if one.votes:
                votes = without_repeats(listing.votes, one.votes)
                self.count_votes(len(votes), repeated=len(one.votes) - len(votes))
                listing = listing.model_copy(update={"votes": (*listing.votes, *votes)})
            self.write(listing, one.stored)

    def count_votes(self, applied: int, repeated: int = 0) -> None:
        for outcome, count in (("decisions_applied", applied), ("decisions_repeated", repeated)):
            if count:
                self.outcomes[outcome] += count

    def write(self, listing: Listing, before: Listing | None, paper: Paper | None = None) -> None:
        """Store a listing now, with all that follows from it: its stage, a new label, alerts, a recommendation."""
        listing = staged(listing, self.existing(listing.review_id))
        if listing.label or (before and before.label):
            listing = self._with_label_counted(listing, before)
        if is_kept(listing):
            listing, alerts = warned(self, listing, self.now)
            self.alerts += alerts
        if before is not None and self._is_empty(listing):
            self.drop(before)
        elif before is None or listing != before:
            self.put(listing)
        was_never_offered = before is None or before.stage == "filtered" or before.route == "history"
        if was_never_offered and listing.route != "history" and not listing.votes and listing.stage == "unscreened":
            self.offered.append(Offer(listing, paper or self.paper(listing.text)))

    def drop(self, listing: Listing) -> None:
        self.put(Unlisted(review_id=listing.review_id, key=listing.key))
        if listing.label:
            self.update_review(listing.review_id, label_changes=self.existing(listing.review_id).label_changes + 1)

    def _unwritten_of(self, listing: Listing) -> _Unwritten:
        return self._unwritten.setdefault((listing.review_id, listing.key), _Unwritten(listing, listing))

    def _is_empty(self, listing: Listing) -> bool:
        """Whether nothing is left of it, as when a vote on a mistyped id is undone."""
        is_undone = listing.route == "history" and listing.stage == "unscreened" and listing.phase == "abstract"
        return is_undone and not any(vote.note for vote in listing.votes) and not self.paper(listing.text).has_text

    def _with_label_counted(self, listing: Listing, before: Listing | None) -> Listing:
        label, text = (before.label, before.text) if before else (None, listing.text)
        if listing.label == label and (text == listing.text or not self._grew(text, listing.text)):
            return listing
        review = self.existing(listing.review_id)
        # An include known by its id alone is worth a look-back for its text, and another model when that arrives.
        urgent = listing.label == "included" and not self.paper(text).has_text
        review = self.update_review(
            review.id,
            label_changes=review.label_changes + 1,
            revision=review.revision + urgent,
            history_grew=review.importing,
        )
        return listing.model_copy(update={"label_change": review.label_changes, "labelled": self.now})

    def _grew(self, old_text: str, new_text: str) -> bool:
        old, new = self.paper(old_text), self.paper(new_text)
        return any(getattr(old, name) != getattr(new, name) for name in ("title", "abstract", "topics", "references"))
