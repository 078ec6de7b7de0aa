"""The background: the papers of the stream with the lowest hashes, so that order and repeats do not matter."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple, Protocol

from streamproc.events.outputs import ModelCard
from streamproc.events.paper import Paper

SIZE = 5_000
WORTH_A_RETRAIN = 50
_TOLERATED_TURNOVER = 0.2


class Sampled(NamedTuple):
    rank: int
    paper: Paper


class Extent(NamedTuple):
    """How many papers the background holds, and the highest rank among them. Together they name its content."""

    size: int
    highest: int

    def is_much_like(self, earlier: Extent) -> bool:
        """Ranks are uniform, so the highest falls by the share of a full background that has been replaced."""
        return self.size == earlier.size and self.highest >= (1 - _TOLERATED_TURNOVER) * earlier.highest


class Sample(Protocol):
    def extent(self) -> Extent: ...
    def __contains__(self, rank: int) -> bool: ...


def sample(papers: Iterable[Paper], background: Sample) -> list[Sampled]:
    """The papers that belong in the background and are not in it yet."""
    size, highest = background.extent()
    ranked = {_rank(paper): paper for paper in papers}
    return [
        Sampled(rank, paper)
        for rank, paper in ranked.items()
        if (size < SIZE or rank < highest) and rank not in background
    ]


def lowest(papers: Iterable[Paper]) -> list[Paper]:
    """The background of a stream that is all at hand."""
    ranked = {_rank(paper): paper for paper in papers if paper.has_text}
    return [ranked[rank] for rank in sorted(ranked)[:SIZE]]


def is_young(card: ModelCard) -> bool:
    """Whether the background can still double."""
    return card.threshold is not None and 2 * card.background <= SIZE


def is_outgrown(card: ModelCard, size: int) -> bool:
    """Whether the model knows so little of the stream that it should be rebuilt before it scores again."""
    return is_young(card) and size >= max(2 * card.background, WORTH_A_RETRAIN)


def _rank(paper: Paper) -> int:
    # With the title, because two files may both number their rows from 1.
    hashed = blake2b(f"{paper.id}\x1f{paper.title}".encode(errors="replace"), digest_size=7)
    return int.from_bytes(hashed.digest())
