"""`1/team/` holds a made-up team's work as release 0.1.0 stored it: a home, its backup, and the same work on Kafka.

It has blind votes, notes, a conflict, a settled one, a stop, overlapping files, a feed, a frozen report and a job. The
topics also hold a vote that was sent after their last worker had stopped.
"""

import asyncio
import gzip
import json
import shutil
from pathlib import Path

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic

from tests.released.team_survey import team_survey
from tests.released.test_released import assert_holds
from tests.runners.admin import administer
from tests.web.desks import papers

FOLDER = Path(__file__).parent / "1" / "team"
SEEN = json.loads((FOLDER / "seen.json").read_text())


def load_topics(site):
    topics = {
        site.settings.prefix + name: topic
        for name, topic in json.loads(gzip.decompress((FOLDER / "topics.json.gz").read_bytes())).items()
    }
    new = [NewTopic(name, len(one["partitions"]), 1, topic_configs=one["config"]) for name, one in topics.items()]
    administer(site, lambda admin: admin.create_topics(new))
    partitions = {TopicPartition(name, n): one for name in topics for n, one in enumerate(topics[name]["partitions"])}

    async def fill():
        async with AIOKafkaProducer(bootstrap_servers=site.settings.broker, enable_idempotence=True) as producer:
            for (name, number), partition in partitions.items():
                for key, value in partition["records"]:
                    await producer.send(name, value and value.encode(), key and key.encode(), number)
        group = f"{site.settings.prefix}workers"
        async with AIOKafkaConsumer(
            bootstrap_servers=site.settings.broker, group_id=group, enable_auto_commit=False
        ) as consumer:
            consumer.assign(list(partitions))
            await consumer.commit({place: one["committed"] for place, one in partitions.items() if one["committed"]})

    asyncio.run(fill())


def assert_whole(site, seen):
    site.wait()
    now = team_survey(site)
    for review in ("falls", "malaria"):  # a restore scores the retained papers again, and a later model may send more
        sent = {key for key, row in site.queue(review).items() if row["source"] == "stream"}
        now[review]["count"] -= len(sent - seen[review]["papers"].keys())
    assert_holds(now, seen)
    sources = {row["name"]: row for row in site.rows("source", "list", "falls")}
    assert [(name, row["holds"], row["new"]) for name, row in sources.items() if row["kind"] == "file"] == [
        ("made-up-falls.csv", "decisions", 8),
        ("embase.jsonl", "search", 8),
        ("medline.jsonl", "search", 4),
        ("excluded.jsonl", "excluded", 3),
    ]
    counts = site.counts("falls")
    # Its two searches, the shared stream, and what that release had sent it of the other review's search.
    assert (counts["previous"], counts["identified"], counts["duplicates"]) == (11, 14 + 8 + 22, 2)

    site.do("source", "remove", "falls", sources["excluded.jsonl"]["id"])
    site.do("source", "remove", "falls", sources["medline.jsonl"]["id"])
    left = {row["id"] for row in site.rows("export", "falls")}
    voted_on = {
        key for key, paper in seen["falls"]["papers"].items() if key.startswith("x1") and paper["stage"] != "unscreened"
    }
    assert {key for key in left if key.startswith(("x1", "x2"))} == voted_on
    assert {paper["id"] for paper in papers(3, 5)} <= left


def test_its_home_opens_whole(laptop):
    shutil.unpack_archive(FOLDER / "home.zip", laptop.settings.home)
    assert_whole(laptop, SEEN["home"])


def test_its_backup_restores_whole_on_either_runner(site):
    site.run("restore", FOLDER / "backup.zip")
    assert_whole(site, SEEN["home"])


@pytest.mark.broker
def test_its_topics_open_whole(cluster):
    load_topics(cluster)
    cluster.start_worker().wait_until_ready()
    assert_whole(cluster, SEEN["topics"])


@pytest.mark.parametrize(
    "step",
    [
        "streamproc.store.migration.event_of",
        "streamproc.review.upgrade.stream_name",
        "streamproc.runners.upgrading.upgrades",
    ],
)
def test_a_migration_that_is_cut_short_can_be_run_again(laptop, monkeypatch, step):
    def fail(*_, **__):
        raise OSError("No space left on device")

    shutil.unpack_archive(FOLDER / "home.zip", laptop.settings.home)
    with monkeypatch.context() as patch:
        patch.setattr(step, fail)
        with pytest.raises(OSError, match="No space"):
            laptop.wait()
    assert_whole(laptop, SEEN["home"])
