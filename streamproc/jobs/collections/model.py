"""What training learns about papers and about collections, and its stored form."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamproc.jobs.collections.events import Target
from streamproc.jobs.collections.factors import FactorSettings, ItemFactors
from streamproc.learning.sparse import Floats
from streamproc.learning.stored import pack, unpack

_FORMAT = 1
_ARRAYS = ("levels", "steps", "blend")


class TargetModel(NamedTuple):
    ids: list[str]
    """The items that someone had shown interest in. Any other is new."""
    settings: FactorSettings
    penalty: float
    validated_readers: int
    """How many readers' hidden items chose the settings. With none, they are the defaults."""
    levels: NDArray[np.int8]
    steps: Floats
    """An item's factors are its levels times its step."""
    blend: Floats

    def factors(self, ids: list[str]) -> ItemFactors:
        """The factors of these items, which are zero for a new one."""
        rows = {id_: row for row, id_ in enumerate(self.ids)}
        table = np.pad(self.levels * self.steps, ((0, 1), (0, 0)))
        return ItemFactors(table[[rows.get(id_, -1) for id_ in ids]], self.settings)


@dataclass(frozen=True, eq=False)
class CollectionsModel:
    """It holds no readers and no interactions: those come from the library at the time of recommending."""

    targets: dict[Target, TargetModel]

    def rows(self) -> list[dict[str, Any]]:
        """What training chose, one row for papers and one for collections."""
        return [
            {"target": target, "items": len(offered.ids), "validated_readers": offered.validated_readers}
            | offered.settings._asdict()
            | {"ridge_penalty": offered.penalty}
            for target, offered in self.targets.items()
        ]

    def to_bytes(self) -> bytes:
        head = {
            target: [offered.ids, tuple(offered.settings), offered.penalty, offered.validated_readers]
            for target, offered in self.targets.items()
        }
        arrays = {
            f"{target}_{name}": getattr(offered, name) for target, offered in self.targets.items() for name in _ARRAYS
        }
        return pack(_FORMAT, head, arrays)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        head, arrays = unpack(stored, _FORMAT, "collections")
        targets = {}
        for target, (ids, settings, penalty, readers) in head.items():
            levels, steps, blend = (arrays[f"{target}_{name}"] for name in _ARRAYS)
            targets[target] = TargetModel(ids, FactorSettings(*settings), penalty, readers, levels, steps, blend)
        return cls(targets)
