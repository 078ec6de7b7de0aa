"""Priority screening on real reviews: the order beside ASReview's, the stopping test, and a queue of 100,000."""

import argparse
import gzip
import json
import resource
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamproc.events.paper import Paper
from streamproc.events.wire import digest
from streamproc.screening.prior import SHIPPED, ScreenedReview, learn_prior
from streamproc.screening.ranking import Ranker
from streamproc.screening.simulation import Simulation, simulate, starting_rows
from streamproc.screening.stopping import stopping_test

REVIEWS = Path("../shared/data/reviews")
BATCH = 10
FOLDS = 5
FEWEST_INCLUDES = 5


class Review(NamedTuple):
    name: str
    papers: list[Paper]
    labels: list[bool]


def screened_reviews() -> list[Review]:
    reviews = []
    for path in sorted(REVIEWS.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            records = [json.loads(line) for line in lines]
        labels = [bool(record["label"]) for record in records]
        if FEWEST_INCLUDES <= sum(labels) < len(labels):
            reviews.append(Review(path.name.split(".")[0], [Paper(**record) for record in records], labels))
    return reviews


def as_asreview_reads(papers: Sequence[Paper]) -> list[Paper]:
    return [Paper(id=paper.id, title=paper.title, abstract=paper.abstract) for paper in papers]


class ASReview:
    """The peer, in its own interpreter. It is slow, so each of its runs is kept in `cache`."""

    def __init__(self, python: str, cache: Path) -> None:
        # -P keeps this folder off its path, where collections.py would hide the standard library's.
        self.command = [python, "-P", str(Path(__file__).with_name("screening_asreview.py"))]
        self.cache = cache
        self.process: subprocess.Popen[str] | None = None
        cache.mkdir(parents=True, exist_ok=True)

    def simulate(self, review: Review, seed: int) -> tuple[Simulation, float]:
        job = json.dumps(
            {
                "titles": [paper.title for paper in review.papers],
                "abstracts": [paper.abstract for paper in review.papers],
                "labels": [int(label) for label in review.labels],
                "start": starting_rows(review.papers, review.labels, seed),
                "batch": BATCH,
            }
        )
        kept = self.cache / f"{digest(job)}.json"
        if not kept.exists():
            pipe = subprocess.PIPE
            self.process = self.process or subprocess.Popen(self.command, stdin=pipe, stdout=pipe, text=True)
            print(job, file=self.process.stdin, flush=True)
            kept.write_text(json.dumps(json.loads(self.process.stdout.readline())))
        run = json.loads(kept.read_text())
        order = tuple(dict.fromkeys([*run["order"], *range(len(review.papers))]))
        return Simulation(order, tuple(review.labels[row] for row in order)), run["seconds"]


def stopping_point(labels: Sequence[bool]) -> int:
    """How many papers a reviewer screens who consults the test after every batch."""
    screened = 0
    while not (test := stopping_test(labels[:screened], len(labels))).may_stop:
        # Until the next include p only falls, so it is enough to look at the last batch that ends before it.
        following = next((at for at in range(screened, len(labels)) if labels[at]), len(labels))
        last = following - following % BATCH
        if last > screened and stopping_test(labels[:last], len(labels)).may_stop:
            return screened + -(-test.excludes_needed // BATCH) * BATCH
        screened = min(last + BATCH, len(labels))
    return screened


def report_stopping(name: str, orders: Sequence[Sequence[bool]]) -> None:
    stops = [stopping_point(labels) for labels in orders]
    recalls = np.array([sum(labels[:stop]) / sum(labels) for labels, stop in zip(orders, stops, strict=True)])
    saved = np.mean([1 - stop / len(labels) for labels, stop in zip(orders, stops, strict=True)])
    print(
        f"stopping, {name}: missed 95% recall in {(recalls < 0.95).sum()} of {len(orders)} runs; "
        f"lowest recall {recalls.min():.3f}; {saved:.1%} left unread"
    )


def ranking(options: argparse.Namespace) -> None:
    reviews = screened_reviews()
    screened = [ScreenedReview(review.papers, review.labels) for review in reviews]
    priors = [learn_prior([one for at, one in enumerate(screened) if at % FOLDS != fold]) for fold in range(FOLDS)]
    peer = ASReview(options.asreview, options.cache) if options.asreview else None
    table, orders = [], []
    print(f"{'':32}{'loss':>8}{'WSS@95':>8}{'CPU s':>8}" + ("   and ASReview's" if peer else ""))
    for place, review in enumerate(reviews):
        if (sum(review.labels) < 15) != options.small:
            continue
        prior = priors[place % FOLDS]
        papers, figures = review.papers if options.all_fields else as_asreview_reads(review.papers), []
        for seed in range(options.seeds):
            began = time.process_time()
            ours = simulate(papers, review.labels, BATCH, seed, options.kind, prior)
            runs = [(ours, time.process_time() - began), *([peer.simulate(review, seed)] if peer else [])]
            figures.append([figure for run, seconds in runs for figure in (run.loss, run.wss95, seconds)])
            orders.append(ours.labels[2:])
        table.append(np.mean(figures, axis=0))
        print(f"{review.name:32}" + "".join(f"{figure:8.3f}" for figure in table[-1]), flush=True)
    means, columns = np.mean(table, axis=0), np.transpose(table)
    print(f"{f'mean of {len(table)}':32}" + "".join(f"{figure:8.4f}" for figure in means))
    if peer:
        print(
            f"loss {1 - means[0] / means[3]:.1%} below ASReview's, and lower on {(columns[0] < columns[3]).sum()}; "
            f"CPU {means[2] / means[5]:.2f} of its total, {np.median(columns[2] / columns[5]):.2f} on the median review"
        )
    report_stopping("ranked", orders)


def stopping(options: argparse.Namespace) -> None:
    """A random order is the test's hardest case: no ranking gives it a margin."""
    random = np.random.default_rng(0)
    orders = [random.permutation(review.labels).tolist() for review in screened_reviews() for _ in range(options.seeds)]
    report_stopping("random order", orders)


@contextmanager
def timed(step: str) -> Iterator[None]:
    began = time.process_time()
    yield
    print(f"{step:44}{time.process_time() - began:8.2f} CPU s", flush=True)


def scale(_: argparse.Namespace) -> None:
    real = [pair for review in screened_reviews() for pair in zip(review.papers, review.labels, strict=True)]
    # There are too few real papers, so the rest are real ones with their words reversed.
    reverse = [(paper.model_copy(update={"abstract": " ".join(paper.abstract.split()[::-1])}), y) for paper, y in real]
    papers, labels = zip(*(real + reverse)[:100_010], strict=True)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ranker = Ranker()
    with timed("add 100,000 papers and order them"):
        ranker.add(papers[:100_000])
        ranker.order({})
    rows = np.random.default_rng(0).permutation(100_000).tolist()
    for decisions in (100, 1_000, 10_000, 50_000):
        with timed(f"refit and order, {decisions:,} decisions"):
            ranker.order({row: labels[row] for row in rows[:decisions]})
    with timed("add 10 more and order them all"):
        ranker.add(papers[100_000:])
        ranker.order({})
    print(f"peak memory grew by {(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024:.0f} MB")
    screened = np.random.default_rng(0).random(30_000) < 0.3 * np.exp(-np.arange(30_000) / 10_000)
    with timed(f"stopping test, {screened.sum():,} includes in 30,000"):
        _ = stopping_test(screened, 100_000).advice


def prior(_: argparse.Namespace) -> None:
    learned = learn_prior([ScreenedReview(review.papers, review.labels) for review in screened_reviews()])
    np.savez_compressed(str(SHIPPED), terms=learned.terms, weights=learned.weights)
    print(f"wrote {len(learned.terms):,} weights to {SHIPPED}")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (ranking, stopping, scale, prior)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", nargs="?", choices=jobs, default="ranking", help="`prior` rewrites the shipped prior")
    parser.add_argument("--asreview", metavar="PYTHON", help="an interpreter that has asreview 3.0.8")
    parser.add_argument("--cache", type=Path, default=Path(".cache/asreview"))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--kind", choices=("default", "nice"), default="default")
    parser.add_argument("--all-fields", action="store_true", help="give streamproc more than titles and abstracts")
    parser.add_argument("--small", action="store_true", help="the reviews with 5 to 14 includes, not those with more")
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)
