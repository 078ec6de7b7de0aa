"""Finds the bots, the idle readers and the collections that are not worth recommending."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

from streamproc.jobs.collections.events import Collection, CollectionSettings, Interaction, Reader


class CleaningCounts(NamedTuple):
    """Readers, interactions and collections as given, each followed by what became of some."""

    readers: int
    bots: int
    idle_readers: int
    interactions: int
    removed_interactions: int
    undated_interactions_kept: int
    collections: int
    small_collections: int
    stale_collections: int


class Cleaned(NamedTuple):
    removed_readers: set[str]
    collections: list[Collection]
    counts: CleaningCounts


def merge_rows(rows: Iterable[Collection]) -> list[Collection]:
    """One collection for each id, from a table with a row for each paper."""
    parts: dict[str, list[Collection]] = defaultdict(list)
    for row in rows:
        parts[row.id].append(row)
    return [
        Collection.model_construct(
            id=id_,
            title=next((row.title for row in own if row.title), ""),
            owner=next((row.owner for row in own if row.owner), ""),
            papers=tuple({paper.id: paper for row in own for paper in row.papers}.values()),
            journals=tuple(journal for row in own for journal in row.journals),
            mesh=tuple(term for row in own for term in row.mesh),
            updated=max((row.updated for row in own if row.updated), default=None),
        )
        for id_, own in sorted(parts.items())
    ]


def clean(
    collections: Sequence[Collection],
    readers: Sequence[Reader],
    interactions: Sequence[Interaction],
    settings: CollectionSettings,
    now: datetime,
) -> Cleaned:
    """Ages count back from the latest activity before `now`, so that an old export is not all idle."""
    actions: dict[str, set[tuple[datetime, str, str]]] = defaultdict(set)
    for one in interactions:
        if one.time:
            actions[one.user].add((one.time, one.paper or one.collection, one.kind))
    logins = {reader.id: reader.last_login for reader in readers if reader.last_login}
    last_seen = logins | {user: max(max(own)[0], logins.get(user, max(own)[0])) for user, own in actions.items()}
    latest = max((seen for seen in last_seen.values() if seen <= now), default=now)

    bots = {user for user, own in actions.items() if _is_bot(own, settings.bot_actions_a_minute)}
    unknown = {one.user for one in interactions if not one.time} - logins.keys()
    idle = {user for user, seen in last_seen.items() if latest - seen > timedelta(settings.idle_days)} - unknown - bots
    removed = bots | idle
    large = [one for one in collections if len(one.papers) >= settings.least_papers]
    fresh = [one for one in large if not one.updated or latest - one.updated <= timedelta(settings.stale_days)]
    counts = CleaningCounts(
        readers=len(readers),
        bots=len(bots),
        idle_readers=len(idle),
        interactions=len(interactions),
        removed_interactions=sum(one.user in removed for one in interactions),
        undated_interactions_kept=sum(not one.time and one.user not in removed for one in interactions),
        collections=len(collections),
        small_collections=len(collections) - len(large),
        stale_collections=len(large) - len(fresh),
    )
    return Cleaned(removed, fresh, counts)


def _is_bot(actions: set[tuple[datetime, str, str]], most: int) -> bool:
    """Whether more than `most` actions fall in one minute.

    Several saves in one second are an imported reading list, and do not count. Nor does an action with a date and no
    time, which reads as midnight.
    """
    saves = Counter(moment.replace(microsecond=0) for moment, _, kind in actions if kind == "save")
    by_hand = (moment for moment, _, kind in actions if kind != "save" or saves[moment.replace(microsecond=0)] == 1)
    timed = sorted(moment for moment in by_hand if moment.time() != time())
    return any(later - first < timedelta(minutes=1) for first, later in zip(timed, timed[most:], strict=False))
