"""What a review may be missing: its measured recall, and its near misses."""

from itertools import islice

from streamproc.errors import NotAllowedError, NotFoundError
from streamproc.events.entries import NearMiss
from streamproc.events.inbox import Candidate, Hit
from streamproc.events.model import MeasuredRecall
from streamproc.review.notices import standing_notices_of_unlisted
from streamproc.runners.runner import Runner
from streamproc.stages.measuring import in_words, measure
from streamproc.store.store import Store
from streamproc.wording import warnings_in

recall_in_words = in_words


def measured_recall(store: Store, review_id: str) -> MeasuredRecall | None:
    """None until a paper that a model scored has been included. It counts votes that may still be blind."""
    review = store.ledgers.review(review_id)
    return measure(
        store.ledgers.scored_and_decided(review_id), review.settings.recall_target, store.ledgers.only_likely(review)
    )


def near_misses(store: Store, review_id: str, limit: int = 100) -> list[NearMiss]:
    """Closest to their threshold first, without those that the review has come by since."""
    ledgers = store.ledgers
    kept = ledgers.near_misses(ledgers.review(review_id).id)
    kept.sort(key=lambda one: (one.score.threshold - one.score.value, one.key))
    return list(islice((one for one in kept if not ledgers.find(review_id, one.paper)), limit))


def near_miss_columns(store: Store, near: NearMiss) -> dict[str, object]:
    score, warnings = near.score, warnings_in(standing_notices_of_unlisted(store.ledgers, near.paper))
    return {"score": score.value, "threshold": score.threshold, "chance": score.chance, "warnings": warnings}


def pull_in(runner: Runner, review_id: str, key: str) -> NearMiss:
    """Put a near miss in the queue. `key` is its own, or its paper's id. Doing so twice adds it once."""
    review = runner.store.ledgers.review(review_id)
    found = [one for one in runner.store.ledgers.near_misses(review_id) if key in (one.key, one.paper.id)]
    if len(found) != 1:
        raise NotFoundError(f"{key!r:.100} does not name one of this review's near misses. Use its key.")
    if review.archived or not review.follow:
        raise NotAllowedError(
            "A review that is archived, or does not follow the shared stream, takes none of its papers."
        )
    runner.publish(
        [Candidate(paper=found[0].paper, hits=(Hit(review_id=review_id, score=found[0].score, below="picked"),))]
    )
    return found[0]
