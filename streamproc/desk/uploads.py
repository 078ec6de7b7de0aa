"""Takes in the files that people drop on the desk, and takes back decisions that came in by mistake."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import uuid4

from streamproc.desk.board import Card
from streamproc.desk.reviews import History, add_review
from streamproc.errors import UserError
from streamproc.events.decision import IMPORTED, Decision, Vote
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.topics import Topic
from streamproc.events.wire import plain
from streamproc.formats.records import Item, Reading
from streamproc.imports.ingest import ingest
from streamproc.imports.receipts import IncompleteImportError, Receipt, Source
from streamproc.runners.runner import Runner
from streamproc.stages.consensus import standing

Holding = Literal["search", "included", "excluded", "decisions"]
"""What a file holds: papers to screen, papers that were all included or all excluded, or papers with their labels."""

_TAKEN_BACK = f"{IMPORTED}back-"
"""Such a vote counts as imported, so that adding the file again can overturn it."""

_AT_THE_DESK = {
    "`review add ID --decisions FILE` applies them": "To apply them, add it again as papers with their decisions",
    "Give it to `streamproc ingest`": "Add it as search results",
    "Give it as --decisions": "Add it as papers with their decisions",
}
"""Remedies that name a command, and what to do instead."""


class Upload(NamedTuple):
    receipts: list[Receipt]
    failures: list[str]


def take_in(
    runner: Runner, review_id: str, sources: Sequence[Source], holding: Holding, signed_in: str | None
) -> Upload:
    """One bad file keeps no other out."""
    receipts, failures = [], []
    # Search results go together, so that each receipt knows the files before it even while those are on their way.
    for lot in [sources] if holding == "search" else ([source] for source in sources):
        if runner.lag()[Topic.PAPERS]:
            runner.settle()  # or the papers of an upload a moment ago would count as new again
        try:
            if holding == "search":
                receipts += ingest(runner, lot, review_id)
            else:
                receipts += add_review(runner, Review(id=review_id), [_history(lot[0], holding, signed_in)])
        except UserError as error:
            failures.append(_for_the_desk(str(error)))
            if isinstance(error, IncompleteImportError):
                receipts += (receipt for receipt in error.receipts if receipt.read)
    for receipt in receipts:
        receipt.notes = [*map(_for_the_desk, receipt.notes)]
    return Upload(receipts, failures)


def imported_decisions(cards: Iterable[Card]) -> list[tuple[datetime, int]]:
    """When files brought decisions that still stand, and how many. Latest first."""
    times = Counter(time for card in cards if card.votes for time, _ in _imported(card))
    return sorted(times.items(), reverse=True)


def take_back(runner: Runner, review_id: str, cards: Iterable[Card], brought: datetime) -> None:
    """Withdraw the decisions that came at that time. Each leaves the vote that it replaced, if there was one."""
    now, decisions = runner.clock(), []
    for card in cards:
        for vote in (vote for time, vote in _imported(card) if time == brought):
            earlier = standing(one for one in card.votes if one.reviewer == vote.reviewer and one is not vote)
            left = earlier[0] if earlier else Vote(decision="undo", reviewer=vote.reviewer)
            fields = plain(left) | {"id": _TAKEN_BACK + uuid4().hex, "time": now}
            decisions.append(Decision(**fields, review_id=review_id, paper=Paper(id=card.key)))
    runner.publish(decisions)


def _imported(card: Card) -> Iterator[tuple[datetime, Vote]]:
    """One file's votes differ in time by microseconds."""
    for vote in standing(card.votes):
        if vote.time and vote.id.startswith(IMPORTED) and not vote.id.startswith(_TAKEN_BACK):
            yield vote.time.replace(microsecond=vote.time.microsecond // 10_000 * 10_000), vote


def _history(source: Source, holding: Holding, signed_in: str | None) -> History:
    if holding != "decisions":
        return History(source, "include" if holding == "included" else "exclude")
    return History(source._replace(items=_vouched_for(source.items, signed_in)) if signed_in else source)


def _vouched_for(items: Iterable[Item], importer: str) -> Iterator[Item]:
    """A file can name anyone, so its votes must not pass for those of a colleague who signs in.

    The importer's own keep their name. Otherwise an export that came back would be a second vote on their own papers.
    """
    for item in items:
        if isinstance(item, Reading):
            item = item._replace(votes=tuple(_marked(vote, importer) for vote in item.votes))
        yield item


def _marked(vote: Vote, importer: str) -> Vote:
    name = f"{vote.reviewer:.80} (imported by {importer})".lstrip()
    return vote if vote.reviewer == importer else vote.model_copy(update={"reviewer": name})


def _for_the_desk(message: str) -> str:
    for command, remedy in _AT_THE_DESK.items():
        message = message.replace(command, remedy)
    return message
