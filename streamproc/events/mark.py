"""What a team writes on a paper besides its votes: tags, and the address of its full text."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AwareDatetime, StringConstraints, model_validator

from streamproc.events.merging import Mergeable
from streamproc.events.wire import Event

BULK = "bulk-"
"""How the id of a vote or a mark starts if one action gave it to many papers. They all share the id."""

MAX_TAG_LETTERS = 60

MarkKind = Literal["tag", "untag", "address"]


class Mark(Mergeable):
    """Marks are never erased: a later one takes an earlier one back. An empty address stands for none."""

    id: str
    kind: MarkKind
    value: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000)]
    reviewer: str
    time: AwareDatetime

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        if self.kind != "address" and not (0 < len(self.value) <= MAX_TAG_LETTERS and self.value.isprintable()):
            raise ValueError(f"A tag is one line of 1 to {MAX_TAG_LETTERS} characters.")
        if self.kind == "address" and self.value and not is_web_address(self.value):
            raise ValueError("The address must start with https:// or http://, and name a site.")
        return self


class Marked(Event):
    """A person's mark on one or more of a review's papers."""

    review_id: str
    keys: tuple[str, ...]
    mark: Mark


def is_web_address(text: str) -> bool:
    """Whether it is safe to link to: following it opens a page, and runs nothing."""
    try:
        return text.lower().startswith(("http://", "https://")) and text.isprintable() and bool(urlsplit(text).hostname)
    except ValueError:
        return False
