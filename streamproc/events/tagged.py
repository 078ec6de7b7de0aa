"""The internal topics carry events of several kinds: one a line, as `["Kind", {...}]`."""

from collections.abc import Iterator
from typing import Any, get_args

import orjson

from streamproc.events.entries import Change, Restored
from streamproc.events.inbox import Item
from streamproc.events.paper import Paper
from streamproc.events.wire import Event, plain, validate

_KINDS: dict[str, type[Event]] = {kind.__name__: kind for kind in get_args(Item | Change | Restored)}


def tag(event: Event) -> bytes:
    return dump((type(event).__name__, event))


def dump(value: object) -> bytes:
    """JSON with every field of each event in `value`. For internal use: it is several times as quick as `encode`."""
    return orjson.dumps(value, default=_fields)


def untag(lines: bytes) -> Iterator[Any]:
    for line in filter(None, lines.splitlines()):
        kind, fields = orjson.loads(line)
        yield validate(_KINDS[kind], fields)


def _fields(event: Event) -> dict[str, Any]:
    return plain(event) if type(event) is Paper else event.__dict__  # most of a paper's many fields are empty
