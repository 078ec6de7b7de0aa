"""What a stream costs through each interface, once the background is full and the models are trained."""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import orjson
import psutil

from streamproc.library import Recommender, read
from streamproc.stages import background
from tests.sites import Site


class Cost(NamedTuple):
    papers: int
    cpu_seconds: float
    hits: int
    megabytes: float | None = None

    @property
    def rate(self) -> float:
        return self.papers / self.cpu_seconds


@contextmanager
def scratch_site(broker: str | None = None, **settings: object) -> Iterator[Site]:
    if broker:
        settings |= {"broker": broker, "prefix": f"{uuid.uuid4().hex[:8]}."}
    with TemporaryDirectory() as folder, closing(Site(Path(folder), **settings)) as site:
        yield site


def command(site: Site, *arguments: object, output: Path | None = None) -> tuple[float, float]:
    """Run one as a process of its own. Return its CPU seconds and its peak megabytes."""
    # Through GNU time, because the peak that the kernel reports for a child starts from its parent's.
    report = site.folder / "time"
    line = ["time", "-f", "%U %S %M", "-o", report, sys.executable, "-m", "streamproc", *map(str, arguments)]
    with (output or Path(os.devnull)).open("wb") as stdout:
        run = subprocess.run(line, env=os.environ | site.environment(), stdout=stdout, stderr=subprocess.PIPE)
    if run.returncode:
        sys.exit(run.stderr.decode())
    user, system, kilobytes = map(float, report.read_text().split())
    return user + system, kilobytes / 1024


def prepare(site: Site, workload: Path) -> tuple[Path, float]:
    """Fill the background with the head of the stream, and train. Return the rest, and the CPU that importing took."""
    lines = (workload / "stream.jsonl").read_bytes().splitlines()
    command(site, "ingest", site.file(lines[: background.SIZE]))
    seconds, _ = command(site, "review", "import", *sorted((workload / "reviews").iterdir()))
    return site.file(lines[background.SIZE :]), seconds


def trained(workload: Path, **settings: object) -> tuple[Recommender, float]:
    """With the background that `prepare` gives a site, and the CPU seconds that training took."""
    with (workload / "stream.jsonl").open("rb") as lines:
        recommender = Recommender(map(orjson.loads, islice(lines, background.SIZE)))
    includes = {path.stem: read(path) for path in sorted((workload / "reviews").iterdir())}
    started = time.process_time()
    for review_id, papers in includes.items():
        recommender.add_review(review_id, papers, **settings)
    return recommender, time.process_time() - started


def library_cost(call: Callable[[Iterable[dict]], list], stream: Path) -> Cost:
    call([{"title": "Builds the index"}])
    papers = hits = 0
    started = time.process_time()
    with stream.open("rb") as lines:
        while batch := list(islice(lines, 2_048)):
            papers, hits = papers + len(batch), hits + len(call(map(orjson.loads, batch)))
    return Cost(papers, time.process_time() - started, hits)


def ingest_cost(site: Site, stream: Path) -> Cost:
    before = site.wait()["outcomes"]
    seconds, megabytes = command(site, "ingest", stream)
    return _cost(before, site.wait()["outcomes"], seconds, megabytes)


def worker_cost(site: Site, stream: Path) -> Cost:
    """Of the site's workers together, from `papers` to `recommendations`. The broker's CPU is not counted."""
    workers = [psutil.Process(worker.process.pid) for worker in site.workers]
    before, started = site.wait()["outcomes"], cpu_seconds(workers)
    command(site, "ingest", stream)
    with site.runner() as runner:
        while any(runner.lag().values()):
            time.sleep(0.2)
    seconds = cpu_seconds(workers) - started
    return _cost(before, site.wait()["outcomes"], seconds, max(map(peak_megabytes, workers)))


@contextmanager
def cluster_like(laptop: Site, broker: str, workers: int = 1) -> Iterator[Site]:
    """A site on Kafka with the laptop's reviews, models and background."""
    command(laptop, "backup", laptop.folder / "backup.zip")
    with scratch_site(broker) as site:
        command(site, "restore", laptop.folder / "backup.zip")
        for worker in [site.start_worker() for _ in range(workers)]:
            worker.wait_until_ready()
        site.wait()
        yield site


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def peak_megabytes(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def _cost(before: dict[str, int], after: dict[str, int], seconds: float, megabytes: float) -> Cost:
    def added(prefix: str) -> int:
        return sum(count - before.get(name, 0) for name, count in after.items() if name.startswith(prefix))

    return Cost(added("papers_"), seconds, added("candidates_"), megabytes)
