"""How long each page takes at a unit of thirty reviews, with sign-in, for someone who owns them all.

    python -m benchmarks.unit [--reviews 30] [--keep DIR]

Each review has an earlier version's decisions, a frozen version, a search that two people have partly screened, a feed
and alerts. Every page that the app serves without further arguments is asked of a real `streamproc serve`,
for each review in turn. The papers are made up.
"""

import argparse
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
import numpy as np
import orjson
from fastapi.routing import iter_route_contexts

from benchmarks.desk import made_up_papers, served
from streamproc.desk.reviews import create_review
from streamproc.events.decision import Decision
from streamproc.events.outputs import Alert
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.team import Team
from streamproc.feeds.managing import add_feed
from streamproc.formats.reading import read_bytes
from streamproc.imports.own_files import OwnFile
from streamproc.imports.receipts import InputFile
from streamproc.imports.sources import add_files
from streamproc.report.versions import freeze
from streamproc.runners.opening import open_runner
from streamproc.runners.runner import Runner
from streamproc.settings import Settings
from streamproc.web.accounts import Accounts
from streamproc.web.app import create_app

EARLIER, SEARCHED, SCREENED, SCREENED_TWICE = 2_000, 1_000, 400, 300
"""Papers in each review. One in twenty is relevant, and one in ten of the second votes disagrees."""

OWNER, COLLEAGUES, PASSWORD = "Asha", ("Ben", "Carla"), "a made-up password"
_ARGUMENTS = {"/paper": "?key={key}", "/find": "?name={word}"}


class Timing(NamedTuple):
    seconds: float
    server_cpu_seconds: float


def file_of(name: str, papers: list[Paper], *, decided: bool) -> InputFile:
    rows = (paper.model_dump(include={"id", "title", "abstract"}) for paper in papers)
    labelled = (row | {"label": int(row["id"].startswith("in"))} if decided else row for row in rows)
    return InputFile(name, read_bytes(b"\n".join(map(orjson.dumps, labelled)), name))


def votes_on(review_id: str, papers: list[Paper]) -> Iterator[Decision]:
    for reviewer, most in zip(COLLEAGUES, (SCREENED, SCREENED_TWICE), strict=True):
        for number, paper in enumerate(papers[:most]):
            includes = paper.id.startswith("in") != (reviewer == COLLEAGUES[1] and number % 10 == 1)
            verdict = "include" if includes else "exclude"
            yield Decision(review_id=review_id, paper=Paper(id=paper.id), decision=verdict, reviewer=reviewer)


def add_review(runner: Runner, review_id: str, papers: list[Paper]) -> None:
    team = Team(owners=(OWNER,), reviewers=(OWNER, *COLLEAGUES), screening="double")
    create_review(runner, Review(id=review_id, title=f"A made-up question, {review_id}", full_text=True), team)
    add_files(runner, review_id, [OwnFile(file_of("earlier.jsonl", papers[:EARLIER], decided=True), "decisions")])
    freeze(runner, review_id)
    add_files(runner, review_id, [OwnFile(file_of("search.jsonl", papers[EARLIER:], decided=False))])
    runner.settle()
    runner.publish(votes_on(review_id, papers[EARLIER:]))
    watched = runner.settings.home.with_name("exports")  # a folder, so that no service is asked
    watched.mkdir(exist_ok=True)
    add_feed(runner, "folder", review_id=review_id, folder=watched, every_hours=9_000)
    runner.publish(
        Alert(
            id=f"{review_id} {n}",
            kind="correction",
            message="A made-up alert",
            time=runner.clock(),
            review_id=review_id,
        )
        for n in range(5)
    )
    runner.settle()


def build(home: Path, reviews: int) -> None:
    Accounts(home).add(OWNER, PASSWORD, is_admin=True)
    papers = made_up_papers(reviews * (EARLIER + SEARCHED))
    with closing(open_runner(Settings(home=home))) as runner:
        for number in range(reviews):
            add_review(runner, f"review-{number}", list(islice(papers, EARLIER + SEARCHED)))


def page_paths() -> list[str]:
    routes = iter_route_contexts(create_app(None).routes)
    paths = (route.path for route in routes if "GET" in (route.methods or ()) and not route.path.startswith("/api"))
    paths = (path.replace("report.{format}", "report.html") for path in paths)
    return [path for path in paths if "{" not in path.replace("{review_id}", "")]


def measure(home: Path) -> dict[str, list[list[Timing]]]:
    """For each page and each review, the first request since the desk started, and the same request again."""
    with closing(open_runner(Settings(home=home))) as runner:
        ledgers = runner.store.ledgers
        examples = {review.id: ledgers.papers(review.id, "included")[0] for review in ledgers.reviews()}
    timings = defaultdict(list)
    with served(home, "--sign-in") as (root, server), httpx.Client(base_url=root, timeout=300) as browser:

        def timed(url: str) -> Timing | None:
            started, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
            reply = browser.get(url, follow_redirects=True)
            if reply.status_code == httpx.codes.BAD_REQUEST or "text/html" not in reply.headers["content-type"]:
                return None  # it needs arguments, or is a download
            reply.raise_for_status()
            return Timing(time.perf_counter() - started, sum(server.cpu_times()[:2]) - cpu)

        browser.post("/sign-in", data={"name": OWNER, "password": PASSWORD})
        for path in page_paths():
            for review_id, paper in examples.items():
                query = _ARGUMENTS.get(path.partition("}")[2], "")
                url = (path + query).format(review_id=review_id, key=paper.id, word=paper.title.split()[0])
                if not (first := timed(url)):
                    break
                timings[path].append([first, timed(url)])
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=30)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the unit here for the next run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        fresh = (options.keep or Path(scratch)) / f"unit-{options.reviews}"
        if not fresh.exists():
            build(fresh, options.reviews)
        timings = measure(shutil.copytree(fresh, Path(scratch) / "home"))
    print(f"{'':40}{'first visit':^27}{'again':^27}")
    print(f"{'ms':40}" + f"{'median':>9}{'slowest':>9}{'CPU':>9}" * 2)
    for path, pairs in timings.items():
        visits = 1_000 * np.array(pairs).transpose(1, 2, 0)
        figures = (figure for waited, cpu in visits for figure in (np.median(waited), waited.max(), cpu.mean()))
        print(f"{path:40}" + "".join(f"{figure:9.0f}" for figure in figures))


if __name__ == "__main__":
    main()
