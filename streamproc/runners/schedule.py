"""Which reviews are due a new model or a look-back. It is read from the store, so a restart forgets nothing."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from streamproc.events.entries import ReviewState
from streamproc.events.topics import Topic
from streamproc.runners.runner import Runner
from streamproc.stages.look_back import is_owed
from streamproc.stages.retrain import Cause, Policy

if TYPE_CHECKING:
    from streamproc.jobs.retraining import JobRetrainer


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

    def jobs_are_due(self) -> bool:
        """Whether triage, collections or grant links have a training or a look-back due."""
        self._runner.catch_up([Topic.JOB_RECORDS])
        return self._store.jobs.revision() >= 0 and self.jobs.due()

    @cached_property
    def jobs(self) -> JobRetrainer:
        from streamproc.jobs.retraining import JobRetrainer  # a home without jobs need not load them

        return JobRetrainer(self._runner)

    def _reviews(self, review_ids: Iterable[str] | None) -> list[ReviewState]:
        wanted = None if review_ids is None else set(review_ids)
        reviews = self._store.ledgers.reviews(deleted_too=True)  # whose models are replaced by empty ones
        return [review for review in reviews if wanted is None or review.id in wanted]
