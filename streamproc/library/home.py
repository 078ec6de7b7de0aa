"""Reads the reviews of a home, or of a Kafka installation, as the commands do."""

from datetime import date
from os import PathLike
from typing import Any, Self

from streamproc.errors import UserError
from streamproc.events.wire import plain
from streamproc.formats.frames import Papers, papers_of
from streamproc.library.labels import LABELS
from streamproc.library.replays import first_day
from streamproc.review.stages import STAGES, abstract_stage, is_among
from streamproc.runners.opening import open_runner
from streamproc.runners.runner import Runner
from streamproc.settings import load_settings
from streamproc.wording import warnings_in

_GROUPS = ("all", "awaiting", "full_text")


class Home:
    """Open it in a `with` block, or close it. Each call sees what has been done since the last.

    Without a `path`, it is the one that the commands use. `settings` are theirs too, such as `broker`.
    """

    def __init__(self, path: str | PathLike[str] | None = None, **settings: Any) -> None:
        chosen = load_settings(home=path, **settings)
        if not chosen.broker and not (chosen.home.is_dir() and any(chosen.home.iterdir())):
            raise UserError(f"There is no home at {chosen.home}. `streamproc review add` makes one.")
        self._runner = open_runner(chosen)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._runner.close()

    def reviews(self) -> list[str]:
        return [review.id for review in self._current().store.ledgers.reviews()]

    def review(self, review_id: str) -> dict[str, Any]:
        """Its question and settings, the counts of its report, what its model expects, and its measured recall."""
        from streamproc.desk.missing import measured_recall
        from streamproc.report.versions import numbers

        runner = self._current()
        review, card = runner.store.ledgers.review(review_id), runner.store.models.cards().get(review_id)
        measured = measured_recall(runner.store, review_id)
        return review.model_dump(include={"id", "title", "criteria", "settings"}) | {
            "counts": numbers(runner, review_id, None),
            "outlook": card and card.outlook.model_dump() | {"threshold": card.threshold},
            "measured_recall": measured and measured.model_dump(),
        }

    def papers(self, review_id: str, stage: str = "all") -> list[dict[str, Any]]:
        """Best score first. Each has a `stage`, `phase`, `score`, `chance`, `warnings` and its abstract's `label`."""
        if stage not in (*_GROUPS, *STAGES):
            raise UserError(f"There is no stage {stage!r}. Choose one of: {', '.join((*_GROUPS, *STAGES))}.")
        ledgers = self._current().store.ledgers
        return [
            plain(paper)
            | {
                "stage": listing.stage,
                "phase": listing.phase,
                "label": LABELS.get(abstract_stage(listing.phase, listing.stage)),
                "score": listing.score and listing.score.value,
                "chance": listing.score and listing.score.chance,
                "warnings": warnings_in(ledgers.notices_on(listing)),
            }
            for listing, paper in ledgers.listed(ledgers.review(review_id).id)
            if is_among(listing, [stage])
        ]

    def near_misses(self, review_id: str, limit: int = 100) -> list[dict[str, Any]]:
        """The papers that fell just short of the threshold, closest first."""
        from streamproc.desk.missing import near_miss_columns, near_misses

        store = self._current().store
        return [plain(one.paper) | near_miss_columns(store, one) for one in near_misses(store, review_id, limit)]

    def backtest(
        self, review_id: str, *, before: date | str | int | None = None, stream: Papers = (), **settings: Any
    ) -> dict[str, Any]:
        """As `streamproc backtest`. `settings`, such as `recall_target`, replace the review's own."""
        from streamproc.desk import backtest
        from streamproc.evaluation.account import figures

        [changes] = backtest.variants(**{name: [value] for name, value in settings.items()})
        result = backtest.backtest(self._current(), review_id, first_day(before), changes, papers_of(stream))
        return figures(result, backtest.notices_on_missed(self._runner.store, result))

    def _current(self) -> Runner:
        self._runner.settle()
        self._runner.catch_up()
        return self._runner
