"""How long a worker with no cache takes to be ready, with many made-up decisions behind it, each on a new paper."""

import argparse
import json
import shutil
import time
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from deploy.kafka.broker import Broker
from streamproc.events.topics import Message, Topic
from tests.sites import Site, eventually, json_lines

_A_RECORD = 1_000
_SETTLING_SECONDS = 60


def send_decisions(site: Site, count: int, reviews: int) -> None:
    random = Random(1)
    words = ["".join(random.choices("bcdfghjklmnprstvaeiou", k=7)) for _ in range(5_000)]

    def decision(number: int) -> dict[str, object]:
        paper = {"id": f"p{number}", "doi": f"10.5555/{number}", "title": " ".join(random.choices(words, k=10))}
        review_id = f"r{number // _A_RECORD % reviews}"
        return {"review_id": review_id, "paper": paper, "decision": "exclude", "reviewer": f"reader {number % 3}"}

    site.send("reviews", *({"id": f"r{number}"} for number in range(reviews)))
    with site.runner() as runner:
        eventually(lambda: not any(runner.lag().values()))
        for start in range(0, count, _A_RECORD):
            runner.publish([Message(Topic.DECISIONS, json_lines(map(decision, range(start, start + _A_RECORD))))])
        eventually(lambda: time.sleep(2) or not any(runner.lag().values()), seconds=7200)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    parser.add_argument("--reviews", type=int, default=200)
    arguments = parser.parse_args()
    with (
        TemporaryDirectory() as folder,
        Broker(Path(folder) / "kafka") as broker,
        closing(Site(Path(folder), broker=broker.address, session_seconds=6)) as site,
    ):
        first = site.start_worker(options=["--stages", "intake,ledger"])  # training would only slow the filling
        send_decisions(site, arguments.decisions, arguments.reviews)
        time.sleep(_SETTLING_SECONDS)
        first.process.terminate()
        first.process.wait()
        shutil.rmtree(site.settings.home)

        started = time.monotonic()
        cold = site.start_worker().wait_until_ready(seconds=1800)
        seconds, cpu = time.monotonic() - started, sum(psutil.Process(cold.process.pid).cpu_times()[:2])
        cache = sum(path.stat().st_size for path in site.settings.home.glob("kafka/*/worker-1.sqlite"))
        figures = {"seconds": seconds, "cpu_seconds": cpu, "cache_mb": cache / 1e6}
        print(json.dumps({"decisions": arguments.decisions} | {name: round(one, 1) for name, one in figures.items()}))


if __name__ == "__main__":
    main()
