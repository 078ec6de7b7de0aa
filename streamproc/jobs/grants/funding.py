"""What a paper's funding text says: which funders, and which grant numbers."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from streamproc.events.paper import Paper
from streamproc.identity.spelling import words
from streamproc.jobs.grants.events import Grant
from streamproc.text.stop_words import STOP_WORDS

_RUN = re.compile(r"\d+|[^\W\d_]+")
_WITHIN_NUMBER = re.compile(r"\s?[-‐-―−/._:]?\s?")
_MOST_RUNS = 10
# The part of a number that papers quote: NIH's 5U54CA209891-02, Wellcome's 098051/Z/12/Z, UKRI's MR/K012345/1.
_CORE = re.compile(r"\d?[A-Z][A-Z\d]\d[ -]?([A-Z]{2}[ -]?\d{5,6})\b.*|(\d{6})/[A-Z]/\d\d/[A-Z]|([A-Z]{2}/\w{7})/\d")
# Digits after these belong to a longer code, such as another funder's R01 CA098051.
_CODE_BEFORE = re.compile(r"(?:\d[-/.]|\d ?(?!WT)[A-Z]{2}[ -]?|(?<![A-Za-z])(?!WT|NO|ID|GA)[A-Z]{1,2})$")
_WORD = re.compile(r"[^\W_]+")
_WITHIN_NAME = re.compile(r"[ \xa0]+|[-‐-–]")
# Words that stand before a funder's name without being part of it: they introduce it, or end the name before it.
_BEFORE_A_NAME = """
acknowledge acknowledged acknowledgement acknowledgements acknowledges acknowledgment acknowledgments additional award
awards core fellowship financial funded funder funders funding grant grants source sources sponsor support supported
thank thanks agency association center centre commission council foundation fund health institute institutes
research society trust university kingdom states
"""
_NOT_PART_OF_NAME = STOP_WORDS | set(_BEFORE_A_NAME.split())
_LONGEST_ACRONYM = 5


def acknowledges(paper: Paper, funders: Iterable[str]) -> bool:
    """Whether the funding text has one of these names, as whole words and not as the end of another funder's name.

    An acronym such as WHO must be in capitals.
    """
    text = words(paper.funding)
    for funder in map(str.strip, funders):
        if funder.isupper() and funder.isalpha() and len(funder) <= 4:
            if funder in _RUN.findall(paper.funding.replace(".", "")) or funder in _RUN.findall(paper.funding):
                return True
        elif name := " ".join(words(funder)).removeprefix("the ").split():
            uses = len(_places(name, text))
            if uses and uses > _uses_in_longer_names(name, paper.funding):
                return True
    return False


def _places(name: list[str], text: list[str]) -> list[int]:
    return [at for at, word in enumerate(text) if word == name[0] and text[at : at + len(name)] == name]


def _uses_in_longer_names(name: list[str], text: str) -> int:
    """As "Wellcome" is in "Burroughs Wellcome Fund". A person's name, as in "Sir Henry Wellcome", does not count."""
    text = unescape(text).replace("&", " and ")
    found = list(_WORD.finditer(text))
    folded = ["".join(words(word[0])) for word in found]
    count = 0
    for at in filter(None, _places(name, folded)):
        before, first = found[at - 1][0], found[at][0]
        is_joined = _WITHIN_NAME.fullmatch(text, found[at - 1].end(), found[at].start())
        is_acronym = before.isupper() and len(before) <= _LONGEST_ACRONYM
        is_name = before.isalpha() and (before[0].isupper() or first.islower()) and not is_acronym
        is_person = at > 1 and folded[at - 2] in ("sir", "dame")
        count += bool(is_joined) and is_name and not is_person and folded[at - 1] not in _NOT_PART_OF_NAME
    return count


class GrantNumbers:
    """Finds grants by number, however it is spaced or punctuated, at a cost that does not depend on how many."""

    def __init__(self, grants: Iterable[Grant]) -> None:
        self._ids: set[str] = set()
        self._owners: dict[str, set[str]] = {}
        for grant in grants:
            self._ids.add(grant.id)
            for number in (grant.id, *grant.numbers):
                core = _CORE.fullmatch(number.upper())
                for form in filter(None, (number, *(core.groups() if core else ()))):
                    if _is_distinctive(form):
                        self._owners.setdefault(_key(_RUN.findall(form)), set()).add(grant.id)

    def cited_in(self, text: str) -> list[str]:
        """The ids of the grants that `text` cites. A number that several grants share cites none of them."""
        runs = list(_RUN.finditer(text))
        cited: dict[str, None] = {}
        covered = 0
        for first, run in enumerate(runs):
            for end, key in reversed(list(_keys_from(first, runs, text))):
                is_inside_code = key.isdigit() and _CODE_BEFORE.search(text[max(0, run.start() - 8) : run.start()])
                if end > covered and len(self._owners.get(key, ())) == 1 and not is_inside_code:
                    cited.update(dict.fromkeys(self._owners[key]))
                    covered = end
        return list(cited)

    def named_by(self, labels: Iterable[str]) -> set[str]:
        """The ids of the grants in a list of ids or numbers."""
        return {found for label in labels for found in ([label] if label in self._ids else self.cited_in(label))}


def _is_distinctive(number: str) -> bool:
    """Ids such as 17, G3 or 2019 turn up in any text."""
    return sum(map(str.isalnum, number)) >= 5 and sum(map(str.isdigit, number)) >= 3


def _key(runs: Iterable[str]) -> str:
    key = ""
    for run in runs:
        key += ("-" if key[-1:].isdigit() else "") + (run.lstrip("0") or "0") if run.isdigit() else run.upper()
    return key


def _keys_from(first: int, runs: list[re.Match[str]], text: str) -> Iterator[tuple[int, str]]:
    """Each stretch of text that starts at a run and could be a number: the run after it, and its key."""
    for last in range(first, min(first + _MOST_RUNS, len(runs))):
        if last > first and not _WITHIN_NUMBER.fullmatch(text, runs[last - 1].end(), runs[last].start()):
            return
        if _is_distinctive(text[runs[first].start() : runs[last].end()]):
            yield last + 1, _key(run[0] for run in runs[first : last + 1])
