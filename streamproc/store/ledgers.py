"""Questions about the reviews and their papers. The answers are the model's: nothing is worked out here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, starmap
from typing import NamedTuple

import orjson

from streamproc.errors import NoSuchReviewError, UserError
from streamproc.events.decision import Phase
from streamproc.events.entries import DatedMethod, Label, Listing, NearMiss, Parked, ReviewState, Stage
from streamproc.events.inbox import Arrived
from streamproc.events.paper import Notice, Paper
from streamproc.events.source import OTHER, PROGRAM, STREAM, Source
from streamproc.events.team import Stop
from streamproc.events.wire import STORAGE_VERSION, Event, decode
from streamproc.review.finding import Incoming, find
from streamproc.review.living import MonthTally
from streamproc.review.notices import standing_notices
from streamproc.review.sources import standing_source
from streamproc.review.stages import StageCounts, is_kept
from streamproc.review.stream import SharedStream, stream_name
from streamproc.review.studies import Studies, find_studies
from streamproc.review.summary import PaperSummary
from streamproc.store.database import Database, as_json
from streamproc.store.ledger_state import StoredLedgers, review_from

_SUMMARY = ", ".join(PaperSummary._fields)


class Listed(NamedTuple):
    listing: Listing
    paper: Paper


class Waiting(NamedTuple):
    """Parked papers or decisions of one review."""

    review_id: str
    kind: str
    number: int
    since: str


class Ledgers:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._state = StoredLedgers(database, partition=0)  # only notices depend on the partition
        self.paper = self._state.paper
        self.listing = self._state.listing
        self.listings = self._state.listings
        self.study_links = self._state.study_links
        self.withdrawn = self._state.withdrawn
        self.source = self._state.source
        self.notices = self._state.notices

    # Reviews

    def reviews(self, *, deleted_too: bool = False) -> list[ReviewState]:
        reviews = (review_from(body) for (body,) in self._db.execute("SELECT body FROM reviews ORDER BY id"))
        return [review for review in reviews if deleted_too or not review.deleted]

    def get(self, review_id: str, *, deleted_too: bool = False) -> ReviewState | None:
        review = self._state.review(review_id)
        return review if review and (deleted_too or not review.deleted) else None

    def review(self, review_id: str) -> ReviewState:
        review = self.get(review_id)
        if review is None:
            raise NoSuchReviewError(review_id)
        if review.storage_version < STORAGE_VERSION:
            raise UserError(
                f"Review {review_id!r} has yet to be upgraded. Start a worker of this release, which does that."
            )
        return review

    def partitions(self) -> list[tuple[str, int]]:
        """The inbox partition in which each review was entered."""
        return self._db.execute("SELECT id, part FROM reviews").fetchall()

    def methods(self, review_id: str) -> list[DatedMethod]:
        """Oldest first."""
        return self._details(review_id, "method", DatedMethod)

    def stops(self, review_id: str) -> list[Stop]:
        """Oldest first, with those that were resumed."""
        return self._details(review_id, "stop", Stop)

    def sources(self, review: ReviewState) -> list[Source]:
        """Files and feeds, oldest first, and then the sources that every review has. Removed ones too."""
        stored = {source.id: source for source in self._details(review.id, "source", Source)}
        standing = [stored.pop(name, None) or standing_source(review, name) for name in (PROGRAM, OTHER, STREAM)]
        return [*stored.values(), *filter(None, standing)]

    def studies(self, review_id: str) -> Studies:
        return find_studies(self._state, self.study_links(review_id))

    def stage_counts(self, review_id: str | None = None) -> defaultdict[str, StageCounts]:
        """By review: of one, or of all."""
        where, named = ("AND review = ?", (review_id,)) if review_id is not None else ("", ())
        counts: defaultdict[str, StageCounts] = defaultdict(StageCounts)
        query = f"SELECT review, phase, stage, papers FROM stage_counts WHERE papers > 0 {where}"
        for review, phase, stage, count in self._db.execute(query, named):
            counts[review][phase, stage] = count
        return counts

    # Papers

    def find(self, review_id: str, paper: Paper) -> Listed | None:
        """The review's listing of this paper, under whatever id it came."""
        listing = find(self._state, review_id, Incoming(paper)).listing
        return Listed(listing, self.paper(listing.text)) if listing else None

    def notices_on(self, listing: Listing) -> list[Notice]:
        """Those that stand, whether or not the paper is included."""
        return standing_notices(self._state, listing)

    def holding(self, review_ids: Sequence[str], handles: Sequence[int]) -> list[Listing]:
        """The listings that have a copy with one of these handles."""
        places = dict.fromkeys(copy[:2] for copy in self._state.held(handles, review_ids))
        return list(filter(None, starmap(self.listing, places)))

    def listings_from(self, review_id: str, source_ids: Sequence[str]) -> Iterator[Listing]:
        """Those with a copy from one of these sources. Only they are decoded, which is most of the cost."""
        query = """SELECT body FROM listings WHERE review = ? AND EXISTS (
            SELECT 1 FROM json_each(CAST(body AS TEXT), '$.copies')
            WHERE json_extract(value, '$.source') IN (SELECT value FROM json_each(?)))"""
        return (
            decode(Listing, body) for (body,) in self._db.execute(query, (review_id, as_json(source_ids))).fetchall()
        )

    def is_ambiguous(self, review_id: str, paper: Paper) -> bool:
        """Whether it is only an id, and different papers came with that, as when two files number their rows from 1."""
        return paper.is_bare and len(self.holding([review_id], Incoming(paper).fingerprint.handles)) > 1

    def listed(
        self, review_id: str | None = None, stages: Sequence[Stage] = (), phase: Phase | None = None
    ) -> Iterator[Listed]:
        """Best score first; those without one last, in order of arrival."""
        wanted = {
            "review = ?": review_id,
            "phase = ?": phase,
            "stage IN (SELECT value FROM json_each(?))": as_json(stages) if stages else None,
        }
        conditions = {condition: value for condition, value in wanted.items() if value is not None}
        # Only ids are sorted, and the texts fetched after: there may be gigabytes of them.
        order = f"SELECT id FROM listings WHERE {' AND '.join(['1', *conditions])} ORDER BY score DESC, review, id"
        query = "SELECT listings.body, texts.body FROM listings JOIN texts ON texts.id = text WHERE listings.id = ?"
        for row in self._db.execute(order, list(conditions.values())):
            for listing, paper in self._db.execute(query, row).fetchall():
                yield Listed(decode(Listing, listing), decode(Paper, paper))

    def kept(self, review_id: str) -> Iterator[Listed]:
        """The papers that are included, or have passed on their abstracts and not been turned down since."""
        found = chain(self.listed(review_id, ["included"], "abstract"), self.listed(review_id, phase="full-text"))
        return (one for one in found if is_kept(one.listing))

    def papers_of(self, review_id: str, keys: Iterable[str]) -> list[Paper]:
        return [self.paper(listing.text) for key in keys if (listing := self.listing(review_id, key))]

    def includes(self, review_id: str, others: Iterable[str] = ()) -> Iterator[Listing]:
        """The included papers, and those with the `others` keys."""
        query = """SELECT body FROM listings WHERE id IN (
            SELECT id FROM listings WHERE review = ?1 AND phase IN ('abstract', 'full-text') AND stage = 'included'
            UNION SELECT id FROM listings WHERE review = ?1 AND key IN (SELECT value FROM json_each(?2))) ORDER BY id"""
        return (decode(Listing, body) for (body,) in self._db.execute(query, (review_id, as_json(list(others)))))

    def month_tallies(self, review_id: str) -> list[MonthTally]:
        """A month may have several of one kind, since grouping by day is quicker than naming each paper's month."""
        query = """SELECT strftime('%Y-%m', min(added), 'unixepoch'), route, phase, stage, count(*)
            FROM listings WHERE review = ? GROUP BY phase, stage, route, CAST(added / 86400 AS INTEGER)"""
        return list(map(MonthTally._make, self._db.execute(query, (review_id,))))

    def summaries(self, review_id: str) -> list[PaperSummary]:
        """In order of arrival."""
        rows = self._db.execute(f"SELECT {_SUMMARY} FROM listings WHERE review = ? ORDER BY id", (review_id,))
        return list(map(PaperSummary._make, rows))

    def pooled_summaries(self, review_id: str, singly: Sequence[str] = ()) -> list[tuple[PaperSummary, int]]:
        """Each with how many papers it stands for: unread ones that arrived together share one, unless named `singly`.

        Filtered papers are left out. A long queue is mostly unread, so this is much quicker than `summaries`.
        """
        unread = "phase = 'abstract' AND stage IN ('unscreened', 'set_aside')"
        named = "IN (SELECT value FROM json_each(?2))"
        query = f"""SELECT {_SUMMARY}, 1 FROM listings WHERE id IN (
                SELECT id FROM listings WHERE review = ?1 AND stage != 'filtered' AND NOT ({unread})
                UNION SELECT id FROM listings WHERE review = ?1 AND key {named})
            UNION ALL SELECT {_SUMMARY}, n FROM listings JOIN (
                SELECT min(id) AS id, count(*) AS n FROM listings WHERE review = ?1 AND {unread} AND key NOT {named}
                GROUP BY added, is_pooled, coalesce(first_read || key, '')) USING (id)"""
        return [(PaperSummary._make(row), n) for *row, n in self._db.execute(query, (review_id, as_json(singly)))]

    def text_digests(self, review_id: str) -> dict[str, str]:
        """Each paper's `text`, by its key."""
        query = "SELECT key, digest FROM listings JOIN texts ON texts.id = text WHERE review = ?"
        return dict(self._db.execute(query, (review_id,)))

    def papers(self, review_id: str, label: Label) -> list[Paper]:
        """What models learn from. In order of their keys, so that the order of arrival changes nothing."""
        query = """SELECT texts.body FROM listings INDEXED BY listings_by_label_change JOIN texts ON texts.id = text
            WHERE review = ? AND label_change > 0 AND label = ?"""
        papers = (decode(Paper, body) for (body,) in self._db.execute(query, (review_id, label)))
        return sorted(papers, key=lambda paper: paper.id)

    def scored_and_decided(self, review_id: str) -> list[Listing]:
        query = """SELECT body FROM listings INDEXED BY listings_by_label_change
            WHERE review = ? AND label_change > 0 AND label IS NOT NULL AND score IS NOT NULL"""
        return [decode(Listing, body) for (body,) in self._db.execute(query, (review_id,))]

    def unscored_includes(self, review_id: str, after: int) -> list[Listing]:
        """Those that came already decided, since the review's `label_changes` was `after`."""
        query = """SELECT body FROM listings INDEXED BY listings_by_label_change
            WHERE review = ? AND label_change > 0 AND label_change > ? AND label = 'included' AND score IS NULL"""
        return [decode(Listing, body) for (body,) in self._db.execute(query, (review_id, after))]

    def near_misses(self, review_id: str) -> list[NearMiss]:
        """Oldest first, with those that the review has come by since."""
        query = """SELECT key, texts.body, near_misses.body FROM near_misses JOIN texts ON texts.id = text
            WHERE review = ? ORDER BY near_misses.rowid"""
        return [
            NearMiss(review_id=review_id, key=key, paper=decode(Paper, paper), **orjson.loads(rest))
            for key, paper, rest in self._db.execute(query, (review_id,))
        ]

    def only_likely(self, review: ReviewState) -> set[str]:
        """The ids of the review's own sources of which only papers that pass the threshold reach the queue."""
        return {source.id for source in self.sources(review) if source.only_likely}

    def first_label_after(self, review_id: str, label_changes: int) -> datetime | None:
        body = self._db.value(
            "SELECT body FROM listings WHERE review = ? AND label_change > 0 AND label_change > ? "
            "ORDER BY label_change LIMIT 1",
            review_id,
            label_changes,
        )
        return decode(Listing, body).labelled if body else None

    # What belongs to no review

    def arrivals(self) -> list[Arrived]:
        return [decode(Arrived, body) for (body,) in self._db.execute("SELECT body FROM arrivals")]

    def shared_stream(self, review_id: str) -> SharedStream:
        @cache
        def held() -> list[str]:
            query = """SELECT texts.body FROM listings, json_each(CAST(listings.body AS TEXT), '$.copies') AS copy
                JOIN texts ON digest = json_extract(copy.value, '$.text')
                WHERE review = ? AND json_extract(copy.value, '$.source') != ?"""
            return [stream_name(decode(Paper, body)).hex() for (body,) in self._db.execute(query, (review_id, STREAM))]

        return SharedStream(self.arrivals(), held)

    def waiting(self) -> list[Waiting]:
        """Records of a removed source wait for nobody, and are left out."""
        kind, since = (f"json_extract(CAST(body AS TEXT), '$.{field}')" for field in ("kind", "since"))
        query = f"SELECT review, {kind}, count(*), min({since}) FROM parked WHERE source = '' GROUP BY 1, 2"
        return list(map(Waiting._make, self._db.execute(query)))

    def parked(self) -> Iterator[Parked]:
        return (decode(Parked, body) for (body,) in self._db.execute("SELECT body FROM parked ORDER BY rowid"))

    def outcomes(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT name, sum(count) FROM outcomes GROUP BY name"))

    def _details[E: Event](self, review_id: str, kind: str, event: type[E]) -> list[E]:
        query = "SELECT body FROM details WHERE review = ? AND kind = ? ORDER BY rowid"
        return [decode(event, body) for (body,) in self._db.execute(query, (review_id, kind))]
