"""How a paper that arrives is found among those that a review lists."""

from functools import cached_property
from typing import NamedTuple

from streamproc.events.entries import Listing, Text
from streamproc.events.paper import Paper
from streamproc.events.wire import digest, encode
from streamproc.identity.fingerprint import Fingerprint
from streamproc.identity.matching import resolve
from streamproc.review.state import PaperLookup
from streamproc.review.stream import stream_name


class Incoming:
    """A paper as it has just arrived, with what is worked out once for all the reviews that it reaches."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper.unaddressed()

    @cached_property
    def body(self) -> str:
        return encode(self.paper).decode()

    @cached_property
    def digest(self) -> str:
        return digest(self.body)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.paper)

    @cached_property
    def stream_name(self) -> str:
        return stream_name(self.paper).hex()

    @property
    def text(self) -> Text:
        return Text(digest=self.digest, body=self.body, handles=self.fingerprint.handles)


class Found(NamedTuple):
    listing: Listing | None
    """The paper's listing, if the review has one."""
    id_taken: bool = False
    related: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()


NOT_FOUND = Found(None)


def find(papers: PaperLookup, review_id: str, new: Incoming) -> Found:
    namesake = papers.listing(review_id, new.paper.id)
    if namesake and (new.paper.is_bare or any(copy.text == new.digest for copy in namesake.copies)):
        return Found(namesake)
    known = [(key, text) for _, key, text in papers.held(new.fingerprint.handles, [review_id])]
    # An exact repeat goes where it went before, which is how a person's merge or unmerge lasts.
    for key, text in known:
        if text == new.digest:
            return Found(papers.listing(review_id, key))
    if namesake and (namesake.key, namesake.text) not in known:
        known.insert(0, (namesake.key, namesake.text))
    if not known:
        return NOT_FOUND
    resolution = resolve(new.fingerprint, ((key, Fingerprint(papers.paper(text))) for key, text in known))
    same = None if resolution.same is None else papers.listing(review_id, resolution.same)
    return Found(same, namesake is not None, resolution.related, resolution.doubtful)
