"""What a paper's marks come to: its tags, and the address of its full text. No mark is blind, or moves a paper."""

from streamproc.events.entries import Listing
from streamproc.events.mark import Mark, Marked
from streamproc.review.entry import Entry


def put_mark(entry: Entry, item: Marked) -> None:
    """Only on the papers that it changes, so that taking it back leaves the others as they were."""
    for key in item.keys:
        listing = entry.listing(item.review_id, key)
        if listing and would_change(listing, item.mark) and all(mark.id != item.mark.id for mark in listing.marks):
            entry.amend(listing, listing.model_copy(update={"marks": (*listing.marks, item.mark)}))


def would_change(listing: Listing, mark: Mark) -> bool:
    if mark.kind == "address":
        return address_of(listing) != mark.value
    return (mark.value.casefold() in _tagging(listing)) == (mark.kind == "untag")


def tags_of(listing: Listing) -> list[str]:
    return [mark.value for mark in _tagging(listing).values()]


def address_of(listing: Listing) -> str:
    return next((mark.value for mark in reversed(listing.marks) if mark.kind == "address"), "")


def standing_marks(listing: Listing) -> list[Mark]:
    """The latest mark for each tag, whether it gave the tag or took it away."""
    return list(_latest(listing).values())


def _latest(listing: Listing) -> dict[str, Mark]:
    """Tags that differ only in case are one."""
    return {mark.value.casefold(): mark for mark in listing.marks if mark.kind != "address"}


def _tagging(listing: Listing) -> dict[str, Mark]:
    return {tag: mark for tag, mark in _latest(listing).items() if mark.kind == "tag"}
