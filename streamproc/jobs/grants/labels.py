"""What is known of papers' grants: from a file, from their funding text, and from people's decisions."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from streamproc.cells.values import cell, heading, items_of
from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.jobs.feedback import Answers, standing
from streamproc.jobs.grants.catalogue import published
from streamproc.jobs.grants.funding import GrantNumbers

_GRANT_HEADINGS = frozenset(
    heading(f"{thing} {word}{plural}")
    for thing in ("grant", "award")
    for word in ("", "id", "number", "no", "reference")
    for plural in ("", "s")
)


@dataclass(frozen=True)
class FundedPaper:
    paper: Paper
    grants: tuple[str, ...] = ()
    """Ids or numbers. None means that they are not known."""
    columns: Mapping[str, Any] = field(default_factory=dict)
    """The paper's row in its file, by which an evaluation can be broken down."""


class LinkedPaper(NamedTuple):
    paper: Paper
    grants: set[str]
    """Its imported grants."""
    rejected: set[str]
    is_complete: bool
    """Whether every other grant is taken to be wrong."""

    @property
    def is_orphan(self) -> bool:
        return self.is_complete and not self.grants


def funded_papers(rows: Iterable[tuple[Paper, Mapping[str, Any]]]) -> list[FundedPaper]:
    """Each paper with the grants that its row names, as a list or as text with commas or semicolons between."""
    papers = []
    for paper, row in rows:
        named = cell([items_of(value) for name, value in row.items() if heading(name) in _GRANT_HEADINGS])
        papers.append(FundedPaper(paper, tuple(filter(None, map(str.strip, re.split(r"[;,|\n]", named)))), row))
    return papers


def label(papers: Iterable[FundedPaper], answers: Answers, numbers: GrantNumbers) -> list[LinkedPaper]:
    """The papers of which something is known, once each, earliest first."""
    named: dict[tuple[str, str], tuple[Paper, set[str]]] = {}
    for funded in papers:
        # With the title, because two files may both number their rows from one.
        named.setdefault((funded.paper.id, funded.paper.title), (funded.paper, set()))[1].update(funded.grants)
    labelled = []
    for paper, labels in named.values():
        said = standing(answers, paper)
        rejected = numbers.named_by(grant for grant, confirmed in said.items() if not confirmed)
        labels |= {*numbers.cited_in(paper.funding), *(grant for grant, confirmed in said.items() if confirmed)}
        found = numbers.named_by(labels)
        is_complete = bool(found - rejected or (labels and not found))
        if (is_complete or rejected) and (paper.has_text or paper.authors):
            labelled.append(LinkedPaper(paper, found - rejected, rejected, is_complete))
    if not any(known.grants for known in labelled):
        raise UserError(_why_none(sorted({label for _, labels in named.values() for label in labels})))
    return sorted(
        labelled, key=lambda known: (np.nan_to_num(published(known.paper)), known.paper.id, known.paper.title)
    )


def _why_none(labels: list[str]) -> str:
    if not labels:
        return "no paper names its grant: add a `grants` column with the ids of the imported grants"
    return (
        f"no paper with text or authors names an imported grant (one names {labels[0]!r:.60}): "
        "use the ids of the grants file, or add the missing grants with `streamproc grants import FILE`"
    )
