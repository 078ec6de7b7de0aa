"""One person's access to one review: all that they may do there, and no more than they may see."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain, islice
from typing import Annotated, Literal, get_args
from uuid import uuid4

from pydantic import ConfigDict, Field

from streamproc.desk.progress import Progress, progress
from streamproc.desk.queue import Queue
from streamproc.desk.standing import Standing
from streamproc.errors import NotAllowedError, NotFoundError, UnconfirmedError, UserError
from streamproc.events.decision import Decision, Phase, Verdict, Vote
from streamproc.events.entries import CastVote, Listing, ReviewState, Stage
from streamproc.events.model import Neighbour, chance_in_words
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.team import Stop
from streamproc.events.wire import Event, validate
from streamproc.review import ballots
from streamproc.review import team as rules
from streamproc.review.arrivals import cast_vote
from streamproc.review.batches import Batch
from streamproc.review.marks import address_of, tags_of
from streamproc.review.stages import FINAL
from streamproc.review.votes import standing, votes_of
from streamproc.runners.runner import Runner
from streamproc.store.leases import Leases

Task = Literal["screen", "settle"]

LEASE = timedelta(minutes=30)
_ABOUT_THE_MODEL = ("worse_model", "outlook_changed", "recall_in_doubt")


class Ballot(Event):
    """A vote, as a reviewer hands it in."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    key: str
    decision: Verdict
    reason: Annotated[str, Field(max_length=2_000)] = ""
    note: Annotated[str, Field(max_length=20_000)] = ""
    settles: bool = False
    phase: Phase = "abstract"
    after: Annotated[str, Field(max_length=200)] | None = None
    """The sheet's `after` for this phase. With it, a vote that is sent again counts once, and one that would replace a
    vote that the sheet did not show is refused."""


class ShownPaper(Event):
    """A paper, as one reviewer may see it. The API calls it a sheet."""

    key: str
    phase: Phase
    stage: Stage
    paper: Paper
    votes: list[Vote]
    """Those that stand in its phase."""
    history: list[Vote]
    """Every vote that was cast on it, oldest first."""
    after: dict[Phase, str]
    """For a ballot to name: the id of the latest vote that it could replace, or "" if there is none."""
    notices: list[Notice]
    """Retractions and the like that are in force."""
    tags: list[str]
    address: str
    """Of its full text, as the team entered it."""


class PaperContext(Event):
    """What helps to judge a paper."""

    nearest: list[Neighbour]
    terms: list[str]
    """Words that are typical of the includes."""
    related: list[ShownPaper]
    """Other versions: a preprint, a conference abstract, an erratum."""
    doubtful: list[ShownPaper]
    """Papers that may be this one."""
    likelihood: str = ""
    """The model's chance of inclusion, as a band too wide to tell an audit paper from others. Empty if hidden."""


class Access:
    """Good only while its queue's lock is held. `reviewer` is empty for someone who has given no name."""

    def __init__(self, runner: Runner, review: ReviewState, queue: Queue, leases: Leases, reviewer: str) -> None:
        self.review = review
        self.queue = queue
        self.reviewer = reviewer
        self._runner = runner
        self._store = runner.store
        self._leases = leases
        self.standing = self._look()

    # What they may see

    @property
    def has_hidden_votes(self) -> bool:
        """Whether models have learnt from votes that are hidden from this reviewer."""
        return self.standing.second_votes_owed(self.reviewer) > 0

    def left(self, phase: Phase = "abstract") -> int:
        """How many papers this reviewer could still screen."""
        return self.standing.counts[phase, "unscreened"] + self.standing.second_votes_owed(self.reviewer, phase)

    def progress(self) -> Progress:
        return progress(self._store.ledgers, self.standing)

    def listing(self, key: str) -> Listing:
        if (listing := self.standing.listing(key)) is None:
            raise NotFoundError(
                f"This review lists no paper {key!r:.100}. It may have been merged, or its source removed."
            )
        return listing

    def paper(self, key: str) -> ShownPaper:
        return self.shown(self.listing(key))

    def papers(self, stage: Stage, offset: int, limit: int, phase: Phase | None = None) -> list[ShownPaper]:
        """Unscreened papers come as the queue has them, unless its order has learnt from votes that are hidden.

        All others come in order of arrival. Without a phase, the decided papers of both are given.
        """
        phases: list[Phase] = [phase] if phase else ["abstract", "full-text"] if stage in FINAL else ["abstract"]
        if stage == "unscreened" and phases == ["abstract"] and not self.has_hidden_votes:
            return list(map(self.shown, islice(self._unscreened("abstract"), offset, offset + limit)))
        keys = self._store.queues.in_order_of_arrival(self.review.id, phases, stage, offset, limit)
        if not offset:
            keys += (key for key in self.standing.in_transit() if key not in keys)
        listings = (one for one in self.standing.listings(keys) if one.stage == stage and one.phase in phases)
        return list(map(self.shown, islice(listings, limit)))

    def shown(self, listing: Listing) -> ShownPaper:
        latest = {phase: ballots.latest_replaceable(listing, self.reviewer, phase) for phase in get_args(Phase)}
        return ShownPaper(
            key=listing.key,
            phase=listing.phase,
            stage=listing.stage,
            paper=self._store.ledgers.paper(listing.text),
            votes=[vote.public() for vote in rules.votes_shown(listing, self.reviewer, listing.phase)],
            history=[vote.public() for vote in rules.history_shown(listing, self.reviewer)],
            after={phase: vote.id if vote else "" for phase, vote in latest.items()},
            notices=self._store.ledgers.notices_on(listing),
            tags=tags_of(listing),
            address=address_of(listing),
        )

    def notices_on(self, key: str) -> list[Notice]:
        listing = self.standing.listing(key)
        return self._store.ledgers.notices_on(listing) if listing else []

    def context(self, shown: ShownPaper) -> PaperContext:
        likeness, listing = self.queue.ranking and self.queue.ranking.likeness, self.listing(shown.key)
        return PaperContext(
            nearest=likeness.nearest(shown.paper) if likeness else [],
            terms=likeness.terms if likeness else [],
            related=list(map(self.shown, self.standing.listings(listing.related))),
            doubtful=list(map(self.shown, self.standing.listings(listing.doubtful))),
            likelihood="" if listing.score is None or self.has_hidden_votes else chance_in_words(listing.score.chance),
        )

    def may_hear(self, alert: Alert) -> bool:
        """An alert about the model could give away the blind votes that it has learnt from."""
        return alert.review_id == self.review.id and not (alert.kind in _ABOUT_THE_MODEL and self.has_hidden_votes)

    def own_votes(self, key: str) -> list[Vote]:
        """Those that stand, in either phase."""
        votes = (ballots.own_vote(self.listing(key), self.reviewer, phase) for phase in get_args(Phase))
        return [vote.public() for vote in votes if vote and self.reviewer]

    def last_vote(self, phase: Phase = "abstract") -> tuple[ShownPaper, Vote] | None:
        stored = self._store.queues.voted_on(self.review.id, phase, self.reviewer)
        for listing in self.standing.listings(chain(reversed(self.standing.in_transit()), stored)):
            if vote := ballots.own_vote(listing, self.reviewer, phase):
                return self.shown(listing), vote.public()
        return None

    # What they may do

    @property
    def may_vote(self) -> bool:
        return rules.may_vote(self.review.team, self.reviewer)

    def check_member(self) -> None:
        if not self.reviewer:
            raise NotAllowedError("Say who you are first: every vote bears a reviewer's name.")
        if not self.may_vote:
            raise NotAllowedError(f"{self.reviewer} is not on this review's team. Join it in the review's settings.")

    def may_settle(self, key: str) -> bool:
        return rules.may_settle(self.review.team, self.listing(key), self.reviewer)

    def may_cast(self, key: str) -> bool:
        """Whether they may give a vote that is no last word."""
        return self.may_vote and rules.is_open_to_votes(self.listing(key))

    def next(self, task: Task, phase: Phase = "abstract") -> ShownPaper | None:
        """The paper that the reviewer holds, or else the best one with a vote that nobody else has been handed."""
        self.check_member()
        now, work = self._runner.clock(), f"{task} {phase}"
        leases = self._leases.holders(self.review.id, work)
        held = [leases.pop(self.reviewer)[0]] if self.reviewer in leases else []
        taken = [key for key, ends in leases.values() if ends > now.timestamp()]
        for listing in chain(self.standing.listings(held), self._in_order(task, phase)):
            if listing.phase == phase and self._votes_open(listing, task) > taken.count(listing.key):
                self._leases.grant(self.review.id, work, self.reviewer, listing.key, now + LEASE)
                return self.shown(listing)
        self._leases.release(self.review.id, work, self.reviewer)
        return None

    def vote(self, ballot: Ballot) -> bool:
        """Return whether it is new, once it is durable. It counts even if its paper has been handed to someone else."""
        self.check_member()
        listing, reason = self.listing(ballot.key), ballot.reason if ballot.decision == "exclude" else ""
        vote = validate(Vote, ballot.model_dump() | {"reviewer": self.reviewer, "reason": reason, "id": uuid4().hex})
        if ballot.after is not None:
            vote = vote.model_copy(update={"id": ballots.id_after(ballot.after, listing.key, vote)})
            if ballots.is_repeat(listing, vote, ballot.after):
                return False
        if vote.decision == "undo":
            self._undo(listing, vote)
        else:
            rules.check_vote(self.review, listing, vote)
            ballots.check_reason(vote)
            self.cast([listing], vote)
        return True

    def cast(self, listings: Sequence[Listing], vote: Vote) -> None:
        """Give each of these papers a vote that the rules allow."""
        vote = vote.model_copy(update={"time": self._runner.clock(), "reviewer": self.reviewer})
        decisions = [Decision(**vars(vote), review_id=self.review.id, paper=Paper(id=one.key)) for one in listings]
        try:
            self._runner.publish(decisions)
        except UserError as error:  # a broker that stops answering may have taken them first
            raise UnconfirmedError(f"The desk could not confirm that the vote was saved. {error}") from None
        for listing in listings:
            self.queue.expect(listing.key, cast_vote(self.review, listing.key, vote))
        self.standing = self._look()

    def stop(self, first: datetime) -> Stop:
        """What to publish to set aside the unread papers of the batch that began to arrive at `first`."""
        batch = self._batch(first)
        if not batch.may_stop:
            raise NotAllowedError(f"Screening cannot stop here. {batch.advice}")
        return batch.stop or batch.stopped_by(self.review.id, self.reviewer, self._runner.clock())

    def resume(self, first: datetime) -> Stop:
        """What to publish to bring them back."""
        stop = self._batch(first).stop
        if stop is None:
            raise NotAllowedError("Screening of this batch has not been stopped.")
        return stop.model_copy(update={"resumed": self._runner.clock(), "resumed_by": self.reviewer})

    def _look(self) -> Standing:
        return Standing(self._store, self.review, self.queue.ahead_of_store(self._store.ledgers, self.review))

    def _in_order(self, task: Task, phase: Phase) -> Iterator[Listing]:
        if task == "settle":
            yield from self.standing.at(phase, "conflict")
            return
        # Second votes go in the order of the first. The ranker has learnt from those, and its order would tell them.
        owed = chain(
            self._store.queues.owed_a_second_vote(self.review.id, phase, self.reviewer), self.standing.in_transit()
        )
        yield from (listing for listing in self.standing.listings(owed) if listing.stage == "second_vote")
        yield from self._unscreened(phase)

    def _unscreened(self, phase: Phase) -> Iterator[Listing]:
        front = self.queue.front() if phase == "abstract" else []
        for key in front:
            if (listing := self.standing.listing(key)) and (listing.phase, listing.stage) == (phase, "unscreened"):
                yield listing
            else:
                self.queue.pass_over(key)
        given = set(front)
        yield from (listing for listing in self.standing.at(phase, "unscreened") if listing.key not in given)

    def _votes_open(self, listing: Listing, task: Task) -> int:
        if task == "settle":
            return int(listing.stage == "conflict" and rules.may_settle(self.review.team, listing, self.reviewer))
        if listing.stage == "unscreened":
            return rules.votes_needed(self.review.team, self.review.id, listing.key)
        return int(ballots.awaits_vote_of(listing, self.reviewer, listing.phase))

    def _batch(self, first: datetime) -> Batch:
        self.check_member()
        for batch in self.progress().batches:
            if batch.first == first:
                return batch
        raise NotFoundError("No batch began to arrive at that time. Look at the review's progress again.")

    def _undo(self, listing: Listing, undo: Vote) -> None:
        votes = votes_of(listing, undo.phase)
        last, earlier = self._own(standing(votes)), self._own(standing(vote for vote in votes if not vote.settles))
        if last is None:
            return
        # Taking back a last word leaves the vote that came before it.
        vote = earlier.public() if last.settles and earlier else Vote(decision="undo", phase=undo.phase)
        self.cast([listing], vote.model_copy(update={"id": undo.id}))
        work = f"{'settle' if last.settles else 'screen'} {undo.phase}"
        self._leases.grant(self.review.id, work, self.reviewer, listing.key, self._runner.clock() + LEASE)

    def _own(self, votes: list[CastVote]) -> CastVote | None:
        return next((vote for vote in votes if vote.reviewer == self.reviewer), None)
