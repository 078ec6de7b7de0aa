"""What people say of a job's answers: corrections to triage, and decisions on grant links."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AwareDatetime, Field

from streamproc.events.paper import Paper, PaperOrId, letters_of
from streamproc.events.wire import Event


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
"""By paper id, oldest first: the paper's `_mark`, a subject and an answer."""


def answers_of(said: Iterable[Feedback]) -> Answers:
    """Those without a time come first, and equal times keep their order."""
    answers: Answers = {}
    for one in sorted(said, key=lambda one: one.time.timestamp() if one.time else float("-inf")):
        answers.setdefault(one.paper.id, []).append((_mark(one.paper), *one.answer()))
    return answers


def standing(answers: Answers, paper: Paper) -> dict[str, bool]:
    """The latest answer on this paper for each subject."""
    own = answers.get(paper.id, [])
    mark = _mark(paper) if own else ""
    latest = {subject: answer for of, subject, answer in own if of == mark or not (of and mark)}
    return {subject: answer for subject, answer in latest.items() if answer is not None}


def _mark(paper: Paper) -> str:
    """Tells apart papers with one id, as when two files both number their rows. Empty if the id must do."""
    if paper.id in (paper.pmid, paper.doi, paper.derived_id()):
        return ""
    return letters_of(paper.title)
