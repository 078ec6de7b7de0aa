"""How a review's screening is going: what is left, who owes votes, how well they agree, and whether they may stop.

No figure here depends on what a blind vote says.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from streamproc.desk.board import Board, Card, Stage
from streamproc.events.decision import Vote
from streamproc.events.team import Stop, Team
from streamproc.screening.stopping import Stopping, stopping_test
from streamproc.screening.teams import Agreement, agreement
from streamproc.stages.consensus import standing
from streamproc.store.store import Store

UNFINISHED: tuple[Stage, ...] = ("second_vote", "conflict", "maybe")

_SLIP = timedelta(minutes=2)
"""A vote that is changed this soon was a wrong key. A later change may follow a look at the other vote."""


class Duty(NamedTuple):
    """What waits for one reviewer, besides the unscreened papers, which are everyone's."""

    reviewer: str
    second_votes: int
    conflicts: int


class Batch(NamedTuple):
    """The papers that arrived before anyone began on them.

    Each batch has its own stopping test: a barren run says nothing about papers that were not yet there to be ranked.
    """

    first: datetime
    last: datetime
    stopping: Stopping
    """Papers without an outcome count as not yet screened."""
    unfinished: int
    """Papers that have been read, but are owed a second vote or a last word."""
    stop: Stop | None

    @property
    def may_stop(self) -> bool:
        return self.stopping.remaining > 0 and not self.unfinished and self.stopping.may_stop

    @property
    def advice(self) -> str:
        if self.unfinished and (self.stopping.may_stop or self.unfinished == self.stopping.remaining):
            return f"Finish the second votes, conflicts and maybes first ({self.unfinished:,}): they may be includes."
        return self.stopping.advice


class Progress(NamedTuple):
    team: Team
    counts: dict[Stage, int]
    """`set_aside` papers were left unread when the team stopped."""
    duties: list[Duty]
    agreement: Agreement
    batches: list[Batch]
    """Oldest first."""


def board_of(store: Store, review_id: str) -> Board:
    """Each paper's stage, for one who reads it once."""
    board = Board(store.ledgers.review(review_id).id)
    board.sync(store)
    return board


def progress(board: Board) -> Progress:
    tested = batches(board.cards.values(), board.team, board.stops.values())
    return Progress(board.team, board.counts(), duties(board), _agreement(board), tested)


def duties(board: Board) -> list[Duty]:
    conflicts = list(board.cards_at("conflict"))
    return [
        Duty(name, board.second_votes_owed(name), sum(board.may_settle(card, name) for card in conflicts))
        for name in board.team.reviewers
    ]


def batches(cards: Iterable[Card], team: Team, stops: Collection[Stop]) -> list[Batch]:
    return [_batch(arrived, team, stops) for arrived in _arrivals(_pool(cards))]


def _agreement(board: Board) -> Agreement:
    pairs = []
    for card in board.cards_at("included", "excluded", "conflict", "maybe"):
        if len(card.votes) > 1 and (votes := _blind_pair(card)):
            one, other = sorted(votes, key=lambda vote: vote.reviewer)
            pairs.append((one.decision, other.decision))
    return agreement(pairs)


def _blind_pair(card: Card) -> list[Vote]:
    """The first two votes that stood together, before either reviewer could be swayed by the other."""
    timed = [(vote.time or card.added, vote) for vote in card.votes if vote.reviewer and not vote.settles]
    for cast in sorted(time for time, _ in timed)[1:]:
        then, soon = (standing(vote for time, vote in timed if time <= end) for end in (cast, cast + _SLIP))
        if len(then) > 1 and len(soon) > 1:
            return soon[:2]
    return []


def _first_read(card: Card) -> datetime:
    return card.votes[0].time or card.added


def _pool(cards: Iterable[Card]) -> list[Card]:
    """The test needs the order of reading. Votes from a file lack it: they predate their paper or share a time."""
    cards = [card for card in cards if not card.is_history]
    times = Counter(_first_read(card) for card in cards if card.votes)
    return [card for card in cards if not card.votes or (times[read := _first_read(card)] == 1 and read >= card.added)]


def _arrivals(pool: list[Card]) -> Iterator[list[Card]]:
    cards: list[Card] = []
    begun: datetime | None = None
    for card in sorted(pool, key=lambda card: card.added):
        if begun and card.added > begun:
            yield cards
            cards, begun = [], None
        cards.append(card)
        if card.votes:
            begun = min(begun or _first_read(card), _first_read(card))
    if cards:
        yield cards


def _batch(cards: list[Card], team: Team, stops: Collection[Stop]) -> Batch:
    first, last = cards[0].added, cards[-1].added
    decided = sorted((card for card in cards if card.stage in ("included", "excluded")), key=_first_read)
    labels = [card.stage == "included" for card in decided]
    stopping = stopping_test(labels, len(cards), team.stop_recall, team.stop_confidence)
    stop = next((stop for stop in stops if stop.first <= last and first <= stop.last), None)
    return Batch(first, last, stopping, sum(card.stage in UNFINISHED for card in cards), stop)
