"""Writes papers and tables in forms that other tools, and our readers, take back."""

import codecs
import csv
import logging
import math
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Literal

import orjson

from streamproc.cells.lists import split_names, split_terms
from streamproc.errors import UserError
from streamproc.events.decision import Vote
from streamproc.events.paper import Paper
from streamproc.events.wire import plain
from streamproc.formats import votes as decisions
from streamproc.formats.citation import id_mark
from streamproc.formats.columns import JSON_COLUMNS
from streamproc.formats.delimited import FORMULA
from streamproc.formats.dialects import OWN_PREFIX, OWN_TAG
from streamproc.formats.reference_types import ris_type
from streamproc.formats.values import one_line, page_range

PaperRow = tuple[Paper, Sequence[Vote], Mapping[str, object]]
"""A paper, its votes and further columns. Every row has the same further columns."""

_PAPER_COLUMNS = tuple(name for name in Paper.model_fields if not name.startswith("search_"))
_COLUMNS = (*_PAPER_COLUMNS, "notes", "votes")
_WITHOUT_RIS_TAG = ("identifiers", "topics", "pico", "references", "cited_by", "notices")
_XLSX_ROWS, _XLSX_CELL_LETTERS = 1_048_576, 32_767
_XLSX_WIDTHS = {"title": 60, "abstract": 60, "authors": 30, "journal": 30, "doi": 30, "reason": 24, "note": 30}
_CUT_SHORT = " [cut short: too long for Excel. Export as CSV for the whole text]"

log = logging.getLogger(__name__)


def write_papers(rows: Iterable[PaperRow], format: Literal["jsonl", "ris", "csv", "xlsx"], out: BinaryIO) -> None:
    if format == "jsonl":
        out.writelines(_json_line(*row) for row in rows)
    elif format == "ris":
        out.writelines(_ris_record(*row) for row in rows)
    else:
        remaining = iter(rows)
        first = next(remaining, None)
        extras = [name for name in (first[2] if first else ()) if name not in (*_COLUMNS, *decisions.SUMMARY_COLUMNS)]
        columns = [*_COLUMNS[:2], *decisions.SUMMARY_COLUMNS, *extras, *_COLUMNS[2:]]
        cells = (_cells(*row) for row in chain([first] if first else [], remaining))
        write_table(columns, ([row.get(name) for name in columns] for row in cells), format, out)


def write_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], format: Literal["csv", "xlsx"], out: BinaryIO
) -> None:
    """Numbers stay numbers, and text stays text even if it looks like a formula."""
    table = ([_cell(value) for value in row] for row in chain([columns], rows))
    if format == "xlsx":
        with TemporaryFile() as workbook:  # XlsxWriter cannot recover from a pipe that closes
            _write_xlsx(table, workbook)
            workbook.seek(0)
            shutil.copyfileobj(workbook, out)
        return
    csv.writer(codecs.getwriter("utf-8")(out, "replace")).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row] for row in table
    )


def _json(value: object) -> str:
    return orjson.dumps(value, default=str, option=orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY).decode()


def _json_line(paper: Paper, votes: Sequence[Vote], extras: Mapping[str, object]) -> bytes:
    fields = plain(paper)
    fields.update({name: value for name, value in extras.items() if name not in _PAPER_COLUMNS})
    if votes:
        if decision := decisions.summary(votes, extras.get("phase"))["decision"]:
            fields["decision"] = decision
        fields["votes"] = decisions.written(votes)
    return f"{_json(fields)}\n".encode()


def _ris_record(paper: Paper, votes: Sequence[Vote], extras: Mapping[str, object]) -> bytes:
    own = {name: value for name, value in plain(paper).items() if name in _WITHOUT_RIS_TAG}
    own.update({name: items for name in ("authors", "keywords") if ";" in "".join(items := getattr(paper, name))})
    if votes:
        own["votes"] = decisions.written(votes)
        own |= {"phase": extras["phase"]} if "phase" in extras else {}
    first_page, _, last_page = paper.pages.partition("-")
    if page_range(first_page.strip(), last_page.strip()) != paper.pages:  # it would not be read back the same
        first_page, last_page = paper.pages, ""
    notes = [id_mark(paper.id), decisions.asreview_note(votes, extras.get("phase"))]
    notes += [f"{name}: {_cell(value)}" for name, value in extras.items() if value is not None]
    tags: dict[str, Sequence[str]] = {
        "TY": [ris_type(paper.publication_types)],
        "ID": [paper.id],
        "TI": [paper.title],
        "AU": paper.authors,
        "AB": [paper.abstract],
        "PY": [str(paper.year or "")],
        "DA": [paper.date.replace("-", "/")],
        "T2": [paper.journal],
        "VL": [paper.volume],
        "IS": [paper.issue],
        "SP": [first_page],
        "EP": [last_page],
        "DO": [paper.doi],
        "PM": [paper.pmid],
        "UR": [paper.url],
        "LA": [paper.language],
        "M3": paper.publication_types,
        "KW": paper.keywords,
        "FU": [paper.funding],
        # EndNote and Covidence keep a PubMed id as the accession number, and Zotero in its Extra field.
        "AN": [paper.pmid or id_mark(paper.id)],
        "DB": ["PubMed" if paper.pmid else ""],
        "M2": [paper.pmid and f"PMID: {paper.pmid}"],
        "C2": [paper.identifiers.get("pmcid", "")],
        "SN": [paper.identifiers.get("isbn", "")],
        "ET": [paper.identifiers.get("edition", "")],
        "N1": notes,
    }
    lines = [f"{tag}  - {line}" for tag, texts in tags.items() for text in texts if (line := one_line(text))]
    if own:
        lines.append(f"{OWN_TAG}  - {OWN_PREFIX}{_json(own)}")
    return "\r\n".join([*lines, "ER  - ", "", ""]).encode(errors="replace")


def _cells(paper: Paper, votes: Sequence[Vote], extras: Mapping[str, object]) -> dict[str, object]:
    fields: dict[str, Any] = plain(paper)
    for name, value in fields.items():
        if isinstance(value, tuple) and name not in JSON_COLUMNS:
            joined, split = "; ".join(value), split_names if name == "authors" else split_terms
            fields[name] = joined if tuple(split(joined)) == value else _json(value)
    summary = {name: cell for name, cell in decisions.summary(votes, extras.get("phase")).items() if cell}
    return {**extras, **fields, **summary, "notes": id_mark(paper.id), "votes": decisions.written(votes)}


def _cell(value: object) -> str | float:
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    if isinstance(value, list | tuple | dict):
        return _json(value)
    return "" if value is None else str(value)


def _within_a_cell(text: str, row: int) -> str:
    """Excel counts in UTF-16, where an emoji is two."""
    if (
        len(text) * 2 <= _XLSX_CELL_LETTERS
        or len(units := text.encode("utf-16-le", "replace")) <= 2 * _XLSX_CELL_LETTERS
    ):
        return text
    log.warning("A cell in row %d is longer than Excel allows, and was cut short. CSV has it whole.", row + 1)
    return units[: 2 * (_XLSX_CELL_LETTERS - len(_CUT_SHORT))].decode("utf-16-le", "ignore") + _CUT_SHORT


def _write_xlsx(table: Iterator[list[str | float]], out: BinaryIO) -> None:
    from xlsxwriter import Workbook

    with Workbook(out, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for row, cells in enumerate(table):
            if row == _XLSX_ROWS:
                raise UserError(f"a sheet holds {_XLSX_ROWS:,} rows, and there are more: export as CSV")
            for column, cell in enumerate(cells):
                if not row:
                    sheet.set_column(column, column, _XLSX_WIDTHS.get(str(cell), max(len(str(cell)) + 3, 13)))
                if not isinstance(cell, str):
                    sheet.write_number(row, column, cell)
                elif cell:
                    # XlsxWriter would take text in <r> tags for its own markup, and write it unescaped.
                    text = f" {cell}" if cell.startswith("<r>") else cell
                    sheet.write_string(row, column, _within_a_cell(text, row), None if row else bold)
