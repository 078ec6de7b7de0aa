"""Test papers in groups, by the age of their grant or by any column, to see whom a method serves worse."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from streamproc.cells.values import cell, heading
from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.jobs.grants.catalogue import in_years, published
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.labels import LinkedPaper

GRANT_AGE = "grant age"
_AGES = {2: "0 to 2 years", 4: "2 to 4 years", 6: "4 to 6 years", 10_000: "6 years or more"}
_UNKNOWN = "unknown"
_MOST_GROUPS = 20


def break_down(
    column: str, papers: Sequence[LinkedPaper], rows: Mapping[str, Mapping[str, Any]], grants: Mapping[str, Grant]
) -> dict[str, list[int]]:
    """The places of each group's papers. One with two grants may be in two groups. The smallest groups are pooled."""
    groups: dict[str, set[int]] = defaultdict(set)
    headings: dict[str, str] = {}
    for place, known in enumerate(papers):
        for grant in (grants[id_] for id_ in known.grants):
            columns = _columns(known.paper, rows[known.paper.id], grant)
            headings |= {heading(name): name for name, _ in columns}
            values = (cell(value) for name, value in columns if heading(name) == heading(column))
            groups[next(filter(None, values), _UNKNOWN)].add(place)
    if heading(column) not in headings:
        choices = ", ".join(sorted(headings.values()))
        raise UserError(
            f"neither the papers nor the grants have a column {column!r}: "
            f"choose from {choices:.500}, or give a FILE that has it"
        )
    largest = sorted(groups, key=lambda name: (-len(groups[name]), name))
    shown = {name: sorted(groups[name]) for name in sorted(largest[:_MOST_GROUPS])}
    if rest := {place for name in largest[_MOST_GROUPS:] for place in groups[name]}:
        shown["all others"] = sorted(rest)
    return shown


def _columns(paper: Paper, row: Mapping[str, Any], grant: Grant) -> list[tuple[str, Any]]:
    """Where a paper and its grant have a column of one name, the paper's comes first."""
    age = published(paper) - in_years(grant.start)
    return [
        (GRANT_AGE, next((name for limit, name in _AGES.items() if age < limit), _UNKNOWN)),
        *row.items(),
        *((name, getattr(paper, name)) for name in ("year", "journal", "language", "publication_types")),
        *grant.columns.items(),
        *((name, getattr(grant, name)) for name in ("institution", "holders", "start", "end")),
    ]
