"""Runs the look-back stage over the papers that a runner retains."""

from collections.abc import Iterable, Iterator

from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.review.arrivals import awaits_score
from streamproc.runners.runner import Runner
from streamproc.runners.schedule import Schedule
from streamproc.stages.look_back import look_back


class LookBack:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._schedule = Schedule(runner)
        self._finished: dict[str, int] = {}  # on Kafka, the ledger hears of a finished pass a moment later

    def run(self, review_ids: Iterable[str] | None = None) -> bool:
        """One pass for all of these reviews that are owed one. Return whether any was."""
        found = map(self._runner.store.models.release, self._schedule.owed(review_ids))
        releases = [one for one in found if one and one.card.look_back > self._finished.get(one.card.review_id, 0)]
        if not releases:
            return False
        # The replay takes its end now, after the models are durable. A scorer reads `models` to the end before it
        # scores, so every paper is covered by one or the other.
        for items in look_back(releases, self._held, self._runner.replay(Topic.PAPERS, "Looking back")):
            self._runner.publish(items)
        self._finished |= {release.card.review_id: release.card.version for release in releases}
        return True

    def _held(self, review_id: str) -> Iterator[Paper]:
        ledgers = self._runner.store.ledgers
        for listing in ledgers.listings(review_id, ("unscreened", "set_aside", "filtered")):
            if awaits_score(listing):
                yield ledgers.paper(listing.text)
