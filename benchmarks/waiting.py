"""Seconds that a vote waits on a laptop while another command works: `python -m benchmarks.waiting`.

One review gets OHSUMED's papers, and a vote is cast in another every tenth of a second.
"""

import argparse
import time
from itertools import count
from statistics import median

from benchmarks import costs, yardstick
from benchmarks.features import inputs
from streamproc.events.decision import Decision
from streamproc.events.paper import Paper
from tests.sites import Site

_papers = count()


def report(site: Site, work: str, *arguments: object) -> None:
    waits = []
    with site.runner() as runner, site.spawn(*arguments) as command:
        while command.poll() is None:
            started = time.perf_counter()
            runner.publish([Decision(review_id="voting", paper=Paper(id=str(next(_papers))), decision="maybe")])
            waits.append(time.perf_counter() - started)
            time.sleep(0.1)
        assert command.returncode == 0, command.stderr.read()
    print(f"| {work} | {len(waits)} | {median(waits):.3f} | {max(waits):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=12_000)
    size = parser.parse_args().size
    yardstick.require_data()
    with costs.scratch_site() as site:
        given = inputs(size, site)
        history = site.file(given.history)
        site.run("review", "add", "voting")
        site.run("review", "add", "heart", "--decisions", history)
        print("| Behind | Votes | Median | Longest |\n|---|--:|--:|--:|")
        report(site, "`ingest`", "ingest", given.ris)
        report(site, "A new review's look-back", "review", "add", "later", "--decisions", history)
        report(site, "`ingest --review`", "ingest", given.ris, "--review", "heart")
        source = next(row["id"] for row in site.rows("source", "list", "heart") if row["name"] == given.ris.name)
        report(site, "`source remove`", "source", "remove", "heart", source)
        report(site, "`source restore`", "source", "restore", "heart", source)
        report(site, "A file of decisions", "review", "add", "heart", "--decisions", site.file(given.stream))


if __name__ == "__main__":
    main()
