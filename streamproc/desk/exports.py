"""A review's papers as rows to write, with no more than one person may see."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import get_args

from streamproc.desk.reasons import ShownReasons
from streamproc.events.decision import Phase, Vote
from streamproc.events.entries import Listing
from streamproc.events.outputs import Recommendation
from streamproc.events.paper import Notice, Paper
from streamproc.formats.writing import PaperRow
from streamproc.review.marks import address_of, tags_of
from streamproc.review.stages import FINAL
from streamproc.review.studies import study_name
from streamproc.review.team import history_shown, votes_shown
from streamproc.store.ledgers import Ledgers
from streamproc.store.store import Store
from streamproc.wording import warnings_in


def export_rows(
    ledgers: Ledgers,
    listed: Iterable[tuple[Listing, Paper]],
    viewer: str,
    *,
    with_scores: bool = True,
    has_audit: bool = False,
) -> Iterator[PaperRow]:
    """Models learn from blind votes, so scores are for a viewer from whom none is hidden.

    With `has_audit`, undecided papers have none, since a low one would give away a paper of the audit sample.
    """
    studies_of = cache(ledgers.studies)
    for listing, paper in listed:
        study = studies_of(listing.review_id).of(listing.key)
        votes = (
            [vote for phase in get_args(Phase) for vote in votes_shown(listing, viewer, phase)] if listing.votes else []
        )
        standing = set(map(id, votes))
        earlier = [vote for vote in history_shown(listing, viewer) if vote.note and id(vote) not in standing]
        score = listing.score if with_scores and not (has_audit and listing.stage not in FINAL) else None
        columns = {
            "review_id": listing.review_id,
            "score": score and score.value,
            "model_version": score and score.model_version,
            "stage": listing.stage,
            "phase": listing.phase,
            "study_name": study_name(study, ledgers.papers_of(listing.review_id, study.keys)) if study.links else None,
            "study_status": study.status if study.status != "assessed" else None,
            "warnings": warnings_in(ledgers.notices_on(listing)) or None,
            "team_tags": tags_of(listing) or None,
            "full_text_link": address_of(listing) or None,
            "earlier_notes": "\n".join(map(_with_its_vote, earlier)) or None,
        }
        yield paper, [vote.public() for vote in votes], columns


def recommendations(
    store: Store, listed: Iterable[tuple[Listing, Paper]]
) -> Iterator[tuple[Recommendation, list[Notice]]]:
    """Each with the notices that now stand against its paper, which are also among the paper's own."""
    reasons, has_notices = ShownReasons(store.ledgers), store.lookups.has_notices()
    for listing, paper in listed:
        if notices := store.ledgers.notices_on(listing) if has_notices or paper.notices else []:
            paper = paper.model_copy(update={"notices": tuple(dict.fromkeys((*paper.notices, *notices)))})
        offer = listing.recommendation(paper)
        if (shown := reasons.of(offer.review_id, offer.reasons)) != offer.reasons:
            offer = offer.model_copy(update={"reasons": shown})
        yield offer, notices


def _with_its_vote(vote: Vote) -> str:
    return f"{vote.time:%Y-%m-%d} {' '.join(filter(None, (vote.reviewer, vote.decision)))}: {vote.note}"
