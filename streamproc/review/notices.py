"""The notices that stand against a paper, and the alerts that a review is owed when they concern an include."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from streamproc.events.entries import Listing
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.wire import digest
from streamproc.identity.notices import names, notice_handles

_WORDS = {
    "retraction": "was retracted",
    "concern": "is under an expression of concern",
    "correction": "was corrected",
    "deletion": "was deleted from its database",
}
_LIFTED_BY_REINSTATEMENT = ("retraction", "concern")


class NoticeLookup(Protocol):
    def paper(self, text: str, /) -> Paper: ...
    def notices(self, handles: Sequence[int], /) -> list[Notice]: ...


def standing_notices(state: NoticeLookup, listing: Listing) -> list[Notice]:
    """What to show beside the paper. A reinstatement takes off the retractions and concerns that came before it."""
    return _standing(_notices_about(state, listing))


def standing_notices_of_unlisted(state: NoticeLookup, paper: Paper) -> list[Notice]:
    """The same for a paper that is not among the review's papers, such as a near miss."""
    return _standing(_notices_about_copies(state, paper, ()))


def warned(state: NoticeLookup, listing: Listing, now: datetime) -> tuple[Listing, list[Alert]]:
    """An alert for each notice about the paper that its review has not heard of, and the listing that remembers it."""
    notices = _notices_about(state, listing)
    if not notices:
        return listing, []
    paper, reinstatement, alerted = state.paper(listing.text), _reinstatement(notices), list(listing.alerted)
    standing = {_name(notice, reinstatement): notice for notice in reversed(_standing(notices))}
    alerts = []
    if reinstatement and (name := f"reinstatement {reinstatement.date}") not in alerted:
        lifted = [old for old in alerted if old.startswith(_LIFTED_BY_REINSTATEMENT) and old not in standing]
        for old in lifted:
            as_it_was = Notice.model_validate({"kind": old.split()[0], "doi": paper.doi, "pmid": paper.pmid})
            alerts.append(_alert(listing, paper, as_it_was, old, now).model_copy(update={"closed": now}))
        if lifted:
            alerts.append(_alert(listing, paper, reinstatement, name, now))
            alerted.append(name)
    for name, notice in reversed(standing.items()):
        if name not in alerted:
            alerts.append(_alert(listing, paper, notice, name, now))
            alerted.append(name)
    return listing.model_copy(update={"alerted": tuple(alerted)}) if alerts else listing, alerts


def _notices_about(state: NoticeLookup, listing: Listing) -> list[Notice]:
    others = [state.paper(text) for text in listing.texts if text != listing.text]
    return _notices_about_copies(state, state.paper(listing.text), others)


def _notices_about_copies(state: NoticeLookup, paper: Paper, others: Sequence[Paper]) -> list[Notice]:
    handles = list({handle for copy in (paper, *others) for handle in notice_handles(copy)})
    # A copy with no DOI must not draw the notices of a namesake that another copy's DOI rules out.
    named = [paper, *(copy for copy in others if copy.doi or copy.pmid)]
    found = [notice for notice in state.notices(handles) if any(names(notice, copy) for copy in named)]
    return [*(notice for notice in paper.notices if notice.is_about(paper)), *found]


def _reinstatement(notices: Sequence[Notice]) -> Notice | None:
    """The latest."""
    return max((notice for notice in notices if notice.is_reinstatement), key=lambda one: one.date, default=None)


def _standing(notices: Sequence[Notice]) -> list[Notice]:
    """A retraction without a date is taken for the one that was reversed: databases are slow to unmark a paper."""
    reinstatement = _reinstatement(notices)
    if reinstatement is None:
        return list(notices)

    def stands(notice: Notice) -> bool:
        is_later = bool(reinstatement.date) and notice.date[: len(reinstatement.date)] > reinstatement.date
        return not notice.is_reinstatement and (is_later or notice.kind not in _LIFTED_BY_REINSTATEMENT)

    return list(filter(stands, notices))


def _name(notice: Notice, reinstatement: Notice | None) -> str:
    """Sources tell of one retraction in different words. But a paper can be corrected twice, or retracted again."""
    if notice.kind == "correction":
        return f"correction {notice.date[:4]}".strip()
    is_again = reinstatement and notice.kind in _LIFTED_BY_REINSTATEMENT
    return f"{notice.kind} after {reinstatement.date}" if reinstatement and is_again else notice.kind


def _alert(listing: Listing, paper: Paper, notice: Notice, name: str, now: datetime) -> Alert:
    what = "was reinstated" if notice.is_reinstatement else _WORDS[notice.kind]
    reason = f" ({notice.reason:.500})" if notice.reason and not notice.is_reinstatement else ""
    by_title = notice.title and not (notice.doi and paper.doi) and not (notice.pmid and paper.pmid)
    subject = "A paper with the title and authors of an included one" if by_title else "An included paper"
    return Alert(
        id=digest(listing.review_id, listing.key, name),
        kind=notice.kind,
        message=f"{subject} {what}{reason}: {paper.title or listing.key:.500}",
        time=now,
        review_id=listing.review_id,
        paper_id=listing.key,
    )
