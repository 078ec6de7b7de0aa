"""Runs the retrain stage, from the labels in a runner's store."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from streamproc.errors import UserError
from streamproc.events.entries import Listing
from streamproc.events.topics import Message, Topic
from streamproc.runners.crashes import Deaths
from streamproc.runners.routing import model_key
from streamproc.runners.runner import Runner
from streamproc.runners.schedule import Schedule
from streamproc.stages.background import Extent
from streamproc.stages.release import Release
from streamproc.stages.retrain import Labelled, carried_over, retrain, scores_before_learning

if TYPE_CHECKING:
    from streamproc.scoring.training import Background


class Retrainer:
    def __init__(self, runner: Runner, trains: Callable[[str], bool] = lambda _: True) -> None:
        self._trains = trains
        self._runner = runner
        self._store = runner.store
        self._schedule = Schedule(runner)
        self._deaths = Deaths(runner, "retrain")
        self._sampled: tuple[Extent, Background] | None = None

    def run(self, review_ids: Iterable[str] | None = None) -> set[str]:
        """Rebuild the models of those of these reviews that are due, and return which those were."""
        due, rebuilt = self._schedule.due(review_ids), set()
        for done, (review_id, cause) in enumerate(due.items()):
            self._runner.observer.progressed("Training", done, len(due))
            if self._trains(review_id) and self._retrain(review_id):
                rebuilt.add(review_id)
                self._runner.observer.retrained(cause)
        self._runner.observer.progressed("Training", len(due), len(due))
        return rebuilt

    def run_jobs(self) -> bool:
        """Return whether the jobs had anything due."""
        return self._schedule.jobs_are_due() and self._schedule.jobs.run()

    def _retrain(self, review_id: str) -> bool:
        ledgers, models = self._store.ledgers, self._store.models
        # The review before its papers: a label that arrives in between is then counted as still new.
        review = ledgers.get(review_id, deleted_too=True)
        if review is None or review.importing:
            return False
        previous, replaced = models.release(review_id), models.current(review_id)
        papers = ledgers.papers(review_id, "included"), ledgers.papers(review_id, "excluded")
        scored = ledgers.scored_and_decided(review_id) + (self._score_new_includes(previous) if previous else [])
        labelled = Labelled(*papers, scored, ledgers.only_likely(review) if scored else ())
        extent, background = self._background()
        now = self._runner.clock()
        trained = self._deaths.attempt(
            review_id, lambda: retrain(review, labelled, previous, background, extent.size, now)
        )
        if isinstance(trained, str):
            trained = carried_over(review, previous, extent.size, now, cause=trained)
        release, alerts = trained
        self._runner.publish([*alerts, *release.updates()])
        if replaced:
            keys = (model_key(review_id, replaced.version, replaced.digest, chunk) for chunk in range(replaced.chunks))
            self._runner.publish(Message(Topic.MODELS, None, key) for key in keys)
        self._runner.catch_up([Topic.MODELS])
        return True

    def _score_new_includes(self, previous: Release) -> list[Listing]:
        """The listings as they will be once the ledger has heard of their scores."""
        ledgers, card = self._store.ledgers, previous.card
        new = {listing.key: listing for listing in ledgers.unscored_includes(card.review_id, card.label_changes)}
        try:
            items = scores_before_learning(previous, [ledgers.paper(listing.text) for listing in new.values()])
        except UserError:  # its encoder is gone, which training is about to report
            return []
        if items:
            self._runner.publish(items)
        return [new[item.key].model_copy(update={"score": item.score}) for item in items]

    def _background(self) -> tuple[Extent, Background]:
        from streamproc.scoring.training import Background

        extent = self._store.background.extent()
        # Reading it costs as much as twenty trainings, and a busy stream changes it a little with every batch.
        if self._sampled is None or not extent.is_much_like(self._sampled[0]):
            self._sampled = None  # frees the old one first
            self._sampled = extent, Background(self._store.background.papers())
        return self._sampled
