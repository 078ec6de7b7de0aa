"""The alerts that a review is owed when one of its includes is retracted, questioned or corrected."""

from datetime import datetime

from streamproc.events.entries import Listing
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.wire import digest
from streamproc.identity.fingerprint import identifier_handles
from streamproc.review.state import LedgerState

_WORDS = {
    "retraction": "was retracted",
    "concern": "is under an expression of concern",
    "correction": "was corrected",
    "deletion": "was deleted from its database",
}


def warned(state: LedgerState, listing: Listing, now: datetime) -> tuple[Listing, list[Alert]]:
    """An alert for each notice about the paper that its review has not heard of, and the listing that remembers it."""
    paper, alerts = state.paper(listing.text), []
    notices = [notice for notice in paper.notices if notice.is_about(paper)]
    for copy in map(state.paper, listing.texts):
        notices += state.notices(identifier_handles(copy.doi, copy.pmid))
    for notice in notices:
        # Sources tell of one retraction in different words, but a paper can be corrected twice.
        name = f"correction {notice.date[:4]}".strip() if notice.kind == "correction" else notice.kind
        if name not in listing.alerted:
            listing = listing.model_copy(update={"alerted": (*listing.alerted, name)})
            alerts.append(_alert(listing, paper, notice, name, now))
    return listing, alerts


def _alert(listing: Listing, paper: Paper, notice: Notice, name: str, now: datetime) -> Alert:
    reason = f" ({notice.reason:.500})" if notice.reason else ""
    return Alert(
        id=digest(listing.review_id, listing.key, name),
        kind=notice.kind,
        message=f"An included paper {_WORDS[notice.kind]}{reason}: {paper.title or listing.key:.500}",
        time=now,
        review_id=listing.review_id,
        paper_id=listing.key,
    )
