"""Snapshots, and what is deleted or expires from the topics."""

import asyncio
import shutil
from collections import Counter
from contextlib import closing

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from streamproc.errors import UserError
from streamproc.events.topics import Topic
from streamproc.runners.kafka.client import KafkaRunner
from streamproc.runners.kafka.installation import UPGRADED
from streamproc.runners.runner import Observer, system_clock
from streamproc.store.partition_file import ROWS
from streamproc.store.snapshot import ledger_events
from tests.runners.admin import administer, config_of, set_config
from tests.scenarios.test_missed_papers import about
from tests.sites import FALLS, JANUARY, MALARIA, altered, eventually, filler, json_lines

pytestmark = pytest.mark.broker
AT_ONCE = "from streamproc.runners.kafka import history\nhistory._GRACE_SECONDS = 0"


def everything(site, cache):
    with closing(KafkaRunner(site.settings, Observer(), system_clock, cache=cache)) as runner:
        runner.catch_up()
        return sorted(map(repr, ledger_events(runner.store, Counter())))


def raw(site, *topics):
    with site.runner() as runner:
        return b"".join(one.value for topic in topics for batch in runner.replay(topic) for one in batch)


def test_a_snapshot_stands_in_for_the_entries_and_a_deleted_review_is_gone(cluster):
    worker = cluster.start_worker(command=altered(AT_ONCE))
    cluster.run("review", "add", "falls", "--decisions", FALLS)
    cluster.run("review", "add", "malaria", "--decisions", MALARIA)
    cluster.do("review", "add", "secret", "--included", cluster.file([{"title": "Zebra stripes, made up"}]))
    everything(cluster, "behind")
    cluster.send("decisions", {"review_id": "unborn", "paper": "p", "decision": "include"})
    cluster.run("review", "add", "near", "--included", cluster.file(about(30, "history")))
    cluster.do("ingest", JANUARY, cluster.file(about(200, "stream", 10, 25)))
    assert cluster.rows("review", "near-misses", "near")
    assert b"Zebra" in raw(cluster, Topic.INBOX, Topic.ENTRIES)

    cluster.do("review", "delete", "secret", "--yes")
    eventually(lambda: b"Zebra" not in raw(cluster, Topic.INBOX, Topic.ENTRIES))
    worker.kill()
    with closing(KafkaRunner(cluster.settings, Observer(), system_clock, cache="worker-1")) as runner:
        for partition in range(2):
            runner.snapshots.take(partition)
            runner.snapshots.trim(runner.snapshots.standing()[partition])
        tables = {name for (name,) in runner.store.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    not_from_entries = {"models", "background", "alerts", "dead_letters", "job_records", "log", "sqlite_sequence"}
    assert tables - not_from_entries == {*ROWS, "texts", "handles", "stage_counts"}
    assert raw(cluster, Topic.ENTRIES) == b""

    expected = everything(cluster, "worker-1")
    assert everything(cluster, "cold") == everything(cluster, "behind") == expected
    for name in ("cold", "behind"):
        assert b"Zebra" not in next(cluster.settings.home.glob(f"kafka/*/{name}.sqlite")).read_bytes()

    shutil.rmtree(cluster.settings.home)
    cluster.start_worker()
    queue = cluster.queue("falls")
    cluster.run("ingest", JANUARY)
    cluster.do("decide", "falls", "j1", "include")
    assert cluster.queue("falls").keys() == queue.keys() - {"j1"}


def test_a_snapshot_from_a_worker_that_was_overtaken_is_passed_over(cluster):
    with cluster.runner() as slow, cluster.runner() as quick:
        send = slow.cluster.send

        def overtaken(messages):
            if (messages := list(messages))[0].topic is Topic.INSTALLATION:
                quick.snapshots.take(0)
                quick.snapshots.trim(quick.snapshots.standing()[0])
            return send(messages)

        slow.cluster.send = overtaken
        slow.snapshots.take(0)
        slow.snapshots.load(slow.snapshots.standing()[0])
        assert slow.snapshots.standing()[0].start > 0


def test_papers_that_expire_unread_are_counted_once_and_raise_an_alert(cluster):
    cluster.options["partitions"] = 1
    cluster.send("papers", *filler(50))
    with cluster.runner() as runner:
        runner.cluster.trim({(Topic.PAPERS, 0): 50})
        assert runner.lag()[Topic.PAPERS] == 50
    cluster.start_worker()
    assert cluster.wait()["outcomes"] == {"papers_expired_records": 50}

    async def produce():
        options = {"bootstrap_servers": cluster.options["broker"], "compression_type": "gzip"}
        async with AIOKafkaProducer(**options, max_request_size=10**8) as producer:
            for value in (b" " * 33_000_000, json_lines(filler(3)) + b" " * 2_000_000):
                await producer.send_and_wait(f"{cluster.options['prefix']}papers", value)

    asyncio.run(produce())
    assert cluster.wait()["outcomes"] == {"papers_expired_records": 50, "papers_dead_letter": 1, "papers_scored": 3}
    assert [alert["kind"] for alert in cluster.rows("alerts")] == ["expired"]


def delete_topics(site, topics):
    names = {site.options["prefix"] + topic for topic in topics}
    administer(site, lambda admin: admin.delete_topics(list(names)))
    eventually(lambda: names.isdisjoint(administer(site, lambda admin: admin.list_topics())))


def test_topics_that_were_made_again_on_a_cluster_of_the_same_id_get_a_new_cache(cluster):
    cluster.run("status")
    (old,) = (cluster.settings.home / "kafka").iterdir()
    delete_topics(cluster, Topic)
    cluster.run("status")
    (new,) = (cluster.settings.home / "kafka").iterdir()
    assert new != old


def test_topics_of_the_first_release_are_upgraded_once_its_workers_have_stopped(cluster):
    cluster.run("status")
    set_config(cluster, "inbox", {"retention.ms": "7776000000"})
    delete_topics(cluster, [Topic.INSTALLATION, Topic.SNAPSHOTS, Topic.BACKGROUND])

    async def beside_an_old_worker():
        prefix, broker = cluster.options["prefix"], cluster.options["broker"]
        async with AIOKafkaConsumer(f"{prefix}papers", bootstrap_servers=broker, group_id=f"{prefix}workers"):
            with pytest.raises(UserError, match=r"Workers of streamproc 0\.1\.0 are running"):
                await asyncio.to_thread(cluster.run, "status")

    asyncio.run(beside_an_old_worker())
    with cluster.runner() as runner:
        assert [record.key for batch in runner.replay(Topic.BACKGROUND) for record in batch] == [UPGRADED]
    config = config_of(cluster, "inbox")
    assert (config["retention.ms"], config["message.timestamp.type"]) == ("-1", "LogAppendTime")
