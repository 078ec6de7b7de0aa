"""One reviewer at one review's queue: all that they may do there, and no more than they may see."""

from collections.abc import Iterator
from datetime import datetime
from heapq import nsmallest
from itertools import islice
from typing import Annotated
from uuid import uuid4

from pydantic import ConfigDict, Field

from streamproc.desk.board import Card, Stage, filing_prefix
from streamproc.desk.progress import Batch, progress
from streamproc.desk.queue import Queue, Task
from streamproc.errors import UserError
from streamproc.events.decision import Decision, Verdict, Vote
from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Filed
from streamproc.events.model import Neighbour
from streamproc.events.outputs import Alert
from streamproc.events.paper import Paper
from streamproc.events.team import Stop
from streamproc.events.wire import Event, plain
from streamproc.formats.writing import PaperRow
from streamproc.runners.runner import Runner
from streamproc.screening.teams import may_vote
from streamproc.stages.consensus import standing
from streamproc.store.ledgers import Listed
from streamproc.store.store import Store


class NotFoundError(UserError):
    pass


class NotAllowedError(UserError):
    pass


class Ballot(Event):
    """A vote, as a reviewer hands it in."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    key: str
    decision: Verdict
    reason: Annotated[str, Field(max_length=2_000)] = ""
    note: Annotated[str, Field(max_length=20_000)] = ""
    settles: bool = False


class Sheet(Event):
    """A paper, as one reviewer may see it."""

    key: str
    stage: Stage
    paper: Paper
    votes: list[Vote]


class Context(Event):
    """What helps to judge a paper."""

    nearest: list[Neighbour]
    terms: list[str]
    """Words that are typical of the includes."""
    related: list[Sheet]
    """Other versions: a preprint, a conference abstract, an erratum."""
    doubtful: list[Sheet]
    """Papers that may be this one."""


class Seat:
    """Good only while its queue's lock is held. `reviewer` is empty for someone who has given no name."""

    def __init__(self, runner: Runner, review: ReviewState, queue: Queue, reviewer: str) -> None:
        self.review = review
        self.queue = queue
        self.board = queue.board
        self.reviewer = reviewer
        self._runner = runner

    @property
    def may_vote(self) -> bool:
        return may_vote(self.board.team, self.reviewer)

    @property
    def left(self) -> int:
        """How many papers this reviewer could still screen."""
        return len(self.board.at["unscreened"]) + self.board.second_votes_owed(self.reviewer)

    @property
    def has_hidden_votes(self) -> bool:
        return self.board.second_votes_owed(self.reviewer) > 0

    def next(self, task: Task) -> Sheet | None:
        self._check_member()
        card = self.queue.hand_out(self.reviewer, task, self._runner.clock())
        return self._sheet(card) if card else None

    def vote(self, ballot: Ballot) -> None:
        """Return once it is durable. A vote counts even if its paper has since been handed to someone else."""
        self._check_member()
        card = self._card(ballot.key)
        if ballot.decision == "undo":
            self._undo(card)
            return
        if ballot.settles and not self.may_settle(card.key):
            raise NotAllowedError("This paper is not yours to settle: it needs a third reviewer, or is not in dispute.")
        reason = ballot.reason if ballot.decision == "exclude" else ""
        self._cast(card, Vote(decision=ballot.decision, reason=reason, note=ballot.note, settles=ballot.settles))
        self.queue.recent[self.reviewer].append(card.key)

    def may_settle(self, key: str) -> bool:
        card = self._card(key)
        is_open = card.stage in ("conflict", "maybe") or any(vote.settles for vote in standing(card.votes))
        return is_open and self.board.may_settle(card, self.reviewer)

    def last_vote(self) -> tuple[Sheet, Vote] | None:
        for key in reversed(self.queue.recent[self.reviewer]):
            if (card := self.board.cards.get(key)) and (vote := self._own(standing(card.votes))):
                return self._sheet(card), vote
        return None

    def sheet(self, key: str) -> Sheet:
        return self._sheet(self._card(key))

    def sheets(self, stage: Stage, offset: int, limit: int) -> list[Sheet]:
        cards = self.board.cards_at(stage)
        if self.has_hidden_votes:  # the queue's order has learnt from them, and would tell them
            cards = nsmallest(offset + limit, cards, key=_arrival)
        return [self._sheet(card) for card in islice(cards, offset, offset + limit)]

    def context(self, sheet: Sheet) -> Context:
        likeness = self.queue.lesson.likeness if self.queue.lesson else None
        listing = self._runner.store.books(0).listing(self.review.id, sheet.key)
        related, doubtful = (listing.related, listing.doubtful) if listing else ((), ())
        return Context(
            nearest=likeness.nearest(sheet.paper) if likeness else [],
            terms=likeness.terms if likeness else [],
            related=[self.sheet(key) for key in related if key in self.board.cards],
            doubtful=[self.sheet(key) for key in doubtful if key in self.board.cards],
        )

    def may_hear(self, alert: Alert) -> bool:
        """Only includes raise alerts, so one about a paper would give away its blind vote. A model's might too."""
        if alert.kind == "worse_model" and self.has_hidden_votes:
            return False
        return alert.review_id == self.review.id and alert.paper_id not in self.board.at["second_vote"]

    def stop(self, first: datetime) -> Filed:
        """What to file to set aside the unread papers of the batch that began to arrive at `first`."""
        batch = self._batch(first)
        if not batch.may_stop:
            raise NotAllowedError(f"Screening cannot stop here. {batch.advice}")
        stop = Stop(first=batch.first, last=batch.last, reviewer=self.reviewer, time=self._runner.clock())
        return Filed.of(self._stop_key(stop), stop)

    def resume(self, first: datetime) -> Filed:
        """What to file to bring them back."""
        stop = self._batch(first).stop
        if stop is None:
            raise NotAllowedError("Screening of this batch has not been stopped.")
        return Filed.removal(Stop, self._stop_key(stop))

    def _stop_key(self, stop: Stop) -> str:
        return f"{filing_prefix(self.review.id)}{stop.first.timestamp()}"

    def _batch(self, first: datetime) -> Batch:
        self._check_member()
        for batch in progress(self.board).batches:
            if batch.first == first:
                return batch
        raise NotFoundError("No batch began to arrive at that time. Look at the review's progress again.")

    def _undo(self, card: Card) -> None:
        last, earlier = self._own(standing(card.votes)), self._own(card.independent_votes)
        if last is None:
            return
        # Taking back a last word leaves the vote that came before it.
        self._cast(card, earlier if last.settles and earlier else Vote(decision="undo"))
        recent = self.queue.recent[self.reviewer]
        while card.key in recent:
            recent.remove(card.key)
        self.queue.hand_out(self.reviewer, "settle" if last.settles else "screen", self._runner.clock(), card.key)

    def _cast(self, card: Card, vote: Vote) -> None:
        vote = vote.model_copy(update={"id": uuid4().hex, "time": self._runner.clock(), "reviewer": self.reviewer})
        self._runner.publish([Decision(**plain(vote), review_id=self.review.id, paper=Paper(id=card.key))])
        self.board.expect(card.key, vote)

    def _own(self, votes: list[Vote]) -> Vote | None:
        return next((vote for vote in votes if vote.reviewer == self.reviewer), None)

    def _card(self, key: str) -> Card:
        if key not in self.board.cards:
            raise NotFoundError(f"This review lists no paper {key!r:.100}. It may have been merged with another.")
        return self.board.cards[key]

    def _sheet(self, card: Card) -> Sheet:
        paper = self._runner.store.ledgers.paper(card.text)
        return Sheet(key=card.key, stage=card.stage, paper=paper, votes=card.votes_shown(self.reviewer))

    def _check_member(self) -> None:
        if not self.reviewer:
            raise NotAllowedError("Say who you are first: every vote bears a reviewer's name.")
        if not self.may_vote:
            raise NotAllowedError(f"{self.reviewer} is not on this review's team. Join it in the review's settings.")


def export_rows(
    store: Store, review_id: str, cards: dict[str, Card], viewer: str, is_blind: bool
) -> Iterator[PaperRow]:
    """The papers of these cards in order of arrival, with the votes that `viewer` may see.

    The model learns from blind votes, so its scores are left out while any is hidden from the viewer.
    """
    for listing in store.ledgers.listings(review_id):
        if card := cards.get(listing.key):
            shown = listing.model_copy(update={"score": None}) if is_blind else listing
            paper, _, columns = Listed(shown, store.ledgers.paper(listing.text)).for_export()
            yield paper, card.votes_shown(viewer), columns | {"stage": card.stage}


def titled(store: Store, cards: list[Card], words: str) -> Iterator[str]:
    """The keys of the papers whose title, authors and year hold all of these words."""
    wanted = words.casefold().split()
    for card in sorted(cards, key=_arrival):
        paper = store.ledgers.paper(card.text)
        text = " ".join((paper.title, *paper.authors, str(paper.year or ""))).casefold()
        if all(word in text for word in wanted):
            yield card.key


def _arrival(card: Card) -> tuple[datetime, str]:
    return card.added, card.key
