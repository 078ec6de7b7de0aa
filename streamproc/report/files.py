"""A report in each of its formats. All are made from its page and its rows, which is what a frozen version keeps."""

import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Literal, NamedTuple

from lxml import etree

from streamproc.formats.writing import write_table
from streamproc.report.page import CountRow
from streamproc.report.pictures import as_png, diagrams_in

ReportFormat = Literal["html", "docx", "svg", "png", "csv"]

MEDIA_TYPES: dict[ReportFormat, str] = {
    "html": "text/html; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "svg": "image/svg+xml",
    "png": "image/png",
    "csv": "text/csv; charset=utf-8",
}

_SVG = "{http://www.w3.org/2000/svg}"


class Rendered(NamedTuple):
    html: str
    rows: Sequence[CountRow] | None
    """None for a version of format 1."""

    def to(self, format: ReportFormat, *, whole: bool = False) -> bytes:
        """A picture is of the time since the last version, unless there is none or the `whole` review is asked for."""
        match format:
            case "html":
                return self.html.encode()
            case "docx":
                from streamproc.report.word import as_word  # slow to import

                return as_word(self.html)
            case "svg" | "png":
                svg = self._diagrams()[0 if whole else -1]
                return svg.encode() if format == "svg" else as_png(svg)
            case "csv":
                out = BytesIO()
                write_table(("period", "column", "label", "n"), self.rows or self._rows_as_drawn(), "csv", out)
                return out.getvalue()

    def _diagrams(self) -> list[str]:
        """The whole review's first, as format 1 had them."""
        return sorted(diagrams_in(self.html), key=lambda svg: 'id="flow-update"' in svg.partition(">")[0])

    def _rows_as_drawn(self) -> Iterator[CountRow]:
        """Format 1 kept only its page. Each of its boxes is a heading and its parts, each followed by a number."""
        for period, svg in zip(("Whole review", "Since the last version"), self._diagrams(), strict=False):
            for box in etree.fromstring(svg).iter(f"{_SVG}g"):
                texts = [text.text or "" for text in box.iter(f"{_SVG}text")]
                for place, (label, number) in enumerate(zip(texts[::2], texts[1::2], strict=False)):
                    digits = re.sub(r"[^\d-]", "", number.replace("−", "-"))
                    yield period, "", f"{texts[0]}: {label}" if place else label, int(digits)
