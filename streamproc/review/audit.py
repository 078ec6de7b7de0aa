"""A review's near misses, its audit sample, and what its decisions say about the papers that its models missed."""

from streamproc.events.entries import Listing


def was_sent_by_model(listing: Listing) -> bool:
    return listing.route == "stream"
