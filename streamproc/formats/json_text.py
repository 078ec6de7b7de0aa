"""The values in JSON Lines, in a JSON array or in one JSON document, each with its line."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from streamproc.formats.content import MAX_PIECE_BYTES, FileContent, split_lines
from streamproc.formats.records import FormatError, Unreadable, excerpt
from streamproc.formats.summary import FileSummary

Value = tuple[int, Any, int]
"""A line, the value that starts on it, and the length of its text."""

MAX_VALUES = 3_000_000
"""In one line or document. Each takes up to 200 bytes of memory, however short it is to write."""

_NOT_UTF8 = "it is not UTF-8: save the file as that, or name its encoding"
_OBJECT_ON_A_LINE = re.compile(rb'^\{ ?".*\}[ \t\r]*$', re.M)
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_ARRAY_MARKS = re.compile(r"[\s,\[\]]*")


def starts_as_json(head: bytes) -> bool:
    """Whether it starts with an object, in UTF-8."""
    return head.removeprefix(codecs.BOM_UTF8).startswith((b'{"', b'{ "'))


def json_values(content: FileContent) -> Iterator[Value | Unreadable]:
    is_undecoded = not content.is_decoding and not content.encoding
    start = (content.head.removeprefix(codecs.BOM_UTF8) if is_undecoded else content.preview.encode()).lstrip()
    content.summary.format = "JSON"
    if start.startswith(b"[") and not _is_json_lines(start):
        return _spread_values(content.text(), _ARRAY_MARKS)
    if start.startswith(b"{") and b"\n" in start.rstrip() and not _is_json_lines(start):
        return _spread_values(content.text(), _BETWEEN_VALUES)
    # JSON Lines are UTF-8 by definition. Parsing their bytes is fastest, and a bad byte then costs only its line.
    if is_undecoded and (b"\n" in start or b"\r" not in start):
        return _line_values(content.blocks(), content.summary)
    return _line_values((text.encode() for text in content.text()), content.summary)


def _is_json_lines(start: bytes) -> bool:
    """Whether lines hold whole values. The first may be the one bad record, or longer than `start`."""
    first, _, rest = start.partition(b"\n")
    first = first.strip()
    if rest.lstrip().startswith(b'"'):  # the next field of the same object
        return False
    if first.startswith(b"[") and (first == b"[" or b"{" in first):
        return False
    return not first.endswith((b"{", b": [", b":[")) and bool(_OBJECT_ON_A_LINE.search(start) or first.endswith(b"}"))


def _line_values(blocks: Iterable[bytes], summary: FileSummary) -> Iterator[Value | Unreadable]:
    is_whole = True
    for number, line in enumerate(split_lines(blocks, b"\n"), 1):
        if len(line) > MAX_VALUES:
            _refuse_too_many_values(sum(map(line.count, (b",", b"[", b"{"))), number)
        try:
            yield number, orjson.loads(line.removeprefix(codecs.BOM_UTF8)), len(line)  # joined files have marks inside
            is_whole = True
        except orjson.JSONDecodeError as error:
            if line.strip(codecs.BOM_UTF8 + b" \t\r"):
                is_whole = not line.lstrip().startswith(b"{") or line.rstrip().endswith(b"}")
                cause = _NOT_UTF8 if "UTF-8" in error.msg else error.msg
                yield Unreadable(number, f"not JSON: {cause}", excerpt(line))
    summary.may_be_cut_off |= not is_whole


def _refuse_too_many_values(count: int, line: int) -> None:
    if count > MAX_VALUES:
        raise FormatError(f"the JSON from line {line} has over {MAX_VALUES:,} values: put one record on a line")


def _spread_values(blocks: Iterator[str], gap: re.Pattern[str]) -> Iterator[Value]:
    """Values that may span lines, parsed one at a time so that a large array is never held whole."""
    decode = json.JSONDecoder(strict=False).raw_decode
    text, position, line, depth = "", 0, 1, 0
    while True:
        start = found.end() if (found := gap.match(text, position)) else position
        depth += text.count("[", position, start) - text.count("]", position, start)
        line += text.count("\n", position, start)
        try:
            value, position = decode(text, start)
        except (ValueError, RecursionError) as error:
            text, position = text[start:], 0
            if len(text) <= MAX_PIECE_BYTES and (more := _at_least(len(text) + 1, blocks)):
                text += more
                _refuse_too_many_values(sum(map(text.count, ",[{")) // 2, line)  # half may be what follows the value
                continue
            if text or depth:
                cause = getattr(error, "msg", "nested too deeply") if text else "the array never ends"
                raise FormatError(f"the JSON from line {line} is cut off, damaged or too large ({cause})") from None
            return
        yield line, value, position - start
        line += text.count("\n", start, position)


def _at_least(size: int, blocks: Iterator[str]) -> str:
    """Doubling what is held keeps the retries on a large value linear."""
    taken = []
    for block in blocks:
        taken.append(block)
        if (size := size - len(block)) <= 0:
            break
    return "".join(taken)
