"""Triage on OHSUMED's own split, beside Tf-Idf with balanced logistic regression.

python -m benchmarks.triage [--swap] [--one-recipe] [--times 10]
"""

import argparse
import gzip
import json
import random
from pathlib import Path
from time import process_time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from streamproc.jobs.triage.events import LabelledPaper, TriageSettings
from streamproc.jobs.triage.model import DISCARD, KEEP
from streamproc.jobs.triage.training import train
from streamproc.learning.thresholds import precision_at_recall

DATA = Path("../shared/data/topics/ohsumed.jsonl.gz")


def timed(job, *arguments):
    start = process_time()
    return job(*arguments), process_time() - start


def texts(records):
    return [f"{record.paper.title} {record.paper.abstract}" for record in records]


def truth(records, groups):
    return np.array([[group in record.labels for group in groups] for record in records])


def train_baseline(records, groups):
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    vectors = words.fit_transform(texts(records))
    fits = [
        LogisticRegression(alpha=0.1, class_weight="balanced").fit(vectors, own) for own in truth(records, groups).T
    ]
    return lambda new: words.transform(texts(new)) @ np.vstack([fit.coef_ for fit in fits]).T


def enlarged(rows, times):
    """Made-up papers, for timing alone: copies that each lose a different fifth of their words."""
    draw = random.Random(0).random
    return [
        row | {"id": f"{row['id']}-{copy}", "abstract": " ".join(w for w in row["abstract"].split() if draw() > 0.2)}
        for copy in range(times)
        for row in rows
    ]


def show_quality(name, verdicts, belongs):
    keep, discard = verdicts.actions == KEEP, verdicts.actions == DISCARD
    print(
        f"{name}: precision at 95% recall {mean_precision(verdicts.scores, belongs):.3f}; "
        f"keep has precision {belongs[keep].mean():.3f} and {keep[belongs].mean():.1%} of true pairs; "
        f"discard takes {discard.mean():.1%} of pairs and {discard[belongs].mean():.2%} of true ones"
    )


def mean_precision(scores, belongs):
    return np.mean([precision_at_recall(*group, 0.95) for group in zip(scores.T, belongs.T, strict=True)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swap", action="store_true", help="train on the test half and test on the training half")
    parser.add_argument("--times", type=int, default=1, help="enlarge the data, and report times alone")
    parser.add_argument("--one-recipe", action="store_true", help="search a grid of one, which is quicker")
    options = parser.parse_args()
    with gzip.open(DATA) as lines:
        rows = [json.loads(line) for line in lines]
    known, new = [], []
    for row in enlarged(rows, options.times) if options.times > 1 else rows:
        half = known if (row["split"] == "test") == options.swap else new
        half.append(LabelledPaper(paper=row, labels=row["labels"]))
    papers = [record.paper for record in new]
    train(known[:20]).score(papers[:1])  # compiles the kernels

    model, training = timed(train, known, (), TriageSettings(grid={}) if options.one_recipe else None)
    verdicts, scoring = timed(model.score, papers)
    baseline, baseline_training = timed(train_baseline, known, model.groups)
    baseline_scores, baseline_scoring = timed(baseline, new)
    print(f"train on {len(known):,}: {training:.1f} s with the search; baseline {baseline_training:.1f} s for one fit")
    print(f"score {len(new):,}: {scoring:.2f} s; baseline {baseline_scoring:.2f} s")
    print(f"stored model: {len(model.to_bytes()) / 1e6:.1f} MB")
    if options.times == 1:
        belongs = truth(new, model.groups)
        print(f"baseline: precision at 95% recall {mean_precision(baseline_scores, belongs):.3f}")
        show_quality("whole papers", verdicts, belongs)
        show_quality("titles alone", model.score([p.model_copy(update={"abstract": ""}) for p in papers]), belongs)


if __name__ == "__main__":
    with threadpool_limits(1):  # as the commands do: small solves crawl on several threads of a busy machine
        main()
