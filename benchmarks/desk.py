"""What a decision and its next paper cost at the desk, with ten reviewers on a small queue and on a huge one.

    python -m benchmarks.desk [--sizes 1000 100000] [--keep DIR]

Each reviewer posts the screening form to a real `streamproc serve`, and reads the page that follows. The server is then
killed, and its store is searched for every vote. The papers are made up.
"""

import argparse
import html
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from streamproc.desk.reviews import create_review
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.team import Team
from streamproc.runners.opening import open_runner
from streamproc.settings import Settings

REVIEWERS = tuple(f"reviewer{number}" for number in range(10))
DECISIONS_EACH = 80
PAUSE_SECONDS = 0.4
"""The mean pause between a reviewer's decisions: far brisker than a person."""

_KEY = re.compile(r'data-key="([^"]+)"')
_ACTION = re.compile(r'<form id="vote"[^>]* action="([^"]+)"')


class Cast(NamedTuple):
    reviewer: str
    key: str
    seconds: float


def made_up_papers(count: int) -> Iterator[Paper]:
    """Words of Zipf's frequencies. One paper in twenty is relevant, and draws some of its words from a topic."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("bcdfglmnprstaeiou"), (50_000, 7))])
    for number in range(count):
        relevant = number % 20 == 0
        drawn = (len(words) ** rng.random(190)).astype(int)
        if relevant:
            drawn[::10] = rng.integers(5_000, 5_100, 19)
        title, abstract = " ".join(words[drawn[:12]]), " ".join(words[drawn[12:]])
        yield Paper(id=f"{'in' if relevant else 'out'}{number}", title=title, abstract=abstract, search_of="review")


def build(home: Path, size: int) -> None:
    with closing(open_runner(Settings(home=home))) as runner:
        create_review(runner, Review(id="review", title="A made-up question"), Team(reviewers=REVIEWERS))
        runner.publish(made_up_papers(size))
        runner.settle()


@contextmanager
def served(home: Path, *options: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "streamproc", "--home", str(home), "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stderr.readline())[0], psutil.Process(server.pid)
        finally:
            server.kill()


def screen(url: str, reviewer: str) -> list[Cast]:
    rng, cast = random.Random(reviewer), []
    with httpx.Client(cookies={"streamproc_reviewer": reviewer}, follow_redirects=True, timeout=300) as browser:
        page = browser.get(f"{url}/screen")
        for _ in range(DECISIONS_EACH):
            time.sleep(rng.expovariate(1 / PAUSE_SECONDS))
            key, action = _KEY.search(page.text)[1], page.url.join(html.unescape(_ACTION.search(page.text)[1]))
            form, started = {"decision": "include" if key.startswith("in") else "exclude"}, time.perf_counter()
            page = browser.post(action, data=form).raise_for_status()
            cast.append(Cast(reviewer, key, time.perf_counter() - started))
    return cast


def cpu_seconds(server: psutil.Process) -> np.ndarray:
    """Of the desk; and of its other processes, which retrain the scoring model and rank a long queue."""
    return np.array([sum(server.cpu_times()[:2]), sum(sum(child.cpu_times()[:2]) for child in server.children())])


def measure(home: Path) -> dict[str, float]:
    with served(home) as (root, server):
        url = f"{root}reviews/review"
        started = time.perf_counter()
        while "put in order" in httpx.get(f"{url}/screen?reviewer={REVIEWERS[0]}", timeout=300).text:
            time.sleep(0.5)
        ordered, before = time.perf_counter() - started, cpu_seconds(server)
        with ThreadPoolExecutor(len(REVIEWERS)) as pool:
            cast = [one for each in pool.map(partial(screen, url), REVIEWERS) for one in each]
        desk_cpu, worker_cpu = cpu_seconds(server) - before
        memory = sum(one.memory_info().rss for one in (server, *server.children()))
    with closing(open_runner(Settings(home=home))) as runner:
        votes = {listing.key: listing.votes for listing in runner.store.ledgers.listings("review")}
    median, p99 = 1_000 * np.percentile([one.seconds for one in cast], [50, 99])
    return {
        "median, ms": median,
        "99th percentile, ms": p99,
        "desk CPU a decision, ms": 1_000 * desk_cpu / len(cast),
        "other CPU a decision, ms": 1_000 * worker_cpu / len(cast),
        "decisions": len(cast),
        "includes among them": sum(one.key.startswith("in") for one in cast),
        "lost": sum(one.reviewer not in [vote.reviewer for vote in votes[one.key]] for one in cast),
        "handed out twice": sum(len(given) > given[0].needed for given in votes.values() if given),
        "until first ordered, s": ordered,
        "memory of them all, MB": memory / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1_000, 100_000])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the unscreened queues here for the next run")
    options = parser.parse_args()
    results = []
    with TemporaryDirectory() as scratch:
        for size in options.sizes:
            fresh = (options.keep or Path(scratch)) / f"fresh-{size}"
            if not fresh.exists():
                build(fresh, size)
            results.append(measure(shutil.copytree(fresh, Path(scratch) / f"home-{size}")))
    print(f"{'papers in the queue':28}{options.sizes[0]:>10,}{options.sizes[1]:>10,}{'ratio':>8}")
    for (name, small), large in zip(results[0].items(), results[1].values(), strict=True):
        print(f"{name:28}{small:>10,.1f}{large:>10,.1f}" + (f"{large / small:>8.2f}" if name.endswith("ms") else ""))


if __name__ == "__main__":
    main()
