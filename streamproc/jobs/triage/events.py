"""Papers sorted into review groups on `triage`, what people say of that, and how the classifiers are chosen."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from streamproc.cells.values import cell, heading, list_in
from streamproc.events.jobs import RecordKind
from streamproc.events.paper import Paper
from streamproc.events.wire import FORMAT_VERSION, Event
from streamproc.jobs.feedback import Feedback

MOST_RECIPES = 200

_LABEL_HEADINGS = "labels groups reviewgroups reviewgroup group crg crgs categories category classes class label"

Action = Literal["keep", "consider", "discard"]
Algorithm = Literal["svm", "logistic", "ridge"]
Group = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(cell)]
Share = Annotated[float, Field(gt=0, lt=1)]
Cost = Annotated[float, Field(ge=1e-4, le=1e3)]
Power = Annotated[float, Field(ge=0, le=2)]


class LabelledPaper(Event):
    """A paper with all the groups that it belongs to, which may be none."""

    paper: Paper
    labels: Annotated[tuple[Group, ...], BeforeValidator(list_in)] = ()


def labels_in(row: Mapping[str, Any]) -> list[str]:
    """The groups that a table's row names, under `labels` or another usual heading."""
    values = {heading(str(name)): value for name, value in row.items()}
    return list_in(next((values[name] for name in _LABEL_HEADINGS.split() if name in values), ""))


class Correction(Feedback):
    """A person says whether a paper belongs to a group. The latest on a paper and a group stands."""

    group: Group
    action: Literal["keep", "discard", "undo"]

    def answer(self) -> tuple[str, bool | None]:
        return self.group.casefold(), None if self.action == "undo" else self.action == "keep"


class GroupVerdict(Event):
    group: str
    score: Annotated[float, Field(ge=0, le=1)]
    """The probability that the paper belongs to the group."""
    action: Action


class TriagedPaper(Event):
    """One paper's verdict for every group."""

    id: str
    """A hash of the paper and the model's id, so a repeat has the same one."""
    paper: Paper
    model_id: str
    verdicts: tuple[GroupVerdict, ...]


class Recipe(Event):
    """One way to fit one group's classifier."""

    algorithm: Algorithm
    cost: Cost
    balance: Power
    scaling: Power


class Grid(Event):
    """Every combination of these values is tried. A single value may stand for a list."""

    model_config = ConfigDict(extra="forbid")

    algorithm: Annotated[tuple[Algorithm, ...], Field(min_length=1)] = ("svm",)
    cost: Annotated[tuple[Cost, ...], Field(min_length=1)] = (0.1,)
    """What an error costs, against large weights: scikit-learn's C."""
    balance: Annotated[tuple[Power, ...], Field(min_length=1)] = (0.5,)
    """At 0 every paper weighs the same. At 1 a group's papers together weigh as much as the rest."""
    scaling: Annotated[tuple[Power, ...], Field(min_length=1)] = (0.8,)
    """Terms are scaled by their naive Bayes log-ratio to this power."""

    @model_validator(mode="before")
    @classmethod
    def _accept_single_values(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value if isinstance(value, list | tuple) else [value] for name, value in fields.items()}


_DEFAULT_GRID: Any = (
    {"algorithm": "svm", "cost": [0.05, 0.1], "scaling": [0.7, 1]},
    {"algorithm": "logistic", "cost": 1},
    {"algorithm": "ridge", "cost": 0.05},
)


class TriageSettings(Event):
    """How classifiers are chosen and where their thresholds go."""

    model_config = ConfigDict(extra="forbid", validate_default=True)

    format_version: int = FORMAT_VERSION
    min_recall: Annotated[float, Field(gt=0, le=1)] = 0.95
    """Classifiers are compared by their precision at this recall."""
    group_min_recall: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(default_factory=dict)
    """The groups that need another."""
    keep_precision: Share = 0.95
    discard_recall: Share = 0.99
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.8
    """How sure it must be, given so few held-out papers, that a threshold meets its target."""
    folds: Annotated[int, Field(ge=2, le=20)] = 5
    grid: Annotated[
        tuple[Grid, ...], Field(min_length=1), BeforeValidator(lambda grid: [grid] if isinstance(grid, dict) else grid)
    ] = _DEFAULT_GRID

    @model_validator(mode="after")
    def _limit_search(self) -> Self:
        if sum(prod(len(values) for _, values in grid) for grid in self.grid) > MOST_RECIPES:
            raise ValueError(f"the grid has more than {MOST_RECIPES} combinations: list fewer values")
        return self

    def recipes(self) -> list[Recipe]:
        combinations = (values for g in self.grid for values in product(g.algorithm, g.cost, g.balance, g.scaling))
        return [Recipe(algorithm=a, cost=c, balance=b, scaling=s) for a, c, b, s in dict.fromkeys(combinations)]


class RecipeTrial(Recipe):
    """How one recipe did for one group, on held-out papers."""

    precision: float | None
    """At the group's minimum recall. Null if none of its papers could be held out."""
    chosen: bool


class Thresholds(Event):
    """Where a group's actions change, and how that went on held-out papers. Null where no threshold is supported."""

    keep_from: float | None
    discard_below: float | None
    keep_precision: float | None
    keep_recall: float | None
    discarded: float | None
    """The share of all papers."""
    discard_recall: float | None
    """The share of the group's papers that were not discarded."""


class GroupReport(Event):
    group: str
    papers: int
    min_recall: float
    trials: tuple[RecipeTrial, ...]
    thresholds: Thresholds
    title_thresholds: Thresholds
    """For papers without an abstract."""
    note: str
    """In plain words, why a threshold is missing."""


class TriageReport(Event):
    """What one training learnt from, what it tried and what it chose."""

    settings: TriageSettings
    papers: int
    papers_without_text: int
    """They were left out."""
    corrections: int
    corrections_without_text: int
    """They name an unknown paper by id alone, and were left out."""
    groups: tuple[GroupReport, ...]


LABELLED_PAPERS = RecordKind("LabelledPaper", LabelledPaper)
CORRECTIONS = RecordKind("Correction", Correction)
SETTINGS = RecordKind("TriageSettings", TriageSettings)
