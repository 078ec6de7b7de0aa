"""Bytes as text. Decoding is strict, so that no letter is silently replaced."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from streamproc.formats.records import FormatError, read_ahead
from streamproc.formats.summary import FileSummary

_BLOCKS_AHEAD = 128
"""How much is checked before any of it is handed on, so that a file of the usual size is refused whole."""
_SAMPLE_BYTES = 1_000_000

_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# Other code pages spell a single character of UTF-8 by chance, but seldom one of these: a Latin or Greek letter,
# a punctuation mark, or a byte order mark.
_COMMON_IN_UTF8 = re.compile("[\xa0-\u017f\u0391-\u03c9\u2010-\u22ff\ufeff]|..", re.DOTALL)


def _known(name: str) -> str:
    """Python's name for an encoding that a person named."""
    try:
        "a".encode(name)  # refuses the codecs that are not for text, such as base64
        return codecs.lookup(name).name
    except LookupError, ValueError:
        raise FormatError(f"{name!r:.40} is not a known encoding: try utf-8, cp1252 or gb18030") from None


def decoded(blocks: Iterator[bytes], encoding: str | None, summary: FileSummary) -> Iterator[str]:
    """Blocks of text whose lines end in a line feed. A guessed encoding is noted in `summary`."""
    encoding = encoding and _known(encoding)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text in _texts(blocks, encoding, summary):
        yield newlines.decode(text.replace("\ufeff", ""))  # files that were joined have byte order marks inside
    yield newlines.decode("", final=True)


def _texts(blocks: Iterator[bytes], encoding: str | None, summary: FileSummary) -> Iterator[str]:
    line = 1
    for block in blocks:
        if encoding or not block.isascii() or b"\0" in block:
            break
        line += _line_ends(block)
        yield block.decode()  # ASCII says nothing about the encoding
    else:
        return
    ahead, blocks = read_ahead(chain([block], blocks), _BLOCKS_AHEAD)
    chosen = encoding or _choose(ahead, line, summary)
    decoder = codecs.getincrementaldecoder(chosen)()
    for block in chain(ahead, blocks):
        try:
            text = decoder.decode(block)
        except UnicodeError as error:
            raise _not_in(chosen, line + _line_ends(block[: getattr(error, "start", 0)])) from None
        if summary.guessed_encoding and len(text) == len(block) and (end := _end_of_utf8(block)):
            raise _mixed(line + _line_ends(block[:end]))
        line += _line_ends(block)
        yield text.replace("\0", "") if b"\0" in block else text  # fixed-width exports pad with them
    summary.may_be_cut_off |= bool(decoder.getstate()[0])  # it ends inside a character


def _line_ends(block: bytes) -> int:
    return len(block) - len(block.replace(b"\n", b""))  # several times faster than `count`


def _choose(ahead: list[bytes], line: int, summary: FileSummary) -> str:
    """UTF-8 if the bytes are that, and otherwise chardet's guess. `line` is where they start."""
    valid = _valid_utf8(ahead)
    is_wide = b"\0" in ahead[0][:4]  # as in UTF-16
    if valid == sum(map(len, ahead)) and not is_wide:
        return "utf-8"

    from chardet import detect

    sample = b"".join(ahead)
    guess = detect(sample, max_bytes=_SAMPLE_BYTES, prefer_superset=True, no_match_encoding=None)["encoding"]
    if guess and guess.lower().startswith(("utf-16", "utf-32")):
        return guess
    if not guess or is_wide:
        raise FormatError("the format is not recognised: it is not text in any known encoding. Export it as RIS")
    has_wide_letters = len(sample.decode(guess, "replace")) < len(sample)  # they look like UTF-8 here and there
    if guess.lower().startswith("utf-8") or (not has_wide_letters and _end_of_utf8(sample)):
        raise _mixed(line + _line_ends(sample[:valid]))
    summary.guessed_encoding = codecs.lookup(guess).name
    return guess


def _valid_utf8(blocks: list[bytes]) -> int:
    """How many bytes come before the first that UTF-8 does not allow."""
    decoder, valid = codecs.getincrementaldecoder("utf-8")(), 0
    for block in blocks:
        try:
            decoder.decode(block)
        except UnicodeDecodeError as error:
            return valid + len(block) - len(error.object) + error.start
        valid += len(block)
    return valid


def _end_of_utf8(block: bytes) -> int:
    """Where the first run of bytes ends that is UTF-8 beyond ASCII, or 0 if there is none."""
    for run in _NOT_ASCII.finditer(block):
        try:
            if _COMMON_IN_UTF8.match(run[0].decode()):
                return run.end()
        except UnicodeDecodeError:
            continue
    return 0


def _mixed(line: int) -> FormatError:
    return FormatError(
        f"line {line} is in another encoding than the rest, as when two exports are joined: "
        "give each export on its own, or name the encoding"
    )


def _not_in(encoding: str, line: int) -> FormatError:
    return FormatError(
        f"line {line} is not in the encoding {encoding}: give each export on its own, or name the right encoding"
    )
