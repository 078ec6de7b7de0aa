"""What a copy, a vote or a mark remembers of merges, so that each can be undone."""

from typing import Self

from streamproc.events.wire import Event


class Mergeable(Event):
    merged_from: str = ""
    """The key of the paper that it belonged to, before a person merged that with this one."""
    merged_earlier: tuple[str, ...] = ()
    """The keys from merges before that one, latest first."""

    def merged(self, former_key: str) -> Self:
        earlier = (self.merged_from, *self.merged_earlier) if self.merged_from else ()
        return self.model_copy(update={"merged_from": former_key, "merged_earlier": earlier})

    def unmerged(self) -> Self:
        former_key, *earlier = self.merged_earlier or ("",)
        return self.model_copy(update={"merged_from": former_key, "merged_earlier": tuple(earlier)})
