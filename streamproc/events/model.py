"""What a review asks of its model, and what the model says about itself and its scores."""

from typing import Annotated, Literal, TypedDict

from pydantic import ConfigDict, Field

from streamproc.events.wire import Event

ModelKind = Literal["blend", "neighbours", "centroid", "multi-feature", "embeddings"]


class ModelSettings(Event):
    """How one review's model is built."""

    model_config = ConfigDict(extra="forbid")

    model: ModelKind = "blend"
    recall_target: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The share of relevant papers that the threshold should let through."""
    stop_words: Literal["drop", "keep"] = "drop"
    numbers: Literal["drop", "keep"] = "drop"
    word_forms: Literal["words", "stems", "lemmas"] = "stems"
    encoder: str = "Xenova/all-MiniLM-L6-v2"
    """For `embeddings`: a sentence encoder, by its name on the Hugging Face hub or its folder."""
    audit_share: Annotated[float, Field(ge=0, le=0.25)] = 0.05
    """The most of the reading that is a random sample from below the threshold, by which recall is measured."""


class Outlook(Event):
    """What to expect of a model at its threshold. A figure is null when there is too little to tell."""

    threshold: float | None = None
    """The score from which a paper is sent."""
    recall: float | None = None
    recall_interval: tuple[float, float] | None = None
    """A 90% interval for the recall of the next update, taken to add half as many includes as the review has."""
    sent_per_thousand: float | None = None
    """The reading load: recommendations for each thousand papers like those seen so far."""
    caveat: str = ""
    """In plain words, what may be missed or why a figure is missing."""


# These two are dictionaries because every hit has four of them, and as models they took a tenth of its cost.
class Neighbour(TypedDict):
    """One of the review's includes that is close to the paper."""

    id: str
    title: str
    similarity: float


class Reasons(TypedDict):
    """Why a paper scored as it did."""

    nearest: list[Neighbour]
    """The nearest includes, closest first."""
    terms: list[str]
    """The paper's words that weighed most, heaviest first."""


class MeasuredRecall(Event):
    """How much of what is relevant the review's models have let through, by the decisions made so far."""

    recall: float
    """The share of relevant papers that passed the threshold, among all that the models scored."""
    interval: tuple[float, float]
    """A 90% interval for `recall`."""
    missed: int
    """The relevant papers of the stream that nobody has seen, as estimated."""
    missed_interval: tuple[int, int]
    sent: int
    """The decided papers that the stream sent."""
    sent_included: int
    audited: int
    """The decided papers of the audit sample."""
    audit_included: int
    other_included: int
    """The includes that came by another route, and were scored before they were decided."""
    other_below: int
    """Those of them that were below the threshold."""
    known_missed: int
    """The includes below the threshold that people came upon: among the near misses, or in a list of decisions."""
    miss_factor: float
    """The odds of a miss are probably at least this multiple of those that the models expected, or else it is 1."""
    in_doubt: bool
    """Whether recall is probably below the target."""


def chance_in_words(chance: float | None) -> str:
    """Nearly every audit paper is in the lowest band, as are about half of the papers that pass the threshold."""
    if chance is None:
        return ""
    return next(words for least, words in _BANDS if chance >= least)


_BANDS = (
    (0.5, "Likely: most papers like this are included"),
    (0.25, "Promising: about 1 in 3 papers like this is included"),
    (0.1, "Possible: about 1 in 6 papers like this is included"),
    (0, "Unlikely: fewer than 1 in 10 papers like this is included"),
)
