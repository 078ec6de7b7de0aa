"""Make the stand-in papers that ship with the product: `python -m benchmarks.make_stand_ins`.

A stand-in is a made-up bag of words in alphabetical order. Its words are drawn from those that several of twenty
similar papers share, so it has a topic and holds no paper's text. No label is read.
"""

import gzip
import json
import re
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.yardstick import ROOT, SHARED
from streamproc.scoring.background import STAND_INS

DATA = SHARED / "data"
OUT = ROOT / "streamproc/scoring" / STAND_INS
COUNT = 3000
MOST_PAPERS = {"topics": 8000}
GROUP = 20
WORD = re.compile(r"\b[a-z][a-z0-9]+\b")


def sample_papers(random: np.random.Generator) -> list[tuple[list[str], list[str]]]:
    """The words of the titles and abstracts. No paper comes from the reviews on which models are measured."""
    papers = []
    for path in sorted(path for folder in ("topics", "duplicates", "grants") for path in (DATA / folder).glob("*.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            records = [r for r in map(json.loads, lines) if r.get("title") and len(r.get("abstract") or "") > 300]
        for row in random.permutation(len(records))[: MOST_PAPERS.get(path.parent.name, 1500)]:
            papers.append((WORD.findall(records[row]["title"].lower()), WORD.findall(records[row]["abstract"].lower())))
    return papers


def draw(texts: list[list[str]], random: np.random.Generator) -> str:
    """Each word that two texts share, or none, as often as one of the texts has it."""
    counts = [Counter(text) for text in texts]
    uses = Counter(word for count in counts for word in count)
    shared = sorted(word for word in uses if uses[word] > 1)
    return " ".join(word for word in shared for _ in range(counts[random.integers(len(counts))][word]))


def main() -> None:
    random = np.random.default_rng(0)
    papers = sample_papers(random)
    vectors = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(
        " ".join(title + abstract) for title, abstract in papers
    )
    by_term, lines = vectors.T.tocsr(), []
    for seed in random.permutation(len(papers))[:COUNT]:
        group = [papers[row] for row in np.argsort(-(vectors[seed] @ by_term).toarray()[0], kind="stable")[:GROUP]]
        lines.append("\t".join(draw([paper[part] for paper in group], random) for part in (0, 1)))
    OUT.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


if __name__ == "__main__":
    main()
