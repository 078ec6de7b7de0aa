"""The cells of CSV and its kin, however carelessly they are quoted."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from streamproc.formats.content import FileContent
from streamproc.formats.records import FormatError, Unreadable, excerpt
from streamproc.formats.tables import HEADER_ROWS, SURE_SCORE, Cells, Header, Score, best_header, plain_header

FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""The start of a cell that is written with an apostrophe before it, lest a spreadsheet run it."""

_DELIMITERS = "\t,;|"
_MAX_ROW_LETTERS = 4_000_000
_MAX_MENDED_LINES = 100
_ESCAPED_FORMULA = re.compile(r"'[=+\-@\t\r]")

csv.field_size_limit(max(csv.field_size_limit(), _MAX_ROW_LETTERS))


def delimited_header(preview: str, score: Score) -> Header | None:
    """The line and delimiter that give the best header."""
    lines = [pair for pair in enumerate(preview.split("\n", HEADER_ROWS)[:HEADER_ROWS], 1) if pair[1].strip()]
    headers = []
    for delimiter in sorted(_DELIMITERS, key=preview[:10_000].count, reverse=True):
        rows = ((number, _loose_cells(line, delimiter)) for number, line in lines)
        # Further down, a word such as "Abstract" alone on its line is a heading in prose.
        candidates = ((number, cells) for number, cells in rows if len(cells) > 1 or number == lines[0][0])
        if header := best_header(candidates, score):
            headers.append(header._replace(delimiter=delimiter))
            if header.score >= SURE_SCORE:
                break
    return max(
        headers, key=lambda it: (it.score, -it.line, len(it.cells), -_DELIMITERS.index(it.delimiter)), default=None
    )


def plain_delimited_header(preview: str) -> Header | None:
    """As `plain_header`, with the delimiter that gives most rows the same width."""

    def sample(delimiter: str) -> list[Cells]:
        reader = csv.reader(preview.split("\n"), delimiter=delimiter)
        return [(reader.line_num, cells) for cells in islice(filter(None, reader), HEADER_ROWS)]

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in sample(delimiter) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    delimiter = max(_DELIMITERS, key=regularity)
    header = plain_header(sample(delimiter))
    return header and header._replace(delimiter=delimiter)


def _loose_cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


class _Lines:
    """Feeds the CSV parser, and can take back the lines that a stray quotation mark made it swallow."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._returned: deque[str] = deque()
        self.taken: list[str] = []
        """The lines of the row that is being read."""
        self._size = self._read_again = 0

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._size = self._size + len(line) + 1 if self.taken else len(line)
        self.taken.append(line)
        if self._size > _MAX_ROW_LETTERS:
            raise csv.Error
        return line + "\n"

    def take_until_quotes_pair(self) -> None:
        marks = sum(line.count('"') for line in self.taken)
        with suppress(csv.Error, StopIteration):
            while marks % 2 and len(self.taken) < _MAX_MENDED_LINES:
                marks += next(self).count('"')

    def keep_first(self) -> None:
        self._read_again += self._size - len(self.taken[0])
        if self._read_again > 50 * _MAX_ROW_LETTERS:  # reading the same lines again and again would take for ever
            raise FormatError("too many quotation marks are never closed: export the table again")
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def delimited_cells(content: FileContent, header: Header) -> Iterator[Cells | Unreadable]:
    """The rows below the header. One with a stray quotation mark spoils no other."""
    feed = _Lines(islice(content.lines(), header.line, None))
    reader = csv.reader(feed, delimiter=header.delimiter, strict=True, skipinitialspace=True)
    number, taken = header.line + 1, feed.taken
    cells: list[str] | None = header.cells
    one_before = cells
    while True:
        try:
            one_before, cells = cells, next(reader)
        except StopIteration:
            break
        except csv.Error as error:
            if str(error) == "unexpected end of data" and _is_one_row(taken, header, content.unfinished_line):
                content.summary.may_be_cut_off = True
                cells = _loose_cells("\n".join(taken), header.delimiter)
            else:
                cells = _mended(feed, header)
        if cells is None:
            yield Unreadable(number, "a quotation mark is not closed, or the row is too long", excerpt(taken[0]))
        elif (at := (text := "".join(taken)).find("'")) >= 0 and _ESCAPED_FORMULA.search(text, at, text.rfind("'") + 2):
            yield number, [cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell for cell in cells]
        else:
            yield number, cells
        number += len(taken)
        taken.clear()
    # Many whole exports lack the last line end, so that alone says nothing.
    if content.unfinished_line and (
        cells is None or len(cells) < min(len(one_before or header.cells), len(header.cells))
    ):
        content.summary.may_be_cut_off = True


def _is_one_row(lines: list[str], header: Header, unfinished_line: str) -> bool:
    """Whether a quoted cell that runs to the file's end was cut off there, rather than opened by a stray mark."""
    rows = sum(line.count(header.delimiter) == len(header.cells) - 1 for line in lines[1:])
    return rows < len(lines[1:]) / 2 if lines[1:] else bool(unfinished_line)


def _mended(feed: _Lines, header: Header) -> list[str] | None:
    """Some exports do not double the quotation marks in a cell, and some quote nothing. The right reading fits."""
    delimiter, first = header.delimiter, feed.taken[0]

    def fits(cells: list[str]) -> bool:
        return len(cells) >= len(header.cells) and not any(cells[len(header.cells) :])

    if len(first) >= _MAX_ROW_LETTERS:
        return None
    for paired in (True, False):
        if (cells := _unescaped_cells(first, delimiter, paired)) and fits(cells):
            feed.keep_first()
            return cells
    if delimiter == "\t" and fits(cells := first.split(delimiter)):
        feed.keep_first()
        return cells
    feed.take_until_quotes_pair()
    if (cells := _unescaped_cells("\n".join(feed.taken), delimiter, paired=True)) and fits(cells):
        return cells
    feed.keep_first()
    if first.count('"') % 2:
        return None
    return next(filter(fits, (first.split(delimiter), _loose_cells(first, delimiter))), None)


def _unescaped_cells(text: str, delimiter: str, paired: bool) -> list[str]:
    """A quoted cell ends at a mark before a delimiter, and if `paired` only once its marks are even in number.

    Gives no cells if one is never closed.
    """
    cells: list[str] = []
    quoted: list[str] = []
    marks = 0
    for piece in text.split(delimiter):
        if not quoted and not piece.startswith('"'):
            cells.append(piece)
            continue
        quoted.append(piece)
        marks += piece.count('"')
        if piece.endswith('"') and marks > 1 and not (paired and marks % 2):
            cells.append(delimiter.join(quoted)[1:-1].replace('""', '"'))
            quoted, marks = [], 0
    return [] if quoted else cells
