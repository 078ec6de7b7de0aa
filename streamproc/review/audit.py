"""What a review does with the stream's papers that fall below its threshold.

The nearest are kept as near misses, apart from its papers and in none of its counts. A few that the scorer drew at
random join the queue as its audit sample, and a person may pull any near miss in.
"""

from streamproc.events.entries import Listing, NearMisses, ReviewState
from streamproc.events.inbox import Hit, Score
from streamproc.events.source import STREAM
from streamproc.review.entry import Entry
from streamproc.review.finding import Incoming


def admits(entry: Entry, review: ReviewState, new: Incoming, hit: Hit) -> bool:
    """Whether a paper that is new to the review, and below its threshold, joins the queue. If not, it is kept.

    A paper has one chance of joining the audit sample, so a near miss that people may have seen never does.
    """
    if hit.below == "picked" or hit.score is None:
        return hit.below == "picked"
    if entry.state.has_near_miss(review.id, new.stream_name):
        return False
    if hit.below == "audit":
        reading, audited = entry.state.reading(review.id)
        if audited + 1 <= review.settings.audit_share * (reading + 1):
            return True
    keep_near_misses(entry, new, {review.id: hit.score})
    return False


def keep_near_misses(entry: Entry, new: Incoming, scores: dict[str, Score]) -> None:
    entry.put(NearMisses(key=new.stream_name, paper=new.paper, scores=scores, time=entry.now))


def was_sent_by_model(listing: Listing) -> bool:
    """Whether the review has the paper only because it passed the threshold."""
    found = [copy for copy in listing.copies if copy.role == "found" and not copy.filtered]
    came_anyway = listing.below or any(copy.source != STREAM for copy in found)
    return listing.route == "stream" and not came_anyway
