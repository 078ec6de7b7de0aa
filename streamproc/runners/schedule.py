"""Which reviews are due a new model or a look-back. It is read from the store, so a restart forgets nothing."""

from collections.abc import Iterable
from datetime import timedelta

from streamproc.events.entries import ReviewState
from streamproc.runners.runner import Runner
from streamproc.stages.look_back import is_owed
from streamproc.stages.retrain import Cause, Policy


class Schedule:
    """Each question is about the reviews that are named, or else about all."""

    def __init__(self, runner: Runner) -> None:
        settings = runner.settings
        self._runner = runner
        self._store = runner.store
        self._policy = Policy(
            settings.retrain_labels, settings.retrain_share, timedelta(seconds=settings.retrain_wait_seconds)
        )

    def due(self, review_ids: Iterable[str] | None = None) -> dict[str, Cause]:
        """The reviews whose models should be rebuilt, and why."""
        cards, size, now = self._store.models.cards(), self._store.background.extent().size, self._runner.clock()
        due = {}
        for review in self._reviews(review_ids):
            card, first_new_label = cards.get(review.id), None
            if card and review.label_changes > card.label_changes:
                first_new_label = self._store.ledgers.first_label_after(review.id, card.label_changes)
            if cause := self._policy.cause(review, card, first_new_label, size, now):
                due[review.id] = cause
        return due

    def owed(self, review_ids: Iterable[str] | None = None) -> list[str]:
        """The reviews that are owed a look-back."""
        cards = self._store.models.cards()
        return [review.id for review in self._reviews(review_ids) if is_owed(review, cards.get(review.id))]

    def _reviews(self, review_ids: Iterable[str] | None) -> list[ReviewState]:
        wanted = None if review_ids is None else set(review_ids)
        return [review for review in self._store.ledgers.reviews() if wanted is None or review.id in wanted]
