"""Pictures of a backtest, a comparison and a screening simulation."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from streamproc.evaluation.measures import RECALL, published_curve
from streamproc.evaluation.replay import Replay
from streamproc.evaluation.rounds import Backtest
from streamproc.events.paper import Paper
from streamproc.extras import needs_extra

with needs_extra("plots", "--plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

_FOUND, _MISSED, _GUIDE = "#0b6f8a", "#d9722b", "#7b8790"
_LOWEST_RECALL = 0.7


def backtest_plot(backtest: Backtest) -> Figure:
    lived = backtest.chosen
    trial = lived.trial
    cut = f"replayed from {trial.cut.day}" if trial.cut.day else "cut at random"
    title = f"{trial.review.id}, {cut}: found {lived.found:,} of {len(trial.includes):,} includes"
    figure, (left, right) = _figure(title, panels=2)

    everything, missed = Counter(map(_year, trial.includes)), Counter(_year(miss.paper) for miss in lived.missed)
    names = sorted(everything)
    found = [everything[name] - missed[name] for name in names]
    left.bar(names, found, color=_FOUND, label="found")
    left.bar(names, [missed[name] for name in names], bottom=found, color=_MISSED, label="missed")
    left.set(xlabel="Year of publication", ylabel="Includes replayed", ylim=(0, 1.18 * max(everything.values())))
    left.set_xticks(names[:: len(names) // 9 + 1])
    left.yaxis.set_major_locator(MaxNLocator(integer=True))
    left.legend(frameon=False, ncols=2, loc="upper right")

    points = [((one.sent_per_thousand or 0) if lived.stream else one.reading, one.recall) for one in backtest.curve]
    right.plot(*zip(*points, strict=True), "o-", color=_FOUND, label="at each recall target", clip_on=False)
    targets: defaultdict[tuple[float, float], list[str]] = defaultdict(list)
    for point, one in zip(points, backtest.curve, strict=True):
        targets[point].append(f"{100 * one.settings.recall_target:g}%")
        if one is lived:
            right.plot(*point, "o", color=_MISSED, label="at this target", clip_on=False, zorder=3)
    for place, (point, labels) in enumerate(targets.items()):
        right.annotate(", ".join(labels), point, xytext=(4, -13 - 11 * (place % 2)), textcoords="offset points", size=8)
    if lived.stream:
        _cost_and_recall(right, "Reading: sent for each 1,000 other papers", "Recall")
    else:
        right.set(xlabel="Reading: the review's later papers that are sent", ylabel="Recall", xlim=0, ylim=(0, 1.03))
        right.yaxis.set_major_formatter(PercentFormatter(1))
    right.legend(frameon=False, loc="lower right")
    return figure


def _year(paper: Paper) -> str:
    return str(paper.year or paper.date[:4] or "no date")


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
