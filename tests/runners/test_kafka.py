import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.sites import FALLS, JANUARY, eventually, filler, json_lines

pytestmark = pytest.mark.broker
ROOT = Path(__file__).parents[2]


def test_other_programs_write_with_kcat_subscribe_with_aiokafka_and_scrape_metrics(cluster):
    worker = cluster.start_worker()
    broker, prefix = cluster.options["broker"], cluster.options["prefix"]
    cluster.do("review", "add", "falls", "--decisions", FALLS)
    papers = cluster.run("convert", JANUARY, "--format", "jsonl") + "not a paper\n"
    subprocess.run(
        ["kcat", "-P", "-b", broker, "-t", f"{prefix}papers", "-z", "gzip"], input=papers.encode(), check=True
    )
    cluster.wait()
    queue = cluster.queue("falls")

    example = [sys.executable, ROOT / "examples/subscribe.py", broker, prefix]
    with subprocess.Popen(example, stdout=subprocess.PIPE, text=True) as subscriber:
        printed = {subscriber.stdout.readline().split("\t")[1] for _ in queue}
        subscriber.kill()
    assert printed == queue.keys() >= {"j1", "j2"}
    assert sorted(cluster.topic("recommendations"), key=str) == sorted(queue.values(), key=str)
    for topic in ("recommendations", "models", "dead-letters"):
        schema = json.loads((ROOT / f"schemas/{topic}.schema.json").read_text())
        jsonschema.validate(cluster.topic(topic)[0], schema)

    def metric(name, **labels):
        samples = (one for family in text_string_to_metric_families(worker.get("/metrics")) for one in family.samples)
        return next(one.value for one in samples if one.name == f"streamproc_{name}" and one.labels == labels)

    eventually(lambda: metric("latency_seconds_count", topic="papers") == 21)
    assert metric("papers_total", outcome="scored") == 20
    assert metric("candidates_total", outcome="recommended") == len(queue)
    assert metric("dead_letters_total", topic="papers") == 1
    assert metric("retrains_total", cause="revised") == 1
    eventually(lambda: metric("model_age_seconds") > 0 and metric("lag_records", topic="papers") == 0)


def test_a_kill_and_a_drain_in_mid_stream_lose_nothing(cluster):
    first = cluster.start_worker()
    cluster.do("review", "add", "r")
    papers = [paper | {"search_of": "r"} for paper in filler(12_000)]
    votes = [{"review_id": "r", "paper": paper["id"], "decision": "maybe"} for paper in papers[::40]]

    def send(start):
        cluster.send("papers", *(json_lines(papers[n : n + 50]) for n in range(start, start + 6000, 50)))
        cluster.send("decisions", *votes[start // 40 : (start + 6000) // 40])

    send(0)
    first.kill()
    second = cluster.start_worker(home=cluster.folder / "elsewhere").wait_until_ready()
    send(6000)
    second.process.terminate()
    assert second.wait_for_exit() == 0, second.log.read_text()
    cluster.start_worker()
    outcomes = cluster.wait()["outcomes"]

    review = cluster.review("r")
    assert (review["awaiting"], review["maybe"]) == (11_700, 300)
    assert (outcomes["papers_scored"], outcomes["decisions_applied"]) == (12_000, 300)
    sent = {(offer["id"], offer["paper"]["id"]) for offer in cluster.topic("recommendations")}
    assert len(sent) == len({paper for _, paper in sent})
    assert {paper for _, paper in sent} >= cluster.queue("r").keys()


def test_an_unreachable_broker_gets_one_clear_line(laptop, closed_port):
    for command in ("status", "worker"):
        process = laptop.spawn(command, broker=closed_port.removeprefix("http://"), stall_seconds=1)
        (line,) = process.communicate()[1].splitlines()
        assert "Cannot reach Kafka" in line
        assert process.returncode == 1
