"""A review's sources: how one is added, removed as if it had never come, and restored."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from streamproc.events.entries import Copy, Listing, Returned, ReviewState, Withdrawn
from streamproc.events.inbox import SourceAdded, SourceChanged, SourceStep
from streamproc.events.source import OTHER, PROGRAM, STREAM, SearchDetails, Source, SourceKind, SourceReceipt
from streamproc.review.copies import LEFT_BEHIND, add_listing, in_order, text_from
from streamproc.review.entry import Entry
from streamproc.review.finding import Found, Incoming, find
from streamproc.review.method import set_method
from streamproc.review.stages import counted_copies
from streamproc.review.team import name_now
from streamproc.review.votes import after_parting, standing

GUESSED = "guessed "
"""How a copy's `record` starts if the upgrade from format 1 could only guess at its source."""

_STANDING_SOURCES: dict[str, tuple[SourceKind, str]] = {
    STREAM: ("stream", "The shared stream"),
    PROGRAM: ("program", "Programs"),
    OTHER: ("other", "Other routes"),
}


class RemovalEffect(NamedTuple):
    """What removing a source does, to tell the person who asks for it."""

    leaving: int
    """Papers that go."""
    voted_on: int
    """Papers that only this source brought, and that stay because people have voted on them."""
    shared: int
    """Papers that stay because another source brought them too."""
    decisions: int
    """Imported votes that go."""


def standing_source(review: ReviewState, source_id: str) -> Source | None:
    """One of the sources that every review has, as it is until somebody changes it."""
    if source_id not in _STANDING_SOURCES:
        return None
    kind, name = _STANDING_SOURCES[source_id]
    search = SearchDetails(method="other" if source_id == OTHER else "database")
    return Source(review_id=review.id, id=source_id, kind=kind, name=name, added=review.created, search=search)


def source_of(entry: Entry, review_id: str, source_id: str) -> Source | None:
    return entry.source(review_id, source_id) or standing_source(entry.existing(review_id), source_id)


def add_source(entry: Entry, item: SourceAdded) -> None:
    new = item.source
    earlier = entry.source(new.review_id, new.id)
    entry.put(_extended(earlier, new) if earlier else new)
    if earlier and new.uploads and not earlier.uploads:
        _drop_guesses(entry, earlier)


def change_source(entry: Entry, item: SourceChanged) -> None:
    if (source := source_of(entry, item.review_id, item.source_id)) is None:
        return
    described = {name: value for name in ("name", "search") if (value := getattr(item, name)) is not None}
    entry.put(source := source.model_copy(update=described))
    entry.flush()
    labels = entry.existing(item.review_id).label_changes if item.label_changes is None else item.label_changes
    if item.removed and not source.removed and source.id != OTHER:
        _remove(entry, source.model_copy(update={"replaced_by": item.replaced_by}), item.by)
        _retrain(entry, item.review_id, labels, since=source.added)
    elif item.removed is False and source.removed:
        _restore(entry, source, item.by)
        _retrain(entry, item.review_id, labels, since=source.removed)


def take_step(entry: Entry, step: SourceStep) -> None:
    source = source_of(entry, step.review_id, step.source_id)
    if source is None or bool(source.removed) == step.removed:  # somebody else was quicker
        return
    entry.flush()
    if not step.removed:
        _return_all(entry, source, step.key)
    elif (listing := entry.listing(step.review_id, step.key)) and has_part_in(source.id, listing):
        _withdraw(entry, source, listing)


def has_part_in(source_id: str, listing: Listing) -> bool:
    return any(part.source == source_id for parts in (listing.copies, listing.votes) for part in parts)


def removal_effect(listings: Iterable[Listing], source_id: str) -> RemovalEffect:
    leaving = voted_on = shared = decisions = 0
    for listing in listings:
        decisions += sum(vote.source == source_id for vote in listing.votes)
        if not any(copy.source == source_id for copy in listing.copies):
            continue
        if _has_another_source(listing, source_id):
            shared += 1
        elif _has_other_votes(listing, source_id):
            voted_on += 1
        else:
            leaving += 1
    return RemovalEffect(leaving, voted_on, shared, decisions)


def _extended(earlier: Source, new: Source) -> Source:
    """A feed's runs add up. A file that comes again is described by its latest version, but brought its papers once."""
    was, now = earlier.receipt, new.receipt
    fields: dict[str, Any] = {"latest": new.added, "only_likely": new.only_likely}
    if earlier.kind == "feed":
        receipt = SourceReceipt(
            **{name: getattr(was, name) + getattr(now, name) for name in SourceReceipt.model_fields}
        )
        search = earlier.search.model_copy(update={"searched": new.search.searched or earlier.search.searched})
        fields |= {"receipt": receipt, "search": search, "latest": new.added if now.readable else earlier.latest}
        return earlier.model_copy(update=fields)
    added = now.new if not set(new.uploads) <= set(earlier.uploads) else 0
    seen_before = max(now.readable - was.new - added, was.seen_before)
    fields |= {
        "receipt": now.model_copy(update={"new": was.new + added, "seen_before": seen_before}),
        "search": earlier.search.model_copy(update=new.search.model_dump(exclude_defaults=True)),
        "sample": new.sample,
        "uploads": tuple(dict.fromkeys((*earlier.uploads, *new.uploads))),
        "untraced": 0,
    }
    return earlier.model_copy(update=fields)


def _drop_guesses(entry: Entry, source: Source) -> None:
    """A file of format 1 has come again, and its own records will show which papers it holds."""
    unclaimed = {"source": OTHER, "role": "detail", "record": ""}
    for listing in entry.listings(source.review_id):
        first, *later = listing.copies
        if guesses := [copy for copy in later if copy.source == source.id and copy.record.startswith(GUESSED)]:
            copies = (first, *(copy.model_copy(update=unclaimed) if copy in guesses else copy for copy in later))
            entry.write(listing.model_copy(update={"copies": copies}), listing)


def _remove(entry: Entry, source: Source, by: str) -> None:
    entry.put(source.model_copy(update={"removed": entry.now, "removed_by": by}))
    if source.id == STREAM:
        set_method(entry, source.review_id, by, follow=False)
    for listing in entry.state.listings(source.review_id, mentioning=source.id):
        if has_part_in(source.id, listing):
            _withdraw(entry, source, listing)


def _retrain(entry: Entry, review_id: str, label_changes: int, since: datetime) -> None:
    """If labels have come or gone, the next model judges again the unread papers that the wrong ones sent."""
    review = entry.call_for_model(review_id)
    if review.label_changes > label_changes:
        for listing in entry.listings(review.id, ("unscreened", "set_aside")):
            if not listing.votes and listing.added >= since:
                entry.write(listing.model_copy(update={"recheck": review.revision}), listing)


def _withdraw(entry: Entry, source: Source, listing: Listing) -> None:
    copies = [copy for copy in listing.copies if copy.source != source.id]
    votes = after_parting([vote for vote in listing.votes if vote.source != source.id])
    is_shared, is_voted_on = _has_another_source(listing, source.id), _has_other_votes(listing, source.id)
    if not (is_shared or is_voted_on):
        entry.put(Withdrawn(source_id=source.id, listing=listing))
        entry.drop(listing)
        return
    fields: dict[str, Any] = {"votes": votes}
    if is_voted_on and not any(copy.role != "detail" and entry.paper(copy.text).has_text for copy in copies):
        copies.insert(0, Copy(text=listing.text, source=OTHER, time=listing.added, role="listed", upload=LEFT_BEHIND))
    elif not votes and all(copy.source != source.replaced_by for copy in copies):
        # If this source brought it first, it now belongs to a later batch than any that was left unread.
        added = min(copy.time for copy in copies if copy.role != "detail")
        fields |= {"added": added, "set_aside": False} if added > listing.added else {}
    part = {
        "copies": tuple(copy for copy in listing.copies if copy.source == source.id),
        "votes": tuple(vote for vote in listing.votes if vote.source == source.id),
        "marks": (),
    }
    entry.put(Withdrawn(source_id=source.id, listing=listing.model_copy(update=part), stayed_with=copies[0].text))
    fields |= {"copies": tuple(copies), "text": entry.keep(text_from(entry, copies, listing.key))}
    entry.write(listing.model_copy(update=fields), listing)


def _restore(entry: Entry, source: Source, by: str) -> None:
    entry.put(source.model_copy(update={"removed": None, "removed_by": "", "replaced_by": ""}))
    if source.id == STREAM:
        set_method(entry, source.review_id, by, follow=True)
    _return_all(entry, source)


def _return_all(entry: Entry, source: Source, key: str | None = None) -> None:
    """What the source had brought, or only what it had brought to the paper with this key."""
    for withdrawn in entry.state.withdrawn(source.review_id, source.id, key):
        _return(entry, withdrawn)
    entry.put(Returned(review_id=source.review_id, source_id=source.id, key=key))


def _return(entry: Entry, withdrawn: Withdrawn) -> None:
    review = entry.existing(withdrawn.review_id)
    votes = (vote.model_copy(update={"reviewer": name_now(review, vote.reviewer)}) for vote in withdrawn.listing.votes)
    part = withdrawn.listing.model_copy(update={"votes": tuple(votes)})
    paper = Incoming(entry.paper(part.text))
    found = find(entry, part.review_id, Incoming(entry.paper(withdrawn.stayed_with))) if withdrawn.stayed_with else None
    if found is None or found.listing is None:
        found = find(entry, part.review_id, paper)
    home = found.listing
    if home is None or _were_apart(withdrawn, home):
        if not part.copies:  # only its votes were this source's, and its own source has been removed since
            return
        doubtful = tuple(key for key in found.doubtful if key not in part.distinct)
        found = Found(None, entry.listing(part.review_id, part.key) is not None, found.related, doubtful)
        kept = ("copies", "votes", "marks", "added", "score", "below", "set_aside", "distinct", "parted", "alerted")
        text = text_from(entry, part.copies, part.key) if withdrawn.stayed_with else paper
        add_listing(entry, part.review_id, text, found, **{name: getattr(part, name) for name in kept})
        entry.flush()
        return
    copies = in_order(
        (*part.copies, *(copy for copy in home.copies if not (part.copies and copy.upload == LEFT_BEHIND)))
    )
    fields = {
        "copies": copies,
        "text": entry.keep(text_from(entry, copies, home.key)),
        "votes": in_order((*part.votes, *home.votes)),
        "marks": in_order((*part.marks, *home.marks)),
        "added": min(part.added, home.added),
        "set_aside": home.set_aside or (part.set_aside and not home.votes),
    }
    entry.write(home.model_copy(update=fields), home)


def _were_apart(withdrawn: Withdrawn, other: Listing) -> bool:
    """Whether they were two papers when the source was removed, however alike: a person had parted them."""
    was_parted = not withdrawn.stayed_with and other.key in withdrawn.listing.parted
    return was_parted or any(copy.source == withdrawn.source_id for copy in other.copies)


def _has_another_source(listing: Listing, source_id: str) -> bool:
    return any(copy.source != source_id for copy in counted_copies(listing))


def _has_other_votes(listing: Listing, source_id: str) -> bool:
    others = after_parting([vote for vote in listing.votes if vote.source != source_id])
    return any(vote.phase == "full-text" for vote in others) or bool(standing(vote for vote in others if not vote.void))
