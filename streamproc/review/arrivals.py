"""What a review does with a paper that reaches it, with a new score for one that it holds, and with a decision."""

from typing import Any

from streamproc.events.decision import Vote
from streamproc.events.entries import CastVote, Copy, Listing, ReviewState
from streamproc.events.inbox import Decided, Enriched, Hit, Rescored, Score
from streamproc.events.paper import Paper, find_doi
from streamproc.events.source import OTHER, PROGRAM, STREAM, Source
from streamproc.events.wire import STORAGE_VERSION
from streamproc.review import audit
from streamproc.review.copies import add_listing, detail, with_copy
from streamproc.review.entry import Entry
from streamproc.review.finding import Found, Incoming, find
from streamproc.review.method import calls_for_full_text, turn_on_full_text
from streamproc.review.records import RecordName
from streamproc.review.stages import counted_copies
from streamproc.review.team import name_now, votes_needed

_VOTE_FIELDS = tuple(Vote.model_fields)


def is_ready(review: ReviewState) -> bool:
    """Whether it can take papers now. What is still to come of an import or an upgrade may hold the very same."""
    return not (review.deleted or review.importing or review.storage_version < STORAGE_VERSION)


def follows(review: ReviewState) -> bool:
    return review.follow and not review.archived


def take_from_stream(entry: Entry, new: Incoming, hit: Hit) -> None:
    """A near miss is kept without looking for it in the review, since that is done when it is shown."""
    review = entry.existing(hit.review_id)
    if hit.below == "near" and hit.score and follows(review):
        audit.keep_near_miss(entry, review, new, hit.score)
        entry.outcomes["candidates_not_wanted"] += 1
    else:
        _take_hit(entry, review, new, hit, find(entry, review.id, new))


def _take_hit(entry: Entry, review: ReviewState, new: Incoming, hit: Hit, found: Found) -> None:
    """A paper that is not for this review may still be the text of one that it knows by its id alone."""
    score = hit.score
    if follows(review) and score and score.passes:
        _take(entry, review, new, _from_stream(entry, new), score, found)
    elif follows(review) and hit.below and not found.listing and audit.admits(entry, review, new, hit):
        add_listing(entry, review.id, new, found, copies=(_from_stream(entry, new),), score=score, below=hit.below)
        entry.outcomes["candidates_recommended"] += 1
    elif found.listing and not entry.paper(found.listing.text).has_text:
        _take(entry, review, new, detail(entry, new), None, found)
    else:
        entry.outcomes["candidates_not_wanted"] += 1


def take_own(entry: Entry, source: Source, name: RecordName, new: Incoming, score: Score | None) -> None:
    """A record from one of the review's own sources."""
    found = find(entry, source.review_id, new)
    copy = Copy(
        text=new.digest,
        source=source.id,
        time=entry.now,
        role="found" if source.holds == "search" else "listed",
        upload=name.upload,
        record=name.record or new.digest,
        filtered=source.only_likely and score is not None and not score.passes,
    )
    if source.id == PROGRAM and found.listing and _has_unnamed(found.listing, new):
        copy = detail(entry, new)
    _take(entry, entry.existing(source.review_id), new, copy, score, found)


def awaits_score(listing: Listing) -> bool:
    """Whether a look-back should score it again. What the stream sent keeps the score that it was sent with."""
    return not listing.votes and bool(listing.route == "search" or listing.stage == "filtered" or listing.recheck)


def rescore(entry: Entry, item: Rescored) -> None:
    """A look-back may send a paper that was kept out. It takes one out only if a removed source helped send it."""
    listing, review = entry.listing(item.review_id, item.key), entry.existing(item.review_id)
    if listing and listing.votes and not listing.score:  # an include that came decided, as a test of the last model
        entry.amend(listing, listing.model_copy(update={"score": item.score}))
    if listing is None or listing.votes or item.revision < listing.recheck:
        return

    def judged(copy: Copy) -> Copy:
        if copy.role == "detail" or listing.below or not (copy.filtered or listing.recheck):
            return copy
        if copy.source == STREAM:
            filtered = not (item.score and item.score.passes) or (copy.filtered and not review.follow)
        else:
            source = entry.source(review.id, copy.source)
            filtered = bool(source and source.only_likely and item.score and not item.score.passes)
        return copy.model_copy(update={"filtered": filtered})

    fields: dict[str, Any] = {"copies": tuple(map(judged, listing.copies)), "recheck": 0}
    if (listing.recheck and not listing.below) or listing.stage == "filtered" or _is_outdated(listing, item.score):
        fields["score"] = item.score
    _amend(entry, listing, listing.model_copy(update=fields))


def enrich(entry: Entry, item: Enriched) -> None:
    if listing := entry.listing(item.review_id, item.key):
        new = Incoming(item.paper)
        _amend(entry, listing, _scored(with_copy(entry, listing, new, detail(entry, new)), listing, item.score))


def decide(entry: Entry, item: Decided, source: Source | None) -> None:
    """`source` is the one whose list held the decision, if it came in one."""
    review, new = entry.existing(item.review_id), Incoming(item.decision.paper)
    found = find(entry, review.id, new)
    if not found.listing and new.paper.is_bare and find_doi(new.paper.id):
        new = Incoming(Paper(id=new.paper.id, doi=new.paper.id))
        found = find(entry, review.id, new)
    if source and calls_for_full_text(review, found.listing, item.decision):
        turn_on_full_text(entry, review.id, source.added_by)
        review, found = entry.existing(review.id), find(entry, review.id, new)
    name, listing = RecordName.parse(item.record), found.listing
    origin = source.id if source else OTHER
    copy = Copy(text=new.digest, source=origin, time=entry.now, role="decided", upload=name.upload, record=name.record)
    vote = cast_vote(review, listing.key if listing else new.paper.id, item.decision, source)
    if listing is None:
        entry.count_votes(1)
        add_listing(entry, review.id, new, found, copies=(copy,), votes=(vote,))
    else:
        entry.amend(listing, with_copy(entry, listing, new, copy if source else detail(entry, new)))
        entry.cast(listing, vote)


def cast_vote(review: ReviewState, key: str, vote: Vote, source: Source | None = None) -> CastVote:
    """The vote as the review keeps it: under its reviewer's name now, and with the rules that are in force."""
    fields = {name: getattr(vote, name) for name in _VOTE_FIELDS} | {"reviewer": name_now(review, vote.reviewer)}
    is_outcome = source is not None and not vote.reviewer  # a bare label tells what was decided, not who thought so
    needed = 1 if is_outcome else votes_needed(review.team, review.id, key)
    return CastVote(**fields, source=source.id if source else "", needed=needed)


def _take(entry: Entry, review: ReviewState, new: Incoming, copy: Copy, score: Score | None, found: Found) -> None:
    if listing := found.listing:
        fuller = with_copy(entry, listing, new, copy)
        if not copy.filtered and any(known.filtered for known in fuller.copies):  # it passes now
            copies = (_let_in(known) if known.source == copy.source else known for known in fuller.copies)
            fuller = fuller.model_copy(update={"copies": tuple(copies)})
        _amend(entry, listing, _scored(fuller, listing, score))
        entry.outcomes["candidates_already_listed"] += 1
    else:
        add_listing(entry, review.id, new, found, copies=(copy,), score=score)
        entry.outcomes["candidates_not_wanted" if copy.filtered else "candidates_recommended"] += 1


def _from_stream(entry: Entry, new: Incoming) -> Copy:
    return Copy(text=new.digest, source=STREAM, time=entry.now, record=new.stream_name)


def _let_in(copy: Copy) -> Copy:
    return copy.model_copy(update={"filtered": False})


def _amend(entry: Entry, before: Listing, listing: Listing) -> None:
    if before.stage == "filtered" and not all(copy.filtered for copy in counted_copies(listing)):
        listing = listing.model_copy(update={"added": entry.now})
    entry.amend(before, listing)


def _has_unnamed(listing: Listing, new: Incoming) -> bool:
    """Whether this very record has come before with no source named, as all did in format 1."""
    return any(copy.text == new.digest and not copy.upload and copy.source != STREAM for copy in listing.copies)


def _scored(listing: Listing, before: Listing, score: Score | None) -> Listing:
    """A recommendation keeps the score that it was sent with, until there is more of the paper to score."""
    if score is None or listing.votes:
        return listing
    is_due = _is_outdated(listing, score) or listing.text != before.text or listing.stage == "filtered"
    return listing.model_copy(update={"score": score}) if is_due else listing


def _is_outdated(listing: Listing, score: Score | None) -> bool:
    if listing.score is None:
        return score is not None
    return listing.route == "search" and (score is None or listing.score.model_version < score.model_version)
