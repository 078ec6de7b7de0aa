"""A report's page as a Word document, with real headings, tables and lists, so that it can be edited."""

import re
from collections.abc import Iterator
from io import BytesIO

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.section import Section
from docx.shared import Emu, Mm, Pt, RGBColor
from docx.table import _Cell
from docx.text.paragraph import Paragraph
from lxml import html
from lxml.html import HtmlElement

from streamproc.report.pictures import as_png, as_xml_text, diagrams_in

_SHORT_SIDE, _LONG_SIDE, _MARGIN = Mm(210), Mm(297), Mm(20)
_ROOM_FOR_A_CAPTION = Mm(42)
_WIDEST_UPRIGHT = 900
"""A diagram that is wider than this many units gets a page on its side."""
_LONGEST_UNBROKEN_ROW = 1_000
_HEADINGS = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2"}
_SPACES = re.compile(r"\s+")


def as_word(page: str) -> bytes:
    root, out = html.fromstring(as_xml_text(page)), BytesIO()
    writer = _WordWriter(iter(diagrams_in(page)))
    writer.document.core_properties.title = (root.findtext(".//title") or "")[:255]
    writer.add(next(root.iter("body")))
    writer.document.save(out)
    return out.getvalue()


class _WordWriter:
    def __init__(self, diagrams: Iterator[str]) -> None:
        self._diagrams = diagrams
        self.document = document = docx.Document()
        document.core_properties.author, document.core_properties.comments = "streamproc", ""
        _set_page(document.sections[0], is_upright=True)
        for name, size in (("Normal", 10), ("Caption", 9), ("Title", 20), ("Heading 1", 14), ("Heading 2", 11)):
            font = document.styles[name].font
            font.name, font.size, font.color.rgb = "Arial", Pt(size), RGBColor(0, 0, 0)
            for theme in ("w:asciiTheme", "w:hAnsiTheme"):  # or the template's font would win
                font.element.rPr.rFonts.attrib.pop(qn(theme), None)
        document.styles["Caption"].font.bold = False
        document.styles["Normal"].paragraph_format.space_after = Pt(6)

    def add(self, element: HtmlElement) -> None:
        document = self.document
        match element.tag:
            case "h1" | "h2" | "h3":
                _write(document.add_paragraph(style=_HEADINGS[element.tag]), element)
            case "p" | "pre" | "li":
                _write(document.add_paragraph(style="List Bullet" if element.tag == "li" else None), element)
            case "dl":
                for pair in element:
                    document.add_paragraph(f"{pair.findtext('dd')} {pair.findtext('dt')}", "List Bullet")
            case "table":
                self._add_table(element)
            case "figure":
                self._add_figure(element)
            case _:
                for child in element:
                    self.add(child)

    def _add_figure(self, figure: HtmlElement) -> None:
        svg, document = next(self._diagrams), self.document
        width, height = map(float, next(figure.iter("svg")).attrib["viewbox"].split()[2:])
        if is_wide := width > _WIDEST_UPRIGHT:
            _set_page(document.add_section(), is_upright=False)
        across, down = (_LONG_SIDE, _SHORT_SIDE) if is_wide else (_SHORT_SIDE, _LONG_SIDE)
        scale = min((across - 2 * _MARGIN) / width, (down - _MARGIN - _ROOM_FOR_A_CAPTION) / height)
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        picture = paragraph.add_run().add_picture(BytesIO(as_png(svg)), width=Emu(round(width * scale)))
        picture._inline.docPr.set("descr", figure.findtext(".//title") or "")
        for caption in figure.iter("figcaption"):
            _write(document.add_paragraph(style="Caption"), caption)
        if is_wide:
            _set_page(document.add_section(), is_upright=True)

    def _add_table(self, element: HtmlElement) -> None:
        rows = [list(row) for row in element.iter("tr")]
        table = self.document.add_table(0, len(rows[0]), "Table Grid")
        table.autofit = False
        shares = [_share(column) for column in zip(*rows, strict=True)]
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Emu(round((_SHORT_SIDE - 2 * _MARGIN) * share / sum(shares)))
        for cells in rows:
            row = table.add_row()
            if sum(len(cell.text_content()) for cell in cells) < _LONGEST_UNBROKEN_ROW:
                row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            if all(cell.tag == "th" for cell in cells):  # repeated on each page
                row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
            for cell, source in zip(row.cells, cells, strict=True):
                _fill(cell, source)
        self.document.add_paragraph()


def _set_page(section: Section, *, is_upright: bool) -> None:
    section.orientation = WD_ORIENT.PORTRAIT if is_upright else WD_ORIENT.LANDSCAPE
    section.page_width, section.page_height = (_SHORT_SIDE, _LONG_SIDE) if is_upright else (_LONG_SIDE, _SHORT_SIDE)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN


def _share(column: tuple[HtmlElement, ...]) -> float:
    """Room for its longest word, and more for long texts."""
    texts = [cell.text_content().split() for cell in column]
    longest_word = max((len(word) for words in texts for word in words), default=0)
    return 4 + max(1.5 * min(longest_word, 12), min(max(len(" ".join(words)) for words in texts[1:] or texts) / 2, 45))


def _fill(cell: _Cell, source: HtmlElement) -> None:
    for place, part in enumerate(source.findall("p") or [source]):
        paragraph = cell.add_paragraph() if place else cell.paragraphs[0]
        paragraph.paragraph_format.space_after = Pt(2)
        if "number" in source.classes:
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        _write(paragraph, part)
        for run in paragraph.runs:
            run.font.size, run.bold = Pt(8.5), run.bold or source.tag == "th" or None


def _write(paragraph: Paragraph, element: HtmlElement) -> None:
    """Line breaks are kept where the page shows them as typed. A tag, such as "Retracted", is set in brackets."""
    if element.tag == "pre" or "criteria" in element.classes:
        run = paragraph.add_run(element.text_content().replace("\r\n", "\n"))
        run.font.name = "Courier New" if element.tag == "pre" else None
        return
    pieces = [(element.text or "", False)]
    for child in element:
        is_tag = "tag" in child.classes
        pieces += [(f"[{child.text_content()}]" if is_tag else child.text_content(), is_tag), (child.tail or "", False)]
    after_space = True
    for text, is_bold in pieces:
        if words := _SPACES.sub(" ", text).lstrip(" " if after_space else ""):
            paragraph.add_run(words).bold = is_bold or None
            after_space = words.endswith(" ")
