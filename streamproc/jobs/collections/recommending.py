"""Recommends from a trained model and the library as it is today."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import softmax

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.jobs.collections import blend
from streamproc.jobs.collections.events import Basis, Suggestion, Target
from streamproc.jobs.collections.library import Library
from streamproc.jobs.collections.model import TargetModel
from streamproc.jobs.collections.signals import SHORTLIST, SIGNALS, Shortlist, Signals
from streamproc.learning.sparse import Floats, Indices

MOST_SUGGESTIONS = 1_000

_PROFILE_SIGNALS = [SIGNALS.index("content"), SIGNALS.index("peers")]


class ItemRecommender:
    """Build one for a library and ask it many times, from one thread at a time."""

    def __init__(self, model: TargetModel, library: Library, target: Target) -> None:
        offered = library.items(target)
        if not offered.ids:
            counts = library.counts
            left_out = f" ({counts.small_collections} collections were too small, {counts.stale_collections} stale)"
            raise UserError(
                f"there are no {target} to recommend{left_out if counts.collections else ''}: "
                f"run `streamproc collections import FILE`{', or add --papers' if library.papers else ''}"
            )
        self._model, self._library, self._target, self._ids = model, library, target, offered.ids
        self._signals = Signals(library, offered, model.factors(offered.ids))
        known = set(model.ids)
        self._is_new = np.array([id_ not in known for id_ in offered.ids])
        self._rows = {user: row for row, user in enumerate(library.users)}

    def recommend(self, users: Sequence[str] | None = None, top: int = 10) -> Iterator[Suggestion]:
        """Each user's `top`, best first. By default, for all users but bots and the idle."""
        users = self._library.active_users if users is None else users
        if unknown := [user for user in users if user not in self._rows]:
            raise UserError(
                f"no reader has the id {unknown[0]!r:.60}: add them with `streamproc collections readers FILE`"
            )
        rankings = self.rankings(np.array([self._rows[user] for user in users], np.int64), top)
        for user, ranking in zip(users, rankings, strict=True):
            for item, score, basis in ranking:
                if self._target == "papers":
                    yield Suggestion(user=user, score=score, basis=basis, paper=Paper(id=self._ids[item]))
                else:
                    yield Suggestion(user=user, score=score, basis=basis, collection=self._ids[item])

    def rankings(self, rows: Indices, top: int) -> Iterator[list[tuple[int, float, Basis]]]:
        """For each of the library's rows, the best items by their place among the ids."""
        if not 1 <= top <= MOST_SUGGESTIONS:
            raise UserError(f"--top must be between 1 and {MOST_SUGGESTIONS:,}")
        for shortlist in self._signals.shortlists(rows, self._model.penalty, max(top, SHORTLIST)):
            yield self._rank(shortlist, top) if len(shortlist.items) else []

    def _rank(self, shortlist: Shortlist, top: int) -> list[tuple[int, float, Basis]]:
        odds, basis = self._odds(shortlist)
        order = np.argsort(-odds, kind="stable")[:top]
        scores = softmax(odds.astype(float))[order].round(8).tolist()
        ranked = {item: (score, basis) for item, score in zip(shortlist.items[order].tolist(), scores, strict=True)}
        # The blend has no evidence on a new item. It takes the rank that it has by content, and that rank's score.
        for item, score in zip(shortlist.by_content.tolist(), scores, strict=False):
            if self._is_new[item] and score > ranked.get(item, (0,))[0]:
                ranked[item] = score, "content"
        return sorted(((item, *rest) for item, rest in ranked.items()), key=lambda entry: -entry[1])[:top]

    def _odds(self, shortlist: Shortlist) -> tuple[Floats, Basis]:
        features = blend.features(shortlist)
        if shortlist.has_history:
            return features @ self._model.blend, "history"
        profile = features[:, _PROFILE_SIGNALS].sum(axis=1)
        return 3 * profile + shortlist.popularity / 10, "content" if profile.any() else "popularity"
