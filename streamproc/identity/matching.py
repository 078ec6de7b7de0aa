"""Which known paper a new record is, and what the two say together."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from streamproc.events.paper import Paper
from streamproc.identity.citation import Citation
from streamproc.identity.titles import title_words
from streamproc.identity.verdicts import Verdict, are_two_trials, identifiers_clash, judge

_FIRST_GIVEN = ("title", "year", "journal", "volume", "issue", "pages", "doi", "pmid", "url", "language")
_LONGEST = ("abstract", "authors", "date", "funding")
_POOLED = ("publication_types", "keywords", "topics", "pico", "references", "cited_by", "notices")


@dataclass(frozen=True, slots=True)
class Resolution[K: Hashable]:
    same: K | None = None
    related: tuple[K, ...] = ()
    """Other versions of the work: a preprint, meeting abstract, erratum or reprint."""
    doubtful: tuple[K, ...] = ()
    """Papers that may be this one, for a person to look at."""


NEW: Resolution[Any] = Resolution()
"""Of a record that shares no handle with a known paper."""


def resolve[K: Hashable](new: Citation, known: Iterable[tuple[K, Citation]]) -> Resolution[K]:
    """Find `new` among the copies of known papers. Of papers that match equally well, the first given wins."""
    copies: dict[K, list[Citation]] = {}
    for key, copy in known:
        copies.setdefault(key, []).append(copy)
    if not copies:
        return NEW
    verdicts = {key: _overall(new, found) for key, found in copies.items()}
    best = max(verdicts, key=verdicts.__getitem__)
    same = best if verdicts[best] >= Verdict.NAMED else None
    return Resolution(
        same=same,
        related=tuple(key for key, verdict in verdicts.items() if verdict is Verdict.RELATED),
        doubtful=tuple(key for key, verdict in verdicts.items() if verdict >= Verdict.DOUBTFUL and key != same),
    )


def _overall(new: Citation, copies: list[Citation]) -> Verdict:
    """A sparse copy can resemble two papers. It must not join them, so any copy that objects outweighs it."""
    verdicts = [judge(new, copy) for copy in copies]
    best = max(verdicts)
    if len(copies) == 1 or best is Verdict.REPEAT:
        return best
    if any(are_two_trials(new, copy) for copy in copies):
        return Verdict.DIFFERENT
    if best is Verdict.CERTAIN or (best is Verdict.PLACED and not any(identifiers_clash(new, it) for it in copies)):
        return best
    if Verdict.RELATED in verdicts:
        return Verdict.RELATED
    objected = Verdict.DIFFERENT in verdicts or (best is Verdict.NAMED and Verdict.DOUBTFUL in verdicts)
    return min(best, Verdict.DOUBTFUL) if objected else best


def fuller(kept: Paper, copy: Paper) -> Paper:
    """`kept`, with whatever `copy` adds to it. Its `id` and `search_of` stay."""
    changes: dict[str, Any] = {}
    for name in _FIRST_GIVEN:
        if _size(getattr(copy, name)) and not _size(getattr(kept, name)):
            changes[name] = getattr(copy, name)
    for name in _LONGEST:
        if _size(getattr(copy, name)) > _size(getattr(kept, name)):
            changes[name] = getattr(copy, name)
    for name in _POOLED:
        held = set(getattr(kept, name))
        if added := [item for item in dict.fromkeys(getattr(copy, name)) if item not in held]:
            changes[name] = (*getattr(kept, name), *added)
    if copy.identifiers.keys() - kept.identifiers.keys():
        changes["identifiers"] = copy.identifiers | kept.identifiers
    if len(copy.title) > len(kept.title) and _completes(copy.title, kept.title):
        changes["title"] = copy.title
    return kept.model_copy(update=changes) if changes else kept


def _size(value: str | tuple[str, ...] | int | None) -> int:
    if isinstance(value, str):
        return len(value.strip())
    return len(value) if isinstance(value, tuple) else value or 0


def _completes(title: str, start: str) -> bool:
    whole, part = "".join(title_words(title)), "".join(title_words(start))
    return whole != part and whole.startswith(part)
