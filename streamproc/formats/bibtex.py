"""BibTeX, one entry at a time, so that a broken or repeated entry costs no other."""

import html
import logging
import re
from collections.abc import Iterable, Iterator

from bibtexparser.model import Entry, ImplicitComment, ParsingFailedBlock, String
from bibtexparser.splitter import Splitter

from streamproc.cells.lists import split_terms
from streamproc.events.wire import MAX_EVENT_BYTES
from streamproc.formats.citation import reading_of
from streamproc.formats.content import MAX_PIECE_BYTES, FileContent
from streamproc.formats.field_names import NO_VALUE, Tags
from streamproc.formats.latex import without_latex
from streamproc.formats.records import FormatError, Item
from streamproc.formats.vendors import BIBTEX

_BLOCK_START = re.compile(r"\s*@(\w+)\s*[{(]")
_FIELD_ON_A_LINE = re.compile(r"^[ \t]*([\w-]+)[ \t]*=(.*)", re.M)
_WORD = re.compile(r"[\w.:-]+")
_MARKS = re.compile(r'\\.|[{}"]')
_AFTER_A_PART = re.compile(r"\s*(?:#|(?P<name>[\w-]+)\s*=|$)\s*")
_DASH = re.compile(r" ?(?:-+|–) ?")
_AND_OR_GROUP = re.compile(r"\{[^{}]*\}|\s(and)\s")

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # its complaints reach the user as Unreadable


def read_bibtex(content: FileContent) -> Iterator[Item]:
    strings: dict[str, str] = {}
    text = ""
    for line, text in _stretches(content.lines()):
        for entry in _entries(text, strings):
            yield _reading(entry, line, len(text))
    is_unclosed = text.count("{") > text.count("}") and not text.rstrip().endswith(("\n}", "\n},"))
    is_unfinished = content.unfinished_line and not content.unfinished_line.endswith(("}", "},", ")"))
    content.summary.may_be_cut_off |= bool(is_unclosed or is_unfinished)


def _entries(text: str, strings: dict[str, str]) -> list[list[tuple[str, str]]]:
    """The fields of each entry in a stretch of text, with its type under `@`. Its `@string`s go into `strings`."""
    entries, is_broken = [], False
    for block in Splitter(text).split().blocks:
        whole = (block.ignore_error_block or block) if isinstance(block, ParsingFailedBlock) else block
        if isinstance(whole, String):
            strings.update(_parsed(whole.key, whole.value, strings))
        elif isinstance(whole, Entry):
            fields = [parsed for field in whole.fields for parsed in _parsed(field.key, field.value, strings)]
            entries.append([("@", whole.entry_type), *fields])
        elif isinstance(whole, ParsingFailedBlock):
            entries.append([])
            is_broken = True
        elif isinstance(whole, ImplicitComment) and entries and _FIELD_ON_A_LINE.search(whole.comment):
            is_broken = True
    if is_broken and len(entries) == 1:  # its braces do not balance, but exports keep a field to a line
        return [[(name.lower(), _unwrapped(value, strings)) for name, value in _FIELD_ON_A_LINE.findall(text)]]
    return entries


def _stretches(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The text from each line that opens a block up to the next."""
    held: list[str] = []
    first, size = 1, 0
    for number, line in enumerate(lines, 1):
        if "@" in line and _BLOCK_START.match(line):
            yield first, "\n".join(held)
            held, first, size = [], number, 0
        held.append(line)
        if (size := size + len(line) + 40) > MAX_PIECE_BYTES:
            raise FormatError(f"the entry at line {first} never ends: export the file again")
    yield first, "\n".join(held)


def _unwrapped(value: str, strings: dict[str, str]) -> str:
    value = value.strip().removesuffix(",")
    if value.startswith(("{", '"')):
        return value[1:].removesuffix("}" if value[0] == "{" else '"')
    return strings.get(value.lower(), value)


def _parsed(name: str, value: str, strings: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A field whose parts may be joined by `#`, and any fields that follow it with no comma before them."""
    parts: list[str] = []
    position = 0
    while ("#" in value or "=" in value) and (end := _end_of_part(value, position)):
        parts.append(_unwrapped(value[position:end], strings))
        after = _AFTER_A_PART.match(value, end)
        if not after:
            break
        position = after.end()
        if after[0].strip() != "#":
            yield name.lower(), _joined(parts)
            if not after["name"]:
                return
            name, value, parts, position = after["name"], value[position:], [], 0
    yield name.lower(), _unwrapped(value, strings)


def _end_of_part(value: str, start: int) -> int:
    """Where the word, braces or quotation that begins at `start` ends, or 0 if it does not."""
    if word := _WORD.match(value, start):
        return word.end()
    depth = 0
    for mark in _MARKS.finditer(value, start):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth and mark.start() > start and mark[0] == ("}" if value[start] == "{" else '"'):
            return mark.end()
    return 0


def _joined(parts: list[str]) -> str:
    if sum(map(len, parts)) > MAX_EVENT_BYTES:  # strings that double each other could fill any memory
        raise FormatError(f"a field that is joined with # is longer than {MAX_EVENT_BYTES:,} letters: export it again")
    return "".join(parts)


def _reading(entry: Iterable[tuple[str, str]], line: int, size: int) -> Item:
    raw: Tags = {}
    for name, value in entry:
        if (text := value.strip()) not in NO_VALUE:
            raw.setdefault(name, []).append(text)
            size += len(text)  # a string's text is not in the entry's own
    fields = BIBTEX.translate(raw)
    fields["authors"] = [name for text in fields.get("authors", ()) for name in _names(text) if name != "others"]
    for name, given in fields.items():
        fields[name] = _plain(given) if isinstance(given, str) else list(filter(None, map(_plain, given)))
    fields["keywords"] = [term for text in fields.get("keywords", ()) for term in split_terms(text)]
    fields["pages"] = _DASH.sub("-", fields.get("pages", ""))
    return reading_of(fields, line, raw, size)


def _plain(text: str) -> str:
    text = without_latex(text)
    return html.unescape(text) if "&" in text and re.search(r"&#?\w+;", text) else text


def _names(text: str) -> list[str]:
    """Braces keep a name such as {Food and Drug Administration} whole."""
    return _AND_OR_GROUP.sub(lambda found: "\0" if found[1] else found[0], text).split("\0")
