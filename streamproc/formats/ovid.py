"""What Ovid's fields need, beyond their names, in every layout."""

import re
from collections.abc import Sequence

from streamproc.cells.lists import split_terms
from streamproc.formats.field_names import Fields
from streamproc.formats.values import main_heading

_BETWEEN_ITEMS = re.compile(r";\s|\n\s*\n|(?<=\.)\n| {2,}")
_ROLE = re.compile(r"\[[^\[\]]*\]")
_AFTER_A_NAME = re.compile(r"(?<=\w\w)(?<!,) (?:Ph\.?D|M\.D|MSc|MPH|MBBS|RN)\b.*|(?<=[a-z.]) MD,.*| [\d,*+ ]{1,20}$")
_LINK_AFTER = re.compile(r" \[http.*")
_PMCID = re.compile(r"PMC\d+")


def mend(fields: Fields) -> None:
    if "medline_id" in fields:  # no other database has this label, so the record need not name its database
        fields["accession"] = [fields["medline_id"], *fields.get("accession", ())]
        fields.setdefault("database", ["Ovid MEDLINE"])
    if "accession" in fields:
        fields["accession"] = [_accession(text, fields.get("database", ())) for text in fields["accession"]]
    if "pmid" in fields:
        fields["pmid"] = _LINK_AFTER.sub("", fields["pmid"])
    for name in ("doi", "language"):
        if name in fields:
            fields[name] = fields[name].rstrip(".")
    fields["authors"] = list(
        filter(None, map(_name, _items([_ROLE.sub("", text) for text in fields.get("authors", ())])))
    )
    fields["topics"] = [main_heading(_ROLE.sub("", text)) for text in _lines(fields.get("topics", ()))]
    fields["keywords"] = [term.lstrip("*") for text in fields.get("keywords", ()) for term in split_terms(text)]
    fields["publication_types"] = [
        kind.rstrip(".") for text in _lines(fields.get("publication_types", ())) for kind in text.split(". ")
    ]


def _accession(text: str, database: Sequence[str]) -> str:
    """As other platforms write it. Embase's own site puts an L before the same number."""
    text = _LINK_AFTER.sub("", text).rstrip(".")
    if text.isdigit() and len(database) == 1 and database[0].lower().startswith("embase"):
        return f"L{text}"
    return found[0] if (found := _PMCID.search(text)) else text


def _items(texts: Sequence[str]) -> list[str]:
    """Names stand on lines of their own, or run on over several lines with semicolons or two spaces between them."""
    return [
        item
        for text in texts
        for item in (_BETWEEN_ITEMS.split(text) if ";" in text or "  " in text else text.split("\n"))
    ]


def _lines(texts: Sequence[str]) -> list[str]:
    return [line.strip() for item in _items(texts) for line in item.split("\n") if line.strip()]


def _name(text: str) -> str:
    return _AFTER_A_NAME.sub("", " ".join(text.split())).rstrip(";")
