"""Seconds that a user waits for each feature through each interface, at three sizes: `python -m benchmarks.features`.

The papers are OHSUMED's. One review wants its cardiovascular papers, and has a history a tenth the size of the stream.
The desk, the readers and the jobs have benchmarks of their own.
"""

import argparse
import gzip
import json
import random
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx

from benchmarks import costs, yardstick
from benchmarks.desk import served
from deploy.kafka.broker import Broker
from streamproc import library
from tests.sites import Site, json_lines

SIZES = (120, 1_200, 12_000)
_WANTED = "C14"

seconds: defaultdict[tuple[str, str], list[float]] = defaultdict(list)


class Inputs(NamedTuple):
    history: list[dict]
    stream: list[dict]
    ris: Path


@contextmanager
def timed(interface: str, feature: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds[interface, feature].append(time.perf_counter() - started)


def inputs(size: int, site: Site) -> Inputs:
    with gzip.open(yardstick.SHARED / "data/topics/ohsumed.jsonl.gz") as lines:
        papers = [
            {
                "id": one["id"],
                "title": one["title"],
                "abstract": one["abstract"],
                "label": int(_WANTED in one["labels"]),
            }
            for one in map(json.loads, lines)
        ]
    random.Random(0).shuffle(papers)
    stream, ris = papers[:size], site.folder / "stream.ris"
    unlabelled = site.file([paper | {"label": None} for paper in stream])
    costs.command(site, "convert", unlabelled, "--format", "ris", output=ris)
    return Inputs(papers[-max(size // 10, 30) :], stream, ris)


def commands(site: Site, given: Inputs) -> None:
    for feature, arguments in _commands_in_order(site, given):
        with timed("Command", feature):
            costs.command(site, *arguments)


def _commands_in_order(site: Site, given: Inputs) -> Iterator[tuple[str, tuple[object, ...]]]:
    folder, labelled = site.folder, site.file(given.stream)
    yield "`review add` a history", ("review", "add", "heart", "--decisions", site.file(given.history))
    yield "`ingest` RIS, and retrain", ("ingest", given.ris)
    yield "`review near-misses`", ("review", "near-misses", "heart")
    yield "`ingest --review`", ("ingest", given.ris, "--review", "heart")
    source = next(row["id"] for row in site.rows("source", "list", "heart") if row["name"] == given.ris.name)
    yield from {
        "`source remove`": ("source", "remove", "heart", source),
        "`source restore`": ("source", "restore", "heart", source),
        "`recommendations`": ("recommendations", "--format", "jsonl"),
        "`decide`": ("decide", "heart", given.stream[0]["id"], "include"),
        "`explain` an unknown paper": ("explain", "heart", "unknown"),
        "`duplicates`": ("duplicates", "heart"),
        "`score`": ("score", given.ris),
        "`convert` to CSV": ("convert", given.ris, "--format", "csv"),
        "`dedupe`": ("dedupe", given.ris),
        "`review look-back`": ("review", "look-back", "heart"),
        "`review add` all decisions": ("review", "add", "heart", "--decisions", labelled),
        "`review show`": ("review", "show", "heart"),
        "`export` to XLSX": ("export", "heart", "--format", "xlsx"),
        "`report`": ("report", "heart"),
        "`report` to Word": ("report", "heart", "--output", folder / "report.docx"),
        "`review freeze`": ("review", "freeze", "heart"),
        "`backtest`": ("backtest", "heart"),
        "`evaluate`": ("evaluate",),
        "`simulate`, 100 refits": ("simulate", labelled, "--batch", max(len(given.stream) // 100, 1)),
        "`status`": ("status",),
        "`backup`": ("backup", folder / "backup.zip"),
        "`restore`": ("--home", folder / "restored", "restore", folder / "backup.zip"),
        "`review delete`": ("review", "delete", "heart", "--yes"),
    }.items()
    (watched := folder / "watched").mkdir()
    shutil.copy2(given.ris, watched)
    site.run("review", "add", "fed")
    site.run("feed", "add", "folder", "--folder", watched, "--review", "fed")
    yield "`feed run`, of a folder", ("feed", "run")


def topics(site: Site, given: Inputs) -> None:
    site.start_worker().wait_until_ready()
    included = [paper for paper in given.history if paper["label"]]
    votes = [
        {"review_id": "heart", "paper": paper, "decision": "include" if paper["label"] else "exclude"}
        for paper in given.stream
    ]
    for topic, events, together in (
        ("reviews", [{"id": "heart", "included": included}], 1),
        ("papers", given.stream, 100),
        ("decisions", votes, 100),
    ):
        with timed("Topics", f"`{topic}`, until all is done"):
            site.send(topic, *(json_lines(events[at : at + together]) for at in range(0, len(events), together)))
            site.wait()


def http(site: Site, given: Inputs) -> None:
    with served(site.options["home"]) as (root, _), httpx.Client(base_url=root, timeout=300) as client:

        def request(feature: str, method: str, path: str, **options: object) -> httpx.Response:
            with timed("HTTP", feature):
                return client.request(method, path, **options).raise_for_status()

        client.post("api/reviews", json={"id": "heart", "title": "Heart disease"}).raise_for_status()
        client.params, review = {"reviewer": "Asha"}, "api/reviews/heart"
        request("Import RIS", "POST", f"{review}/imports", files={"file": given.ris.read_bytes()})
        site.wait()
        key = request("First paper", "POST", f"{review}/next").json()["sheet"]["key"]
        request("Vote", "POST", f"{review}/votes", json={"key": key, "decision": "include"})
        request("Next paper", "POST", f"{review}/next")
        request("Overview page", "GET", "")
        request("Progress", "GET", review)
        request("First search", "GET", f"{review}/search", params={"reviewer": "Asha", "words": "heart failure"})
        request("Export RIS", "GET", f"{review}/export")
        request("Report", "GET", f"{review}/report.html")


def calls(given: Inputs) -> None:
    with timed("Library", "`read`"):
        papers = library.read(given.ris)
    with timed("Library", "`add_review`"):
        recommender = library.Recommender(papers)
        recommender.add_review("heart", [paper for paper in given.history if paper["label"]])
    with timed("Library", "`recommend`"):
        recommender.recommend(papers)
    with timed("Library", "`dedupe`"):
        library.dedupe(papers)
    with timed("Library", "`rank`"):
        library.rank(papers, {row: bool(paper["label"]) for row, paper in enumerate(given.stream[:50])})


def measure(size: int, broker: str) -> None:
    with costs.scratch_site() as laptop, costs.scratch_site() as desk, costs.scratch_site(broker) as cluster:
        given = inputs(size, laptop)
        commands(laptop, given)
        http(desk, given)
        calls(given)
        topics(cluster, given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    sizes = parser.parse_args().sizes
    yardstick.require_data()
    with TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        for size in (SIZES[0], *sizes):  # the first pass compiles the kernels, and is not shown
            measure(size, broker.address)
    print("| Interface | Feature |", *(f"{size:,} papers |" for size in sizes))
    print("|---" * (2 + len(sizes)) + "|")
    for (interface, feature), times in seconds.items():
        print(f"| {interface} | {feature} |", *(f"{time:.2f} |" for time in times[1:]))


if __name__ == "__main__":
    main()
