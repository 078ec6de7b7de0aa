"""The retractions and other notices to show beside a paper."""

from streamproc.events.paper import Notice, Paper
from streamproc.review.notices import standing_notices_of_unlisted
from streamproc.store.ledgers import Ledgers


def notices_on(ledgers: Ledgers, review_id: str, paper: Paper) -> list[Notice]:
    """Those that stand, whether or not the review lists the paper."""
    listing = ledgers.listing(review_id, paper.id)
    is_listed = listing is not None and ledgers.paper(listing.text) == paper  # two papers may come with one id
    return ledgers.notices_on(listing) if listing and is_listed else standing_notices_of_unlisted(ledgers, paper)
