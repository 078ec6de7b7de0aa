"""Papers per CPU second through each interface, as a ratio to the baseline in the same run: `make bench`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import costs, yardstick
from deploy.kafka.broker import Broker

_BASELINE_PAPERS = 4_000


def report(path: str, cost: costs.Cost, workload: Path) -> None:
    """The baseline is timed straight after each path, since a shared machine's speed drifts."""
    baseline = yardstick.baseline_rate(workload, "--papers", _BASELINE_PAPERS)
    memory = f"{cost.megabytes:6.0f} MB" if cost.megabytes else ""
    rates = f"{cost.rate:7.0f} / {baseline:4.0f} papers/s ={cost.rate / baseline:5.1f}x"
    print(f"  {path:<22}{rates} {cost.hits / cost.papers:6.2f} hits a paper{memory}", flush=True)


def measure(workload: Path, broker: str, workers: list[int], **settings: object) -> None:
    with costs.scratch_site(**settings) as laptop:
        stream, importing = costs.prepare(laptop, workload)
        recommender, training = costs.trained(workload, **settings)
        print(f"  training: {training:.1f} CPU s; `review import`, with training and look-back: {importing:.1f}")
        for call in (recommender.score, recommender.recommend):
            report(f"library, {call.__name__}", costs.library_cost(call, stream), workload)
        for count in workers:
            with costs.cluster_like(laptop, broker, count) as cluster:
                cost = costs.worker_cost(cluster, stream)
                shares = [papers_records(worker) for worker in cluster.workers]
            report(f"Kafka, {count} worker{'s' * (count > 1)}", cost, workload)
            if count > 1:
                print(f"    records of papers taken by each: {shares}")
        report("ingest", costs.ingest_cost(laptop, stream), workload)


def papers_records(worker) -> int:
    line = 'streamproc_latency_seconds_count{topic="papers"} '
    return int(float(worker.get("/metrics").partition(line)[2].split()[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="*", default=[1], help="each number of Kafka workers to try")
    parser.add_argument("--recall-target", type=float, help="0.7 gives fewer hits, as a broad feed would")
    options = parser.parse_args()
    settings = {"recall_target": options.recall_target} if options.recall_target else {}
    workload = yardstick.workload("speed")
    with TemporaryDirectory() as folder, Broker(Path(folder)) as broker:
        measure(workload, broker.address, options.workers, **settings)


if __name__ == "__main__":
    main()
