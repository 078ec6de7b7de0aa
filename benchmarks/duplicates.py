"""Duplicate detection on labelled searches, beside bib-dedupe.

    python -m benchmarks.duplicates [--peer PYTHON] [--damaged]

Sensitivity is the share of surplus records that were merged into their own paper. A false merge is a paper lost:
a cluster that holds three true papers counts two. Times are CPU seconds, without imports or file reading.
"""

import argparse
import contextlib
import gzip
import json
import random
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

Record = dict[str, Any]

SHUFFLES = 5


class Run(NamedTuple):
    clusters: list[int]
    seconds: float


def run_streamproc(records: list[Record]) -> Run:
    # The peer's interpreter also runs this file, and has no streamproc.
    from streamproc.events.paper import Paper
    from streamproc.identity.clusters import Deduplicator

    start = time.process_time()
    deduplicator = Deduplicator()
    found = [deduplicator.add(Paper(**record)).same for record in records]
    return Run([ordinal if same is None else same for ordinal, same in enumerate(found)], time.process_time() - start)


def run_bib_dedupe(records: list[Record]) -> Run:
    import pandas as pd
    from bib_dedupe.bib_dedupe import block, cluster, match, prep

    fields = ("title", "year", "journal", "volume", "pages", "doi", "abstract")
    table = pd.DataFrame(
        {name: str(record.get(name, "")) for name in fields}
        | {"author": " and ".join(record.get("authors", ())), "number": record.get("issue", "")}
        | {"ID": str(ordinal), "ENTRYTYPE": "article" if record.get("journal") else "inproceedings"}
        for ordinal, record in enumerate(records)
    )
    start = time.process_time()
    groups = cluster(match(block(prep(table, cpu=1), cpu=1), cpu=1))
    seconds = time.process_time() - start
    first = {int(member): int(group[0]) for group in groups for member in group}
    return Run([first.get(ordinal, ordinal) for ordinal in range(len(records))], seconds)


def run_peer(python: str, path: Path) -> Run:
    command = [python, __file__, "--as-peer", str(path)]
    return Run(*json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def read(path: Path) -> list[Record]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def accuracy(records: list[Record], clusters: list[int]) -> tuple[float, int]:
    """Sensitivity and false merges."""
    truth = [record["cluster"] for record in records]
    pieces = len(set(zip(truth, clusters, strict=True)))
    return (len(records) - pieces) / (len(records) - len(set(truth))), pieces - len(set(clusters))


def report(path: Path, peer: str | None) -> dict[str, float]:
    """Print one set's figures, and return each method's sensitivity."""
    records = read(path)
    orders = [random.Random(seed).sample(records, len(records)) for seed in range(SHUFFLES)]
    shuffled = [accuracy(order, run_streamproc(order).clusters) for order in orders]
    runs = {"streamproc": run_streamproc(records)}
    if peer:
        runs["bib-dedupe"] = run_peer(peer, path)
    print(f"{path.name}: {len(records):,} records")
    sensitivities = {}
    for name, run in runs.items():
        sensitivities[name], false_merges = accuracy(records, run.clusters)
        print(f"  {name}: sensitivity {sensitivities[name]:.4f}, {false_merges} false merges, {run.seconds:.2f} s")
    print(f"  worst of {SHUFFLES} shuffles: {min(s for s, _ in shuffled):.4f}, {max(f for _, f in shuffled)} false")
    if peer:
        print(f"  speed: {runs['bib-dedupe'].seconds / runs['streamproc'].seconds:.0f} times bib-dedupe's")
    return sensitivities


def report_damaged(paths: list[Path]) -> None:
    from benchmarks.damage import KINDS, damaged

    sets = [read(path) for path in paths]
    for kind in KINDS:
        copies = [damaged(records, kind) for records in sets]
        sensitivities, false_merges = zip(*(accuracy(it, run_streamproc(it).clusters) for it in copies), strict=True)
        print(f"{kind}: mean sensitivity {mean(sensitivities):.3f}, {sum(false_merges)} false merges")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/duplicates"))
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has bib-dedupe; by default, this one")
    parser.add_argument("--damaged", action="store_true", help="damage half of the records, in one way at a time")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_peer:
        with contextlib.redirect_stdout(sys.stderr):
            run = run_bib_dedupe(read(options.as_peer))
        print(json.dumps(run))
        return
    paths = sorted(options.data.glob("*.jsonl.gz"))
    if not paths:
        sys.exit(f"skipped: no labelled sets in {options.data}")
    if options.damaged:
        report_damaged(paths)
        return
    peer = options.peer or (sys.executable if find_spec("bib_dedupe") else None)
    if not peer:
        print("bib-dedupe is not installed, so there is no comparison: see --peer")
    results = [report(path, peer) for path in paths]
    for name in results[0]:
        print(f"{name}: mean sensitivity {mean(result[name] for result in results):.4f}")


if __name__ == "__main__":
    main()
