"""How copies become papers: a new listing, one more copy of a listed paper, and a person's merge or unmerge."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from streamproc.events.entries import CastVote, Copy, Listing
from streamproc.events.inbox import Distinct, Merge, Unmerge
from streamproc.events.mark import Mark
from streamproc.events.merging import Mergeable
from streamproc.events.paper import Paper
from streamproc.events.source import OTHER
from streamproc.events.wire import MAX_EVENT_BYTES, digest, encode
from streamproc.identity.matching import fuller
from streamproc.review.entry import Entry
from streamproc.review.finding import Found, Incoming
from streamproc.review.state import HeldCopy
from streamproc.review.votes import after_parting, pooled

MAX_LINKS = 20

LEFT_BEHIND = "left behind"
"""The `upload` of the copy that stands for a paper whose sources were all removed after someone had voted on it."""


def add_listing(entry: Entry, review_id: str, new: Incoming, found: Found, **fields: Any) -> None:
    """List a paper that the review has not seen. `fields` give at least its `copies`."""
    shown = new
    if found.id_taken:  # by a different paper, as when two files both number their rows from 1
        shown = Incoming(new.paper.model_copy(update={"id": _free_key(entry, review_id, new)}))
    key, links = shown.paper.id, {"related": found.related[:MAX_LINKS], "doubtful": found.doubtful[:MAX_LINKS]}
    for kind, others in links.items():
        for other in others:
            _link(entry, review_id, other, kind, key)
    entry.keep(new)
    fields = {"added": entry.now, **links, **fields, "review_id": review_id, "key": key, "text": entry.keep(shown)}
    entry.write(Listing(**fields), None, shown.paper)


def with_copy(entry: Entry, listing: Listing, new: Incoming, copy: Copy) -> Listing:
    """The listing with one more copy, unless it has had this record already."""
    same_text = [known for known in listing.copies if known.text == copy.text]
    if copy.role == "detail" and (same_text or new.paper.is_bare or copy.text == listing.text):
        return listing
    if any(
        (known.source, known.upload, known.record) == (copy.source, copy.upload, copy.record) for known in same_text
    ):
        return listing
    text = listing.text
    if same_text and same_text[0].merged_from:  # an unmerge takes it along with its twin
        copy = copy.model_copy(update={name: getattr(same_text[0], name) for name in Mergeable.model_fields})
    if not same_text:
        entry.keep(new)
        entry.state.index(HeldCopy(listing.review_id, listing.key, copy.text))
        text = entry.keep(Incoming(_combined(entry.paper(text), new.paper)))
    if copy.role != "detail" and listing.copies[0].upload == LEFT_BEHIND:  # the paper has a source again
        left_behind = listing.copies[0].model_copy(update={"role": "detail", "upload": ""})
        return listing.model_copy(update={"text": text, "copies": (left_behind, *listing.copies[1:], copy)})
    return listing.model_copy(update={"text": text, "copies": (*listing.copies, copy)})


def detail(entry: Entry, new: Incoming) -> Copy:
    return Copy(text=new.digest, source=OTHER, time=entry.now, role="detail")


def text_from(entry: Entry, copies: Iterable[Copy], key: str) -> Incoming:
    """The paper as these copies show it together."""
    papers = map(entry.paper, dict.fromkeys(copy.text for copy in copies))
    return Incoming(reduce(_combined, papers).model_copy(update={"id": key}))


def in_order[Part: (Copy, CastVote, Mark)](parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(sorted(parts, key=lambda part: part.time))


def merge(entry: Entry, item: Merge) -> None:
    """The duplicate's copies and votes remember where they came from, so that an unmerge can part them again."""
    entry.flush()
    kept, duplicate = (entry.listing(item.review_id, key) for key in (item.key, item.duplicate))
    if kept is None or duplicate is None or kept.key == duplicate.key:
        return
    entry.drop(duplicate)
    copies = duplicate.copies
    if duplicate.text not in duplicate.texts:  # as it was shown, so that its key still finds the paper
        copies += (detail(entry, Incoming(entry.paper(duplicate.text))),)
    fields = {
        "text": entry.keep(Incoming(_combined(entry.paper(kept.text), entry.paper(duplicate.text)))),
        "copies": (*kept.copies, *_merged_from(duplicate.key, copies)),
        "votes": pooled(kept.votes, _merged_from(duplicate.key, duplicate.votes)),
        "marks": in_order((*kept.marks, *_merged_from(duplicate.key, duplicate.marks))),
        "set_aside": kept.set_aside and duplicate.set_aside,
        "related": tuple(key for key in kept.related if key != duplicate.key),
    }
    entry.write(kept.model_copy(update=fields), kept)
    # The doubt between the two stays, to return with an unmerge. The duplicate's other doubts are now the paper's.
    for other in duplicate.doubtful:
        if other == kept.key:
            _link(entry, item.review_id, kept.key, "doubtful", duplicate.key)
        elif other not in kept.distinct:
            _link(entry, item.review_id, other, "doubtful", kept.key)


def set_distinct(entry: Entry, item: Distinct) -> None:
    """Moves the link between two papers from the doubtful to the distinct, or back."""
    old, new = ("distinct", "doubtful") if item.withdrawn else ("doubtful", "distinct")
    for key, other in ((item.key, item.other), (item.other, item.key)):
        if (listing := entry.listing(item.review_id, key)) and other in getattr(listing, old):
            links = {
                old: tuple(it for it in getattr(listing, old) if it != other),
                new: (*getattr(listing, new), other),
            }
            entry.amend(listing, listing.model_copy(update=links))


def unmerge(entry: Entry, item: Unmerge) -> None:
    """A paper that a person merged gets its copies and votes back.

    Any other copy awaits a decision of its own, since nobody can know which paper the votes were meant for.
    """
    entry.flush()
    listing = entry.listing(item.review_id, item.key)
    if listing is None or item.text not in listing.texts or len(listing.texts) == 1:
        return
    former_key = next(copy.merged_from for copy in listing.copies if copy.text == item.text)
    texts = {copy.text for copy in listing.copies if former_key and copy.merged_from == former_key} or {item.text}
    parted = [copy for copy in listing.copies if copy.text in texts]
    staying = [copy for copy in listing.copies if copy.text not in texts]
    if not staying:
        return
    (votes, parted_votes), (marks, parted_marks) = _split(listing.votes, former_key), _split(listing.marks, former_key)
    paper = text_from(entry, parted, former_key or entry.paper(item.text).id)
    key = _free_key(entry, item.review_id, paper) if entry.listing(item.review_id, paper.paper.id) else paper.paper.id
    fields = {
        "text": entry.keep(text_from(entry, staying, listing.key)),
        "copies": _counted(staying),
        "votes": after_parting(votes),
        "marks": marks,
        "parted": (*listing.parted, key),
    }
    entry.write(listing.model_copy(update=fields), listing)
    add_listing(
        entry,
        item.review_id,
        paper,
        Found(None, key != paper.paper.id, doubtful=(listing.key,) if former_key in listing.doubtful else ()),
        copies=_counted([copy.unmerged() for copy in parted]),
        votes=after_parting(parted_votes),
        marks=parted_marks,
        parted=(listing.key,),
    )


def _merged_from[Part: (Copy, CastVote, Mark)](former_key: str, parts: Sequence[Part]) -> tuple[Part, ...]:
    return tuple(part.merged(former_key) for part in parts)


def _split[Part: (Copy, CastVote, Mark)](
    parts: Sequence[Part], former_key: str
) -> tuple[tuple[Part, ...], tuple[Part, ...]]:
    """Those that stay, and those that go back to the paper that had this key."""
    staying = tuple(part for part in parts if not former_key or part.merged_from != former_key)
    return staying, tuple(part.unmerged() for part in parts if former_key and part.merged_from == former_key)


def _counted(copies: Sequence[Copy]) -> tuple[Copy, ...]:
    """Every paper has a copy that counts, even one that is parted with nothing but details."""
    if any(copy.role != "detail" for copy in copies):
        return tuple(copies)
    return (copies[0].model_copy(update={"role": "listed"}), *copies[1:])


def _combined(kept: Paper, copy: Paper) -> Paper:
    """As full as will still fit in a record. The copy itself is kept whole either way."""
    if _fits(whole := fuller(kept, copy)):
        return whole
    words = fuller(kept, Paper(id=copy.id, title=copy.title, abstract=copy.abstract))
    return words if _fits(words) else kept


def _fits(paper: Paper) -> bool:
    return len(encode(paper)) < MAX_EVENT_BYTES


def _free_key(entry: Entry, review_id: str, new: Incoming) -> str:
    key = new.paper.derived_id()
    while entry.listing(review_id, key):
        key = digest(key, new.digest)
    return key


def _link(entry: Entry, review_id: str, key: str, kind: str, other: str) -> None:
    listing = entry.listing(review_id, key)
    if listing and other not in (links := getattr(listing, kind)) and len(links) < MAX_LINKS:
        entry.amend(listing, listing.model_copy(update={kind: (*links, other)}))
