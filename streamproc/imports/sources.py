"""Adds, replaces, removes and restores a review's own sources."""

from collections.abc import Sequence
from typing import Any

from streamproc.errors import NotFoundError, UserError
from streamproc.events.entries import ReviewState
from streamproc.events.inbox import Revised, SourceChanged, SourceStep
from streamproc.events.review import Review
from streamproc.events.source import OTHER, PROGRAM, STREAM, Source, SourceReceipt
from streamproc.imports.ingest import publish_in_lots
from streamproc.imports.own_files import Importer, OwnFile, OwnFileReader, ReadFile
from streamproc.imports.receipts import IncompleteImportError, InputFile, Receipt
from streamproc.review.counts import count
from streamproc.review.records import holds_the_same
from streamproc.review.sources import has_part_in, removal_effect
from streamproc.runners.runner import Runner
from streamproc.store.store import Store
from streamproc.wording import counted

_ANONYMOUS = Importer()


def add_review(
    runner: Runner, review: Review, files: Sequence[OwnFile] = (), importer: Importer = _ANONYMOUS
) -> list[Receipt]:
    """Create or extend a review, against a store that has caught up. If a file cannot be read, nothing changes."""
    target = runner.settings.recall_target
    if target and runner.store.ledgers.get(review.id) is None:
        review = review.model_copy(update={"settings": {"recall_target": target} | review.settings})
    reader = OwnFileReader(runner, review.id, importer)
    read = [reader.read(file) for file in files]
    _publish(runner, review.id, read, review)
    return [file.receipt for file in read]


def add_files(
    runner: Runner, review_id: str, files: Sequence[OwnFile], importer: Importer = _ANONYMOUS
) -> list[Receipt]:
    """Return once their records are durable. One bad file keeps no other out."""
    runner.catch_up()
    reader, read, failures = OwnFileReader(runner, runner.store.ledgers.review(review_id).id, importer), [], []
    for file in files:
        try:
            read.append(reader.read(file))
        except UserError as error:
            failures.append(str(error))
    _publish(runner, review_id, read, Review(id=review_id) if any(file.decided for file in read) else None)
    receipts = [file.receipt for file in read]
    if failures := [*failures, *(file.failure for file in read if file.failure)]:
        raise IncompleteImportError(failures, receipts)
    return receipts


def replace_source(
    runner: Runner, review_id: str, source_id: str, file: InputFile, importer: Importer = _ANONYMOUS
) -> Receipt:
    """The corrected file takes the place of the source, with its details. If it cannot be read, nothing changes."""
    runner.catch_up()
    old = find_source(runner.store, review_id, source_id)
    if old.kind != "file" or old.removed:
        raise UserError(f"Only a file that has not been removed can be replaced, and {old.name} is not one.")
    own = OwnFile(file, old.holds, old.only_likely, old.search, replaces=old.id)
    read = OwnFileReader(runner, review_id, importer).read(own)
    publish_in_lots(runner, [*read.source_events, *read.carried])
    read.source_events = []
    if (new_id := read.receipt.source_id) != old.id:
        read.source_events.append(
            SourceChanged(review_id=review_id, source_id=old.id, by=importer.name, removed=True, replaced_by=new_id)
        )
        read.receipt.notes.append(
            f"It replaces {old.name}. Papers that only that file held go, unless someone has voted on them."
        )
    _publish(runner, review_id, [read], Review(id=review_id) if read.decided else None)
    return read.receipt


def remove_source(runner: Runner, review_id: str, source_id: str, by: str = "") -> str:
    """Return what that did, in words."""
    source = find_source(runner.store, review_id, source_id)
    if source.id == OTHER:
        raise UserError("These papers came one by one, or stayed for their votes, so no source can take them back.")
    if source.removed:
        return f"{source.name} had been removed already."
    words = describe_removal(runner.store, source)
    runner.publish(_set_removed(runner, source, by, removed=True))
    return f"{source.name} is removed. {words}"


def describe_removal(store: Store, source: Source) -> str:
    effect = removal_effect(store.ledgers.listings(source.review_id), source.id)
    going = counted(effect.leaving, "paper") + (
        f" and {counted(effect.decisions, 'imported decision')}" if effect.decisions else ""
    )
    sentences = [f"Going with it: {going}."]
    if effect.voted_on:
        sentences.append(f"Staying because people have voted on them since: {counted(effect.voted_on, 'paper')}.")
    if effect.shared:
        sentences.append(f"Staying because another source brought them too: {counted(effect.shared, 'paper')}.")
    later = (one for one in store.ledgers.sources(store.ledgers.review(source.review_id)) if one.added > source.added)
    if names := [one.name for one in later if one.untraced and not one.removed]:
        sentences.append(
            f"An earlier release did not note which of its papers {', '.join(names)} also held: add that again."
        )
    return " ".join(sentences)


def restore_source(runner: Runner, review_id: str, source_id: str, by: str = "") -> str:
    """A file that was replaced takes the place of its replacement again. Return what that did, in words."""
    source = find_source(runner.store, review_id, source_id)
    if not source.removed:
        return f"{source.name} had not been removed."
    sources = {one.id: one for one in runner.store.ledgers.sources(runner.store.ledgers.review(review_id))}
    replacement = _replacement_of(source, sources)
    for other in sources.values():
        is_alike = (other.holds, other.search.database) == (source.holds, source.search.database)
        if not other.removed and other is not replacement and is_alike and holds_the_same(other, source.sample):
            raise UserError(
                f"{other.name} ({other.id}) holds the same records, which would count twice. Remove that first."
            )
    changes = _set_removed(runner, source, by, removed=False)
    runner.publish([*changes, *(_set_removed(runner, replacement, by, removed=True) if replacement else ())])
    restored = f"{source.name} is restored, with its papers and decisions."
    return f"{restored} {replacement.name}, which had replaced it, is removed." if replacement else restored


def describe_source(runner: Runner, review_id: str, source_id: str, by: str = "", **fields: Any) -> None:
    """Change its `name`, or its `search` details."""
    source = find_source(runner.store, review_id, source_id)
    runner.publish([SourceChanged(review_id=review_id, source_id=source.id, by=by, **fields)])


def find_source(store: Store, review_id: str, source_id: str) -> Source:
    for source in store.ledgers.sources(store.ledgers.review(review_id)):
        if source.id == source_id:
            return source
    raise NotFoundError(f"Review {review_id!r} has no source with the id {source_id!r:.100}.")


def list_sources(store: Store, review: ReviewState) -> list[Source]:
    """Oldest first, removed ones too. Those that every review has come last, if they have brought it anything."""
    ledgers, shown = store.ledgers, []
    for source in (sources := ledgers.sources(review)):
        if source.id not in (STREAM, PROGRAM, OTHER) or source.removed:
            shown.append(source)
    listings = list(ledgers.listings_from(review.id, (STREAM, PROGRAM, OTHER)))
    for one in count(review, listings, sources, ledgers.shared_stream(review.id)).by_source(sources[-3:]):
        receipt = SourceReceipt(new=one.new + one.previous, seen_before=one.records - one.new, decisions=one.previous)
        shown.append(one.source.model_copy(update={"receipt": receipt}))
    return shown


def source_row(source: Source) -> dict[str, Any]:
    """As the command line and the API give it."""
    receipt = source.receipt
    row = source.model_dump(mode="json", exclude={"review_id", "sample", "uploads", "untraced", "receipt", "search"})
    state = "replaced" if source.replaced_by else "removed" if source.removed else "active"
    counts = {"read": receipt.readable + receipt.unreadable, **receipt.model_dump()}
    return row | source.search.model_dump(mode="json") | counts | {"removed": bool(source.removed), "state": state}


def _replacement_of(source: Source, sources: dict[str, Source]) -> Source | None:
    """The one that stands in its place now, perhaps after several replacements."""
    for _ in sources:
        source = sources.get(source.replaced_by, source)
    return None if source.removed else source


def _set_removed(runner: Runner, source: Source, by: str, *, removed: bool) -> list[SourceStep | SourceChanged]:
    """The embedded runner takes it a paper at a time, so that votes can come between.

    On Kafka they would queue behind the steps all the same, and a command that died could leave some unsent.
    """
    review_id, state = source.review_id, runner.store.partition(0)
    change = SourceChanged(review_id=review_id, source_id=source.id, by=by, removed=removed)
    if runner.settings.broker:
        return [change]
    if removed:
        keys = [one.key for one in state.listings(review_id, mentioning=source.id) if has_part_in(source.id, one)]
    else:
        keys = state.withdrawn_keys(review_id, source.id)
    steps = (SourceStep(review_id=review_id, source_id=source.id, key=key, removed=removed) for key in keys)
    return [*steps, change.model_copy(update={"label_changes": runner.store.ledgers.review(review_id).label_changes})]


def _publish(runner: Runner, review_id: str, files: Sequence[ReadFile], review: Review | None) -> None:
    """Sources come before their records. While decisions arrive the review is importing, so that nothing is trained."""
    items = [item for file in files for item in (*file.source_events, *file.decided)]
    if review and items:
        runner.publish(
            [Revised(review=review.model_copy(update={"more": True})), *items, Revised(review=Review(id=review_id))]
        )
    else:
        runner.publish([Revised(review=review)] if review else items)
    for file in files:
        publish_in_lots(runner, file.others)
        publish_in_lots(runner, file.papers(review_id))
