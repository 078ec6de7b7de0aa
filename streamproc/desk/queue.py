"""One review's live queue: its order, and who holds which paper. Neither is an event; a restart works them out anew."""

from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from threading import Lock
from typing import Literal, NamedTuple

from streamproc.desk.board import Board, Card
from streamproc.desk.learning import Lesson

Task = Literal["screen", "settle"]

LEASE = timedelta(minutes=30)
_UNDO_DEPTH = 50


class Lease(NamedTuple):
    key: str
    ends: datetime


class Queue:
    """Hold `lock` to use it or its board."""

    def __init__(self, review_id: str) -> None:
        self.lock = Lock()
        self.board = Board(review_id)
        self.lesson: Lesson | None = None
        self.recent: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_UNDO_DEPTH))
        """The papers that each reviewer last voted on, latest last."""
        self._leases: dict[Task, dict[str, Lease]] = {"screen": {}, "settle": {}}

    def follow(self, lesson: Lesson) -> None:
        self.lesson = lesson
        unscreened = self.board.at["unscreened"]
        for key in reversed(lesson.front):
            if key in unscreened:
                unscreened.move_to_end(key, last=False)

    def hand_out(self, reviewer: str, task: Task, now: datetime, preferred: str | None = None) -> Card | None:
        """The paper that the reviewer holds, or else the best one with a vote that nobody else has been handed."""
        leases = self._leases[task]
        held = leases.pop(reviewer, None)
        taken = [lease.key for lease in leases.values() if lease.ends > now]
        for key in chain([preferred, held and held.key], self._in_order(reviewer, task)):
            card = self.board.cards.get(key) if key else None
            if card and self._votes_open(card, reviewer, task) > taken.count(card.key):
                leases[reviewer] = Lease(card.key, now + LEASE)
                return card
        return None

    def _in_order(self, reviewer: str, task: Task) -> Iterator[str]:
        if task == "settle":
            return iter(self.board.at["conflict"])
        # Second votes go in the order of the first. The ranker has learnt from those, and its order would tell them.
        second_votes = (keys for voter, keys in self.board.blind.items() if voter != reviewer)
        return chain(*second_votes, self.board.at["unscreened"])

    def _votes_open(self, card: Card, reviewer: str, task: Task) -> int:
        if task == "settle":
            return int(card.stage == "conflict" and self.board.may_settle(card, reviewer))
        if card.stage == "unscreened":
            return self.board.votes_needed(card)
        return int(card.stage == "second_vote" and reviewer not in card.voters)
