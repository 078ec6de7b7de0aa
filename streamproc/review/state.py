"""What the model needs of the place where reviews are kept."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from streamproc.events.entries import Change, Listing, ReviewState, Withdrawn
from streamproc.events.inbox import EncodedCandidate
from streamproc.events.paper import Notice, Paper
from streamproc.events.source import Source
from streamproc.events.study import StudyLink


class HeldCopy(NamedTuple):
    """A copy that a review holds, and the key of the listing that it belongs to."""

    review_id: str
    key: str
    text: str


class PaperLookup(Protocol):
    def listing(self, review_id: str, key: str) -> Listing | None: ...
    def paper(self, text: str) -> Paper: ...
    def held(self, handles: Sequence[int], review_ids: Sequence[str] | None) -> list[HeldCopy]: ...


class LedgerState(PaperLookup, Protocol):
    """The reviews of one inbox partition. A change is visible as soon as it is applied."""

    def apply(self, change: Change) -> None: ...
    def index(self, copy: HeldCopy) -> None:
        """Let `held` find a copy whose listing is yet to be applied."""

    def holders(self, candidates: Sequence[EncodedCandidate]) -> dict[int | str, frozenset[str]]:
        """Which of the reviews that they hit have a copy with each of their handles, or a paper under each key."""

    def review(self, review_id: str) -> ReviewState | None: ...
    def source(self, review_id: str, source_id: str) -> Source | None: ...
    def listings(self, review_id: str, stages: Sequence[str] = (), mentioning: str = "") -> Iterator[Listing]: ...
    def study_links(self, review_id: str) -> list[StudyLink]: ...
    def withdrawn(self, review_id: str, source_id: str, key: str | None = None) -> list[Withdrawn]: ...
    def notices(self, handles: Sequence[int]) -> list[Notice]: ...
    def parked(self, review_id: str, source_id: str) -> list[str]: ...
    def has_near_miss(self, review_id: str, key: str) -> bool: ...
    def reading(self, review_id: str) -> tuple[int, int]:
        """How many scored papers have reached the queue, and how many of those are in the audit sample."""

    def counted_to(self, source: str) -> int: ...
