"""Joins to a review of format 1 its team, its stops and its search log, whose lines become its sources.

Each paper keeps the stage that the desk showed for it. Format 1 did not note which file brought which paper, so papers
are given to the log's lines in order, to each as many as it counted as new.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from streamproc.events.entries import CastVote, Copy, Listing, ReviewState
from streamproc.events.inbox import LoggedSearch, Upgraded
from streamproc.events.source import OTHER, STREAM, Holding, Source, SourceReceipt
from streamproc.events.wire import STORAGE_VERSION, digest
from streamproc.review.entry import Entry
from streamproc.review.method import set_method
from streamproc.review.records import record_hash, sample_of
from streamproc.review.sources import GUESSED
from streamproc.review.stream import stream_name
from streamproc.review.team import votes_needed

_WHILE_READING = timedelta(minutes=10)
"""A line was logged when its file had been read to the end, by when a worker may have entered its first papers."""


@dataclass
class _Line:
    search: LoggedSearch
    id: str
    listings: list[Listing] = field(default_factory=list)
    traced: int = 0
    """How many later copies of papers are taken to be its duplicates."""

    @property
    def room(self) -> int:
        return self.search.new - len(self.listings)

    @cached_property
    def duplicates(self) -> int:
        """Once the papers are shared out. A file of decisions is no search, and has none."""
        return 0 if any(one.route == "history" for one in self.listings) else self.search.seen_before + self.room

    @property
    def may_be_full(self) -> bool:
        """A paper that was merged into another later leaves room that nothing will fill."""
        return self.room <= sum(len(listing.copies) - 1 for listing in self.listings)


def upgrade(entry: Entry, item: Upgraded) -> None:
    review = entry.existing(item.review_id)
    if review.storage_version == STORAGE_VERSION:
        return
    review = entry.update_review(
        review.id,
        storage_version=STORAGE_VERSION,
        upgraded=True,
        followed=((item.stream_since, None),),
        stream_incomplete=item.stream_incomplete,
    )
    review = set_method(entry, review.id, "", team=item.team)
    listings = list(entry.listings(review.id))
    lines = [_Line(one, digest(review.id, str(n), one.source)[:8]) for n, one in enumerate(item.searches)]
    lines.sort(key=lambda line: line.search.time)
    line_of = _share_out(listings, lines)
    searched_first = sorted(listings, key=lambda one: one.route != "search")
    copies = {one.key: tuple(_copies(entry, one, line_of.get(one.key), lines)) for one in searched_first}
    for line in lines:
        entry.put(_source(entry, review, line))
    for stop in item.stops:
        entry.put(stop)
    later_imports: defaultdict[str, list[CastVote]] = defaultdict(list)
    for listing in listings:
        votes = tuple(_votes(review, listing, line_of.get(listing.key)))
        for vote in votes:
            if vote.source.startswith("labels-"):
                later_imports[vote.source].append(vote)
        fields = {
            "copies": copies[listing.key],
            "votes": votes,
            "set_aside": not votes and any(stop.first <= listing.added <= stop.last for stop in item.stops),
        }
        entry.write(listing.model_copy(update=fields), listing)
    for source_id, imported in later_imports.items():
        receipt, time = SourceReceipt(decisions=len(imported)), imported[0].time
        name = f"Decisions imported on {time:%Y-%m-%d}"
        entry.put(
            Source(
                review_id=review.id,
                id=source_id,
                kind="file",
                name=name,
                added=time,
                holds="decisions",
                receipt=receipt,
            )
        )


def _share_out(listings: Sequence[Listing], lines: Sequence[_Line]) -> dict[str, _Line]:
    line_of: dict[str, _Line] = {}
    waiting = [line for line in lines if line.room]
    for listing in listings:
        came_alone = listing.route == "history" and not any(vote.is_from_list for vote in listing.votes)
        if listing.route == "stream" or came_alone:
            continue
        while len(waiting) > 1 and _has_ended(waiting[0], waiting[1], listing):
            del waiting[0]
        if waiting and waiting[0].search.time <= listing.added + _WHILE_READING:
            line_of[listing.key] = waiting[0]
            waiting[0].listings.append(listing)
            waiting = waiting if waiting[0].room else waiting[1:]
    return line_of


def _has_ended(line: _Line, following: _Line, listing: Listing) -> bool:
    """Whether a paper that came after the following line belongs to that one, although this one has room."""
    last = line.listings[-1].added if line.listings else line.search.time
    if not last < following.search.time <= listing.added:
        return False
    return line.may_be_full or listing.added - last > _WHILE_READING


def _source(entry: Entry, review: ReviewState, line: _Line) -> Source:
    search = line.search
    decided = [listing for listing in line.listings if listing.route == "history"]
    verdicts = {listing.votes[0].decision for listing in decided}
    holds: Holding = "decisions" if decided else "search"
    if len(decided) == len(line.listings) and verdicts in ({"include"}, {"exclude"}):
        holds = "included" if verdicts == {"include"} else "excluded"
    return Source(
        review_id=review.id,
        id=line.id,
        kind="feed" if search.source.startswith("feed ") else "file",
        name=search.source,
        added=search.time,
        holds=holds,
        receipt=SourceReceipt(
            new=search.new, seen_before=search.seen_before, unreadable=search.unreadable, decisions=len(decided)
        ),
        sample=sample_of(record_hash(entry.paper(listing.copies[0].text)) for listing in line.listings),
        untraced=line.duplicates - line.traced,
    )


def _copies(entry: Entry, listing: Listing, line: _Line | None, lines: Sequence[_Line]) -> Iterator[Copy]:
    first, *others = listing.copies
    if first.source == STREAM:
        yield first.model_copy(update={"record": stream_name(entry.paper(first.text)).hex()})
    else:
        yield first.model_copy(update={"source": line.id}) if line else first
    # If a later file may have brought them, they must keep the paper in the review when its first source is removed.
    may_be_later = line and any(one.search.seen_before for one in lines if one.search.time > line.search.time)
    for copy in others:
        if bringer := _likeliest_to_have_brought(lines, line):
            bringer.traced += 1
            yield copy.model_copy(update={"source": bringer.id, "role": "found", "record": GUESSED + copy.text})
        else:
            yield copy.model_copy(update={"role": "listed"}) if may_be_later else copy


def _likeliest_to_have_brought(lines: Sequence[_Line], first: _Line | None) -> _Line | None:
    """Of a paper's later copy, which must count as a search's duplicate if an unmerge is to make one fewer."""
    candidates = (line for line in lines if line.traced < line.duplicates)
    return max(
        candidates,
        key=lambda line: (not first or first.search.time <= line.search.time, line.duplicates - line.traced),
        default=None,
    )


def _votes(review: ReviewState, listing: Listing, line: _Line | None) -> Iterator[CastVote]:
    """In format 1 each reviewer's latest vote stood, wherever it came from. What it overruled stays overruled."""
    times = _believable_times(listing)
    latest = {
        vote.reviewer: place for _, place, vote in sorted(zip(times, range(len(times)), listing.votes, strict=True))
    }
    overruled_by_label = {name for name, place in latest.items() if listing.votes[place].is_from_list}
    is_shared = len(review.team.reviewers) > 1 and listing.route != "history"
    needed = votes_needed(review.team, review.id, listing.key) if is_shared else 1
    for place, (vote, time) in enumerate(zip(listing.votes, times, strict=True)):
        is_overruled = latest[vote.reviewer] != place and (vote.is_from_list or vote.reviewer in overruled_by_label)
        source = ""
        if vote.is_from_list:
            came_with_it = listing.route == "history" and time <= listing.added
            source = (line.id if line else OTHER) if came_with_it else f"labels-{time:%Y%m%d%H%M%S}"
        yield vote.model_copy(update={"time": time, "source": source, "needed": needed, "void": is_overruled})


def _believable_times(listing: Listing) -> list[datetime]:
    """Format 1 believed a vote's time even if it was centuries ahead."""
    horizon = max(listing.added, listing.labelled or listing.added) + timedelta(days=3650)
    times, latest = [], listing.added
    for vote in listing.votes:
        times.append(latest if vote.time > horizon else vote.time)
        latest = max(latest, times[-1])
    return times
