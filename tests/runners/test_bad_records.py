"""Whatever is written to the topics ends as an event or a dead letter, in bounded memory."""

import json
import random
import tracemalloc

import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords

from streamproc.events.topics import JOB_INPUTS, NOT_UNPACKED
from streamproc.runners.kafka.unpacking import unpacked
from tests.sites import json_lines

PAPER = {
    "id": "p",
    "title": "A made-up title",
    "abstract": "Made-up words",
    "doi": "10.5555/made-up",
    "year": 2020,
    "pmid": "1",
    "pages": "1-9",
    "volume": "2",
    "journal": "Made up",
    "references": ["10.5555/cited"],
    "authors": ["Doe, J"],
    "identifiers": {"nct": "NCT09000001"},
    "notices": [{"kind": "correction", "doi": "10.5555/other"}],
    "search_of": "r",
}
VOTE = {"review_id": "r", "paper": PAPER, "decision": "include", "reviewer": "Ada", "time": "2020-01-01T00:00:00Z"}
GOOD = {
    "papers": PAPER,
    "decisions": VOTE,
    "reviews": {"id": "r", "title": "T", "included": [PAPER], "decisions": [VOTE], "settings": {"recall_target": 0.9}},
    "corrections": {"paper": PAPER, "group": "g", "action": "keep", "time": VOTE["time"]},
    "interactions": {"user": "u", "item": "i", "time": VOTE["time"]},
    "link-decisions": {"paper": PAPER, "grant_id": "g", "decision": "confirm", "time": VOTE["time"]},
}
ODD_VALUES = [
    *(None, True, 0, -1, 2**63, -(2**63), 2**64 - 1, 1e308, 0.5, "", " ", "\0", "\n", "/", "💥" * 300, "9" * 5000),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", [], {}, [None], [[]], {"": {}}, PAPER),
    json.loads("[" * 60 + "]" * 60),
    json.loads("[" * 300 + "]" * 300),
]


def damaged(value, rng):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        value, place = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[place] = damaged(value[place], rng)
        return value
    return rng.choice(ODD_VALUES)


def damaged_record(topic, rng):
    record = bytearray(json.dumps(damaged(GOOD[topic], rng)).encode())
    if rng.random() < 0.2:
        place = rng.randrange(len(record))
        record[place : place + rng.randrange(3)] = rng.choice([b"", b"\xff", b"\n", b"\r", b'"', b"\\ud800", b"{"])
    return bytes(record) or b"x"


def fuzz(site, seed, count):
    rng = random.Random(seed)
    site.run("review", "add", "r")
    for topic in GOOD:
        site.send(topic, *(damaged_record(topic, rng) for _ in range(count)))
    site.wait()
    site.run("backup", site.folder / "backup.zip")
    site.run("--home", site.folder / "restored", "restore", site.folder / "backup.zip")
    crashes = [letter for letter in site.rows("dead-letters", "list") if letter.get("crashed")]
    return crashes + [alert for alert in site.rows("alerts") if alert["kind"] == "training_failed"]


def test_damaged_records_crash_no_stage_and_no_backup(laptop):
    assert GOOD.keys() >= set(JOB_INPUTS)
    for topic, record in GOOD.items():
        laptop.send(topic, record)
    assert laptop.wait()["dead_letters"] == 0
    assert fuzz(laptop, seed=1, count=150) == []
    assert 100 < laptop.wait()["dead_letters"] < 900


@pytest.mark.parametrize(
    ("topic", "record", "cause"),
    [
        ("reviews", b'{"id":"x","included":[%b%b]}' % (b"[" * 300, b"]" * 300), "nested too deeply"),
        ("reviews", b'{"id":"x","included":[%b{}]}' % (b"{}," * 9_999), "10,000 bad"),
        ("papers", b'{"title": "A good one"}' + b"\n{}" * 10_000, "10,000 bad"),
        ("papers", b"{}\n" * 10_000, "not JSON"),
        ("papers", NOT_UNPACKED, "unpacks to more than"),
    ],
    ids=["nested", "history", "lines", "no good line", "not unpacked"],
)
def test_a_bad_record_gets_one_letter(laptop, topic, record, cause):
    laptop.send(topic, record)
    (letter,) = laptop.rows("dead-letters", "list")
    assert cause in letter["cause"]


def batch_of(values, codec):
    builder = DefaultRecordBatchBuilder(2, codec, 0, -1, -1, -1, batch_size=2**30)
    for offset, value in enumerate(values):
        builder.append(offset, 1_000, None, value, [])
    return bytes(builder.build())


def records_in(fetched):
    batches, records = MemoryRecords(unpacked(fetched)), []
    while batches.has_next():
        batch = batches.next_batch()
        assert batch.validate_crc()
        records += ((record.offset, record.value) for record in batch)
    return records


@pytest.mark.parametrize("codec", range(5), ids=["none", "gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_read_as_they_were_written(codec):
    values = [json_lines([PAPER] * count) for count in (1, 500, 3)]
    batch = batch_of(values, codec)
    assert records_in(batch + batch[:70]) == list(enumerate(values))


@pytest.mark.parametrize("codec", [1, 3, 4], ids=["gzip", "lz4", "zstd"])
def test_a_batch_that_is_too_large_is_not_unpacked(codec):
    too_large, large = batch_of([b"first", bytes(33_000_000)], codec), batch_of([bytes(5_000_000)], codec)
    tracemalloc.start()
    assert records_in(too_large) == [(1, NOT_UNPACKED)]
    assert len(records_in(large * 20)) == 1
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 30e6
