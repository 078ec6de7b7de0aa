"""Runs the look-back stage over the papers that a runner retains."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from streamproc.events.inbox import Rescored
from streamproc.events.paper import Paper
from streamproc.events.topics import Topic
from streamproc.review.arrivals import awaits_score
from streamproc.runners.crashes import CrashGuard, is_outage, log
from streamproc.runners.runner import Runner
from streamproc.runners.schedule import Schedule
from streamproc.stages.look_back import LookBackPass

_AT_ONCE = 2_000
_PUBLISHED_AT_ONCE = 500
_PUBLISHED_BESIDE_VOTES = 50
"""On the embedded runner a vote waits for one lot to be stored, so lots are small once anyone is screening."""
_REST_BESIDE_VOTES_SECONDS = 0.06
"""Several times as long as a small lot takes, so that most votes wait for none."""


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
        one_pass, votes_before = LookBackPass(releases), self._votes()
        for review_id in (release.card.review_id for release in releases):
            held = self._held(review_id)
            while papers := list(islice(held, _AT_ONCE)):
                self._publish(iter(_rescored(one_pass, review_id, papers)), votes_before)
        guard = CrashGuard(self._runner, "look-back", one_pass.candidates)
        # The replay takes its end now, after the models are durable. A scorer reads `models` to the end before it
        # scores, so every paper is covered by one or the other.
        for records in self._runner.replay(Topic.PAPERS, "Looking back"):
            guarded = guard.run(records)
            self._runner.publish([*chain.from_iterable(guarded.results), *guarded.set_aside])
        self._runner.publish(one_pass.finished())
        self._finished |= {release.card.review_id: release.card.version for release in releases}
        return True

    def _votes(self) -> int:
        return self._runner.store.ledgers.outcomes().get("decisions_applied", 0)

    def _publish(self, rescored: Iterator[Rescored], votes_before: int) -> None:
        while self._votes() == votes_before and (lot := list(islice(rescored, _PUBLISHED_AT_ONCE))):
            self._runner.publish(lot)
        while lot := list(islice(rescored, _PUBLISHED_BESIDE_VOTES)):
            time.sleep(_REST_BESIDE_VOTES_SECONDS)
            self._runner.publish(lot)

    def _held(self, review_id: str) -> Iterator[Paper]:
        ledgers = self._runner.store.ledgers
        for listing in ledgers.listings(review_id, ("unscreened", "set_aside", "filtered")):
            if awaits_score(listing):
                yield ledgers.paper(listing.text)


def _rescored(one_pass: LookBackPass, review_id: str, papers: list[Paper]) -> list[Rescored]:
    """A paper that crashes the scorer stays where it is in the review, with the score that it has."""
    try:
        return one_pass.rescore(review_id, papers)
    except Exception as error:
        if is_outage(error):
            raise
        if len(papers) == 1:
            log.error("Paper %r of review %r could not be scored again", papers[0].id, review_id, exc_info=error)
            return []
    half = len(papers) // 2
    return _rescored(one_pass, review_id, papers[:half]) + _rescored(one_pass, review_id, papers[half:])
