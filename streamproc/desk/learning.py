"""What a live queue learns from its votes: what to read next, what a paper resembles, and whether to stop."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from streamproc.desk.board import Card
from streamproc.desk.progress import batches
from streamproc.events.model import Neighbour
from streamproc.events.paper import Paper
from streamproc.events.team import Stop, Team
from streamproc.screening.ranking import Ranker, mixed_order, teaches_topic
from streamproc.stages.consensus import deciding, status_of
from streamproc.store.ledgers import Ledgers

FRONT = 1_000
"""How many papers a lesson puts in order: more than a team reads before the next."""

_READ_AT_ONCE = 2_000
_FAINT = 0.05  # a cosine that a word or two in common would give
_NEAREST, _TERMS, _CONTRASTED = 3, 12, 300


class Likeness:
    """A review's includes, to set beside a paper. Its scoring model will not do, having learnt from blind votes."""

    def __init__(self, includes: Sequence[Paper], others: Sequence[Paper]) -> None:
        self._includes = includes
        self._words = TfidfVectorizer(stop_words="english", sublinear_tf=True, token_pattern=r"[^\W\d]{3,}")
        # The last text keeps the vocabulary from being empty, which would be an error.
        vectors = self._words.fit_transform([*map(_text, (*includes, *others)), "paper"])
        self._vectors, rest = vectors[: len(includes)], vectors[len(includes) :]
        lead = np.asarray(self._vectors.mean(axis=0) - rest.mean(axis=0)).ravel()
        lead[self._vectors.getnnz(axis=0) < 2] = 0
        best = np.argsort(-lead, kind="stable")[:_TERMS]
        self.terms: list[str] = self._words.get_feature_names_out()[best[lead[best] > 0]].tolist()
        """The words that best tell the includes from other papers."""

    def nearest(self, paper: Paper) -> list[Neighbour]:
        cosines = self._vectors @ self._words.transform([_text(paper)]).toarray()[0]
        ranked = ((self._includes[row], cosines[row]) for row in np.argsort(-cosines, kind="stable"))
        found = (Neighbour(id=one.id, title=one.title, similarity=cosine) for one, cosine in ranked if cosine > _FAINT)
        return list(islice((near for near in found if near["id"] != paper.id), _NEAREST))


class Lesson(NamedTuple):
    front: list[str]
    """The keys to read next, in order."""
    likeness: Likeness | None
    may_stop: bool


class Learner:
    """Keeps one review's vectors from lesson to lesson, so that each paper is read once."""

    def __init__(self) -> None:
        self._ranker = Ranker()
        self._rows: dict[str, int] = {}
        self._includes: set[str] = set()
        self._likeness: Likeness | None = None

    def learn(self, ledgers: Ledgers, cards: list[Card], team: Team, stops: list[Stop], topic: str) -> Lesson:
        if self._ranker.kind != team.ranker:
            self._ranker, self._rows = Ranker(team.ranker), {}
        unread = iter(dict.fromkeys(card.text for card in cards if card.text not in self._rows))
        while texts := list(islice(unread, _READ_AT_ONCE)):
            self._ranker.add([ledgers.paper(text) for text in texts])
            self._rows |= {text: row for row, text in enumerate(texts, len(self._rows))}
        may_stop = any(batch.may_stop and not batch.stop for batch in batches(cards, team, stops))
        return Lesson(self._front(cards, team, topic), self._compare(ledgers, cards), may_stop)

    def _front(self, cards: list[Card], team: Team, topic: str) -> list[str]:
        labels = {self._rows[card.text]: label for card in cards if card.votes and (label := _label(card)) is not None}
        unscreened = {self._rows[card.text]: card.key for card in cards if card.stage == "unscreened"}
        if not unscreened:
            return []
        order = self._ranker.order(labels, topic)
        order = order[np.isin(order, list(unscreened))]
        if team.order == "mixed":
            order = mixed_order(order, seed=len(labels))
        return [unscreened[row] for row in order[:FRONT].tolist()]

    def _compare(self, ledgers: Ledgers, cards: list[Card]) -> Likeness | None:
        includes = {card.text for card in cards if card.stage == "included"}
        if includes != self._includes:
            others = islice((card.text for card in cards if card.stage != "included"), _CONTRASTED)
            papers = [ledgers.paper(text) for text in sorted(includes)]
            self._likeness = Likeness(papers, [ledgers.paper(text) for text in others]) if includes else None
            self._includes = includes
        return self._likeness


def _label(card: Card) -> bool | None:
    """What the votes so far say of the paper's topic, if anything."""
    status = status_of(card.votes)
    if status == "excluded" and any(teaches_topic(vote.reason) for vote in deciding(card.votes)):
        return False
    return True if status == "included" else None


def _text(paper: Paper) -> str:
    return f"{paper.title} {paper.abstract}"
