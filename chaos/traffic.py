"""Made-up reviews, papers and decisions, in made-up words, and what must come of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple

_REVIEWS = 12
_PAPERS_A_RECORD = 50
_PLANTED_SHARE = 0.02

Json = dict[str, Any]


class Outgoing(NamedTuple):
    topic: str
    value: bytes


@dataclass
class Sent:
    papers: int = 0
    planted: set[tuple[str, str]] = field(default_factory=set)
    """Each paper that is unmistakably on a review's topic, as review id and paper id."""
    decisions: set[str] = field(default_factory=set)
    poison: set[str] = field(default_factory=set)
    """The tag that each bad record carries."""
    too_large_to_unpack: int = 0


class Traffic:
    def __init__(self, random: Random) -> None:
        self.sent = Sent()
        self._random = random
        self._common = self._vocabulary(4_000)
        self._topics = {f"review-{number}": self._vocabulary(20) for number in range(_REVIEWS)}
        self._decided: list[tuple[str, Json]] = []
        self._made = 0

    def rounds(self, count: int, papers: int, decisions: int) -> Iterator[list[Outgoing]]:
        """Half the reviews come late, after papers and decisions that are meant for them."""
        due = {name: self._random.randrange(count) * (number % 2) for number, name in enumerate(self._topics)}
        for number in range(count):
            records = [self._review(name) for name in due if due[name] == number]
            left = len(range(number, papers, count))
            records += (self._papers(min(_PAPERS_A_RECORD, left - done)) for done in range(0, left, _PAPERS_A_RECORD))
            records += (self._decision() for _ in range(number, decisions, count))
            self._random.shuffle(records)
            yield records

    def poison(self) -> list[Outgoing]:
        """One of each kind of bad record. The last lies between two good papers, which must go on."""
        bad = [
            ("papers", b"TAG is not JSON"),
            ("papers", b"TAG \xff\xfe\x00"),
            ("papers", b'{"id": "TAG", "title": "Cut off in the mid'),
            ("papers", b'{"id": "TAG", "title": "Too large", "abstract": "%b"}' % (b"word " * 100_000)),
            ("papers", b'{"id": "TAG", "title": "From a later release", "format_version": 99}'),
            ("papers", b'{"id": "TAG", "title": %b%b}' % (b"[" * 5_000, b"]" * 5_000)),
            ("reviews", b'{"id": "TAG", "inculded": []}'),
            ("decisions", b'{"review_id": "review-0", "paper": "TAG", "decision": "perhaps"}'),
            ("reviews", b'{"id": "TAG", "included": [%b%b]}' % (b"[" * 300, b"]" * 300)),
            ("decisions", b'["TAG"]'),
            ("decisions", b'{"id": "TAG"}' + b"\n{}" * 10_000),
            ("papers", b"\n".join([self._papers(1).value, b'{"id": "TAG", "year": "soon"}', self._papers(1).value])),
        ]
        self.sent.too_large_to_unpack += 1
        records = [Outgoing("papers", b" " * 40_000_000)]
        for topic, value in bad:
            self.sent.poison.add(tag := f"poison-{len(self.sent.poison):05}")
            records.append(Outgoing(topic, value.replace(b"TAG", tag.encode())))
        return records

    def _review(self, name: str) -> Outgoing:
        included = [self._paper(self._on_topic(name, words=12)) for _ in range(25)]
        return Outgoing("reviews", json.dumps({"id": name, "included": included}).encode())

    def _papers(self, count: int) -> Outgoing:
        papers = []
        for _ in range(count):
            if self._random.random() < _PLANTED_SHARE:
                name = self._random.choice(list(self._topics))
                papers.append(self._paper(self._on_topic(name, words=20)))
                self.sent.planted.add((name, papers[-1]["id"]))
            else:
                papers.append(self._paper([]))
        self.sent.papers += count
        return Outgoing("papers", "\n".join(map(json.dumps, papers)).encode())

    def _decision(self) -> Outgoing:
        """One in five is a further vote on a paper, which a ledger that had lost the first would overwrite."""
        verdict = self._random.choice(["include", "exclude", "exclude", "maybe"])
        if self._decided and self._random.random() < 0.2:
            name, paper = self._random.choice(self._decided)
            verdict = "maybe"
        else:
            name = self._random.choice(list(self._topics))
            paper = self._paper(self._on_topic(name, words=12) if verdict == "include" else [])
            self._decided.append((name, paper))
        self.sent.decisions.add(decision_id := f"decision-{len(self.sent.decisions)}")
        decision = {"id": decision_id, "review_id": name, "paper": paper, "decision": verdict}
        return Outgoing("decisions", json.dumps(decision).encode())

    def _paper(self, words: list[str]) -> Json:
        self._made += 1
        abstract = words + self._random.choices(self._common, k=24 - len(words))
        return {
            "id": f"paper-{self._made}",
            "doi": f"10.5555/made-up.{self._made}",
            "title": " ".join(self._random.choices(self._common, k=5)),
            "abstract": " ".join(abstract),
        }

    def _on_topic(self, name: str, words: int) -> list[str]:
        return self._random.sample(self._topics[name], words)

    def _vocabulary(self, size: int) -> list[str]:
        return ["".join(self._random.choices("bcdfghjklmnprtvaiou", k=8)) for _ in range(size)]
