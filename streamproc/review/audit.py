"""What a review does with the stream's papers that fall below its threshold.

The nearest are kept as near misses, apart from its papers and in none of its counts. A few that the scorer drew at
random join the queue as its audit sample, and a person may pull any near miss in.
"""

from streamproc.events.entries import Listing, NearMiss, ReviewState
from streamproc.events.inbox import Hit, Score
from streamproc.events.source import STREAM
from streamproc.review.entry import Entry
from streamproc.review.finding import Incoming


def admits(entry: Entry, review: ReviewState, new: Incoming, hit: Hit) -> bool:
    """Whether a paper that is new to the review, and below its threshold, joins the queue. If not, it is kept."""
    if hit.below == "picked" or hit.score is None:
        return hit.below == "picked"
    if hit.below == "audit" and joins_sample(entry, review, new.stream_name):
        return True
    keep_near_miss(entry, review, new, hit.score)
    return False


def joins_sample(entry: Entry, review: ReviewState, stream_name: str, listed: int = 0, audited: int = 0) -> bool:
    """For a paper that was drawn. The last two count what has reached the queue but is yet to be stored.

    A paper has one chance of joining the audit sample, so a near miss that people may have seen never does.
    """
    if entry.state.has_near_miss(review.id, stream_name):
        return False
    stored, stored_in_sample = entry.state.reading(review.id)
    return stored_in_sample + audited + 1 <= review.settings.audit_share * (stored + listed + 1)


def keep_near_miss(entry: Entry, review: ReviewState, new: Incoming, score: Score) -> None:
    entry.put(NearMiss(review_id=review.id, key=new.stream_name, paper=new.paper, score=score, time=entry.now))


def was_sent_by_model(listing: Listing) -> bool:
    """Whether the review has the paper only because it passed the threshold."""
    found = [copy for copy in listing.copies if copy.role == "found" and not copy.filtered]
    came_anyway = listing.below or any(copy.source != STREAM for copy in found)
    return listing.route == "stream" and not came_anyway
