"""EPPI-Reviewer's JSON coding report, the export of that tool that holds decisions."""

from collections.abc import Iterator, Mapping
from typing import Any

from streamproc.events.wire import MAX_EVENT_BYTES
from streamproc.formats.citation import reading_of
from streamproc.formats.records import Item
from streamproc.formats.values import split_cells
from streamproc.formats.vendors import EPPI_REVIEWER

KEY = "CodeSets"


def readings(report: Mapping[str, Any], line: int) -> Iterator[Item]:
    codes = {code["AttributeId"]: code for code_set in report[KEY] for code in _codes(code_set)}
    for reference in report["References"]:
        texts = {name: [text] for name, value in reference.items() if value and (text := str(value).strip())}
        fields = EPPI_REVIEWER.translate(texts)
        split_cells(fields)
        votes = [vote for given in reference.get("Codes") or () if (vote := _vote(codes, given))]
        # Screening goes in stages, so an include on the abstract gives way to an exclude on the full text.
        votes.sort(key=lambda vote: vote["decision"] == "exclude")
        yield reading_of(fields, line, reference, MAX_EVENT_BYTES, {"votes": votes})


def _codes(parent: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for code in (parent.get("Attributes") or {}).get("AttributesList") or ():
        yield code
        yield from _codes(code)


def _vote(codes: Mapping[int, Mapping[str, Any]], given: Mapping[str, Any]) -> dict[str, str] | None:
    """A screening code has the type Include or Exclude, or at least a name that starts so."""
    code = codes.get(given["AttributeId"], {})
    name = code.get("AttributeName") or ""
    for word in (code.get("AttributeType") or "", name):
        if (decision := word.lower().partition(" ")[0].rstrip(":")) in ("include", "exclude"):
            reason = name if decision == "exclude" else ""
            return {"decision": decision, "reason": reason, "note": given.get("AdditionalText") or ""}
    return None
