"""Which papers report one study."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, StringConstraints

from streamproc.events.paper import Paper
from streamproc.events.wire import Event

StudyStatus = Literal["assessed", "ongoing", "awaiting"]
"""An `assessed` study stands or falls by the votes on its papers. One that is `ongoing`, or `awaiting` classification,
is reported apart from the includes."""
StudyName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)]


class StudyChanged(Event):
    """A person's word that these papers, with all that are linked to them, report one study.

    Fields that are None stay as they are.
    """

    review_id: str
    keys: tuple[str, ...]
    by: str = ""
    name: StudyName | None = None
    status: StudyStatus | None = None


class StudyLeft(Event):
    """A person's word that this paper reports a study of its own."""

    review_id: str
    key: str
    by: str = ""


class StudyLink(Event):
    """Puts one paper in a study.

    It holds one of the paper's copies, not its key, and the paper is found as if that copy arrived again. So the link
    follows the copy through merges, lapses while its source is removed, and holds for a file that replaces it.
    """

    review_id: str
    id: str
    paper: Paper
    study: str
    name: str = ""
    status: StudyStatus = "assessed"
    apart: bool = False
    """Whether a person parted it from the others, so that it is not suggested for a study again."""
    time: AwareDatetime
    by: str = ""
