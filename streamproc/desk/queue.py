"""One review's live queue: the order in which its papers are dealt, and the votes on their way to the store."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Lock

from streamproc.desk.ranking import Ranking
from streamproc.events.entries import CastVote, Listing, ReviewState
from streamproc.review.stages import staged
from streamproc.store.ledgers import Ledgers


@dataclass
class Queue:
    """Hold `lock` to use it. A restart loses nothing: the order is learnt again, and the votes are durable."""

    lock: Lock = field(default_factory=Lock)
    ranking: Ranking | None = None
    _front: dict[str, None] = field(default_factory=dict)
    _in_transit: dict[str, list[CastVote]] = field(default_factory=dict)

    def follow(self, ranking: Ranking) -> None:
        self.ranking, self._front = ranking, dict.fromkeys(ranking.front)

    def front(self) -> list[str]:
        """The keys that the ranker would have read next."""
        return list(self._front)

    def pass_over(self, key: str) -> None:
        """For a paper that is no longer unscreened."""
        self._front.pop(key, None)

    def expect(self, key: str, vote: CastVote) -> None:
        """Count a vote that has been published. On Kafka it reaches the store a moment later."""
        self._in_transit.setdefault(key, []).append(vote)

    def ahead_of_store(self, ledgers: Ledgers, review: ReviewState) -> Iterator[tuple[Listing, Listing]]:
        """Each paper with votes in transit: as it is stored, and as it will be."""
        for key, votes in list(self._in_transit.items()):
            stored = ledgers.listing(review.id, key)
            arrived = {vote.id for vote in stored.votes} if stored else set()
            self._in_transit[key] = late = [vote for vote in votes if vote.id not in arrived]
            if stored and late:
                yield stored, staged(stored.model_copy(update={"votes": (*stored.votes, *late)}), review)
            else:
                del self._in_transit[key]
