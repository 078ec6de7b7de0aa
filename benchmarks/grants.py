"""Grant links on the MC2 data: `python -m benchmarks.grants quality|seeds|speed [--encoder NAME]`."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import orjson
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from benchmarks.triage import timed
from streamproc.events.paper import Paper
from streamproc.jobs.grants.evaluation import Evaluation, evaluate, split
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.labels import FundedPaper, funded_papers
from streamproc.jobs.grants.model import GrantModel
from streamproc.jobs.grants.training import train

DATA = Path("../shared/data/grants")


def load(folder: Path) -> tuple[list[Grant], list[FundedPaper]]:
    grants, papers = (
        [orjson.loads(line) for line in gzip.decompress((folder / f"mc2_{name}.jsonl.gz").read_bytes()).splitlines()]
        for name in ("grants", "publications")
    )
    return [Grant(**row) for row in grants], funded_papers((Paper(**row), row) for row in papers)


def show(evaluation: Evaluation, method: str | None = None) -> None:
    shown = [figures for figures in evaluation.figures if method in (None, figures.method)]
    for row in (evaluation.training, *shown, *evaluation.above_threshold):
        print(*(f"{name}={value:.3f}" if isinstance(value, float) else f"{name}={value}" for name, value in row))


def made_up_grants(real: list[Grant], papers: list[FundedPaper], count: int) -> list[Grant]:
    """Rivals with the words of two real grants and the dates of one. A twentieth of holders are real authors."""
    rng = np.random.default_rng(0)
    texts = [np.array(grant.abstract.split(), object) for grant in real]
    authors = sorted({name for funded in papers for name in funded.paper.authors})
    grants = []
    for number in range(count):
        one, other = rng.integers(len(real), size=2)
        words = [*rng.choice(texts[one], 100), *rng.choice(texts[other], 100)]
        holders = [
            authors[at % len(authors)] if at % 20 == 0 else f"Ann Name{at}" for at in rng.integers(10**5, size=2)
        ]
        fields = {"start": real[one].start, "end": real[one].end, "institution": real[other].institution}
        grants.append(Grant(id=f"XX{number:06}", abstract=" ".join(words), holders=tuple(holders), **fields))
    return grants


def repeated(papers: list[FundedPaper], times: int) -> list[FundedPaper]:
    return [
        FundedPaper(funded.paper.model_copy(update={"id": f"{funded.paper.id}-{copy}"}), funded.grants)
        for copy in range(times)
        for funded in papers
    ]


class Baseline:
    """Tf-Idf cosine of every paper with every grant."""

    def __init__(self, grants: list[Grant]) -> None:
        self.vectoriser = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
        self.grants = self.vectoriser.fit_transform(f"{grant.title} {grant.abstract}" for grant in grants).T.tocsr()

    def link(self, papers: list[Paper]) -> list[int]:
        text = self.vectoriser.transform(f"{paper.title} {paper.abstract}" for paper in papers)
        batches = (text[start : start + 100] @ self.grants for start in range(0, len(papers), 100))
        return [best for cosines in batches for best in cosines.toarray().argmax(axis=1)]


def measure(grants: list[Grant], earlier: list[FundedPaper], later: list[FundedPaper]) -> str:
    new = [funded.paper for funded in later]
    baseline, baseline_training = timed(lambda: Baseline(grants))
    _, baseline_linking = timed(lambda: baseline.link(new))
    stored, training = timed(lambda: train(grants, earlier).to_bytes())
    model, loading = timed(lambda: GrantModel.from_bytes(stored))
    links, linking = timed(lambda: list(model.link(new, top=1)))
    first = np.mean([link.grant_id in funded.grants for link, funded in zip(links, later, strict=True)])
    return (
        f"{len(grants)} grants, {len(earlier)} + {len(new)} papers: train {training:.1f} s "
        f"(baseline {baseline_training:.2f}), link {1000 * linking / len(new):.2f} ms a paper "
        f"(baseline {1000 * baseline_linking / len(new):.2f}), model {len(stored) / 1e6:.1f} MB "
        f"loaded in {loading:.2f} s, Matching@1 {first:.3f}"
    )


def speed(grants: list[Grant], papers: list[FundedPaper]) -> None:
    earlier, labelled = split(grants, papers)
    later = [FundedPaper(known.paper, tuple(known.grants)) for known in labelled]
    measure(grants, earlier[:50], later[:5])  # compiles and imports
    for count, times in ((len(grants), 1), (10 * len(grants), 10), (10_000, 1), (100_000, 1)):
        rivals = made_up_grants(grants, papers, count - len(grants))
        print(measure(grants + rivals, repeated(earlier, times), repeated(later, 10)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "seeds", "speed"])
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    grants, papers = load(DATA)
    if arguments.what == "quality":
        show(evaluate(grants, papers, encoder=arguments.encoder, tokens=64))
    elif arguments.what == "seeds":
        for seed in range(1, 5):
            show(evaluate(grants, papers, by=(), seed=seed), "supervised")
    else:
        speed(grants, papers)


if __name__ == "__main__":
    with threadpool_limits(1):  # as the commands do: small solves crawl on several threads of a busy machine
        main()
