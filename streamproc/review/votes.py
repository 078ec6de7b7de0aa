"""Which of a paper's votes stand, and what they add up to. Each function takes the votes of one phase."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from streamproc.events.decision import Phase, Vote
from streamproc.events.entries import CastVote, Listing, Stage

OUTCOMES: dict[str, Stage] = {
    "include": "included",
    "exclude": "excluded",
    "maybe": "maybe",
    "not-retrieved": "not_retrieved",
}

_time = attrgetter("time")


class Poll(NamedTuple):
    """How the voting on one paper stands."""

    standing: list[CastVote]
    """At most one for each reviewer, oldest first."""
    opened_by: CastVote | None
    """The first vote since the paper last had none. The rules that were in force then are the ones that apply."""


def votes_of(listing: Listing, phase: Phase) -> list[CastVote]:
    return [vote for vote in listing.votes if vote.phase == phase and not vote.void]


def poll(votes: Iterable[CastVote]) -> Poll:
    """Each reviewer's latest vote stands, and an undo withdraws it. Of two at one time, the later to arrive counts.

    A label from a list never overturns what a person chose: it gives way to its own reviewer's vote, and if it names
    no reviewer, to anyone's.
    """
    chosen: dict[str, CastVote] = {}
    listed: dict[str, dict[str, CastVote]] = {}  # by reviewer, then by source
    opened_by = None
    for vote in sorted(votes, key=_time):
        if not (chosen or listed):
            opened_by = vote
        if vote.decision == "undo":
            if vote.is_from_list or not chosen.pop(vote.reviewer, None):
                listed.pop(vote.reviewer, None)
        elif vote.is_from_list:
            _put_label(listed.setdefault(vote.reviewer, {}), vote)
        else:
            chosen.pop(vote.reviewer, None)
            chosen[vote.reviewer] = vote
    if chosen or len(listed) > 1:
        listed.pop("", None)
    labels = [max(given.values(), key=_include_or_latest) for name, given in listed.items() if name not in chosen]
    standing = sorted([*labels, *chosen.values()], key=_time)
    return Poll(standing, opened_by if standing else None)


def standing(votes: Iterable[CastVote]) -> list[CastVote]:
    return poll(votes).standing


def deciding[V: Vote](votes: Sequence[V], voters: Iterable[str] = ()) -> Sequence[V]:
    """Of the standing votes, the one that settled a conflict, or else all of them.

    The word of a third reviewer outranks that of the `voters`, who cast the votes that were in dispute.
    A maybe is no last word, so it gives way to anyone's later one.
    """
    if not (settling := [vote for vote in votes if vote.settles]):
        return votes
    disputants = set(voters)
    of_a_third = [vote for vote in settling if vote.reviewer not in disputants][-1:]
    return [vote for vote in of_a_third if vote.decision != "maybe"] or settling[-1:]


def voters_in(votes: Iterable[Vote]) -> Iterator[str]:
    """Everyone who ever gave an opinion of their own, even if they have withdrawn it."""
    return (vote.reviewer for vote in votes if not vote.settles and vote.decision != "undo")


def was_disputed(votes: Sequence[Vote]) -> bool:
    """Whether several reviewers ever gave opinions of their own, and those differed."""
    opinions = {(vote.decision, vote.reason) for vote in votes if not vote.settles and vote.decision != "undo"}
    return len(opinions) > 1 and len(set(voters_in(votes))) > 1


def outcome(votes: Sequence[Vote]) -> Stage:
    """What the deciding votes come to. A full text is excluded for one reason, so two reasons are a conflict."""
    verdicts = {vote.decision for vote in votes}
    reasons = {vote.reason.casefold().strip() for vote in votes if vote.phase == "full-text"} - {""}
    if len(verdicts) > 1 or (verdicts == {"exclude"} and len(reasons) > 1):
        return "conflict"
    return OUTCOMES[verdicts.pop()] if verdicts else "unscreened"


def reason_for(listing: Listing) -> str:
    """The latest reason among the votes that decide a paper."""
    votes = votes_of(listing, listing.phase)
    given = [" ".join(vote.reason.split()) for vote in deciding(standing(votes), voters_in(votes))]
    return next(filter(None, reversed(given)), "")


def without_repeats(earlier: Sequence[CastVote], arriving: Iterable[CastVote]) -> list[CastVote]:
    """The arriving votes that say something new.

    A vote with an id that the paper has is a repeat. A label's id comes from what it says, so it is a repeat only
    if it is what its source said last: a file that is edited, and then edited back, counts each time.
    """
    ids: set[str] = set()
    said: defaultdict[tuple[str, ...], dict[str, datetime]] = defaultdict(dict)  # when a source last gave each label
    latest: dict[tuple[str, ...], datetime] = {}

    def note(vote: CastVote) -> bool:
        if not vote.is_from_list:
            is_new = vote.id not in ids
            ids.add(vote.id)
            return is_new
        voice = (vote.source, vote.reviewer, vote.phase)
        last = said[voice].get(vote.id)
        if last and not last < latest[voice] < vote.time:
            return False
        said[voice][vote.id], latest[voice] = vote.time, max(vote.time, latest.get(voice, vote.time))
        return True

    for vote in earlier:
        note(vote)
    return [vote for vote in arriving if note(vote)]


def pooled(one: Sequence[CastVote], other: Sequence[CastVote]) -> tuple[CastVote, ...]:
    """The votes on two papers that are one. Whoever included one only excluded the other as its duplicate."""
    includers, other_includers = _includers(one), _includers(other)
    return (*_voided(one, other_includers - includers), *_voided(other, includers - other_includers))


def after_parting(votes: Sequence[CastVote]) -> tuple[CastVote, ...]:
    """What is left of pooled votes. One that was void counts again if the include that it gave way to has gone."""
    includers = {(vote.reviewer, vote.phase) for vote in votes if vote.decision == "include" and not vote.void}
    return tuple(
        vote.model_copy(update={"void": False}) if vote.void and (vote.reviewer, vote.phase) not in includers else vote
        for vote in votes
    )


def _includers(votes: Sequence[CastVote]) -> set[tuple[str, str]]:
    phases = ([vote for vote in votes if vote.phase == phase and not vote.void] for phase in ("abstract", "full-text"))
    return {(vote.reviewer, vote.phase) for phase in phases for vote in standing(phase) if vote.decision == "include"}


def _voided(votes: Sequence[CastVote], voters: set[tuple[str, str]]) -> Iterator[CastVote]:
    return (vote.model_copy(update={"void": True}) if (vote.reviewer, vote.phase) in voters else vote for vote in votes)


def _put_label(by_source: dict[str, CastVote], vote: CastVote) -> None:
    """Exports often hold a paper twice, once excluded as the duplicate. The include stands."""
    earlier = by_source.get(vote.source)
    if not (earlier and earlier.time == vote.time and earlier.decision == "include"):
        by_source[vote.source] = vote


def _include_or_latest(vote: CastVote) -> tuple[bool, datetime]:
    return vote.decision == "include", vote.time
