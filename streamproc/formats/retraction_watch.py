"""The rows of the Retraction Watch database."""

import re
from collections.abc import Mapping

from streamproc.cells.dates import find_date
from streamproc.events.paper import REINSTATEMENT, Notice, find_doi
from streamproc.events.wire import validate
from streamproc.formats.records import Unreadable, excerpt
from streamproc.formats.values import find_pmid

COLUMN = "original_paper_doi"
"""A column that no other table has."""

_KINDS = {
    "retraction": "retraction",
    "expression of concern": "concern",
    "correction": "correction",
    "reinstatement": "correction",
}
_MONTH_FIRST = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})")


def notice_in(row: Mapping[str, str], line: int) -> Notice | Unreadable:
    doi, pmid = find_doi(row[COLUMN]), find_pmid(row.get("original_paper_pub_med_id", ""))
    nature = row.get("retraction_nature", "Retraction")
    title, authors = row.get("title", "")[:1_000], list(filter(None, map(str.strip, row.get("author", "").split(";"))))
    if not (doi or pmid or (title and authors)):
        return Unreadable(line, "the notice gives no DOI, PubMed id, or title and authors", excerpt(title))
    if nature.lower() not in _KINDS:
        return Unreadable(line, f"{excerpt(nature)!r:.40} is not a known kind of notice", excerpt(title))
    reasons = [reason.strip("+ ") for reason in row.get("reason", "").split(";")]
    if nature.lower() == "reinstatement":
        reasons.insert(0, REINSTATEMENT)
    date = find_date(_MONTH_FIRST.sub(r"\3-\1-\2", row.get("retraction_date", "")))
    reason = "; ".join(filter(None, reasons))[:2_000]
    paper = {"doi": doi, "pmid": pmid, "title": title, "authors": authors[:8]}
    return validate(Notice, {"kind": _KINDS[nature.lower()], "date": date, "reason": reason, **paper})
