"""Compares the topics with what was sent. It knows the wire format, and shares no code with streamproc."""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import cramjam
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from chaos.traffic import Json, Sent

Records = list[ConsumerRecord]


@dataclass(frozen=True)
class Findings:
    lost: dict[str, int]
    duplicates: dict[str, int]
    """What took effect twice, or came again under another id."""
    repeats: int
    """Recommendations that came again under the same id, as at-least-once delivery allows."""


class Snapshot(NamedTuple):
    partition: int
    entered_to: int
    changes: list[tuple[str, Json]]


async def read_topic(broker: str, partitions: list[TopicPartition]) -> Records:
    records: Records = []
    async with AIOKafkaConsumer(bootstrap_servers=broker.split(","), auto_offset_reset="earliest") as consumer:
        consumer.assign(partitions)
        for partition, end in (await consumer.end_offsets(partitions)).items():
            while await consumer.position(partition) < end:
                records += (await consumer.getmany(partition, timeout_ms=200)).get(partition, [])
    return records


def snapshots_in(installation: Records, chunks: Records) -> list[Snapshot]:
    """Each partition's latest, leaving out one whose writer had been overtaken."""
    latest: dict[int, Json] = {}
    for new in (json.loads(record.value) for record in installation if record.key == b"snapshot"):
        old = latest.get(new["partition"])
        if not old or (new["start"] > old["start"] and new["folded_to"] >= old["folded_to"]):
            latest[new["partition"]] = new
    snapshots = []
    for partition, named in latest.items():
        own = (record.value for record in chunks if record.key.decode() == named["id"])
        with closing(sqlite3.connect(":memory:")) as file:
            file.deserialize(b"".join(bytes(cramjam.zstd.decompress(chunk)) for chunk in own))
            changes = [("listing", json.loads(body)) for (body,) in file.execute("SELECT body FROM listings")]
            changes.append(("counted", {"outcomes": dict(file.execute("SELECT name, count FROM outcomes"))}))
        snapshots.append(Snapshot(partition, named["entered_to"], changes))
    return snapshots


def audit(
    sent: Sent,
    entries: Records,
    recommendations: Records,
    dead_letters: Records,
    queue: list[Json],
    snapshots: Sequence[Snapshot] = (),
) -> Findings:
    """`queue` is what `streamproc recommendations` prints: the store as a user sees it."""
    versions = _entry_versions(entries)
    listings: dict[tuple[str, str], Json] = {}
    outcomes: Counter[str] = Counter()
    covered = {snapshot.partition: snapshot.entered_to for snapshot in snapshots}
    later = (first for (partition, offset), (first, *_) in versions.items() if offset > covered.get(partition, -1))
    for kind, change in [*(change for snapshot in snapshots for change in snapshot.changes), *_changes(later)]:
        if kind == "listing":
            listings[change["review_id"], change["key"]] = change
        elif kind == "listed-alike":
            for review_id in (change["listing"]["review_id"], *change["others"]):
                listings[review_id, change["listing"]["key"]] = change["listing"]
        elif kind == "counted":
            outcomes.update(change["outcomes"])
    # The votes of a history have no ids of their own, and are told apart by their papers.
    votes = Counter(
        vote["id"] if vote["id"] in sent.decisions else (pair, vote["id"])
        for pair, listing in listings.items()
        for vote in listing.get("votes", [])
    )
    booked_as_sent = {pair for pair, listing in listings.items() if listing.get("route", "stream") == "stream"}

    offers = [json.loads(record.value) for record in recommendations]
    offered = {_pair(offer) for offer in offers}
    offer_ids = {(_pair(offer), offer["id"]) for offer in offers}
    queued = Counter(map(_pair, queue))
    letters = {letter["id"]: letter["value"] for letter in (json.loads(record.value) for record in dead_letters)}
    causes = {letter["id"]: letter["cause"] for letter in (json.loads(record.value) for record in dead_letters)}
    too_large = sum("unpacks" in cause for cause in causes.values())
    tags = Counter(tag for value in letters.values() for tag in re.findall(r"poison-\d+", value))

    return Findings(
        lost={
            "papers never scored": max(sent.papers - outcomes["papers_scored"], 0),
            "planted papers never recommended": len(sent.planted - offered),
            "other recommendations booked but never sent": len(booked_as_sent - sent.planted - offered),
            "recommendations missing from the store": len(offered - queued.keys()),
            "decisions never applied": len(sent.decisions - votes.keys()),
            "bad records without a dead letter": len(sent.poison - tags.keys())
            + max(sent.too_large_to_unpack - too_large, 0),
        },
        duplicates={
            "papers counted twice": max(outcomes["papers_scored"] - sent.papers, 0),
            "recommendations under two ids": len(offer_ids) - len(offered),
            "recommendations twice in the store": _surplus(queued),
            "decisions applied twice": _surplus(votes),
            "surplus dead letters": max(len(letters) - len(sent.poison) - sent.too_large_to_unpack, 0),
            "entries that differ from their repeat": sum(len(set(written)) > 1 for written in versions.values()),
        },
        repeats=len(offers) - len(offer_ids),
    )


def _entry_versions(records: Records) -> dict[tuple[int, int], list[bytes]]:
    """For each inbox record, in order, every whole entry that was written for it."""
    chunks: defaultdict[tuple[int, str, str], dict[int, bytes]] = defaultdict(dict)
    versions: defaultdict[tuple[int, int], list[bytes]] = defaultdict(list)
    for record in records:
        offset, digest, number, count = record.key.decode().split("/")
        parts = chunks[record.partition, offset, digest]
        parts[int(number)] = record.value
        if len(parts) == int(count):
            versions[record.partition, int(offset)].append(b"".join(parts.pop(n) for n in range(int(count))))
    return dict(sorted(versions.items()))


def _changes(entries: Iterable[bytes]) -> Iterator[tuple[str, Json]]:
    return (json.loads(line) for entry in entries for line in entry.splitlines())


def _pair(offer: Json) -> tuple[str, str]:
    return offer["review_id"], offer["paper"]["id"]


def _surplus(counts: Counter[Any]) -> int:
    return counts.total() - len(counts)
