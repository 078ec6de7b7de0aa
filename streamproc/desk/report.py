"""A review's report, and its frozen versions."""

import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterator

from streamproc.desk.progress import board_of, progress
from streamproc.errors import UserError
from streamproc.events.inbox import Filed
from streamproc.events.review import Search
from streamproc.events.topics import Topic
from streamproc.events.wire import Event, decode, digest, encode
from streamproc.operations.status import overviews, wait_for_sent
from streamproc.report.flow import Fate, Position, StreamCount, flow_since
from streamproc.report.page import Report, Version
from streamproc.runners.runner import Runner
from streamproc.stages.look_back import papers_in
from streamproc.stages.release import CHUNK_BYTES
from streamproc.store.store import Store

_WITHHELD = "Its figures are left out while second votes are owed, since it has learnt from the first."


class Frozen(Event):
    """The page is kept as it was rendered, so that no later release can change it."""

    html: str
    position: Position


class FrozenPart(Event):
    data: str
    """Base64 of a slice of the compressed whole."""


def versions(store: Store, review_id: str) -> list[Version]:
    """Oldest first. Of two people who froze one number at once, the first has it."""
    first: dict[int, Version] = {}
    for version in store.documents(Version, f"{store.ledgers.review(review_id).id}/").values():
        first.setdefault(version.number, version)
    return list(first.values())


def render(runner: Runner, review_id: str, number: int | None = None) -> str:
    """The HTML of a frozen version, or without a number, of the review as it stands."""
    runner.catch_up()
    closed = {version.number: version for version in versions(runner.store, review_id)}
    if number is None:
        with runner.store.db.snapshot():
            return _draw_up(runner, review_id, None)[0].html()
    if number not in closed:
        remedy = f"Its latest is {max(closed)}." if closed else "`streamproc review freeze` closes the first."
        raise UserError(f"Review {review_id!r} has no version {number}. {remedy}")
    return _thaw(runner.store, closed[number]).html


def freeze(runner: Runner, review_id: str) -> Version:
    """Close a version, once all that had been sent when it was asked for has been processed."""
    wait_for_sent(runner, review_id)
    if runner.store.ledgers.review(review_id).importing:
        raise UserError(f"The import of {review_id!r} has not ended, so it cannot be frozen. If cut off, repeat it.")
    number = len(versions(runner.store, review_id)) + 1
    with runner.store.db.snapshot():  # or a busy stream would move on between one count and the next
        report, position = _draw_up(runner, review_id, number)
    frozen = encode(Frozen(html=report.html(), position=position))
    version = Version(
        review_id=review_id,
        number=number,
        time=report.time,
        included=len(report.included),
        digest=digest(frozen.decode(), report.time.isoformat()),
    )
    # The version comes last: one that can be seen is whole.
    runner.publish([*_parts(version, frozen), Filed.of(_key(version), version)])
    wait_for_sent(runner, review_id)
    if version not in versions(runner.store, review_id):
        raise UserError(f"Someone else froze version {number} of {review_id!r} at the same moment. Theirs stands.")
    return version


def _draw_up(runner: Runner, review_id: str, number: int | None) -> tuple[Report, Position]:
    store = runner.store
    earlier = versions(store, review_id)
    start = _thaw(store, earlier[-1]).position if earlier else Position()
    stream = _count_stream(runner, review_id, start.stream)
    board, fates, included = board_of(store, review_id), [], []
    for listed in store.ledgers.listed(review_id):
        # The board's stage, since the ledger's status would give away blind votes.
        fates.append(fate := Fate.of(listed.listing, board.cards[listed.listing.key].stage))
        if fate.stage == "included":
            included.append(listed)
    included.sort(key=lambda one: (-(one.paper.year or 0), one.paper.title.casefold(), one.listing.key))
    searches = store.documents(Search, f"{review_id}/")
    overview = next(overview for overview in overviews(store) if overview.review.id == review_id)
    teamwork, is_blind = progress(board), bool(board.at["second_vote"])
    keys = (one.listing.key for one in included)
    report = Report(
        review=overview.review,
        time=runner.clock(),
        number=number,
        earlier=earlier,
        whole=flow_since(Position(), fates, searches, stream),
        recent=flow_since(start, fates, searches, stream) if earlier else None,
        searches=list(searches.values()),
        included=included,
        newly_included=frozenset(key for key in keys if earlier and start.stages.get(key) != "included"),
        settings=(overview.card or overview.review).settings,
        card=None if is_blind else overview.card,
        outlook={"note": _WITHHELD} if is_blind else overview.outlook_in_words(),
        team=board.team,
        agreement=teamwork.agreement,
        stopped=[batch.stopping for batch in teamwork.batches if batch.stop],
        unprocessed=number is None and (overview.review.importing or any(runner.lag().values())),
    )
    return report, Position(stages={fate.key: fate.stage for fate in fates}, searches=tuple(searches), stream=stream)


def _count_stream(runner: Runner, review_id: str, before: StreamCount) -> StreamCount:
    """Add the records that were scored since `before`. A ledger keeps none that it passed over, so they are read."""
    from streamproc.stages.score import is_scorable  # loads numba

    outcomes, books = runner.store.ledgers.outcomes(), runner.store.books(0)
    arrived = sum(outcomes.get(f"papers_{outcome}", 0) for outcome in ("scored", "no_text", "notice"))
    offsets, counts = dict(before.offsets), Counter(before.model_dump(include={"scored", "without_text", "counted"}))
    for batch in (
        runner.replay(Topic.PAPERS, "Counting the stream") if arrived > before.counted + before.expired else ()
    ):
        records = [one for one in batch if offsets.get(one.source, -1) < one.offset <= books.counted_to(one.source)]
        offsets |= {record.source: record.offset for record in records}
        for paper in papers_in(records):
            counts["counted"] += 1
            if paper.search_of != review_id:
                counts["scored"] += is_scorable(paper)
                counts["without_text"] += not (paper.has_text or paper.notices)
    expired = max(arrived - counts["counted"], before.expired)
    return StreamCount.model_validate({**counts, "expired": expired, "offsets": offsets})


def _key(version: Version) -> str:
    return f"{version.review_id}/{version.digest}"


def _parts(version: Version, frozen: bytes) -> Iterator[Filed]:
    packed = zlib.compress(frozen)
    for start in range(0, len(packed), CHUNK_BYTES):
        part = FrozenPart(data=b64encode(packed[start : start + CHUNK_BYTES]).decode())
        yield Filed.of(f"{_key(version)}/{start}", part)


def _thaw(store: Store, version: Version) -> Frozen:
    parts = store.documents(FrozenPart, f"{_key(version)}/").values()
    return decode(Frozen, zlib.decompress(b"".join(b64decode(part.data) for part in parts)))
