"""Recommending on CiteULike with a random fifth of saves hidden, beside tuned ALS from `implicit`.

python -m benchmarks.citeulike [--seed 0] [--times 12] [--tags]
"""

import argparse
import gzip
import json
import resource
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks.triage import timed
from streamproc.jobs.collections.evaluation import HIDDEN_SHARE, evaluate, precision_and_recall
from streamproc.jobs.collections.events import Collection, Interaction
from streamproc.jobs.collections.library import build
from streamproc.jobs.collections.recommending import ItemRecommender
from streamproc.jobs.collections.tables import derived
from streamproc.jobs.collections.training import train

DATA = Path("../shared/data/collections")
NOW = datetime(2013, 1, 1, tzinfo=UTC)
TOP = 10


def read(name):
    with gzip.open(DATA / f"citeulike_a_{name}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def saves(times):
    """Beyond one time the data is made up, for timing alone: copies, with a tenth of saves in some other copy."""
    random = np.random.default_rng(0)
    return [
        Interaction(
            user=f"{user['id']}-{copy}", paper=f"{item}-{random.integers(times) if random.random() < 0.1 else copy}"
        )
        for user in read("users")
        for copy in range(times)
        for item in user["items"]
    ]


def tag_collections():
    return derived(Collection(id=f"{item['id']}-0", mesh=item.get("tags", ())) for item in read("items"))


def compare(library, seed, judged):
    rest, wanted = library.hide("papers", HIDDEN_SHARE, seed)
    rows = np.flatnonzero(np.diff(wanted.indptr))
    rows = rows if judged else rows[:: len(rows) // 2_000]
    model, training = timed(train, rest, None, seed + 1)
    ours, scoring = timed(lambda: list(ItemRecommender(model.targets["papers"], rest, "papers").rankings(rows, TOP)))
    print(f"{len(library.users):,} readers, {len(library.papers):,} papers; chose {model.rows()[-1]}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"peak memory {peak:.1f} GB; stored model {len(model.to_bytes()) / 1e6:.1f} MB")

    als, known = AlternatingLeastSquares(192, 30, 30, random_state=seed), csr_matrix(rest.reading)
    _, als_training = timed(als.fit, known, False)
    (theirs, _), als_scoring = timed(als.recommend, rows, known[rows], TOP)
    print(f"train: {training:.1f} s with the search; ALS {als_training:.1f} s for one fit")
    print(f"recommend: {1e3 * scoring / len(rows):.2f} ms a reader; ALS {1e3 * als_scoring / len(rows):.2f} ms")
    if judged:
        _, recall = precision_and_recall(([item for item, _, _ in own] for own in ours), wanted[rows], TOP)
        _, als_recall = precision_and_recall(theirs.tolist(), wanted[rows], TOP)
        print(f"recall@{TOP}: {recall:.4f}; ALS {als_recall:.4f}; {recall / als_recall - 1:.1%} above")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--times", type=int, default=1, help="enlarge the data, and report times and memory alone")
    parser.add_argument("--tags", action="store_true", help="evaluate collections that are derived from the tags")
    options = parser.parse_args()
    library = build(tag_collections() if options.tags else [], [], saves(options.times), NOW)
    if options.tags:
        print(library.counts, *evaluate(library, "collections", TOP, options.seed), sep="\n")
    else:
        compare(library, options.seed, judged=options.times == 1)


if __name__ == "__main__":
    with threadpool_limits(1):  # as the commands do: small solves crawl on several threads of a busy machine
        main()
