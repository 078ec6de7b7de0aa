"""Pictures of a backtest, a comparison and a screening simulation."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from streamproc.evaluation.measures import RECALL, at_or_above, published_curve
from streamproc.evaluation.replay import Replay
from streamproc.extras import needs_extra

with needs_extra("plots", "--plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

_FOUND, _MISSED, _GUIDE = "#0b6f8a", "#d9722b", "#7b8790"
_LOWEST_RECALL = 0.7


def backtest_plot(replay: Replay) -> Figure:
    trial = replay.trial
    cut = f"trained on papers before {trial.cut.day}" if trial.cut.day else "cut at random"
    title = f"{trial.review.id}, {cut}: found {replay.sent(replay.includes):,} of {len(replay.includes):,} includes"
    figure, (left, right) = _figure(title, panels=2)

    years = [str(paper.year or paper.date[:4] or "no date") for paper in trial.includes]
    names, everything = sorted(set(years)), Counter(years)
    missed = Counter(year for year, score in zip(years, replay.includes, strict=True) if score < replay.threshold)
    found = [everything[name] - missed[name] for name in names]
    left.bar(names, found, color=_FOUND, label="found")
    left.bar(names, [missed[name] for name in names], bottom=found, color=_MISSED, label="missed")
    left.set(xlabel="Year of publication", ylabel="Includes replayed", ylim=(0, 1.18 * max(everything.values())))
    left.set_xticks(names[:: len(names) // 9 + 1])
    left.yaxis.set_major_locator(MaxNLocator(integer=True))
    left.legend(frameon=False, ncols=2, loc="upper right")

    others, unit = (replay.stream, "other papers") if len(replay.stream) else (replay.excludes, "later excludes")
    thresholds = np.unique([np.inf, 0, replay.threshold, *replay.includes[replay.includes >= 0]])[::-1]
    cost = 1_000 * at_or_above(others, thresholds) / max(len(others), 1)
    recall = at_or_above(replay.includes, thresholds) / len(replay.includes)
    chosen = thresholds == replay.threshold
    right.step(cost, recall, where="post", color=_FOUND, label="at other thresholds")
    right.plot(cost[chosen], recall[chosen], "o", color=_MISSED, label="at the model's threshold", clip_on=False)
    right.axhline(replay.settings.recall_target, color=_GUIDE, linestyle=":", label="recall target")
    _cost_and_recall(right, f"Sent for each 1,000 {unit}", "Recall")
    right.legend(frameon=False, loc="lower right")
    return figure


def comparison_plot(compared: Mapping[str, Sequence[Replay]]) -> Figure:
    figure, (left, right) = _figure("Models trained before each review's cut, and scored on what came after", panels=2)
    for name, replays in compared.items():
        recall, precision = published_curve(replays) or (np.zeros(0), np.zeros(0))
        [line] = left.plot(
            recall[recall >= _LOWEST_RECALL], precision[recall >= _LOWEST_RECALL], ".-", ms=2, label=name
        )
        points = [(one.sent_per_thousand, one.recall) for one in replays if one.sent_per_thousand is not None]
        cost, recall = np.reshape(points, (-1, 2)).T
        right.scatter(cost, recall, s=18, alpha=0.65, color=line.get_color(), clip_on=False)
    left.axvline(RECALL, color=_GUIDE, linestyle=":")
    left.set(xlabel="Recall", ylabel="Precision, by the published protocol", xlim=(_LOWEST_RECALL, 1.003))
    left.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    left.legend(frameon=False, loc="lower left")
    _cost_and_recall(right, "Sent for each 1,000 other papers", "Recall of each review, at its own threshold")
    return figure


def simulation_plot(name: str, labels: Sequence[bool]) -> Figure:
    """`labels` are in screening order, without the two that were given."""
    includes = sum(labels)
    figure, (axes,) = _figure(
        f"{name}: {includes:,} includes among {len(labels):,} papers, after the first two", panels=1
    )
    axes.step(range(len(labels) + 1), np.cumsum([0, *labels]), where="post", color=_FOUND, label="best first")
    axes.plot([0, len(labels)], [0, includes], color=_GUIDE, linestyle="--", label="in random order")
    axes.axhline(RECALL * includes, color=_GUIDE, linestyle=":", label="95% recall")
    axes.set(xlabel="Papers screened", ylabel="Includes found", xlim=(0, len(labels)), ylim=(0, 1.03 * includes))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, loc="lower right")
    return figure


def _figure(title: str, panels: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(3 + 4 * panels, 4.4), dpi=140, layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    all_axes = [figure.add_subplot(1, panels, panel + 1, axisbelow=True) for panel in range(panels)]
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6eaed")
    return figure, all_axes


def _cost_and_recall(axes: Axes, cost: str, recall: str) -> None:
    axes.set_xscale("symlog", linthresh=1, linscale=0.4)
    axes.set(xlabel=cost, ylabel=recall, xlim=(0, 1_000), ylim=(0, 1.03))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
