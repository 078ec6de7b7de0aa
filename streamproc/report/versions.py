"""A review's report, and its frozen versions."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator

from streamproc.errors import ConflictError, UserError
from streamproc.events.inbox import Document
from streamproc.events.wire import Documented, Event, decode, digest, encode
from streamproc.operations.status import wait_for_sent
from streamproc.report.drawing_up import Drafting, counts_of
from streamproc.report.files import Rendered
from streamproc.report.page import CountRow, Version
from streamproc.review.position import Position
from streamproc.runners.runner import Runner
from streamproc.stages.release import CHUNK_BYTES
from streamproc.store.store import Store

MAX_REASON = 1_000

_LAST_INCLUDES: dict[str, tuple[Version, Position]] = {}
"""By review. A version never changes, and unpacking a large one takes longer than a page may."""


class Frozen(Event):
    """The page is kept as it was rendered, so that no later release can change it."""

    html: str
    position: Position
    counts: dict[str, int] | None = None
    rows: list[CountRow] | None = None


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


def render(runner: Runner, review_id: str, number: int | None = None) -> Rendered:
    """A frozen version, or without a number, the review as it stands."""
    runner.catch_up()
    if number is not None:
        frozen = _frozen(runner.store, review_id, number)
        return Rendered(frozen.html, frozen.rows)
    with runner.store.db.snapshot():
        report = _drafting(runner, review_id).report(None)
    return Rendered(report.html(), list(report.rows()))


def last_includes(store: Store, review_id: str) -> Position:
    """Of the last version, if there is one."""
    if not (earlier := versions(store, review_id)):
        return Position()
    kept = _LAST_INCLUDES.get(review_id)
    if kept is None or kept[0] != earlier[-1]:
        kept = _LAST_INCLUDES[review_id] = earlier[-1], _position(store, earlier[-1]).includes_alone()
    return kept[1]


def numbers(runner: Runner, review_id: str, number: int | None = None) -> dict[str, int]:
    """The counts of a frozen version, or without a number, of the review as it stands."""
    runner.catch_up()
    if number is None:
        with runner.store.db.snapshot():
            return counts_of(runner.store.ledgers, runner.store.ledgers.review(review_id)).numbers()
    if counts := _frozen(runner.store, review_id, number).counts:
        return counts
    raise UserError(
        f"Version {number} was frozen by an earlier release, which kept only its page. Its CSV has the numbers."
    )


def freeze(runner: Runner, review_id: str, number: int | None = None, by: str = "", reason: str = "") -> Version:
    """Close a version, once all that had been sent when it was asked for has been processed.

    With its `number`, a request that is repeated, or made from a stale page, closes no second one.
    """
    if len(reason) > MAX_REASON:
        raise UserError(f"Say what prompted the version in at most {MAX_REASON:,} characters.")
    wait_for_sent(runner, review_id)
    if runner.store.ledgers.review(review_id).importing:
        raise UserError(f"The import of {review_id!r} has not ended, so it cannot be frozen. If cut off, repeat it.")
    with runner.store.db.snapshot():  # or a busy stream would move on between one count and the next
        number, drafting = _next_number(runner.store, review_id, number), _drafting(runner, review_id)
        report, position = drafting.report(number, reason.strip()), drafting.position()
    counts = report.whole.counts
    frozen = encode(Frozen(html=report.html(), position=position, counts=counts.numbers(), rows=list(report.rows())))
    version = Version(
        review_id=review_id,
        number=number,
        time=report.time,
        included=counts.included_in_all,
        studies=counts.studies_in_all,
        by=by,
        reason=reason.strip(),
        digest=digest(frozen.decode(), report.time.isoformat()),
    )
    # The version comes last: one that can be seen is whole.
    runner.publish([*_parts(version, frozen), Document.of(_key(version), version)])
    wait_for_sent(runner, review_id)
    if version not in versions(runner.store, review_id):
        raise ConflictError(f"Someone else froze version {number} of {review_id!r} at the same moment. Theirs stands.")
    return version


def _next_number(store: Store, review_id: str, wanted: int | None) -> int:
    number = len(versions(store, review_id)) + 1
    if wanted is not None and 0 < wanted < number:
        raise ConflictError(f"Version {wanted} has been frozen already, so no other was made.")
    if wanted not in (None, number):
        raise UserError(f"The next version of {review_id!r} is {number}, not {wanted}.")
    return number


def _drafting(runner: Runner, review_id: str) -> Drafting:
    earlier = versions(runner.store, review_id)
    return Drafting(runner, review_id, earlier, _position(runner.store, earlier[-1]) if earlier else None)


def _position(store: Store, version: Version) -> Position:
    """A position of format 1 has no time of its own."""
    return _thaw(store, version).position.model_copy(update={"time": version.time})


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
