"""When an author and a grant's holder may be one person."""

import re
from functools import lru_cache
from typing import NamedTuple

from streamproc.identity.citation import surname
from streamproc.identity.spelling import words

_HONOURS = re.compile(
    r"^(?:(?:Dr|Prof|Professor|Associate|Sir|Dame|Mr|Mrs|Ms|Miss)\.? )+|\([^()]*\)|,? (?:Jr|Sr|III|2nd|3rd|PhD)\b\.?"
)
_TRAILING_INITIALS = re.compile(r"(?: (?:[^\W\d_a-z]\.?-?){1,3})+$")
_DOUBLED_LETTER = re.compile(r"(.)\1")


class Person(NamedTuple):
    key: str
    """The surname and first initial, which every way of writing the name has. Empty for no name."""
    first_name: str
    """Its first three letters, so that Chris is Christopher. Empty if only the initial is known."""
    middle_initial: str

    def may_be(self, other: Person) -> bool:
        return self.key == other.key and all(a == b for a, b in zip(self, other, strict=True) if a and b)


@lru_cache(maxsize=1 << 16)
def person(name: str) -> Person:
    """Read "Jill P. Mesirov", "Mesirov JP" or "MESIROV, JILL P"."""
    name = " ".join(_HONOURS.sub("", name[:200]).split())
    # A doubled letter is the commonest slip in a typed surname.
    family = _DOUBLED_LETTER.sub(r"\1", surname(name))
    first, middle, *_ = [*_given_names(name), "", ""]
    return Person(f"{family} {first[:1]}" if family else "", first[:3] if len(first) > 1 else "", middle[:1])


def _given_names(name: str) -> list[str]:
    if "," in name:
        given = name.split(",")[1].title() if name.isupper() else name.split(",")[1]
    elif (initials := _TRAILING_INITIALS.search(name)) and initials[0].isupper():
        given = initials[0]
    else:
        given = name.rpartition(" ")[0]
    names: list[str] = []
    for part in given.split():
        letters = "".join(words(part))
        if part.isupper() and len(letters) <= 3:
            names.extend(letters)
        elif letters and not (names and part.islower()):  # "van" and "de" belong to the surname
            names.append(letters)
    return names
