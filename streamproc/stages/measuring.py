"""A review's decided papers, as evidence of what its models have missed."""

from collections.abc import Collection, Iterable
from typing import Literal

from streamproc.events.entries import Listing
from streamproc.events.model import MeasuredRecall
from streamproc.events.source import STREAM
from streamproc.review.audit import was_sent_by_model
from streamproc.scoring.measured_recall import DecidedPaper, measure_recall

_LITTLE_EVIDENCE = 20


def measure(decided: Iterable[Listing], target: float, only_likely: Collection[str] = ()) -> MeasuredRecall | None:
    """A decision counts however it was made: at the desk, on a topic, or in an imported file.

    `only_likely` are the sources whose papers, like the stream's, are read only if they pass the threshold.
    """
    decided = list(decided)
    # A list of decisions may hold just what the stream did not send, and is then no fair sample of the includes.
    lists_are_fair = not any(map(was_sent_by_model, decided))
    papers, known = [], 0
    for listing in decided:
        score, included = listing.score, listing.label == "included"
        if score is None or score.chance is None or score.expected_miss is None:  # a model of format 1 gave neither
            continue
        if listing.below == "picked" or (listing.route == "history" and not score.passes and not lists_are_fair):
            known += included
        else:
            papers.append(
                DecidedPaper(_route(listing, only_likely), included, score.passes, score.chance, score.expected_miss)
            )
    return measure_recall(papers, target, known)


def miss_factor(decided: Iterable[Listing], target: float) -> float:
    """By the audit sample alone. Includes that came another way correct the threshold as the next model learns them."""
    measured = measure([one for one in decided if one.below == "audit" or was_sent_by_model(one)], target)
    return measured.miss_factor if measured and measured.audit_included else 1.0


def in_words(measured: MeasuredRecall) -> str:
    (low, high), (fewest, most) = measured.interval, measured.missed_interval
    parts = [
        f"About {measured.recall:.0%} of the relevant papers passed the threshold "
        f"(90% interval: {low:.0%} to {high:.0%})."
    ]
    if measured.sent or measured.audited:
        parts.append(
            f"Of {measured.sent:,} decided papers that were sent, {measured.sent_included:,} were included; of "
            f"{measured.audited:,} drawn at random from below the threshold, {measured.audit_included:,} were. "
            f"That leaves an estimated {measured.missed:,} ({fewest:,} to {most:,}) unseen in the stream."
        )
    if measured.other_included:
        parts.append(
            f"Of {measured.other_included:,} includes that came another way, {measured.other_below:,} were below it."
        )
    if measured.known_missed:
        parts.append(f"People came upon {measured.known_missed:,} more that the threshold would have kept out.")
    if measured.audited + measured.other_included < _LITTLE_EVIDENCE:
        parts.append("With so little evidence, this rests mostly on how the models did in other reviews.")
    return " ".join(parts)


def _route(listing: Listing, only_likely: Collection[str]) -> Literal["sent", "audit", "other"]:
    if listing.below == "audit":
        return "audit"
    sources = {copy.source for copy in listing.copies if copy.role == "found" and not copy.filtered} - {STREAM}
    is_selected = listing.route == "search" and sources <= set(only_likely)
    return "sent" if is_selected or was_sent_by_model(listing) else "other"
