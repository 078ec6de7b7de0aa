"""Phrases that messages, pages and reports share."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` uses this module, and need not load pydantic
    from streamproc.events.paper import Notice

NOTICE_NAMES = {
    "retraction": "Retracted",
    "concern": "Expression of concern",
    "correction": "Corrected",
    "deletion": "Deleted from its database",
}

_NAMED = 5
_TITLE_LETTERS = 80


def notice_names(notices: Iterable[Notice]) -> list[str]:
    return list(dict.fromkeys(NOTICE_NAMES[notice.kind] for notice in notices))


def warnings_in(notices: Iterable[Notice]) -> str:
    """Such as "Retracted"."""
    return "; ".join(notice_names(notices))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def day(time: date) -> str:
    return f"{time.day} {time:%B %Y}"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def listed_in_words(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def some_titles(titles: Sequence[str]) -> str:
    """The first few, each in quotation marks, and how many more there are."""
    named = "; ".join(f"“{title:.{_TITLE_LETTERS}}”" for title in titles[:_NAMED])
    return f"{named}; and {len(titles) - _NAMED:,} more" if len(titles) > _NAMED else named
