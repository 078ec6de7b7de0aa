"""What the boxes of a PRISMA 2020 flow diagram say (Page et al. 2021, BMJ 372:n71).

The labels are the statement's own. Any other line appears only where the figure would not add up without it.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from streamproc.events.source import Source
from streamproc.review.counts import Counts, SourceCount
from streamproc.review.inclusion import Inclusion
from streamproc.review.searches import METHOD_NAMES, OF_DATABASES, is_search, records_by_name

Row = Literal["identified", "screened", "sought", "assessed"]

_MOST_PARTS = 12


class Line(NamedTuple):
    label: str
    n: int | None = None
    """None for a heading."""
    level: int = 0


Box = list[Line]


class Step(NamedTuple):
    """A box on an arm's main line, and those by which records leave it."""

    box: Box
    leaving: list[Box]


class Arm(NamedTuple):
    heading: str
    steps: dict[Row, Step]


class Flow(NamedTuple):
    previous: list[Box]
    """The previous version's studies, and what has become of them. Empty unless the review is an update."""
    arms: list[Arm]
    included: list[Box]

    def lines(self) -> Iterator[tuple[str, str, int]]:
        """Each number, with the heading of its column and its label in full."""
        columns = [("Previous studies", self.previous)]
        columns += [
            (arm.heading, [box for step in arm.steps.values() for box in (step.box, *step.leaving)])
            for arm in self.arms
        ]
        for heading, boxes in (*columns, ("Included", self.included)):
            path: list[str] = []
            for label, count, level in (line for box in boxes for line in box):
                path[level:] = [label.removesuffix(":")]
                if count is not None:
                    yield heading, ": ".join(path), count


def flow_of(counts: Counts, logged: Sequence[SourceCount], sources: Sequence[Source], since: int | None) -> Flow:
    """`logged` are the lines of the period's search log, and `since` the version with which the period starts."""
    inclusion = counts.inclusion
    is_update = bool(since or inclusion.previous_studies or inclusion.reconsidered_reports)
    what = "new studies" if is_update else "studies"
    other_ids = {source.id for source in sources if source.search.method not in OF_DATABASES}
    of_databases, of_others = counts.of_sources({one.id for one in sources} - other_ids), counts.of_sources(other_ids)
    searches = [one for one in logged if one.records or is_search(one.source)]
    arms = [Arm(f"Identification of {what} via databases and registers", _steps(of_databases, searches, since, False))]
    if of_others.counted or any(one.source.id in other_ids for one in searches):
        arms.append(Arm(f"Identification of {what} via other methods", _steps(of_others, searches, since, True)))
    if not is_update:
        studies, reports = inclusion.total
        included = [Line("Studies included in review", studies), Line("Reports of included studies", reports)]
        return Flow([], arms, [included])
    return Flow(_previous(inclusion), arms, _included(inclusion))


def _steps(counts: Counts, sources: Sequence[SourceCount], since: int | None, is_other: bool) -> dict[Row, Step]:
    identified = [Line("Records identified from:")]
    for method, name in METHOD_NAMES.items():
        parts = records_by_name(sources, method)
        if (method not in OF_DATABASES) == is_other and (parts or method != "other"):
            identified += [Line(name, sum(count for _, count in parts), 1)]
            identified += [] if is_other else _parts(parts, "Other sources", 2)
    identified += _some(Line(f"Records carried over from version {since}", counts.carried_over["abstract"]))
    removed = [
        Line("Records removed before screening:"),
        Line("Duplicate records removed", counts.duplicates, 1),
        Line("Records marked as ineligible by automation tools", counts.filtered, 1),
        Line("Records removed for other reasons", counts.set_aside, 1),
        *_some(Line("Left unread when screening was stopped", counts.set_aside, 2)),
    ]
    if is_other:  # PRISMA has no such box in this arm
        removed = [removed[0], *parts_removed] if (parts_removed := _some(*removed[1:])) else []
    steps: dict[Row, Step] = {
        "identified": Step(identified, _boxes(removed, _some(Line("Records awaiting a decision", counts.undecided))))
    }
    if not is_other or counts.excluded or not counts.has_full_text:
        steps["screened"] = Step(
            [Line("Records screened", counts.screened)], [[Line("Records excluded", counts.excluded)]]
        )
    return steps | _full_text_steps(counts, since) if counts.has_full_text else steps


def _full_text_steps(counts: Counts, since: int | None) -> dict[Row, Step]:
    carried = _some(Line(f"Of which carried over from version {since}", counts.carried_over["full-text"], 1))
    unassessed = _some(Line("Reports awaiting assessment", counts.undecided_full_text))
    reasons = _parts(counts.tallied_reasons("full-text"), "Other reasons", 1)
    ongoing, awaiting = counts.studies_that_are("ongoing"), counts.studies_that_are("awaiting")
    apart = _some(
        Line("Reports of ongoing studies", ongoing.reports),
        Line("Studies", ongoing.studies, 1),
        Line("Reports of studies awaiting classification", awaiting.reports),
        Line("Studies", awaiting.studies, 1),
    )
    return {
        "sought": Step(
            [Line("Reports sought for retrieval", counts.sought), *carried],
            _boxes([Line("Reports not retrieved", counts.not_retrieved)], unassessed),
        ),
        "assessed": Step(
            [Line("Reports assessed for eligibility", counts.assessed)],
            _boxes([Line("Reports excluded", counts.excluded_full_text), *reasons], apart),
        ),
    }


def _previous(inclusion: Inclusion) -> list[Box]:
    before = [
        Line("Studies included in previous version of review", inclusion.previous.studies),
        Line("Reports of studies included in previous version of review", inclusion.previous.reports),
    ]
    changes = _some(
        Line("Studies no longer included", len(inclusion.dropped_studies)),
        Line("Reports no longer included", len(inclusion.dropped_reports)),
        Line("Studies included on reconsideration", len(inclusion.reconsidered_studies)),
        Line("Reports included on reconsideration", len(inclusion.reconsidered_reports)),
        Line("Studies merged into others", max(-inclusion.regrouped, 0)),
        Line("Studies split from others", max(inclusion.regrouped, 0)),
    )
    return _boxes(before, changes)


def _included(inclusion: Inclusion) -> list[Box]:
    new, total = inclusion.new, inclusion.total
    return [
        [
            Line("New studies included in review", new.studies),
            Line("Reports of new included studies", new.reports),
            *_some(Line("New reports of previously included studies", len(inclusion.further_reports))),
        ],
        [
            Line("Total studies included in review", total.studies),
            Line("Reports of total included studies", total.reports),
        ],
    ]


def _parts(parts: Sequence[tuple[str, int]], rest: str, level: int) -> list[Line]:
    """The report's tables have them all."""
    if len(parts) > _MOST_PARTS:
        parts = [*parts[: _MOST_PARTS - 1], (rest, sum(count for _, count in parts[_MOST_PARTS - 1 :]))]
    return [Line(label, count, level) for label, count in parts]


def _some(*lines: Line) -> Box:
    return [line for line in lines if line.n]


def _boxes(*boxes: Box) -> list[Box]:
    return [box for box in boxes if box]
