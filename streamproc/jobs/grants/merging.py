"""Funders' tables often give one grant a row for each holder, or for each year."""

from collections.abc import Iterable

from streamproc.jobs.grants.events import Grant


def merge_rows(grants: Iterable[Grant]) -> list[Grant]:
    """One grant for each id of a file, with all its rows' holders and numbers, their fullest text and widest dates."""
    rows: dict[str, list[Grant]] = {}
    for grant in grants:
        rows.setdefault(grant.id, []).append(grant)
    return [_merge(of_one) if len(of_one) > 1 else of_one[0] for of_one in rows.values()]


def _merge(rows: list[Grant]) -> Grant:
    merged = {
        "numbers": tuple(dict.fromkeys(number for row in rows for number in row.numbers)),
        "holders": tuple(dict.fromkeys(holder for row in rows for holder in row.holders)),
        "title": max((row.title for row in rows), key=len),
        "abstract": max((row.abstract for row in rows), key=len),
        "institution": "; ".join(dict.fromkeys(row.institution for row in rows if row.institution)),
        "start": min((row.start for row in rows if row.start), default=""),
        "end": max(row.end for row in rows),
    }
    return rows[0].model_copy(update=merged)
