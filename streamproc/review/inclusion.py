"""The studies that a review includes, set against those of its previous version.

The previous version's includes are those of the last frozen version, with any imported as included since.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from streamproc.events.entries import Listing, ReviewState
from streamproc.review.position import Position, outcome_of
from streamproc.review.stages import came_included, counted_copies
from streamproc.review.studies import Studies


class StudyCount(NamedTuple):
    studies: int
    reports: int


Group = list[str]
"""The keys of some reports of one study."""


@dataclass(frozen=True)
class Inclusion:
    """For reports, total = previous - dropped + reconsidered + new + further. For studies, add `regrouped` too."""

    studies: list[Group]
    """All that are included now."""
    previous_studies: list[Group]
    """As they were grouped then."""
    new_studies: list[Group]
    further_reports: list[str]
    """New reports of studies that the previous version included."""
    reconsidered_reports: list[str]
    """Papers that came already decided and are included now, but were not in the previous version."""
    reconsidered_studies: list[Group]
    """Studies that are included by such papers alone."""
    dropped_reports: list[str]
    """Those of the previous version that are no longer included, by the keys that they had."""
    dropped_studies: list[Group]
    keys_now: dict[str, str]
    """The keys of the previous version's reports that the review still holds, by the keys that they had."""

    @property
    def total(self) -> StudyCount:
        return size_of(self.studies)

    @property
    def previous(self) -> StudyCount:
        return size_of(self.previous_studies)

    @property
    def new(self) -> StudyCount:
        return size_of(self.new_studies)

    @property
    def regrouped(self) -> int:
        """How many studies were gained, or if negative lost, because the previous version's were split or joined."""
        continuing = len(self.studies) - len(self.new_studies) - len(self.reconsidered_studies)
        return continuing - (len(self.previous_studies) - len(self.dropped_studies))


def compare(review: ReviewState, listings: Iterable[Listing], studies: Studies, start: Position) -> Inclusion:
    """To learn only what is included and what is new, `listings` need be no more than the includes."""
    before = {key: start.studies.get(key, key) for key, stage in start.stages.items() if stage == "included"}
    keys_now: dict[str, str] = {}
    included: dict[str, Listing] = {}
    imported = []
    for listing in filter(lambda listing: listing.votes or before, listings):
        known = start.keys_of(listing)
        keys_now |= {key: listing.key for key in known if key in before}
        if not known and came_included(listing) and _came_after(listing, start):
            imported.append(listing.key)
        if outcome_of(review, listing, studies) == "included":
            included[listing.key] = listing

    def study_of(key: str) -> str:
        return studies.of(key).keys[0]

    earlier_study = {study_of(key): before[old] for old, key in keys_now.items()}
    before |= {key: earlier_study.get(study_of(key), study_of(key)) for key in imported}
    keys_now |= {key: key for key in imported}
    standing = {key: old for old, key in reversed(keys_now.items()) if key in included}  # one for each, if merged since
    now, then = _grouped((study_of(key), key) for key in included), _grouped((one, key) for key, one in before.items())
    continuing = {study_of(key) for key in keys_now.values()} & now.keys()
    reconsidered = dict.fromkeys(key for key, listing in included.items() if listing.previous and key not in standing)
    added = {
        study: [key for key in keys if key not in standing and key not in reconsidered] for study, keys in now.items()
    }
    return Inclusion(
        studies=list(now.values()),
        previous_studies=list(then.values()),
        new_studies=[keys for study, keys in added.items() if keys and study not in continuing],
        further_reports=[key for study, keys in added.items() if study in continuing for key in keys],
        reconsidered_reports=list(reconsidered),
        reconsidered_studies=[now[study] for study, keys in added.items() if not keys and study not in continuing],
        dropped_reports=[old for old in before if standing.get(keys_now.get(old, "")) != old],
        dropped_studies=[
            keys
            for keys in then.values()
            if not any(study_of(keys_now[old]) in continuing for old in keys if old in keys_now)
        ],
        keys_now=keys_now,
    )


def size_of(groups: list[Group]) -> StudyCount:
    return StudyCount(len(groups), sum(map(len, groups)))


def _came_after(listing: Listing, start: Position) -> bool:
    """An older import that the version lacks was split from another paper, or restored, since."""
    return start.time is None or counted_copies(listing)[0].time > start.time


def _grouped(reports: Iterable[tuple[str, str]]) -> dict[str, Group]:
    groups: defaultdict[str, Group] = defaultdict(list)
    for study, key in reports:
        groups[study].append(key)
    return dict(groups)
