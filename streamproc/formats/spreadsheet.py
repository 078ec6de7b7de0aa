"""The cells of Excel and OpenDocument workbooks, as text.

A sheet is held in memory as a full rectangle with a copy of each cell's text. So a tiny file can ask for gigabytes, in
more ways than an inspection could foresee, and calamine aborts the process when it cannot have them. A workbook is
therefore opened in a process of its own, which is stopped if it grows too large.
"""

import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import psutil

from streamproc.formats import sheet_cells
from streamproc.formats.content import FileContent, most_unpacked, refuse_bomb, tidied
from streamproc.formats.records import FormatError
from streamproc.formats.tables import Cells

MAX_WORKBOOK_BYTES = 500_000_000
"""Of the file, and of the text in its cells."""
MAX_MEMORY_BYTES = 700_000_000

_WATCH_SECONDS = 0.01
_DAMAGED = "this is not a workbook, or it is damaged, has a password or is too large to open: save it as CSV"
_TOO_LARGE = (
    "the workbook is too large to open, or has a cell far from the others or one text in very many cells: "
    "save it as CSV"
)


def sheets(content: FileContent) -> Iterator[tuple[str, Iterator[Cells]]]:
    """The name and the numbered rows of each sheet that is not empty."""
    with TemporaryDirectory() as folder:
        workbook, cells = Path(folder, "workbook"), Path(folder, "cells")
        _save(content, workbook)
        if content.head.startswith(b"PK"):
            _check_archive(workbook)
        _extract(workbook, cells)
        with cells.open("rb") as file:
            name = ""
            for is_row, lines in groupby(map(orjson.loads, file), key=lambda line: isinstance(line, list)):
                if is_row:
                    yield name, ((number, list(map(tidied, row))) for number, row in enumerate(lines, 1))
                else:
                    *_, name = chain([name], lines)


def _save(content: FileContent, path: Path) -> None:
    with path.open("wb") as file:
        for block in content.blocks():
            file.write(block)
            if file.tell() > MAX_WORKBOOK_BYTES:
                raise FormatError(_TOO_LARGE)


def _check_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile, NotImplementedError, ValueError, OSError:
        raise FormatError(_DAMAGED) from None
    refuse_bomb(path.stat().st_size, sum(member.file_size for member in members))
    if not any(member.filename.startswith("xl/") or member.filename == "content.xml" for member in members):
        raise FormatError("this is a zip archive or a document, not a workbook: unzip it and give the exports inside")


def _extract(workbook: Path, cells: Path) -> None:
    most_text = min(MAX_WORKBOOK_BYTES, most_unpacked(workbook.stat().st_size))
    cells.touch()
    command = [sys.executable, "-P", sheet_cells.__file__, str(workbook), str(cells)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        try:
            while _memory_of(child.pid) <= MAX_MEMORY_BYTES and cells.stat().st_size <= most_text:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_WATCH_SECONDS)
                    break
        finally:
            child.kill()
    if child.returncode == sheet_cells.NOT_A_WORKBOOK:
        raise FormatError(_DAMAGED)
    if child.returncode or cells.stat().st_size > most_text:
        raise FormatError(_TOO_LARGE)


def _memory_of(pid: int) -> int:
    """With its children's, since on Windows a virtual environment's Python only starts the real one."""
    try:
        process = psutil.Process(pid)
        return sum(one.memory_info().rss for one in (process, *(process.children() if psutil.WINDOWS else ())))
    except psutil.NoSuchProcess:
        return 0
