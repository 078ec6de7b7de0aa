"""Text with a tag or label before each field. `dialects` says how each such format differs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress, count, pairwise
from typing import Any

from streamproc.formats.citation import reading_of
from streamproc.formats.content import MAX_PIECE_BYTES, FileContent, tidied, whole_lines
from streamproc.formats.field_names import LONGEST_NO_VALUE, NO_VALUE, FieldNames, Fields, Tags
from streamproc.formats.records import TOO_LARGE, FormatError, Item, Unreadable, excerpt

_MAX_RECORD_LETTERS = 4_000_000  # affiliations and cited works make a record far larger than its paper
_LINE_COST = 40  # what a short line takes in memory, in letters
_BETWEEN_RECORDS = re.compile(r"\d+\.$|Link to the |Record #\d|<\d+>$|Provider: |Content: |[-_]{5,}$")


@dataclass(frozen=True)
class Dialect:
    name: str
    signature: str
    """A regular expression for a line that gives the format away. It has no groups."""
    tag: str
    """A regular expression for the start of a line that has a tag. Its one group is the tag."""
    field_names: FieldNames
    starts: tuple[str, ...]
    """Tags that stand first in a record."""
    titles: tuple[str, ...]
    mend: Callable[[Fields, Tags], Mapping[str, Any] | None]
    """Mends the translated fields, given the tags, and returns any fields that it knows exactly."""
    openers: tuple[str, ...] = ()
    """Tags that may stand first in a record that lacks those of `starts`."""
    end: str = ""
    """The tag that closes a record, and has no text."""
    usual_last: str = ""
    """In a format without `end`, the tag that a whole record has last."""
    last_line: str = ""
    """A regular expression for the line that closes a file, and so needs no line end."""
    listed: frozenset[str] = frozenset()
    """Tags whose further lines are further items. Those of other tags continue the text."""
    line_break: str = " "
    """What stands between the lines of a text that continues."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Tags whose texts go on another tag's list, in the order of the file."""
    prepare: Callable[[Iterable[str]], Iterable[str]] = iter
    """Rewrites blocks of lines before they are read."""


class _Record:
    def __init__(self, line: int, dialect: Dialect) -> None:
        self.line = self.next_line = line
        self.tags: Tags = {}
        self.size = 0
        self.is_too_large = self.has_start = self.has_end = self.has_gap = self.ends_in_gap = False
        self.last_tag = ""
        self._dialect = dialect

    def add(self, tags: list[str], texts: list[str]) -> None:
        self.next_line += len(tags)
        self.size += sum(map(len, texts))
        self.last_tag, self.ends_in_gap = tags[-1], False
        if self.size + _LINE_COST * (self.next_line - self.line) > _MAX_RECORD_LETTERS:
            self.is_too_large = True
        held = {} if self.is_too_large else self.tags
        for tag, text in zip(tags, texts, strict=True):
            if "\n" in text:
                if found := self._unwrap(tag, text, text is texts[-1]):
                    held.setdefault(tag, []).extend(found)
            elif len(text := text.strip()) > LONGEST_NO_VALUE or text not in NO_VALUE:
                if not text.isascii():
                    text = tidied(text)
                if tag in held:
                    held[tag].append(text)
                else:
                    held[tag] = [text]

    def _unwrap(self, tag: str, text: str, is_last: bool) -> list[str]:
        lines = [*map(str.strip, (text if text.isascii() else tidied(text)).split("\n"))]
        self.next_line += len(lines) - 1
        if "" in lines:
            if "" in lines[1:]:
                lines = _without_counters(lines)
                self.has_gap, self.ends_in_gap = True, is_last and not lines[-1]
            lines = list(filter(None, lines))
        if tag in self._dialect.listed:
            return lines
        text = self._dialect.line_break.join(lines)
        return [text] if len(text) > LONGEST_NO_VALUE or text not in NO_VALUE else []

    def is_ended_by(self, tag: str) -> bool:
        """Whether this tag plainly begins the next record."""
        if tag in self._dialect.starts:
            return tag in self.tags or tag == self._dialect.starts[0] if self.has_start else self.ends_in_gap
        if tag not in self.tags:
            return False
        if tag in self._dialect.titles:  # a second title can also be a translation
            return self.has_gap or (not self.has_start and tag != self.last_tag)
        return self.ends_in_gap and tag != self.last_tag

    def owns(self, tags: list[str]) -> bool:
        """Whether fields after the end tag are this record's, as some exports put the abstract there."""
        return next(iter(self.tags), "") in self._dialect.starts and self.tags.keys().isdisjoint(tags)


def read_tagged(content: FileContent, dialect: Dialect) -> Iterator[Item]:
    one_before_is_whole = last_is_whole = False
    for record in _records(content.text(), dialect):
        tags = record.tags
        fields = dialect.field_names.translate(tags)
        # A file's heading or search strategy can look like tags, but has no type and names no field.
        is_record = record.has_start or fields.keys() - {"database", "notes"}
        if record.is_too_large:
            yield Unreadable(record.line, TOO_LARGE, excerpt(tags))
        elif is_record:
            yield reading_of(fields, record.line, tags, record.size, dialect.mend(fields, tags))
        if is_record:
            one_before_is_whole, last_is_whole = last_is_whole, record.has_end or dialect.usual_last in tags
    last_line = content.unfinished_line
    if (one_before_is_whole and not last_is_whole) or (last_line and not re.fullmatch(dialect.last_line, last_line)):
        content.summary.may_be_cut_off = True


def _records(blocks: Iterable[str], dialect: Dialect) -> Iterator[_Record]:
    """A record stops at its end tag, or where the next plainly begins."""
    record = _Record(0, dialect)
    for tags, texts in _stretches(blocks, dialect):
        if tags[0] in ("", dialect.end):
            record.has_end = True
            record.next_line += 1 + texts.pop(0).count("\n")
            del tags[0]
            if tags and record.owns(tags):
                record.add(tags, texts)
                tags = []
        if record.has_end or record.is_ended_by(tags[0]):
            if record.size or record.has_start:
                yield record
            record = _Record(record.next_line, dialect)
        if tags:
            record.has_start |= tags[0] in dialect.starts
            record.add(tags, texts)
    if record.size or record.has_start:
        yield record


def _stretches(blocks: Iterable[str], dialect: Dialect) -> Iterator[tuple[list[str], list[str]]]:
    """The tags and texts from each tag that may begin or end a record up to the next such tag.

    The very first tag is "", and its text is the file's heading.
    """
    split = re.compile(rf"\n(?:{dialect.tag})").split
    landmarks = {dialect.end, *dialect.starts, *dialect.titles, *dialect.openers}
    tags, texts, size = [""], [""], 0
    for block in dialect.prepare(whole_lines(blocks, "\n")):
        parts = split(f"\n{block}")
        found = parts[1::2]
        if not dialect.aliases.keys().isdisjoint(found):
            found = list(map(dialect.aliases.get, found, found, strict=True))
        cuts = [0, *compress(count(len(tags)), map(landmarks.__contains__, found))]
        texts[-1] += parts[0]
        tags += found
        texts += parts[2::2]
        for start, stop in pairwise(cuts):
            yield tags[start:stop], texts[start:stop]
        del tags[: cuts[-1]], texts[: cuts[-1]]
        size = 0 if cuts[-1] else size + len(block) + _LINE_COST * block.count("\n")
        if size > MAX_PIECE_BYTES:
            raise FormatError(f"a record goes on for over {MAX_PIECE_BYTES // 1_000_000} MB: export the file again")
    yield tags, texts


def _without_counters(lines: list[str]) -> list[str]:
    """Blank the lines that exports put between records, which always follow a blank one."""
    for at in range(2, len(lines)):
        if not lines[at - 1] and _BETWEEN_RECORDS.match(lines[at]):
            lines[at] = ""
    return lines
