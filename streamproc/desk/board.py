"""Where each of a review's papers stands for its team, kept in memory and in step with the store.

The ledger gives a paper a status from its first vote. Here a paper that is owed a second vote has no outcome yet, and
its first vote is blind. Whatever is shown to reviewers must go by `stage` and `votes_shown`, never by that status.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from streamproc.events.decision import IMPORTED, Vote
from streamproc.events.entries import Listing
from streamproc.events.team import Stop, Team
from streamproc.screening.teams import may_settle, votes_needed
from streamproc.stages.consensus import standing, status_of
from streamproc.store.changes import Follower
from streamproc.store.store import Store

Stage = Literal["unscreened", "second_vote", "conflict", "maybe", "included", "excluded", "set_aside"]
Keys = OrderedDict[str, None]


class Card(NamedTuple):
    """As much of a listing as screening needs."""

    key: str
    text: str
    is_history: bool
    added: datetime
    votes: tuple[Vote, ...]
    stage: Stage = "unscreened"
    reopened: datetime | None = None
    """When the decisions that a file brought for it were taken back."""

    @property
    def voters(self) -> list[str]:
        return [vote.reviewer for vote in standing(self.votes)]

    @property
    def independent_votes(self) -> list[Vote]:
        """Those that stood before anyone had the last word."""
        return standing(vote for vote in self.votes if not vote.settles)

    def falls_under(self, stop: Stop) -> bool:
        return stop.first <= self.added <= stop.last and not (self.reopened and self.reopened > stop.time)

    def votes_shown(self, viewer: str) -> list[Vote]:
        votes = standing(self.votes)
        if self.stage == "second_vote":
            return [vote for vote in votes if viewer and vote.reviewer == viewer]
        return votes


def filing_prefix(review_id: str) -> str:
    """The key of a review's team, and the start of its stops' keys."""
    return f"{review_id}/"


def team_of(store: Store, review_id: str) -> Team:
    return next(iter(store.documents(Team, filing_prefix(review_id)).values()), Team())


class Board:
    def __init__(self, review_id: str) -> None:
        self.review_id = review_id
        self.team = Team()
        self.stops: dict[str, Stop] = {}
        self.cards: dict[str, Card] = {}
        self.at: dict[Stage, Keys] = {stage: Keys() for stage in get_args(Stage)}
        self.blind: defaultdict[str, Keys] = defaultdict(Keys)
        """The papers that are owed a second vote, by who cast the first."""
        self.revision = 0
        self._follower = Follower(review_id)
        self._in_transit: dict[str, list[Vote]] = {}

    def sync(self, store: Store) -> None:
        rules = team_of(store, self.review_id), store.documents(Stop, filing_prefix(self.review_id))
        if rules != (self.team, self.stops):
            self.team, self.stops = rules
            self.revision += 1
            for card in list(self.cards.values()):
                self._put(card)
        for key, listing in self._follower.news(store.db):
            if listing:
                self._put(self._card(listing))
            elif key in self.cards:
                self._take_off(self.cards.pop(key))

    def expect(self, key: str, vote: Vote) -> None:
        """Count a vote that has been published. On Kafka it reaches the store a moment later."""
        self._in_transit.setdefault(key, []).append(vote)
        self._put(self.cards[key]._replace(votes=(*self.cards[key].votes, vote)))

    def cards_at(self, *stages: Stage) -> Iterable[Card]:
        return (self.cards[key] for stage in stages for key in self.at[stage])

    def counts(self) -> dict[Stage, int]:
        return {stage: len(keys) for stage, keys in self.at.items()}

    def votes_needed(self, card: Card) -> int:
        return 1 if card.is_history else votes_needed(self.team, self.review_id, card.key)

    def second_votes_owed(self, reviewer: str) -> int:
        """How many papers hold a vote that is hidden from this reviewer."""
        return sum(len(keys) for voter, keys in self.blind.items() if not reviewer or voter != reviewer)

    def may_settle(self, card: Card, reviewer: str) -> bool:
        votes = card.independent_votes
        in_dispute = len({vote.decision for vote in votes}) > 1
        return may_settle(self.team, reviewer, [vote.reviewer for vote in votes if in_dispute])

    def _card(self, listing: Listing) -> Card:
        card = Card(listing.key, listing.text, listing.source == "history", listing.added, self._votes_on(listing))
        imported = [vote for vote in card.votes if vote.id.startswith(IMPORTED)]
        if not imported or standing(imported):
            return card
        # Nobody read it for those votes, so it is screened, checked and counted for stopping like any other.
        votes = tuple(vote for vote in card.votes if vote not in imported)
        return card._replace(is_history=False, votes=votes, reopened=imported[-1].time)

    def _votes_on(self, listing: Listing) -> tuple[Vote, ...]:
        arrived = {vote.id for vote in listing.votes}
        if late := [vote for vote in self._in_transit.pop(listing.key, ()) if vote.id not in arrived]:
            self._in_transit[listing.key] = late
        return (*listing.votes, *late)

    def _put(self, card: Card) -> None:
        card, before = card._replace(stage=self._stage(card)), self.cards.get(card.key)
        if card == before:
            return
        if before and not before.stage == card.stage == "unscreened":  # which keeps its place in the queue
            self._take_off(before)
        self.cards[card.key] = card
        self.at[card.stage][card.key] = None
        if card.stage == "second_vote":
            self.blind[card.voters[0]][card.key] = None
        self.revision += 1

    def _take_off(self, card: Card) -> None:
        del self.at[card.stage][card.key]
        if card.stage == "second_vote":
            del self.blind[card.voters[0]][card.key]
        self.revision += 1

    def _stage(self, card: Card) -> Stage:
        status = status_of(card.votes) if card.votes else "awaiting"
        if status == "awaiting":
            # A paper whose vote was withdrawn has been read, and must not slip away with those that never were.
            stopped = not card.votes and any(map(card.falls_under, self.stops.values()))
            return "set_aside" if stopped else "unscreened"
        votes = standing(card.votes)
        is_owed = len(votes) < self.votes_needed(card) and not votes[0].settles
        return "second_vote" if is_owed else status
