"""The worker's promises, on a real broker."""

import asyncio
import json
import os
import sqlite3
from contextlib import closing

import psutil
import pytest
from aiokafka import AIOKafkaProducer

from streamproc.events.topics import Message, Topic
from tests.runners.admin import set_config
from tests.sites import altered, eventually, filler, json_lines

pytestmark = pytest.mark.broker


def log_of(worker):
    return [json.loads(line) for line in worker.log.read_text().splitlines()]


def lag(site):
    with site.runner() as runner:
        return runner.lag()


def test_a_stuck_worker_fails_its_health_check_then_exits_without_committing(cluster):
    (allowance := cluster.folder / "allowance").touch()  # its size is the longest stall that the worker can notice
    held_back = altered(f"""
        import os
        from streamproc.runners.health import Watchdog
        def longest_wait(*arguments, longest_wait=Watchdog.longest_wait):
            seconds, name = longest_wait(*arguments)
            return min(seconds, os.path.getsize({str(allowance)!r})), name
        Watchdog.longest_wait = longest_wait
    """)
    worker = cluster.start_worker(command=held_back, stall_seconds=10).wait_until_ready()
    assert worker.get("/healthz")
    sockets = psutil.Process(worker.process.pid).net_connections()
    assert [one.laddr for one in sockets if one.status == psutil.CONN_LISTEN] == [("127.0.0.1", worker.port)]
    (cache,) = (cluster.folder / "home").glob("kafka/*/worker-1.sqlite")
    with closing(sqlite3.connect(cache, timeout=60)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        cluster.send("reviews", {"id": "r"})
        os.truncate(allowance, 9)
        eventually(lambda: not worker.get("/healthz"))
        assert worker.get("/metrics"), "it should report the stall before it exits"
        os.truncate(allowance, 11)
        assert worker.wait_for_exit() == 1

    messages = [line["message"] for line in log_of(worker)]
    assert "has made no progress" in messages[-1]
    assert sum(message.startswith("Assigned") for message in messages) == 1, "heartbeats outlast a long batch"
    assert lag(cluster)[Topic.INBOX] == 1


def test_a_backlog_takes_bounded_memory_and_sigterm_commits_just_what_was_done(cluster):
    hold = cluster.folder / "hold"
    slow = altered(f"""
        import os, time
        from streamproc.runners.kafka.steps import Steps
        def slowly(steps, records, score=Steps.score):
            score(steps, records)
            time.sleep(1)
            while os.path.exists({str(hold)!r}):
                time.sleep(0.05)
        Steps.score = slowly
    """)
    padded = json_lines([filler(1)[0] | {"padding": "x" * 250_000}])
    worker = cluster.start_worker(command=slow, stall_seconds=600).wait_until_ready()
    cluster.send("papers", padded)
    cluster.wait()
    memory = psutil.Process(worker.process.pid).memory_info
    before = memory().rss

    hold.touch()
    cluster.send("papers", *[padded] * 2_000)  # 500 MB
    waiting = lag(cluster)[Topic.PAPERS]
    hold.unlink()
    eventually(lambda: lag(cluster)[Topic.PAPERS] < waiting - 50)
    growth = memory().rss - before
    print(f"A backlog of 500 MB took {growth / 1e6:.0f} MB")
    assert growth < 200e6
    hold.touch()
    waiting = lag(cluster)[Topic.PAPERS]
    worker.process.terminate()

    eventually(lambda: not worker.get("/readyz"))
    hold.unlink()
    assert worker.wait_for_exit() == 0
    assert log_of(worker)[-1]["message"] == "Stopped"
    left = lag(cluster)[Topic.PAPERS]
    assert waiting - 50 < left <= waiting
    tallies = [tally for kind, tally in cluster.topic("inbox") if kind == "tally"]
    scored = {(tally["source"], offset) for tally in tallies for offset, _ in tally["outcomes"]}
    assert len(scored) == 2_001 - left


def test_committed_transactions_count_and_aborted_ones_do_not(cluster):
    async def produce():
        options = {"bootstrap_servers": cluster.options["broker"], "transactional_id": cluster.options["prefix"]}
        async with AIOKafkaProducer(**options) as producer:
            for number, outcome in enumerate(["commit", "abort", "commit", "commit", "abort", "abort"]):
                await producer.begin_transaction()
                vote = {"review_id": "r", "paper": f"{outcome}-{number}", "decision": "maybe"}
                await producer.send_and_wait(f"{cluster.options['prefix']}decisions", json_lines([vote]), partition=0)
                await (producer.commit_transaction() if outcome == "commit" else producer.abort_transaction())

    cluster.run("review", "add", "r")
    cluster.start_worker()
    asyncio.run(produce())

    status = cluster.wait()
    assert status["outcomes"]["decisions_applied"] == 3
    assert set(status["lag"].values()) == {0}


def test_an_output_that_the_broker_refuses_ends_the_worker_and_its_input_stays_uncommitted(cluster):
    worker = cluster.start_worker().wait_until_ready()
    with cluster.runner() as runner:
        set_config(cluster, "dead-letters", {"max.message.bytes": "100"})
        runner.publish([Message(Topic.PAPERS, b"not a paper")])

        assert worker.wait_for_exit() == 1
        assert "MessageSizeTooLarge" in log_of(worker)[-1]["message"]
        assert runner.lag()[Topic.PAPERS] == 1


def test_partitions_that_the_group_overlooked_soon_get_a_worker(cluster):
    as_if_the_broker_had_just_started = """
        from aiokafka.coordinator.assignors.range import RangePartitionAssignor as Assignor

        def assign_knowing_no_topic(cluster, members, assign=Assignor.assign):
            Assignor.assign = assign
            cluster._partitions = {}
            return assign(cluster, members)

        Assignor.assign = assign_knowing_no_topic
    """
    cluster.send("papers", json_lines(filler(20)))
    worker = cluster.start_worker(command=altered(as_if_the_broker_had_just_started))
    worker.wait_for_metrics('streamproc_papers_total{outcome="scored"} 20')
    assert "No partition metadata" in worker.log.read_text()
