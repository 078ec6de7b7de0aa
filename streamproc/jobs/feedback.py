"""What people say of a job's answers: corrections to triage, and decisions on grant links."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AwareDatetime, Field

from streamproc.events.paper import Paper, PaperOrId, letters_of
from streamproc.events.wire import Event, digest


class Feedback(Event):
    """A person's yes or no on a paper and a subject, which is a group or a grant."""

    paper: PaperOrId
    """The paper, or just its id as a string."""
    reviewer: Annotated[str, Field(max_length=200)] = ""
    time: AwareDatetime | None = None
    """By default, the record's timestamp."""

    def answer(self) -> tuple[str, bool | None]:
        """The subject, and the answer on it. None withdraws the one before."""
        raise NotImplementedError

    @property
    def lacks_text(self) -> bool:
        return not (self.paper.has_text or self.paper.authors)


Answers = dict[str, list[tuple[str, str, bool | None]]]
"""By paper id, oldest first: the paper's `_title_if_needed`, a subject and an answer."""


def in_order[F: Feedback](feedback: Iterable[F]) -> list[F]:
    """Oldest first. Those without a time come before the rest, and equal times keep their order."""
    return sorted(feedback, key=lambda one: one.time.timestamp() if one.time else float("-inf"))


def answers_of(feedback: Iterable[Feedback]) -> Answers:
    answers: Answers = {}
    for one in in_order(feedback):
        answers.setdefault(one.paper.id, []).append((_title_if_needed(one.paper), *one.answer()))
    return answers


def standing(answers: Answers, paper: Paper) -> dict[str, bool]:
    """The latest answer on this paper for each subject."""
    own = answers.get(paper.id, [])
    title = _title_if_needed(paper) if own else ""
    latest = {subject: answer for of, subject, answer in own if of == title or not (of and title)}
    return {subject: answer for subject, answer in latest.items() if answer is not None}


def _title_if_needed(paper: Paper) -> str:
    """Tells apart papers with one id, as when two files both number their rows. Empty if the id must do."""
    if paper.id in (paper.pmid, paper.doi, paper.derived_id()):
        return ""
    return letters_of(paper.title)


def paper_key(paper: Paper) -> str:
    """The same for two records if an answer on one holds for the other."""
    return digest(paper.id, _title_if_needed(paper))
