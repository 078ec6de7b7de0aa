"""Duplicates within one run of records, found in memory."""

from collections import OrderedDict

from streamproc.events.paper import Paper
from streamproc.identity.fingerprint import BLOCK_LIMIT, Fingerprint
from streamproc.identity.matching import NEW, Resolution, resolve


class Deduplicator:
    """Resolves each record against those before it. A cluster's key is the ordinal of its first record, from 0.

    With `window`, only that many recent records are remembered, not counting exact repeats.
    """

    def __init__(self, window: int | None = None) -> None:
        self._window = window
        self._added = 0
        self._copies: OrderedDict[int, tuple[int, Fingerprint]] = OrderedDict()  # each with its cluster
        # The ordinals under each handle. Most handles have one, and tuples of numbers cost the collector nothing.
        self._blocks: dict[int, tuple[int, ...]] = {}

    def add(self, paper: Paper) -> Resolution[int]:
        new = Fingerprint(paper)
        ordinal = self._added
        self._added += 1
        resolution = self.find(new)
        if resolution is NEW or not all(map(self._blocks.__contains__, new.handles)):  # an exact repeat brings none
            cluster = ordinal if resolution.same is None else resolution.same
            self._remember(ordinal, cluster, new)
        return resolution

    def find(self, new: Fingerprint) -> Resolution[int]:
        if self._blocks.keys().isdisjoint(new.handles):
            return NEW
        found = set[int]().union(*filter(None, map(self._blocks.get, new.handles)))
        return resolve(new, [self._copies[ordinal] for ordinal in sorted(found)])

    def _remember(self, ordinal: int, cluster: int, copy: Fingerprint) -> None:
        self._copies[ordinal] = (cluster, copy)
        for handle in copy.handles:
            if len(block := self._blocks.get(handle, ())) < BLOCK_LIMIT:
                self._blocks[handle] = (*block, ordinal)
        if self._window is not None and len(self._copies) > self._window:
            oldest, (_, forgotten) = self._copies.popitem(last=False)
            for handle in forgotten.handles:
                if (block := self._blocks.get(handle, ())) == (oldest,):
                    del self._blocks[handle]
                elif oldest in block:
                    self._blocks[handle] = block[1:]
