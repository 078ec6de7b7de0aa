"""Every review's model in one place, so that a paper is scored against all of them in one pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from streamproc.events.paper import Paper
from streamproc.scoring.batch import PaperBatch
from streamproc.scoring.model import Model, text_options
from streamproc.scoring.shard import Match, Shard, Wanted
from streamproc.text.vectors import TextOptions

__all__ = ["Index", "Match"]

SHARD_SIZE = 512
"""Reviews in a shard. Larger shards score a little faster, and take longer to rebuild when one model changes."""
_PAPERS_AT_ONCE = 4096


@dataclass
class _Group:
    options: TextOptions
    models: dict[str, Model] = field(default_factory=dict)
    shard: Shard | None = None
    """Built at the first match after a change."""


class Index:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._groups: list[_Group] = []
        self._group_of: dict[str, _Group] = {}

    def put(self, review_id: str, model: Model) -> None:
        """Add a review's model, or replace it."""
        self.remove(review_id)
        options = text_options(model.settings)
        group = next((g for g in self._groups if g.options == options and len(g.models) < SHARD_SIZE), None)
        if group is None:
            group = _Group(options)
            self._groups.append(group)
        group.models[review_id], group.shard, self._group_of[review_id] = model, None, group

    def remove(self, review_id: str) -> None:
        if group := self._group_of.pop(review_id, None):
            del group.models[review_id]
            group.shard = None

    def match(
        self,
        papers: Sequence[Paper],
        *,
        min_score: float | None = None,
        always: Iterable[tuple[int, str]] = (),
        reasons: bool = True,
        below: bool = False,
    ) -> list[Match]:
        """The pairs that reach their review's threshold, or `min_score` if given, by paper and then review.

        The pairs in `always`, each a row of `papers` and a review id, are returned whatever they score. With
        `below`, so are the near misses and the pairs that are drawn for an audit sample.
        """
        always = list(always)
        matches: list[Match] = []
        for start in range(0, len(papers), _PAPERS_AT_ONCE):
            part = papers[start : start + _PAPERS_AT_ONCE]
            forced = [(row - start, review_id) for row, review_id in always if 0 <= row - start < len(part)]
            wanted = Wanted(min_score, forced, reasons, below)
            batches = {group.options: PaperBatch(part, group.options) for group in self._groups}
            for group in self._groups:
                if group.models:
                    group.shard = group.shard or Shard(group.models)
                    matches += group.shard.match(batches[group.options], start, wanted)
        matches.sort(key=itemgetter(0, 1))
        return matches
