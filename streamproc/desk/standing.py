"""One review as it stands at the desk: the store, with the votes that have been cast and have yet to reach it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from streamproc.events.decision import Phase
from streamproc.events.entries import Listing, ReviewState, Stage
from streamproc.events.team import Team
from streamproc.review.stages import StageCounts
from streamproc.review.summary import PaperSummary, summary_of
from streamproc.review.team import may_settle
from streamproc.store.store import Store


class Duty(NamedTuple):
    """What waits for one reviewer, besides the unscreened papers, which are everyone's."""

    reviewer: str
    second_votes: int
    conflicts: int


class Standing:
    """Made anew for each request, and again after a vote."""

    def __init__(self, store: Store, review: ReviewState, ahead: Iterable[tuple[Listing, Listing]] = ()) -> None:
        """`ahead` has each paper with votes in transit: as it is stored, and as it will be."""
        self.review = review
        self._store = store
        self._ahead = {expected.key: (stored, expected) for stored, expected in ahead}

    @property
    def team(self) -> Team:
        return self.review.team

    @cached_property
    def counts(self) -> StageCounts:
        counts = self._store.ledgers.stage_counts(self.review.id)[self.review.id]
        for stored, expected in self._ahead.values():
            counts[stored.phase, stored.stage] -= 1
            counts[expected.phase, expected.stage] += 1
        return counts

    def listing(self, key: str) -> Listing | None:
        return self._ahead[key][1] if key in self._ahead else self._store.ledgers.listing(self.review.id, key)

    def listings(self, keys: Iterable[str]) -> Iterator[Listing]:
        return filter(None, map(self.listing, keys))

    def in_transit(self) -> list[str]:
        return list(self._ahead)

    def ahead(self) -> list[Listing]:
        """The papers with votes in transit, as they will be."""
        return [expected for _, expected in self._ahead.values()]

    def at(self, phase: Phase, stage: Stage) -> Iterator[Listing]:
        """Best score first."""
        keys = (key for key in self._store.queues.best_first(self.review.id, phase, stage) if key not in self._ahead)
        return (one for one in self.listings(chain(keys, self._ahead)) if (one.phase, one.stage) == (phase, stage))

    def keys_at(self, stage: Stage) -> set[str]:
        """In either phase."""
        stored = self._store.queues.at_stage(self.review.id, stage) - self._ahead.keys()
        return stored | {key for key, (_, expected) in self._ahead.items() if expected.stage == stage}

    def pooled_summaries(self) -> list[tuple[PaperSummary, int]]:
        stored = self._store.ledgers.pooled_summaries(self.review.id, list(self._ahead))
        return [(summary_of(self._ahead[one.key][1]) if one.key in self._ahead else one, n) for one, n in stored]

    def second_votes_owed(self, reviewer: str, phase: Phase = "abstract") -> int:
        """How many papers hold a vote that is hidden from this reviewer."""
        voters = self.first_voters(phase)
        return voters.total() - (voters[reviewer] if reviewer else 0)

    def first_voters(self, phase: Phase) -> Counter[str]:
        """How many papers await a second vote, by who cast the first."""
        if not self.counts[phase, "second_vote"]:
            return Counter()
        voters = self._store.queues.first_voters(self.review.id, phase)
        for stored, expected in self._ahead.values():
            for listing, change in ((stored, -1), (expected, 1)):
                if listing.phase == phase and (voter := summary_of(listing).voter) is not None:
                    voters[voter] += change
        return voters

    def duty(self, reviewer: str, phase: Phase) -> Duty:
        conflicts = self.at(phase, "conflict") if self.counts[phase, "conflict"] else ()
        to_settle = sum(may_settle(self.team, one, reviewer) for one in conflicts)
        return Duty(reviewer, self.second_votes_owed(reviewer, phase), to_settle)

    def duties(self, phase: Phase = "abstract") -> list[Duty]:
        conflicts = list(self.at(phase, "conflict")) if self.counts[phase, "conflict"] else []
        return [
            Duty(name, self.second_votes_owed(name, phase), sum(may_settle(self.team, one, name) for one in conflicts))
            for name in self.team.reviewers
        ]
