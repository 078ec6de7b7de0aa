"""A program that writes the cells of a workbook as text: `python sheet_cells.py WORKBOOK OUTPUT`.

The output is JSON Lines: each sheet's name, then a list for each of its rows. `spreadsheet` says why this is a
process of its own. It imports nothing of the package, so that it starts quickly.
"""

import sys
from pathlib import Path

import orjson
from python_calamine import CalamineError, CalamineWorkbook

NOT_A_WORKBOOK = 3


def main(workbook_path: str, output_path: str) -> None:
    with Path(workbook_path).open("rb") as file, Path(output_path).open("wb") as out:
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                out.write(orjson.dumps(name) + b"\n")
                for row in sheet.iter_rows():
                    out.write(orjson.dumps([cell if type(cell) is str else _text(cell) for cell in row]) + b"\n")


def _text(cell: object) -> str:
    """A spreadsheet holds every number as a fraction, years and PubMed ids included."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except CalamineError:
        sys.exit(NOT_A_WORKBOOK)
