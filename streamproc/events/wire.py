"""How an event becomes JSON and back, and how large it may be."""

from hashlib import blake2b
from typing import Any, ClassVar

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError

FORMAT_VERSION = 1
"""Of the events on public topics. Homes, backups and internal topics have `STORAGE_VERSION`."""

STORAGE_VERSION = 2

MAX_RECORD_BYTES = 900_000
"""The largest record that is written. It leaves room for framing under Kafka's default limit of 1 MB."""

MAX_EVENT_BYTES = 400_000
"""The largest paper or decision that is accepted. One with 5,000 authors takes about a quarter of it."""

MAX_UNPACKED_BYTES = 32_000_000
"""The most that one compressed batch of records may unpack to. A megabyte of real papers unpacks to about four."""

MAX_NESTING = 64
"""How deep lists and objects may lie. The deepest event needs about ten levels."""


class Event(BaseModel):
    """An immutable value that travels as JSON. Fields at their default are left out."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Documented(Event):
    """An event that is kept as a document, under a key."""

    KIND: ClassVar[str]
    """The name that it is stored under, which never changes."""


def as_programs_mean(fields: Any, numbered: tuple[str, ...]) -> Any:
    """Null stands for a field that is left out, and a whole number for its digits in the `numbered` fields."""
    if not isinstance(fields, dict):
        return fields
    if type(None) in map(type, fields.values()):
        fields = {name: value for name, value in fields.items() if value is not None}
    for name in numbered:
        if type(fields.get(name)) is int:
            fields = fields | {name: str(fields[name])}
    return fields


class InvalidEventError(ValueError):
    """A record is not the event that it should be. The message gives the cause."""


def plain(event: Event) -> dict[str, Any]:
    """The event as the dictionary that travels."""
    fields: dict[str, Any] = event.__pydantic_serializer__.to_python(event, exclude_defaults=True)
    return fields


def encode(event: Event) -> bytes:
    return encode_fields(plain(event))


def encode_fields(fields: dict[str, Any]) -> bytes:
    return orjson.dumps({**fields, "format_version": FORMAT_VERSION}, option=orjson.OPT_UTC_Z)


def as_field(encoded: str) -> orjson.Fragment:
    """An event as `encode` gave it, to be the value of a field in another. Only the outer one names the format."""
    return orjson.Fragment(encoded.removesuffix(f',"format_version":{FORMAT_VERSION}}}') + "}")


def decode[E: Event](kind: type[E], value: bytes | str) -> E:
    return validate(kind, parse(value))


def parse(value: bytes | str) -> object:
    if not value:
        raise InvalidEventError("the record is empty")
    try:
        parsed: object = orjson.loads(value)
    except orjson.JSONDecodeError as error:
        raise InvalidEventError(f"not JSON: {error.msg}") from None
    # Counting brackets is much quicker than a walk, and settles it for nearly every record.
    brackets = (
        value.count(b"[") + value.count(b"{") if isinstance(value, bytes) else value.count("[") + value.count("{")
    )
    if brackets > MAX_NESTING and _nests_too_deeply(parsed):
        raise InvalidEventError(f"nested too deeply: the limit is {MAX_NESTING} levels")
    return parsed


def _nests_too_deeply(parsed: object) -> bool:
    level: list[Any] = [[parsed]]
    for _ in range(MAX_NESTING + 1):
        inner = (one for outer in level for one in (outer.values() if type(outer) is dict else outer))
        level = [one for one in inner if type(one) in (dict, list)]
    return bool(level)


def validate[E: Event](kind: type[E], fields: object) -> E:
    """Build an event from outside data, or say in one line why it is not one."""
    if not isinstance(fields, dict):
        raise InvalidEventError("not a JSON object")
    if (version := fields.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InvalidEventError(f"format version {version!r:.20} is unknown to this release: upgrade streamproc")
    try:
        event: E = kind.__pydantic_validator__.validate_python(fields)
    except ValidationError as error:
        raise InvalidEventError(describe(error)) from None
    return event


def describe(error: ValidationError) -> str:
    """The first few problems, without the offending values, which may be long or secret."""
    problems = []
    for problem in error.errors()[:3]:
        field, cause = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field:.100}: {cause}" if field else cause)
    return "; ".join(problems)


def digest(*parts: str) -> str:
    """An id that depends on content alone, so that a repeat has the same one."""
    return blake2b("\x1f".join(parts).encode(errors="replace"), digest_size=12).hexdigest()
