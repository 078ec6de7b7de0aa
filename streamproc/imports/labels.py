"""The decisions that a file means for one review, and where they differ from those that the review has."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from streamproc.errors import UserError
from streamproc.events.decision import Vote, label_id
from streamproc.events.entries import Listing, ReviewState, Stage
from streamproc.events.paper import Notice
from streamproc.events.source import Holding, Source
from streamproc.formats.records import Item, Reading
from streamproc.formats.votes import outcome_of
from streamproc.imports.receipts import InputFile, Receipt
from streamproc.review.arrivals import cast_vote
from streamproc.review.stages import DECIDED, abstract_stage, staged
from streamproc.review.votes import without_repeats
from streamproc.wording import counted, some_titles

_REVIEW_NOTE = "review_id: "
_LIST_OF = {"included": Vote(decision="include"), "excluded": Vote(decision="exclude")}


def labelled_items(file: InputFile, holds: Holding, review_id: str, receipt: Receipt, remedy: str) -> Iterator[Item]:
    """The records of a file of decisions that are meant for this review, each with its votes."""
    items = list(file.items)
    readings = [item for item in items if isinstance(item, Reading)]
    if holds in _LIST_OF and {outcome_of(one.votes) for one in readings} >= {"included", "excluded"}:
        raise UserError(f"{file.name} marks some papers as included and some as excluded. Add it {remedy}.")
    named = {one for one in map(_review_named, readings) if one}
    if len(named) > 1:  # as when every review's recommendations were exported together
        if review_id not in named:
            raise UserError(f"{file.name} holds papers of {len(named)} reviews, and {review_id!r} is not among them.")
        items = [one for one in items if not isinstance(one, Reading) or _review_named(one) in ("", review_id)]
        receipt.notes.append(f"It holds papers of {len(named)} reviews. Only those of {review_id!r} were read.")
    for item in items:
        if holds in _LIST_OF and not isinstance(item, Notice) and item.paper is not None:
            item = Reading(item.paper, item.line, (_LIST_OF[holds],))
        yield item


def completed(vote: Vote, now: datetime, signed_in: str | None) -> Vote:
    """With an id and a time. A file can name anyone, so its votes must not pass for a signed-in colleague's."""
    if signed_in and vote.reviewer not in ("", signed_in):
        vote = vote.model_copy(update={"reviewer": f"{vote.reviewer:.80} (imported by {signed_in})"})
    return vote.model_copy(update={"id": vote.id or label_id(vote), "time": min(vote.time or now, now)})


class Clashes:
    """The titles of the papers on which one file says otherwise than the review, or than a file just before it."""

    def __init__(self) -> None:
        self._standing: dict[Stage, list[str]] = {"included": [], "excluded": []}
        self._changed: dict[Stage, list[str]] = {"included": [], "excluded": []}
        self._disputed: list[str] = []

    def check(self, review: ReviewState, listing: Listing, title: str, votes: Sequence[Vote], source: Source) -> None:
        before, said = abstract_stage(listing.phase, listing.stage), outcome_of(_on_abstract(votes))
        if before not in DECIDED or said not in DECIDED or said == before:
            return
        new = without_repeats(listing.votes, (cast_vote(review, listing.key, vote, source) for vote in votes))
        predicted = staged(listing.model_copy(update={"votes": (*listing.votes, *new)}), review)
        after = abstract_stage(predicted.phase, predicted.stage)
        (self._standing[before] if after == before else self._changed.get(after, self._disputed)).append(title)

    def check_against_file(self, earlier: Stage, title: str, votes: Sequence[Vote]) -> None:
        """Between two lists, the include stands."""
        if {earlier, outcome_of(_on_abstract(votes))} == set(DECIDED):
            (self._standing if earlier == "included" else self._changed)["included"].append(title)

    def notes(self) -> Iterator[str]:
        for stage, titles in self._standing.items():
            if titles:
                earlier = counted(len(titles), f"earlier {stage.removesuffix('d')}")
                yield f"It clashes with {earlier}, which the review keeps as {stage}: {some_titles(titles)}."
        for stage, titles in self._changed.items():
            if titles:
                yield f"It clashes with {counted(len(titles), 'earlier decision')}, now {stage}: {some_titles(titles)}."
        if titles := self._disputed:
            yield f"It clashes with {counted(len(titles), 'earlier decision')}, now in conflict: {some_titles(titles)}."


def _on_abstract(votes: Iterable[Vote]) -> list[Vote]:
    return [vote for vote in votes if vote.phase == "abstract"]


def _review_named(reading: Reading) -> str:
    """In a column of our own export, or in a note if it is RIS."""
    notes = reading.fields.get("N1") or ""
    noted = [
        note
        for note in (notes if isinstance(notes, list) else str(notes).splitlines())
        if note.startswith(_REVIEW_NOTE)
    ]
    return str(reading.fields.get("review_id") or "".join(noted[:1]).removeprefix(_REVIEW_NOTE))
