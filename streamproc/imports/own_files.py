"""Reads the files and feed runs that are one review's own sources. Nothing is published until a file has been read,
since only then is it known whether it is a new source or an earlier one again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import orjson

from streamproc.errors import UserError
from streamproc.events.decision import Decision, Vote
from streamproc.events.entries import Listing, ReviewState, Stage
from streamproc.events.inbox import Candidate, Decided, Hit, SourceAdded, SourceChanged
from streamproc.events.outputs import DeadLetter
from streamproc.events.paper import Paper
from streamproc.events.source import Holding, SearchDetails, Source, SourceReceipt
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import digest, encode
from streamproc.formats.records import Item, Reading, Unreadable
from streamproc.formats.votes import outcome_of
from streamproc.identity.clusters import Deduplicator
from streamproc.imports.ingest import as_paper
from streamproc.imports.labels import Clashes, completed, labelled_items
from streamproc.imports.receipts import REMEMBERED, InputFile, Receipt
from streamproc.review.method import calls_for_full_text
from streamproc.review.records import RecordName, holds_the_same, record_hash, sample_of, was_logged_as
from streamproc.review.stages import staged
from streamproc.runners.runner import Runner
from streamproc.stages.records import is_bare_notice
from streamproc.wording import day

_AMBIGUOUS = "several of the review's papers came with this id: add its title"
_IN_MEMORY_BYTES = 20_000_000
_ID_LETTERS = 8


class OwnFile(NamedTuple):
    file: InputFile
    holds: Holding = "search"
    only_likely: bool = False
    search: SearchDetails = SearchDetails()
    name: str = ""
    """By default, the file's."""
    replaces: str = ""
    """The id of the source that it corrects."""
    feed: str = ""
    """If it is one run of a feed, the id of the feed's source."""


class Importer(NamedTuple):
    name: str = ""
    is_signed_in: bool = False
    to_apply_decisions: str = "with `review add ID --decisions FILE`"
    """How they add a file of decisions, in the words of the interface that they use."""


class _DecidedRow(NamedTuple):
    paper: Paper
    votes: Sequence[Vote]
    record: str
    listing: Listing | None


@dataclass
class ReadFile:
    """One file, read and counted."""

    receipt: Receipt
    failure: str = ""
    """Why it could not be read to its end."""
    source_events: list[SourceAdded | SourceChanged] = field(default_factory=list)
    decided: list[Decided] = field(default_factory=list)
    carried: list[Candidate | Decided] = field(default_factory=list)
    """If it replaces a file, its records of papers that stay in place, with all that people have done to them."""
    others: list[Paper | DeadLetter] = field(default_factory=list)
    """Its notices and its unreadable records."""
    undecided: IO[bytes] = field(default_factory=partial(SpooledTemporaryFile, _IN_MEMORY_BYTES))
    """A line for each paper to screen: its record's name, a space, and the paper."""
    upload: str = ""
    listed_from: Counter[str] = field(default_factory=Counter)
    """For how many of its records each source has brought the paper already."""
    listed: int = 0
    """How many of its records are of papers that the review has."""

    def papers(self, review_id: str) -> Iterator[Message]:
        with self.undecided as lines:
            lines.seek(0)
            for record, _, paper in (line.partition(b" ") for line in lines):
                name = RecordName(self.receipt.source_id, self.upload, record.decode())
                address = {"search_of": review_id, "search_record": str(name)}
                yield Message(Topic.PAPERS, orjson.dumps(orjson.loads(paper) | address))


class OwnFileReader:
    """For the files of one import. A paper is seen before if it came earlier among them, or if the review lists it."""

    def __init__(self, runner: Runner, review_id: str, importer: Importer) -> None:
        self._ledgers = runner.store.ledgers
        self._review_id, self._importer, self._now = review_id, importer, runner.clock()
        self._review = self._ledgers.get(review_id)
        self._sources = self._ledgers.sources(self._review) if self._review else []
        self._earlier = Deduplicator(window=REMEMBERED)
        self._added = 0
        self._labels: dict[int, Stage] = {}  # what earlier files said of each paper, by its cluster

    def read(self, own: OwnFile) -> ReadFile:
        """A search that is cut off keeps the records before the cut. Any other file must be whole."""
        read, clashes = ReadFile(Receipt(own.file.name)), Clashes()
        rows: list[_DecidedRow] = []
        hashes: Counter[int] = Counter()
        labels: dict[int, Stage] = {}
        carried: dict[str, Paper | None] = {}  # by record; None for one that is decided
        try:
            for paper, votes in self._records(own, read):
                hashes[hashed := record_hash(paper)] += 1
                record = f"{hashed:x}.{hashes[hashed]}"
                cluster, listing = self._count(own, paper, read.receipt)
                if listing:
                    read.listed += 1
                    read.listed_from.update({copy.source for copy in listing.copies})
                if own.replaces and listing and _stays_in_place(listing, paper, own.replaces):
                    carried[record] = None if votes else paper
                if not votes:
                    read.undecided.write(b"%b %b\n" % (record.encode(), encode(paper)))
                    continue
                rows.append(_DecidedRow(paper, votes, record, listing))
                labels[cluster] = outcome_of(votes)
                if cluster in self._labels and not (listing and listing.votes):
                    clashes.check_against_file(self._labels[cluster], paper.title or paper.id, votes)
        except UserError as error:
            if own.holds != "search" or own.replaces:
                raise
            read.failure = str(error)
        self._labels |= labels
        read.receipt.decisions = sum(len(row.votes) for row in rows)
        if hashes:
            self._make_source(own, read, hashes, rows, clashes)
            self._carry(read, carried)
        elif own.replaces:
            raise UserError(f"{own.file.name} holds no papers, so it replaces nothing.")
        read.receipt.close(own.file.summary)
        return read

    def _records(self, own: OwnFile, read: ReadFile) -> Iterator[tuple[Paper, Sequence[Vote]]]:
        """The readable papers, with the votes to apply. All else goes to `read.others`."""
        receipt, remedy, is_search = read.receipt, self._importer.to_apply_decisions, own.holds == "search"
        items: Iterable[Item] = own.file.items
        if not is_search:
            items = labelled_items(own.file, own.holds, self._review_id, receipt, remedy)
        signed_in = self._importer.name if self._importer.is_signed_in else None
        unapplied = f"Its decisions were not applied. To apply them, add it {remedy}."
        for item in items:
            votes = item.votes if isinstance(item, Reading) else ()
            paper = as_paper(item)
            if not is_search and isinstance(item, Reading) and votes:
                is_ambiguous = self._ledgers.is_ambiguous(self._review_id, item.paper)
                paper = Unreadable(item.line, _AMBIGUOUS, item.paper.id) if is_ambiguous else item.paper
            elif not is_search and isinstance(item, Unreadable):
                paper = item  # its label may be what is wrong
            elif votes and unapplied not in receipt.notes:
                receipt.notes.append(unapplied)
            if isinstance(paper, Unreadable):
                letter = receipt.reject(paper, Topic.PAPERS if is_search else Topic.REVIEWS, self._now)
                owned = {"id": digest(self._review_id, letter.id), "review_id": self._review_id}
                read.others.append(letter.model_copy(update=owned))
            elif is_bare_notice(paper) and not votes:
                receipt.count_notices(paper.notices, self._ledgers, [self._review_id])
                read.others.append(paper.unaddressed())
            else:
                yield paper, [] if is_search else [completed(vote, self._now, signed_in) for vote in votes]

    def _count(self, own: OwnFile, paper: Paper, receipt: Receipt) -> tuple[int, Listing | None]:
        """The paper's cluster among this import's records, and its listing if the review has one."""
        same, ordinal = self._earlier.add(paper).same, self._added
        self._added += 1
        found = self._ledgers.find(self._review_id, paper) if self._review else None
        is_listed = found is not None and any(copy.source != own.replaces for copy in found.listing.copies)
        receipt.count(seen_before=same is not None or is_listed)
        return ordinal if same is None else same, found.listing if found else None

    def _make_source(
        self, own: OwnFile, read: ReadFile, hashes: Counter[int], rows: Sequence[_DecidedRow], clashes: Clashes
    ) -> None:
        receipt = read.receipt
        labels = sorted(row.record + vote.id for row in rows for vote in row.votes)
        read.upload = digest(str(sorted(hashes.items())), *labels)[:_ID_LETTERS]
        earlier = None if own.feed else self._earlier_source(own, read, hashes)
        receipt.source_id = own.feed or (earlier.id if earlier else self._free_id(own, read.upload))
        source = Source(
            review_id=self._review_id,
            id=receipt.source_id,
            kind="feed" if own.feed else "file",
            name=own.name or own.file.name,
            added=self._now,
            added_by=self._importer.name,
            holds=own.holds,
            only_likely=own.only_likely,
            search=own.search,
            receipt=SourceReceipt(**{name: getattr(receipt, name) for name in SourceReceipt.model_fields}),
            sample=() if own.feed else sample_of(hashes),
            uploads=() if own.feed else (read.upload,),
        )
        if earlier:
            receipt.notes.append(_again(earlier))
            read.source_events.append(
                SourceChanged(review_id=source.review_id, source_id=source.id, by=source.added_by, removed=False)
            )
        else:
            self._sources.append(source)
        read.source_events.append(SourceAdded(source=source))
        for paper, votes, record, listing in rows:
            if self._review and listing:
                title = self._ledgers.paper(listing.text).title or paper.id
                clashes.check(self._review, _without(own.replaces, listing, self._review), title, votes, source)
            name = str(RecordName(source.id, read.upload, record))
            decisions = (Decision(**vars(vote), review_id=self._review_id, paper=paper) for vote in votes)
            read.decided += (Decided(decision=decision, history=True, record=name) for decision in decisions)
        receipt.notes += clashes.notes()
        if any(calls_for_full_text(self._review, row.listing, vote) for row in rows for vote in row.votes):
            receipt.notes.append("It holds decisions on full texts, so the review has a full-text phase.")

    def _carry(self, read: ReadFile, records: dict[str, Paper | None]) -> None:
        """They skip the score stage, so that they are in place before the old file is removed."""
        names = {str(RecordName(read.receipt.source_id, read.upload, one)): paper for one, paper in records.items()}
        for name, paper in names.items():
            if paper:
                addressed = paper.model_copy(update={"search_of": self._review_id, "search_record": name})
                read.carried.append(Candidate(paper=addressed, hits=(Hit(review_id=self._review_id),)))
        read.carried += (one for one in read.decided if one.record in names)
        read.decided = [one for one in read.decided if one.record not in names]

    def _earlier_source(self, own: OwnFile, read: ReadFile, hashes: Counter[int]) -> Source | None:
        """One that was removed, or is being replaced, is this file again only if it was exactly this file."""
        for source in reversed(self._sources):
            same_database = own.search.database.casefold() in ("", source.search.database.casefold())
            if source.kind != "file" or source.holds != own.holds or not same_database:
                continue
            if source.removed or source.id == own.replaces:
                if source.uploads == (read.upload,):
                    return source
            elif (
                read.upload in source.uploads
                or holds_the_same(source, hashes)
                or was_logged_as(source, own.file.name, hashes.total(), read.listed, read.listed_from[source.id])
            ):
                return source
        return None

    def _free_id(self, own: OwnFile, upload: str) -> str:
        """From the content, so that two people who add one file at the same moment make one source."""
        source_id = digest(upload, own.holds, own.search.database.casefold())[:_ID_LETTERS]
        while any(source.id == source_id for source in self._sources):
            source_id = digest(source_id)[:_ID_LETTERS]
        return source_id


def _stays_in_place(listing: Listing, paper: Paper, replaced: str) -> bool:
    """A paper that nobody has touched is listed anew if its id has changed, since another row may have its old one."""
    if listing.stage == "filtered" or all(copy.source != replaced for copy in listing.copies):
        return False
    is_voted_on = any(vote.source != replaced for vote in listing.votes)
    is_matched = listing.distinct or listing.parted or any(copy.merged_from for copy in listing.copies)
    return bool(listing.key == paper.id or is_voted_on or is_matched or listing.marks or listing.set_aside)


def _without(replaced: str, listing: Listing, review: ReviewState) -> Listing:
    """A corrected file cannot clash with the labels that it replaces."""
    if not replaced:
        return listing
    votes = tuple(vote for vote in listing.votes if vote.source != replaced)
    return staged(listing.model_copy(update={"votes": votes}), review)


def _again(source: Source) -> str:
    same = f"It holds the same records as {source.name}, added on {day(source.added)}, so it is that source again"
    if source.removed:
        return f"{same}, which is now restored."
    return f"{same} and nothing is counted twice. If it is from another database, add it with that database's name."
