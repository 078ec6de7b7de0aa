"""Lays out the boxes of a flow as PRISMA's template does. Lengths are in the units of the SVG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple, get_args
from unicodedata import east_asian_width

from streamproc.report.boxes import Box, Flow, Line, Row

FONT_SIZE = 13
LINE = 17

_BAND = 28
_PREVIOUS_WIDTH, _WIDTH = 170, 236
_PADDING, _INDENT = 9, 12
_GAP, _STACKED = 28, 8
_HEADING, _MARGIN = 42, 4
_LEAST_HEIGHT = {"identified": 104, "screened": 40, "sought": 40, "assessed": 40}  # the first has room for its band
_LONGEST_LABEL = 100

Point = tuple[float, float]


class TextBlock(NamedTuple):
    x: float
    y: float
    rows: list[str]


class Shape(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    texts: list[TextBlock]
    style: Literal["box", "heading", "main heading", "band"] = "box"

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> float:
        return self.x + self.width / 2

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass
class Diagram:
    shapes: list[Shape] = field(default_factory=list)
    arrows: list[list[Point]] = field(default_factory=list)

    @property
    def width(self) -> float:
        return max(shape.right for shape in self.shapes) + _MARGIN

    @property
    def height(self) -> float:
        return max(shape.bottom for shape in self.shapes) + _MARGIN

    def add_box(self, box: Box, x: float, y: float, width: float = _WIDTH, least_height: float = 0) -> Shape:
        height = max(_height(box, width), least_height)
        top, texts = y + (height - _height(box, width)) / 2 + _PADDING + FONT_SIZE, []
        for line in box:
            texts.append(TextBlock(x + _PADDING + _INDENT * line.level, top, _rows(line, width)))
            top += LINE * len(texts[-1].rows)
        self.shapes.append(Shape(x, y, width, height, texts))
        return self.shapes[-1]

    def add_label(self, words: str, shape: Shape) -> None:
        self.shapes.append(shape._replace(texts=[TextBlock(shape.centre, shape.middle + FONT_SIZE / 3, [words])]))

    def join(self, column: Sequence[Shape]) -> None:
        self.arrows += [[(upper.centre, upper.bottom), (lower.centre, lower.y)] for upper, lower in pairwise(column)]


def lay_out(flow: Flow) -> Diagram:
    diagram, first = Diagram(), _BAND + 14
    left = first + (_PREVIOUS_WIDTH + _GAP if flow.previous else 0)
    lefts = [left + 2 * (_WIDTH + _GAP) * number for number in range(len(flow.arms))]
    columns, tops = _add_arms(diagram, flow, lefts)
    top = tops[-1]
    included = []
    for box in flow.included:
        included.append(diagram.add_box(box, left, top, least_height=72))
        top = included[-1].bottom + _GAP
    diagram.join([*columns[0], *included])
    for column in columns[1:]:
        diagram.join(column)
        last, target = column[-1], included[0]
        diagram.arrows.append([(last.centre, last.bottom), (last.centre, target.middle), (target.right, target.middle)])
    if flow.previous:
        _add_previous(diagram, flow.previous, first, included[-1])
    for name, start, end in (
        ("Identification", tops[0], tops[1]),
        ("Screening", tops[1], tops[-1]),
        ("Included", tops[-1], top),
    ):
        diagram.add_label(name, Shape(1, start, _BAND, end - start - _GAP, [], "band"))
    return diagram


def _add_arms(diagram: Diagram, flow: Flow, lefts: Sequence[float]) -> tuple[list[list[Shape]], list[float]]:
    """Return each arm's main line, and the top of each row and of what follows the last."""
    columns: list[list[Shape]] = [[] for _ in flow.arms]
    for arm, left in zip(flow.arms, lefts, strict=True):
        style: Literal["heading", "main heading"] = "main heading" if arm is flow.arms[0] else "heading"
        diagram.add_label(arm.heading, Shape(left, 1, 2 * _WIDTH + _GAP, _BAND, [], style))
    tops: list[float] = [_HEADING]
    for row in (row for row in get_args(Row) if row in flow.arms[0].steps):
        top, least = tops[-1], 76 if row == "screened" and "sought" not in flow.arms[0].steps else _LEAST_HEIGHT[row]
        for arm, left, column in zip(flow.arms, lefts, columns, strict=True):
            if step := arm.steps.get(row):
                bottom = top - _STACKED
                for box in step.leaving:
                    side = diagram.add_box(box, left + _WIDTH + _GAP, bottom + _STACKED, least_height=40)
                    diagram.arrows.append([(left + _WIDTH, side.middle), (side.x, side.middle)])
                    bottom = side.bottom
                column.append(diagram.add_box(step.box, left, top, least_height=max(least, bottom - top)))
        tops.append(max(column[-1].bottom for column in columns) + _GAP)
    return columns, tops


def _add_previous(diagram: Diagram, boxes: Sequence[Box], left: float, total: Shape) -> None:
    diagram.add_label("Previous studies", Shape(left, 1, _PREVIOUS_WIDTH, _BAND, [], "heading"))
    column: list[Shape] = []
    for box in boxes:
        column.append(diagram.add_box(box, left, column[-1].bottom + _GAP if column else _HEADING, _PREVIOUS_WIDTH))
    diagram.join(column)
    last = column[-1]
    diagram.arrows.append([(last.centre, last.bottom), (last.centre, total.middle), (total.x, total.middle)])


def _height(box: Box, width: float) -> float:
    return 2 * _PADDING + LINE * sum(len(_rows(line, width)) for line in box)


def _rows(line: Line, width: float) -> list[str]:
    """SVG text does not wrap by itself."""
    room = width - 2 * _PADDING - _INDENT * line.level
    label = line.label if len(line.label) <= _LONGEST_LABEL else f"{line.label[:_LONGEST_LABEL]}…"
    words = [part for word in label.split() for part in _pieces(word, room)]
    rows: list[str] = []
    for word in words if line.n is None else [*words, f"(n = {line.n:,})"]:
        if rows and _length(f"{rows[-1]} {word}") <= room:
            rows[-1] += f" {word}"
        else:
            rows.append(word)
    return rows


def _pieces(word: str, room: float) -> Iterator[str]:
    start = 0
    for end in range(1, len(word)):
        if _length(word[start : end + 1]) > room:
            yield word[start:end]
            start = end
    yield word[start:]


def _length(text: str) -> float:
    """A little more than Arial takes, since the reader's font is not known."""

    def ems(letter: str) -> float:
        if letter in "mwMW…@%" or east_asian_width(letter) in "WF":
            return 1
        return 0.32 if letter in " ijlftrI.,:;()'/-" else 0.74 if letter.isupper() else 0.58

    return FONT_SIZE * sum(map(ems, text))
