"""How often measured recall is right about made-up reviews: `python -m benchmarks.measured_recall`."""

import numpy as np
from scipy.special import expit

from streamproc.events.model import MeasuredRecall
from streamproc.scoring import audit
from streamproc.scoring.measured_recall import DecidedPaper, measure_recall

RUNS = 600
TARGET = 0.95


def simulated(random: np.random.Generator) -> tuple[MeasuredRecall | None, float]:
    """The estimate and the true recall of a review whose model is wrong about how many it misses, and which."""
    strengths = 0.3 + random.exponential(0.3, int(random.choice([4000, 16_000, 64_000])))
    chances, passed = expit(6 * (strengths - 2)), strengths >= 1
    expected = chances[~passed].sum() / chances.sum()
    error = random.normal(0, random.choice([0.5, 1.2], p=[0.8, 0.2])) + random.normal() * (0.75 - strengths)
    included = random.random(len(chances)) < chances * np.where(passed, 1, np.exp(error))
    drawn = random.random(len(chances)) < audit.rate(strengths, 1, 0.05) * audit.weights(strengths, 1)
    papers = [
        DecidedPaper("sent" if passed[row] else "audit", included[row], passed[row], chances[row], expected)
        for row in np.flatnonzero(passed | drawn)
    ]
    return measure_recall(papers, TARGET), included[passed].sum() / included.sum()


def covers(measured: MeasuredRecall, recall: float) -> bool:
    return measured.interval[0] <= round(recall, 3) <= measured.interval[1]


def main() -> None:
    random = np.random.default_rng(1)
    results = [simulated(random) for _ in range(RUNS)]
    print(f"The 90% interval covers the true recall in {np.mean([covers(*one) for one in results]):.1%} of {RUNS} runs")
    for name, low, high in (("at least the target", TARGET, 2), ("below 0.8", 0, 0.8)):
        alerts = [measured.in_doubt for measured, recall in results if low <= recall < high]
        print(f"With a true recall {name}: {sum(alerts)} alerts in {len(alerts)} runs")


if __name__ == "__main__":
    main()
