"""Labelled papers and corrections as one table of papers by groups."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import digest
from streamproc.jobs.feedback import answers_of, standing
from streamproc.jobs.triage.events import Correction, LabelledPaper

MOST_GROUPS = 1_000


class LabelTable(NamedTuple):
    papers: list[Paper]
    groups: list[str]
    labels: NDArray[np.int8]
    """1 if the paper belongs to the group, -1 if it does not, and 0 if nobody has said."""
    sampled: NDArray[np.bool_]
    """Whether the paper is from the labelled file. People correct mostly mistakes, so the rest are no fair test."""
    papers_without_text: int
    corrections: int
    corrections_without_text: int


def gather(labelled: Iterable[LabelledPaper], corrections: Iterable[Correction]) -> LabelTable:
    """Records with the same text are one paper, so that none is tested on itself. Their order does not matter."""
    records = list(labelled)
    papers: dict[str, Paper] = {}
    labels_of: dict[str, set[str]] = {}
    text_of_id: dict[str, str] = {}
    for record in sorted(records, key=lambda record: (record.paper.id, record.paper.journal)):
        if record.paper.has_text:
            text = text_of_id[record.paper.id] = _text_key(record.paper)
            papers.setdefault(text, record.paper)
            labels_of.setdefault(text, set()).update(record.labels)

    usable: dict[tuple[str, str], bool] = {}
    without_text = 0
    for paper, group, belongs in _corrected(list(corrections)):
        if text := _text_key(paper) if paper.has_text else text_of_id.get(paper.id, ""):
            papers.setdefault(text, paper)
            usable[text, group] = belongs
        else:
            without_text += 1

    named = _groups_named(sorted(set().union(*labels_of.values())), [group for _, group in usable])
    groups = sorted({group for names in named.values() for group in names})
    _check(len(labels_of), len(groups))
    rows = {text: row for row, text in enumerate(sorted(papers))}
    columns = {group: column for column, group in enumerate(groups)}
    labels = np.zeros((len(rows), len(groups)), np.int8)
    for text, own in labels_of.items():
        labels[rows[text]] = -1
        labels[rows[text], [columns[group] for label in own for group in named[label]]] = 1
    for (text, name), belongs in usable.items():
        labels[rows[text], [columns[group] for group in named[name]]] = 1 if belongs else -1
    return LabelTable(
        papers=[papers[text] for text in rows],
        groups=groups,
        labels=labels,
        sampled=np.array([text in labels_of for text in rows]),
        papers_without_text=sum(not record.paper.has_text for record in records),
        corrections=len(usable),
        corrections_without_text=without_text,
    )


def _corrected(corrections: list[Correction]) -> Iterator[tuple[Paper, str, bool]]:
    """Each paper and group on which a correction stands. One by id alone is of the papers that came with that id."""
    answers, spellings = answers_of(corrections), {one.group.casefold(): one.group for one in corrections}
    known = {one.paper.id for one in corrections if one.paper.has_text}
    named = (one.paper for one in corrections if one.paper.has_text or one.paper.id not in known)
    for paper in {(paper.id, _text_key(paper)): paper for paper in named}.values():
        yield from ((paper, spellings[group], belongs) for group, belongs in standing(answers, paper).items())


def _text_key(paper: Paper) -> str:
    return digest(paper.title.strip().casefold(), paper.abstract.strip().casefold())


def _groups_named(labels: list[str], corrected: list[str]) -> dict[str, list[str]]:
    """The groups that each label names, whatever its case.

    "Pain, Palliative Care" is one group and "C01, C04" is two. A comma parts single words, or names also seen alone.
    """
    seen = {label.casefold() for label in labels}
    spellings: dict[str, str] = {}
    named = {}
    for label in [*labels, *corrected]:
        parts = [part.strip() for part in label.split(",") if part.strip()]
        is_list = all(" " not in part or part.casefold() in seen for part in parts)
        named[label] = [spellings.setdefault(name.casefold(), name) for name in (parts if is_list else [label])]
    return named


def _check(papers: int, groups: int) -> None:
    if papers < 2:
        raise UserError("triage needs at least two labelled papers with text: name the columns `title` and `abstract`")
    if not groups:
        raise UserError("no paper names a group: add a `labels` column, with semicolons between a paper's groups")
    if groups > MOST_GROUPS:
        raise UserError(
            f"the labels name {groups:,} groups and the limit is {MOST_GROUPS:,}: "
            "check that `labels` is the right column, with semicolons between a paper's groups"
        )
