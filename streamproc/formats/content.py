"""A file as a stream of bytes, text or lines, unpacked, within limits that keep memory small."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any, AnyStr

from streamproc.formats.decoding import decoded
from streamproc.formats.records import FormatError
from streamproc.formats.summary import FileSummary

HEAD_BYTES = 1 << 18
BLOCK_BYTES = 1 << 15
"""Small enough that a block's text stays in the processor's cache from one step to the next."""
MAX_PIECE_BYTES = 64_000_000
"""The most that is held at once: one line, or one JSON reply."""
MAX_EXPANSION = 200
"""Text packs to a tenth of its size or so. An archive bomb packs to a thousandth."""


def most_unpacked(packed: int) -> int:
    return max(16_000_000, packed * MAX_EXPANSION)


def refuse_bomb(packed: int, unpacked: int) -> None:
    if unpacked > most_unpacked(packed):
        raise FormatError(f"it unpacks to over {MAX_EXPANSION} times its size: if you trust it, unpack it first")


class _CountedFile(io.RawIOBase):
    """Counts what is read, since a pipe cannot tell its position."""

    def __init__(self, file: io.BufferedIOBase, on_progress: Callable[[int], None] | None) -> None:
        self._file, self._on_progress, self.consumed = file, on_progress, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto(buffer)
        self.consumed += size
        if self._on_progress:
            self._on_progress(self.consumed)
        return size


class FileContent:
    """`head` and `preview` show how the content starts. One of the methods then reads all of it, once.

    `preview` begins the decoding, so after it only `text` and `lines` can be used.
    """

    def __init__(
        self,
        file: io.BufferedIOBase,
        summary: FileSummary,
        encoding: str | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> None:
        self.summary = summary
        self.encoding = encoding
        self._rest = _unpack(_CountedFile(file, on_progress))
        self.head = next(self._rest, b"")
        self.tail = ""
        """The end of the text that has been read so far."""
        self.is_decoding = False

    @cached_property
    def preview(self) -> str:
        self.is_decoding = True
        return next(self._text, "")

    @cached_property
    def _text(self) -> Iterator[str]:
        for block in decoded(self.blocks(), self.encoding, self.summary):
            text = block.replace("\xa0", " ")
            self.tail = (self.tail + text[-1000:])[-1000:]
            yield text

    @property
    def unfinished_line(self) -> str:
        """What follows the last line end, once all the text has been read."""
        return self.tail.rpartition("\n")[2].strip()

    def blocks(self) -> Iterator[bytes]:
        return chain([self.head], self._rest)

    def text(self) -> Iterator[str]:
        """Blocks of text, with every line ending in a line feed, and spaces for a web page's no-break spaces."""
        return chain([self.preview], self._text)

    def lines(self) -> Iterator[str]:
        return map(tidied, split_lines(self.text(), "\n"))


def tidied(text: str) -> str:
    """Without a web page's no-break spaces or a Mac's loose accents, which would give one paper two ids."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " "))


def whole_lines[AnyStr: (bytes, str)](blocks: Iterable[AnyStr], newline: AnyStr) -> Iterator[AnyStr]:
    """The same content in blocks of whole lines, each block without its last line end."""
    unfinished: list[AnyStr] = []
    nothing, size = newline[:0], 0
    for block in blocks:
        lines, line_end, rest = block.rpartition(newline)
        if line_end:
            unfinished.append(lines)
            yield nothing.join(unfinished)
            unfinished, size = [], 0
        unfinished.append(rest)
        if (size := size + len(rest)) > MAX_PIECE_BYTES:
            raise FormatError(f"a line is longer than {MAX_PIECE_BYTES // 1_000_000} MB: put one record on a line")
    if size:
        yield nothing.join(unfinished)


def split_lines[AnyStr: (bytes, str)](blocks: Iterable[AnyStr], newline: AnyStr) -> Iterator[AnyStr]:
    return chain.from_iterable(block.split(newline) for block in whole_lines(blocks, newline))


def _unpack(counted: _CountedFile) -> Iterator[bytes]:
    buffered = io.BufferedReader(counted)
    stream = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
    unpacked = 0
    try:
        while block := stream.read(BLOCK_BYTES if unpacked else HEAD_BYTES):
            unpacked += len(block)
            refuse_bomb(counted.consumed, unpacked)
            yield block
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise FormatError("the gzip data is cut off or damaged: fetch the file again") from None
