"""From a format's own names for its fields to ours."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from streamproc.cells.values import heading

Tags = dict[str, list[str]]
"""A record as its file has it: the texts under each tag or name. No list and no text is empty."""
Fields = dict[str, Any]
"""A record under our names. The fields in LISTS hold a list of texts, and the others one text."""

NO_VALUE = frozenset(("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "[No abstract available]"))
"""What R, pandas and databases write for a value that is missing."""
LONGEST_NO_VALUE = max(map(len, NO_VALUE))

_GATHERED = frozenset(("keywords", "topics", "publication_types", "funding", "notes", "accession", "links", "database"))
"""Fields that take the texts under all of their names. The others take those under their best name."""
LISTS = _GATHERED | {"authors", "abstract", "pico", "references", "cited_by"}


class Plan(NamedTuple):
    """Which of a record's names to read, each with the field that it fills."""

    texts: list[tuple[str, str]]
    lists: list[tuple[str, str]]


def plain_name(name: str) -> str:
    """Without case, accents, spaces or punctuation, so that `PubMed ID` and `pubmed_id` are one name."""
    return heading(unicodedata.normalize("NFKD", name[:100]))


class FieldNames:
    """What one format calls each field, best name first: `FieldNames(title="TI T1")`.

    Beside a paper's own fields there are:

    - `other_title`, `first_page`, `last_page`, `month`, `isbn`, `edition`, `notes` and `retracted`;
    - `type`, the kind of reference: an article, a book, a thesis;
    - `source`, a line such as "Lancet. 12(3):1-9, 2020", or just the journal, and `citation`, which is always a line;
    - `links`, which may hold the DOI, `accession`, the databases' own numbers, and `database`.

    Names are compared as `spell` writes them. Those of `fallback` serve where these do not.
    """

    def __init__(self, spell: Callable[[str], str] = str, fallback: FieldNames | None = None, /, **names: str) -> None:
        self._spell = spell
        inherited = fallback._places if fallback else {}
        self._places: dict[str, tuple[int, str]] = {
            **{name: (rank + 1000, field) for name, (rank, field) in inherited.items()},
            **{spell(name): (rank, field) for field, given in names.items() for rank, name in enumerate(given.split())},
        }
        self.names = self._places.keys()
        self.plan = lru_cache(maxsize=1024)(self._plan)  # the records of one file have few different sets of names

    def field_of(self, name: str) -> str | None:
        place = self._places.get(self._spell(name))
        return place and place[1]

    def _plan(self, names: tuple[str, ...]) -> Plan:
        places = {name: place for name in names if (place := self._places.get(self._spell(name)))}
        best: dict[str, str] = {}
        for name in sorted(places, key=places.__getitem__):
            best.setdefault(places[name][1], name)
        used = [(name, field) for name, (_, field) in places.items() if field in _GATHERED or best[field] == name]
        return Plan([use for use in used if use[1] not in LISTS], [use for use in used if use[1] in LISTS])

    def translate(self, record: Mapping[str, list[str]]) -> Fields:
        texts, lists = self.plan(tuple(record))
        fields: Fields = {field: record[name][0] for name, field in texts}
        for name, field in lists:
            fields[field] = fields[field] + record[name] if field in fields else record[name]
        return fields
