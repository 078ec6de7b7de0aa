"""One review's trained model, and its stored form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import orjson
from numpy.typing import NDArray

from streamproc.errors import UserError
from streamproc.events.model import ModelSettings, Outlook
from streamproc.scoring.formula import Formula
from streamproc.scoring.postings import Arrays, Postings
from streamproc.text.vectors import TextOptions

_FORMAT = 2
"""Format 1 has no eligibility, chance or audit, and is read as a model that lacks them."""
_ALIGNMENT = 8


def text_options(settings: ModelSettings) -> TextOptions:
    return TextOptions(settings.stop_words == "keep", settings.numbers == "keep", settings.word_forms)


@dataclass(frozen=True, eq=False)
class Model:
    """All that is needed to score a paper for one review. Its Idf is folded into its weights."""

    settings: ModelSettings
    threshold: float
    outlook: Outlook
    formula: Formula
    neighbours: int
    """How many of the nearest includes are averaged."""
    include_ids: list[str]
    """One for each row of `table`. Empty if its one row is the review's title and criteria."""
    include_titles: list[str]
    common_score: float
    """The score that one paper in twenty of a broad stream reaches."""
    held_out: NDArray[np.float32]
    """What each include scored when it was left out of training; NaN where that was not tried."""
    weights: Postings
    """The topic weights: one row."""
    table: Postings
    """The neighbour table: one row for each include."""
    extras: Arrays
    """The arrays that only `multi-feature` or `embeddings` needs."""
    eligibility: Postings | None = None
    """The eligibility weights: one row."""
    chance_line: Sequence[float] | None = None
    """The intercept and slope of a paper's log odds of inclusion, in its strength."""
    expected_miss: float | None = None
    """The share of relevant papers below the threshold, as expected before any correction by measured recall."""
    audit_rate: float = 0.0
    """The chance that a paper just below the threshold is drawn for the audit sample."""

    def to_bytes(self) -> bytes:
        """A line of JSON, then the arrays that it lists, end to end."""
        arrays = {"held_out": self.held_out} | self.weights.to_arrays("weights") | self.table.to_arrays("table")
        arrays |= self.extras | (self.eligibility.to_arrays("eligibility") if self.eligibility else {})
        head = {
            "format": _FORMAT,
            "settings": self.settings.model_dump(),
            "outlook": self.outlook.model_dump(),
            "formula": list(self.formula),
            "plain": {name: getattr(self, name) for name in _PLAIN},
            "arrays": [(name, array.dtype.str, array.shape) for name, array in arrays.items()],
        }
        parts = [array.tobytes() for array in arrays.values()]
        return b"".join([orjson.dumps(head), b"\n", *(part + bytes(-len(part) % _ALIGNMENT) for part in parts)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        end = stored.index(b"\n")
        head = orjson.loads(stored[:end])
        if head["format"] > _FORMAT:
            raise UserError(f"a model has format {head['format']}, unknown to this release: upgrade streamproc")
        # A writable copy: numba would compile every kernel again for read-only arrays.
        body, offset, arrays = bytearray(memoryview(stored)[end + 1 :]), 0, {}
        for name, dtype, shape in head["arrays"]:
            array = arrays[name] = np.ndarray(shape, dtype, body, offset)
            offset += array.nbytes + -array.nbytes % _ALIGNMENT
        return cls(
            settings=ModelSettings(**head["settings"]),
            outlook=Outlook(**head["outlook"]),
            formula=Formula(*head["formula"]),
            held_out=arrays.pop("held_out"),
            weights=Postings.from_arrays("weights", arrays),
            table=Postings.from_arrays("table", arrays),
            eligibility=Postings.from_arrays("eligibility", arrays) if "eligibility.terms" in arrays else None,
            extras={name: array for name, array in arrays.items() if not name.startswith(_POSTINGS)},
            **head["plain"],
        )


_PLAIN = (
    "threshold",
    "neighbours",
    "include_ids",
    "include_titles",
    "common_score",
    "chance_line",
    "expected_miss",
    "audit_rate",
)
_POSTINGS = ("weights.", "table.", "eligibility.")
