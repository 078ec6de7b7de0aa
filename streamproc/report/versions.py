"""A review's report, and its frozen versions."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator

from streamproc.errors import UserError
from streamproc.events.inbox import Document
from streamproc.events.wire import Documented, Event, decode, digest, encode
from streamproc.operations.status import wait_for_sent
from streamproc.report.drawing_up import counts_of, draw_up
from streamproc.report.page import Report, Version
from streamproc.review.counts import Position
from streamproc.runners.runner import Runner
from streamproc.stages.release import CHUNK_BYTES
from streamproc.store.store import Store

_includes: dict[str, frozenset[str]] = {}
"""By the digest of their version, which never changes."""


class Frozen(Event):
    """The page is kept as it was rendered, so that no later release can change it."""

    html: str
    position: Position
    counts: dict[str, int] | None = None


class FrozenPart(Documented):
    KIND = "FrozenPart"

    data: str
    """Base64 of a slice of the compressed whole."""


def versions(store: Store, review_id: str) -> list[Version]:
    """Oldest first. Of two people who froze one number at once, the first has it."""
    first: dict[int, Version] = {}
    for version in store.documents(Version, f"{store.ledgers.review(review_id).id}/").values():
        first.setdefault(version.number, version)
    return list(first.values())


def includes_of(store: Store, version: Version) -> frozenset[str]:
    """The keys of the papers that a version included."""
    if version.digest not in _includes:
        stages = _thaw(store, version).position.stages
        _includes[version.digest] = frozenset(key for key, stage in stages.items() if stage == "included")
    return _includes[version.digest]


def render(runner: Runner, review_id: str, number: int | None = None) -> str:
    """The HTML of a frozen version, or without a number, of the review as it stands."""
    runner.catch_up()
    if number is not None:
        return _frozen(runner.store, review_id, number).html
    with runner.store.db.snapshot():
        return _draw_up(runner, review_id, None)[0].html()


def numbers(runner: Runner, review_id: str, number: int | None = None) -> dict[str, int]:
    """The counts of a frozen version, or without a number, of the review as it stands."""
    runner.catch_up()
    if number is None:
        with runner.store.db.snapshot():
            return counts_of(runner.store.ledgers, runner.store.ledgers.review(review_id)).numbers()
    if counts := _frozen(runner.store, review_id, number).counts:
        return counts
    raise UserError(f"Version {number} was frozen by an earlier release, which kept only its page.")


def freeze(runner: Runner, review_id: str) -> Version:
    """Close a version, once all that had been sent when it was asked for has been processed."""
    wait_for_sent(runner, review_id)
    if runner.store.ledgers.review(review_id).importing:
        raise UserError(f"The import of {review_id!r} has not ended, so it cannot be frozen. If cut off, repeat it.")
    number = len(versions(runner.store, review_id)) + 1
    with runner.store.db.snapshot():  # or a busy stream would move on between one count and the next
        report, position = _draw_up(runner, review_id, number)
    frozen = encode(Frozen(html=report.html(), position=position, counts=report.whole.numbers()))
    version = Version(
        review_id=review_id,
        number=number,
        time=report.time,
        included=len(report.included),
        digest=digest(frozen.decode(), report.time.isoformat()),
    )
    # The version comes last: one that can be seen is whole.
    runner.publish([*_parts(version, frozen), Document.of(_key(version), version)])
    wait_for_sent(runner, review_id)
    if version not in versions(runner.store, review_id):
        raise UserError(f"Someone else froze version {number} of {review_id!r} at the same moment. Theirs stands.")
    return version


def _draw_up(runner: Runner, review_id: str, number: int | None) -> tuple[Report, Position]:
    earlier, start = versions(runner.store, review_id), None
    if earlier:  # a position of format 1 has no time of its own
        start = _thaw(runner.store, earlier[-1]).position.model_copy(update={"time": earlier[-1].time})
    return draw_up(runner, review_id, number, earlier, start)


def _frozen(store: Store, review_id: str, number: int) -> Frozen:
    closed = {version.number: version for version in versions(store, review_id)}
    if number not in closed:
        remedy = f"Its latest is {max(closed)}." if closed else "None has been frozen yet."
        raise UserError(f"Review {review_id!r} has no version {number}. {remedy}")
    return _thaw(store, closed[number])


def _key(version: Version) -> str:
    return f"{version.review_id}/{version.digest}"


def _parts(version: Version, frozen: bytes) -> Iterator[Document]:
    packed = zlib.compress(frozen)
    for start in range(0, len(packed), CHUNK_BYTES):
        part = FrozenPart(data=b64encode(packed[start : start + CHUNK_BYTES]).decode())
        yield Document.of(f"{_key(version)}/{start}", part)


def _thaw(store: Store, version: Version) -> Frozen:
    parts = store.documents(FrozenPart, f"{_key(version)}/").values()
    return decode(Frozen, zlib.decompress(b"".join(b64decode(part.data) for part in parts)))
