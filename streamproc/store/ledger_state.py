"""The reviews of one inbox partition: what the ledger stage reads, and where each change lands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import count
from typing import assert_never, get_args

from streamproc.events.decision import Phase
from streamproc.events.entries import (
    Change,
    Counted,
    DatedMethod,
    Listing,
    NearMiss,
    Noted,
    Parked,
    Returned,
    ReviewState,
    Streamed,
    Text,
    Unlisted,
    Unparked,
    Withdrawn,
)
from streamproc.events.inbox import Arrived, Below, Document, EncodedCandidate, ReviewDeleted, Score
from streamproc.events.mark import BULK
from streamproc.events.paper import Notice
from streamproc.events.source import Source
from streamproc.events.study import StudyLink
from streamproc.events.tagged import dump
from streamproc.events.team import Stop
from streamproc.events.wire import decode, digest, encode
from streamproc.identity.fingerprint import BLOCK_LIMIT
from streamproc.identity.notices import notice_handles
from streamproc.review.ballots import bulk_changes
from streamproc.review.finding import Incoming
from streamproc.review.marks import tags_of
from streamproc.review.state import HeldCopy
from streamproc.review.summary import PaperSummary, summary_of
from streamproc.review.votes import standing, votes_of
from streamproc.store.database import Database, as_json
from streamproc.store.texts import StoredTexts

REVIEW_TABLES = (
    "details",
    "near_misses",
    "listings",
    "copies",
    "own_votes",
    "tags",
    "bulk_changes",
    "withdrawn",
    "parked",
)
"""Those whose rows each belong to one review, which their column `review` names."""

_HELD = """
    SELECT copies.review, copies.key, texts.digest, handle
    FROM handles CROSS JOIN copies ON copies.text = handles.text CROSS JOIN texts ON texts.id = copies.text
    WHERE handle IN (SELECT value FROM json_each(?)) AND copies.review IN ({reviews})
    ORDER BY copies.review, copies.key, texts.digest
"""
_HELD_BY_SOME = _HELD.format(reviews="SELECT value FROM json_each(?)")
_HELD_BY_ANY = _HELD.format(reviews="SELECT id FROM reviews WHERE part = ?").replace("AND copies", "AND +copies")
_COLUMNS = (*PaperSummary._fields[1:], "text", "label_change", "score", "body")
_NAMES, _VALUES = ", ".join(_COLUMNS), ", ".join("?" * len(_COLUMNS))
_ADD_LISTING = f"INSERT OR IGNORE INTO listings ({_NAMES}, review, key) VALUES ({_VALUES}, ?, ?)"
_CHANGE_LISTING = f"UPDATE OR IGNORE listings SET ({_NAMES}) = ({_VALUES}) WHERE review = ? AND key = ?"
_ADD_COPY = "INSERT OR IGNORE INTO copies VALUES (?, ?, ?)"
_ADD_NEAR_MISS = "INSERT OR IGNORE INTO near_misses VALUES (?, ?, ?, ?)"
_HOLDERS = """
    SELECT handle, review FROM json_each(:handles) CROSS JOIN handles ON handle = value
    CROSS JOIN copies ON copies.text = handles.text WHERE +review IN (SELECT key FROM json_each(:keys))
    UNION ALL
    SELECT listings.key, review FROM json_each(:keys) AS hit CROSS JOIN json_each(hit.value) AS wanted
    CROSS JOIN listings ON review = hit.key AND listings.key = wanted.value
"""


@lru_cache(maxsize=32_768)
def review_from(body: bytes) -> ReviewState:
    """Every batch reads most reviews, and few have changed."""
    return decode(ReviewState, body)


def _is_marked_or_in_bulk(listing: Listing) -> bool:
    return bool(listing.marks) or any(vote.id.startswith(BULK) for vote in listing.votes)


def _withdrawn_rows(review_id: str, source_id: str, key: str | None) -> tuple[str, tuple[str, ...]]:
    if key is None:
        return "review = ? AND source = ?", (review_id, source_id)
    return "review = ? AND source = ? AND key = ?", (review_id, source_id, key)


class StoredLedgers:
    def __init__(self, database: Database, partition: int) -> None:
        self._db = database
        self._partition = partition
        self._texts = StoredTexts(database)
        self.paper = lru_cache(maxsize=256)(self._texts.paper)  # safe to keep: a digest names one content

    # Reading

    def review(self, review_id: str) -> ReviewState | None:
        body = self._db.value("SELECT body FROM reviews WHERE id = ?", review_id)
        return review_from(body) if body else None

    def source(self, review_id: str, source_id: str) -> Source | None:
        body = self._db.value(
            "SELECT body FROM details WHERE review = ? AND kind = 'source' AND key = ?", review_id, source_id
        )
        return decode(Source, body) if body else None

    def listing(self, review_id: str, key: str) -> Listing | None:
        body = self._db.value("SELECT body FROM listings WHERE review = ? AND key = ?", review_id, key)
        return decode(Listing, body) if body else None

    def holders(self, candidates: Sequence[EncodedCandidate]) -> dict[int | str, frozenset[str]]:
        handles: set[int] = set()
        keys: defaultdict[str, list[str]] = defaultdict(list)
        for candidate in candidates:
            for hit in candidate.hits:
                if hit.below != "near":
                    handles.update(candidate.handles)
                    keys[hit.review_id].append(candidate.key)
        holders: defaultdict[int | str, set[str]] = defaultdict(set)
        for name, review_id in self._db.execute(_HOLDERS, {"handles": as_json(list(handles)), "keys": as_json(keys)}):
            holders[name].add(review_id)
        return {name: frozenset(reviews) for name, reviews in holders.items()}

    def listings(self, review_id: str, stages: Sequence[str] = (), mentioning: str = "") -> Iterator[Listing]:
        """In order of arrival. They are read one at a time, so each may be changed before the next is asked for.

        With `mentioning`, those that have this text as no field's value are passed over without being decoded.
        """
        query = """SELECT id FROM listings WHERE review = ?
            AND (? OR stage IN (SELECT value FROM json_each(?))) AND (? OR instr(body, ?)) ORDER BY id"""
        wanted = (review_id, not stages, as_json(stages), not mentioning, dump(mentioning))
        for row in self._db.execute(query, wanted).fetchall():
            if body := self._db.value("SELECT body FROM listings WHERE id = ?", *row):
                yield decode(Listing, body)

    def study_links(self, review_id: str) -> list[StudyLink]:
        query = "SELECT body FROM details WHERE review = ? AND kind = 'study-link' ORDER BY rowid"
        return [decode(StudyLink, body) for (body,) in self._db.execute(query, (review_id,))]

    def withdrawn(self, review_id: str, source_id: str, key: str | None = None) -> list[Withdrawn]:
        condition, values = _withdrawn_rows(review_id, source_id, key)
        rows = self._db.execute(f"SELECT body FROM withdrawn WHERE {condition} ORDER BY rowid", values)
        return [decode(Withdrawn, body) for (body,) in rows]

    def withdrawn_keys(self, review_id: str, source_id: str) -> list[str]:
        condition, values = _withdrawn_rows(review_id, source_id, None)
        return [
            key for (key,) in self._db.execute(f"SELECT key FROM withdrawn WHERE {condition} ORDER BY rowid", values)
        ]

    def held(self, handles: Sequence[int], review_ids: Sequence[str] | None) -> list[HeldCopy]:
        """Copies that share a handle, in the given reviews or else in all of this partition's."""
        # Most papers are new, and this question is much quicker than the full one.
        if not self._db.value("SELECT 1 FROM json_each(?) CROSS JOIN handles ON handle = value", as_json(handles)):
            return []
        query, scope = (_HELD_BY_ANY, self._partition) if review_ids is None else (_HELD_BY_SOME, as_json(review_ids))
        rows = self._db.execute(query, (as_json(handles), scope)).fetchall()
        if len(rows) > BLOCK_LIMIT and review_ids is not None:  # a handle that many share says little, and costs much
            places: defaultdict[tuple[str, int], Iterator[int]] = defaultdict(count)
            rows = [row for row in rows if next(places[row[0], row[3]]) < BLOCK_LIMIT]
        return list(dict.fromkeys(HeldCopy(*row[:3]) for row in rows))

    def notices(self, handles: Sequence[int]) -> list[Notice]:
        query = "SELECT DISTINCT body FROM notices WHERE part = ? AND handle IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(f"{query} ORDER BY body", (self._partition, as_json(handles))) if handles else ()
        return [decode(Notice, body) for (body,) in rows]

    def parked(self, review_id: str, source_id: str) -> list[str]:
        query = "SELECT body FROM parked WHERE review = ? AND source = ? ORDER BY rowid"
        return [decode(Parked, body).item for (body,) in self._db.execute(query, (review_id, source_id))]

    def has_near_miss(self, review_id: str, key: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM near_misses WHERE review = ? AND key = ?", review_id, key))

    def reading(self, review_id: str) -> tuple[int, int]:
        # Each part reads an index alone.
        query = """SELECT
            (SELECT count(score) FROM listings WHERE review = :id AND stage != 'filtered'),
            (SELECT count(*) FROM listings WHERE review = :id AND is_audit AND stage != 'filtered')"""
        reading, audited = self._db.execute(query, {"id": review_id}).fetchone()
        return reading, audited

    def counted_to(self, source: str) -> int:
        return self._db.position(f"counted {source}")

    # Writing

    def apply(self, change: Change) -> None:
        execute = self._db.execute
        match change:
            case Listing():
                self._put_listing(change)
            case Streamed():
                self._put_streamed(change)
            case NearMiss():
                self._put_near_miss(change)
            case Text():
                self._texts.put([change])
            case ReviewState():
                execute("REPLACE INTO reviews VALUES (?, ?, ?)", (change.id, self._partition, encode(change)))
            case Unlisted():
                self._unindex(change.review_id, change.key)
                execute("DELETE FROM listings WHERE review = ? AND key = ?", (change.review_id, change.key))
            case Source() | Stop() | DatedMethod() | StudyLink():
                self._put_detail(change)
            case Withdrawn() | Returned() | Parked() | Unparked():
                self._set_aside(change)
            case Noted() | Counted() | Arrived() | Document():
                self._put_shared(change)
            case ReviewDeleted():
                self._delete(change.review_id)
            case _:
                assert_never(change)

    def index(self, copy: HeldCopy) -> None:
        self._db.execute(_ADD_COPY, (self._texts.id_of(copy.text), *copy[:2]))

    def _put_streamed(self, streamed: Streamed) -> None:
        self._texts.put(streamed.candidates)
        summaries: dict[Below, tuple[object, ...]] = {}  # which differ in nothing else but their keys
        listings, copies = [], []
        for one, hit in streamed.listed():
            fields, text = streamed.listing_fields(one, hit), self._texts.id_of(one.digest)
            if hit.below not in summaries:
                summaries[hit.below] = summary_of(Listing(**fields))[1:]
            score, place = hit.score and hit.score.value, (hit.review_id, one.key)
            listings.append((*summaries[hit.below], text, 0, score, dump(fields), *place))
            copies.append((text, *place))
        self._db.executemany(_ADD_LISTING, listings)
        self._db.executemany(_ADD_COPY, copies)
        near = [
            self._near_miss_row(hit.review_id, one.stream_name, one.digest, hit.score, streamed.time)
            for one, hit in streamed.near()
        ]
        self._db.executemany(_ADD_NEAR_MISS, near)

    def _put_near_miss(self, miss: NearMiss) -> None:
        new = Incoming(miss.paper)
        self._texts.put([Text(digest=new.digest, body=new.body)])
        row = self._near_miss_row(miss.review_id, miss.key, new.digest, miss.score, miss.time)
        self._db.execute(_ADD_NEAR_MISS, row)

    def _near_miss_row(
        self, review_id: str, key: str, text: str, score: Score | None, time: datetime
    ) -> tuple[object, ...]:
        return review_id, key, self._texts.id_of(text), dump({"score": score, "time": time})

    def _put_listing(self, listing: Listing) -> None:
        execute, place = self._db.execute, (listing.review_id, listing.key)
        text, score = self._texts.id_of(listing.text), listing.score and listing.score.value
        row = (*summary_of(listing)[1:], text, listing.label_change, score, dump(listing), *place)
        if not execute(_ADD_LISTING, row).rowcount:
            self._unindex(*place)
            execute(_CHANGE_LISTING, row)
        for copy in listing.copies:
            self.index(HeldCopy(*place, copy.text))
        if any(vote.reviewer and not vote.source for vote in listing.votes):
            votes = (vote for phase in get_args(Phase) for vote in standing(votes_of(listing, phase)))
            rows = [(*place, vote.phase, vote.reviewer, vote.time.timestamp()) for vote in votes if not vote.source]
            self._db.executemany("INSERT INTO own_votes VALUES (?, ?, ?, ?, ?)", rows)
        if _is_marked_or_in_bulk(listing):
            tags = [(*place, tag.casefold(), tag) for tag in tags_of(listing)]
            self._db.executemany("INSERT INTO tags VALUES (?, ?, ?, ?)", tags)
            changes = [(*place, *change) for change in bulk_changes(listing)]
            self._db.executemany("INSERT OR IGNORE INTO bulk_changes VALUES (?, ?, ?, ?, ?)", changes)

    def _unindex(self, review_id: str, key: str) -> None:
        listing = self.listing(review_id, key)
        rows = [(self._texts.id_of(text), review_id, key) for text in listing.texts] if listing else []
        self._db.executemany("DELETE FROM copies WHERE text = ? AND review = ? AND key = ?", rows)
        self._db.execute("DELETE FROM own_votes WHERE review = ? AND key = ?", (review_id, key))
        if listing and _is_marked_or_in_bulk(listing):
            for table in ("tags", "bulk_changes"):
                self._db.execute(f"DELETE FROM {table} WHERE review = ? AND key = ?", (review_id, key))

    def _put_detail(self, detail: Source | Stop | DatedMethod | StudyLink) -> None:
        match detail:
            case Source():
                place = "source", detail.id
            case Stop():
                place = "stop", str(detail.time.timestamp()) + str(detail.first.timestamp())
            case DatedMethod():
                place = "method", str(detail.number)
            case StudyLink():
                place = "study-link", detail.id
        upsert = "INSERT INTO details VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
        self._db.execute(upsert, (detail.review_id, *place, encode(detail)))

    def _set_aside(self, change: Withdrawn | Returned | Parked | Unparked) -> None:
        execute, place = self._db.execute, (change.review_id, change.source_id)
        match change:
            case Withdrawn():
                execute("REPLACE INTO withdrawn VALUES (?, ?, ?, ?)", (*place, change.listing.key, dump(change)))
            case Returned():
                condition, values = _withdrawn_rows(*place, change.key)
                execute(f"DELETE FROM withdrawn WHERE {condition}", values)
            case Parked():
                row = (*place, digest(change.item), encode(change))
                execute("INSERT OR IGNORE INTO parked (review, source, digest, body) VALUES (?, ?, ?, ?)", row)
            case Unparked():
                execute("DELETE FROM parked WHERE review = ? AND source = ?", place)

    def _put_shared(self, change: Noted | Counted | Arrived | Document) -> None:
        database, part = self._db, self._partition
        match change:
            case Noted(notice=notice):
                rows = [(part, handle, encode(notice)) for handle in notice_handles(notice)]
                database.executemany("INSERT OR IGNORE INTO notices VALUES (?, ?, ?)", rows)
            case Counted():
                add = "INSERT INTO outcomes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count"
                database.executemany(add, [(part, *outcome) for outcome in change.outcomes.items()])
                for source, offset in change.offsets.items():
                    database.advance(f"counted {source}", offset)
            case Arrived():
                database.execute("INSERT INTO arrivals VALUES (?, ?)", (part, dump(change)))
            case Document(body=None):
                database.execute("DELETE FROM documents WHERE kind = ? AND key = ?", (change.kind, change.key))
            case Document():
                upsert = "INSERT INTO documents VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
                database.execute(upsert, (change.kind, change.key, change.body))

    def _delete(self, review_id: str) -> None:
        execute = self._db.execute
        for table in (*REVIEW_TABLES, "stage_counts"):
            execute(f"DELETE FROM {table} WHERE review = ?", (review_id,))
        execute("DELETE FROM alerts WHERE json_extract(CAST(body AS TEXT), '$.review_id') = ?", (review_id,))
        self._texts.drop_unused()
