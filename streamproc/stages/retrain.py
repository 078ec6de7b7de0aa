"""Retrain: when a review's model is rebuilt, and what its successor says about itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal, NamedTuple

from streamproc.errors import UserError
from streamproc.events.entries import Listing, ReviewState
from streamproc.events.inbox import Rescored
from streamproc.events.model import ModelSettings, Outlook
from streamproc.events.outputs import Alert, ModelCard
from streamproc.events.paper import Paper
from streamproc.events.wire import digest
from streamproc.stages.background import is_outgrown, is_young
from streamproc.stages.release import Release, names_of

if TYPE_CHECKING:
    from streamproc.scoring.training import Background

Cause = Literal["revised", "background", "labels", "waited", "age"]
Problem = Literal["training_failed", "worse_model", "outlook_changed", "recall_in_doubt"]

FEWEST_TO_TEST = 5
"""A model of fewer includes promises so little that its misses say nothing of later ones."""
MAX_AGE = timedelta(days=30)
NOTHING_TO_LEARN = "Nothing is recommended until the review has a title, criteria or an include with text."


@dataclass(frozen=True)
class Policy:
    labels: int
    share: float
    wait: timedelta

    def cause(
        self,
        review: ReviewState,
        card: ModelCard | None,
        first_new_label: datetime | None,
        background: int,
        now: datetime,
    ) -> Cause | None:
        """Why the review's model should be rebuilt now, if it should."""
        if review.importing:
            return None
        if card is None or card.revision < review.revision:
            return "revised"
        if review.archived:
            return None
        if is_outgrown(card, background):
            return "background"
        enough = 1 if card.threshold is None else max(self.labels, self.share * (card.includes + card.excludes))
        if review.label_changes - card.label_changes >= enough:
            return "labels"
        if first_new_label and now - first_new_label >= self.wait:
            return "waited"
        return "age" if now - card.time >= MAX_AGE else None


class Labelled(NamedTuple):
    includes: Sequence[Paper]
    excludes: Sequence[Paper]
    scored: Sequence[Listing] = ()
    """The decided papers that a model had scored, from which recall is measured."""
    only_likely: Collection[str] = ()
    """The review's own sources that the threshold applies to."""


def retrain(
    review: ReviewState,
    labelled: Labelled,
    previous: Release | None,
    background: Background,
    background_size: int,
    now: datetime,
) -> tuple[Release, list[Alert]]:
    # Loaded here, since `Policy` is consulted by commands that never train.
    from streamproc.scoring.changes import changed_outlook, regression
    from streamproc.scoring.model import Model
    from streamproc.scoring.training import ReviewEvidence, train
    from streamproc.stages.measuring import in_words, measure, miss_factor

    version = previous.card.version + 1 if previous else 1
    problems: dict[Problem, str] = {}
    includes, excludes = ([paper for paper in papers if paper.has_text] for papers in labelled[:2])
    settings = review.settings
    factor = miss_factor(labelled.scored, settings.recall_target)
    evidence = ReviewEvidence(review.title, review.criteria, includes, excludes, factor)
    try:
        model = None if review.archived else train(evidence, background, settings)
    except UserError as error:  # a review without a model would miss papers, so it gets the default one
        problems["training_failed"] = f"The default model stands in for {settings.model!r}: {error}"
        settings = ModelSettings(recall_target=settings.recall_target, audit_share=settings.audit_share)
        model = train(evidence, background, settings)

    comparable = previous and previous.model and not is_outgrown(previous.card, background_size)
    if model and previous and comparable:
        worse = regression(Model.from_bytes(previous.model), model, evidence)
        if worse:
            problems["worse_model"] = f"Model {version} is worse than model {version - 1}. {worse}"
        if previous.card.settings == settings and (change := changed_outlook(previous.card.outlook, model.outlook)):
            problems["outlook_changed"] = f"Model {version} differs much from model {version - 1}. {change}"

    measured = measure(labelled.scored, settings.recall_target, labelled.only_likely) if model else None
    in_doubt = bool(measured and measured.in_doubt)
    if measured and in_doubt and not (previous and previous.card.recall_in_doubt):
        problems["recall_in_doubt"] = (
            f"Recall is probably below the target of {settings.recall_target:.0%}. {in_words(measured)}"
        )

    textless = (paper for papers in labelled[:2] for paper in papers if not (paper.has_text or review.archived))
    wanted = sorted({name for paper in textless for name in names_of(paper)})
    missed_some = previous is None or _may_have_missed(previous, review, wanted, background_size, model is not None)
    missed_some |= "recall_in_doubt" in problems  # the threshold may now be lower
    card = ModelCard(
        review_id=review.id,
        version=version,
        time=now,
        settings=settings,
        threshold=model.threshold if model else None,
        outlook=model.outlook if model else Outlook(caveat="" if review.archived else NOTHING_TO_LEARN),
        includes=len(includes),
        excludes=len(excludes),
        background=background_size,
        revision=review.revision,
        label_changes=review.label_changes,
        recall_in_doubt=in_doubt,
        look_back=previous.card.look_back if previous and not missed_some else version,
    )
    alerts = [
        Alert(id=digest(review.id, kind, str(version)), kind=kind, message=message, time=now, review_id=review.id)
        for kind, message in problems.items()
    ]
    return Release(card, wanted, model.to_bytes() if model else b""), alerts


def carried_over(
    review: ReviewState, previous: Release | None, background_size: int, now: datetime, cause: str
) -> tuple[Release, list[Alert]]:
    """After a training that crashed: the previous model as the next version, so that it is tried again only later."""
    version = previous.card.version + 1 if previous else 1
    card = ModelCard(
        review_id=review.id,
        version=version,
        time=now,
        settings=previous.card.settings if previous else review.settings,
        threshold=previous.card.threshold if previous else None,
        outlook=previous.card.outlook if previous else Outlook(caveat="Its training crashed."),
        includes=previous.card.includes if previous else 0,
        excludes=previous.card.excludes if previous else 0,
        background=background_size,
        revision=review.revision,
        label_changes=review.label_changes,
        look_back=version,
    )
    outcome = "the last model stays in use" if card.threshold is not None else "nothing is recommended yet"
    message = f"The training of model {version} crashed, so {outcome}: {cause}"
    alert_id = digest(review.id, "training_failed", str(version))
    alert = Alert(id=alert_id, kind="training_failed", message=message, time=now, review_id=review.id)
    return (previous._replace(card=card) if previous else Release(card, [], b"")), [alert]


def scores_before_learning(previous: Release, includes: Sequence[Paper]) -> list[Rescored]:
    """What the outgoing model makes of includes that came already decided, before its successor learns them."""
    from streamproc.stages.score import Scorer

    card, papers = previous.card, [paper for paper in includes if paper.has_text]
    if not papers or card.includes < FEWEST_TO_TEST:
        return []
    scores = zip(papers, Scorer([previous]).scores_for(card.review_id, papers), strict=True)
    return [
        Rescored(review_id=card.review_id, key=one.id, score=score, revision=card.revision) for one, score in scores
    ]


def _may_have_missed(previous: Release, review: ReviewState, wanted: list[str], background: int, scores: bool) -> bool:
    """Whether papers went by that the previous model should have claimed, had it known what this one does."""
    card = previous.card
    return (
        card.revision < review.revision
        or (scores and card.threshold is None)
        # Any growth counts: a scorer may have seen more of it than the trainer, and set the model aside.
        or (is_young(card) and background > card.background)
        or not set(wanted) <= set(previous.wanted)
    )
