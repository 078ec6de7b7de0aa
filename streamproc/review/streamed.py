"""Takes in many papers of the shared stream at once, with one lookup and one change.

Nearly every hit is a near miss, or is for a review that holds nothing like the paper. Neither needs the paper to be
read. The few others are handed back, for `arrivals` to take one at a time, after the rest.
"""

from collections import Counter
from collections.abc import Sequence

from streamproc.events.entries import Streamed
from streamproc.events.inbox import Candidate, EncodedCandidate, Hit
from streamproc.review import audit
from streamproc.review.arrivals import follows, is_ready
from streamproc.review.entry import Entry
from streamproc.review.finding import Incoming


def encoded(candidate: Candidate) -> EncodedCandidate:
    new = Incoming(candidate.paper)
    return EncodedCandidate(
        key=new.paper.id,
        stream_name=new.stream_name,
        digest=new.digest,
        body=new.body,
        handles=new.fingerprint.handles,
        hits=candidate.hits,
    )


def take_at_once(entry: Entry, candidates: Sequence[EncodedCandidate]) -> list[Candidate]:
    """Return what is left: the hits that need a closer look."""
    lot = _Lot(entry, candidates)
    taken, left = [], []
    for candidate in candidates:
        plain, others = lot.sort_hits(candidate)
        if plain:
            taken.append(candidate if plain == candidate.hits else candidate.model_copy(update={"hits": plain}))
        if others:
            left.append(Candidate(paper=candidate.paper, hits=others))
    if taken:
        entry.put(streamed := Streamed(time=entry.now, candidates=tuple(taken)))
        entry.offered.append(streamed)
        listed = lot.listed.total()
        near = sum(len(candidate.hits) for candidate in taken) - listed
        entry.outcomes += Counter(candidates_recommended=listed, candidates_not_wanted=near)
    return left


class _Lot:
    """Each candidate is judged by what the store holds, and by the candidates before it."""

    def __init__(self, entry: Entry, candidates: Sequence[EncodedCandidate]) -> None:
        self._entry = entry
        reviews = map(entry.review, {hit.review_id for candidate in candidates for hit in candidate.hits})
        self._open = {review.id: review for review in reviews if review and is_ready(review) and follows(review)}
        self._holders = entry.state.holders(candidates)
        self.listed: Counter[str] = Counter()
        self._audited: Counter[str] = Counter()

    def sort_hits(self, candidate: EncodedCandidate) -> tuple[tuple[Hit, ...], tuple[Hit, ...]]:
        """Those that can be taken at once, each as what it becomes, and the others."""
        holders = self._meet(candidate)
        plain, others = [], []
        for hit in candidate.hits:
            if hit.score is None or hit.review_id not in self._open:
                others.append(hit)
            elif hit.below == "near":
                plain.append(hit)
            elif hit.review_id in holders or not (hit.score.passes or hit.below == "audit"):
                others.append(hit)
            elif hit.below == "audit" and not self._joins_audit(hit.review_id, candidate):
                plain.append(Hit(hit.review_id, hit.score, "near"))
            else:
                plain.append(hit)
                self.listed[hit.review_id] += 1
        return tuple(plain), tuple(others)

    def _meet(self, candidate: EncodedCandidate) -> frozenset[str]:
        """The reviews that may hold the paper. Those of its own hits may hold any later paper that is like it."""
        names: tuple[int | str, ...] = (candidate.key, *candidate.handles)
        shared = {name: self._holders[name] for name in self._holders.keys() & names}
        own = frozenset([hit.review_id for hit in candidate.hits])
        self._holders.update(dict.fromkeys(names, own))
        for name, reviews in shared.items():
            self._holders[name] = reviews | own
        return frozenset().union(*shared.values())

    def _joins_audit(self, review_id: str, candidate: EncodedCandidate) -> bool:
        unstored = self.listed[review_id], self._audited[review_id]
        joins = audit.joins_sample(self._entry, self._open[review_id], candidate.stream_name, *unstored)
        self._audited[review_id] += joins
        return joins
