"""One backtest in words and in rows, with all that a reader needs to judge it."""

from collections.abc import Mapping, Sequence

from streamproc.evaluation.replay import Trial
from streamproc.evaluation.rounds import Backtest, Lived
from streamproc.events.paper import Notice
from streamproc.learning.thresholds import share_interval
from streamproc.wording import warnings_in

Notices = Mapping[str, Sequence[Notice]]
"""Those that stand against papers, by their ids."""

_ENOUGH_BACKGROUND = 500
_THIN_BACKGROUND = "few other papers predate the cut, so a live model may send less. Give older ones with --stream"


def account(backtest: Backtest) -> dict[str, str]:
    lived = backtest.chosen
    trial, settings = lived.trial, lived.settings
    learnt = f"{len(trial.evidence.includes):,} includes and {len(trial.evidence.excludes):,} excludes"
    question = ", and today's title and criteria" if trial.review.title or trial.review.criteria else ""
    return {
        "review": trial.review.id,
        "model": f"{settings.model}, for {100 * settings.recall_target:g}% recall",
        "cut": f"published before {trial.cut.day}" if trial.cut.day else "at random, since no date parts the includes",
        "learnt from": f"{learnt}, against {len(trial.background):,} other papers, all from before the cut{question}",
        "replayed": f"in {lived.rounds} rounds, learning after each only from the papers that it would have been sent",
        "undated": _undated(trial),
        "found": _share_found(lived.found, len(trial.includes), "later includes"),
        "found by the model": _found_by_model(lived),
        "also sent": f"{lived.excludes_sent:,} of {len(trial.excludes):,} later excludes",
        "reading cost": _reading_cost(lived, backtest.stream),
        "caution": _THIN_BACKGROUND if len(trial.background) < _ENOUGH_BACKGROUND else "",
        "note": lived.outlook.caveat,
    }


def curve_rows(backtest: Backtest) -> list[dict[str, object]]:
    """Recall against reading, one row for each target."""
    return [
        {
            "recall_target": lived.settings.recall_target,
            "recall": lived.recall,
            "missed": len(lived.missed),
            "reading": lived.reading,
            "sent_per_thousand": lived.sent_per_thousand,
        }
        for lived in backtest.curve
    ]


def missed_rows(lived: Lived, notices: Notices) -> list[dict[str, object]]:
    return [
        {
            "missed": paper.id,
            "year": paper.year,
            "round": number,
            "score": score,
            "threshold": threshold,
            "warnings": warnings_in(notices.get(paper.id, ())),
            "title": paper.title,
        }
        for paper, score, threshold, number in lived.missed
    ]


def trial_row(trial: Trial) -> dict[str, object]:
    return {
        "review": trial.review.id,
        "cut": str(trial.cut.day or "random"),
        "learnt": len(trial.evidence.includes),
        "undated": sum(trial.unplaced),
        "includes": len(trial.includes),
        "excludes": len(trial.excludes),
    }


def backtest_row(backtest: Backtest) -> dict[str, object]:
    """The figures of `account`."""
    lived = backtest.chosen
    found, independent = lived.independent
    return trial_row(lived.trial) | {
        "rounds": lived.rounds,
        "missed": len(lived.missed),
        "recall": lived.recall,
        "found_by_model": len(lived.trial.includes) - independent,
        "independent_recall": found / independent if independent else None,
        "excludes_sent": lived.excludes_sent,
        "sent_per_thousand": lived.sent_per_thousand,
        "stream": lived.stream,
        "stream_source": backtest.stream,
    }


def figures(backtest: Backtest, notices: Notices) -> dict[str, object]:
    """All of it, for a program to read."""
    return backtest_row(backtest) | {
        "missed_papers": missed_rows(backtest.chosen, notices),
        "curve": curve_rows(backtest),
    }


def _share_found(found: int, total: int, what: str) -> str:
    low, high = share_interval(found, total)
    return f"{found:,} of {total:,} {what}: recall {found / total:.0%} (90% interval: {low:.0%} to {high:.0%})"


def _found_by_model(lived: Lived) -> str:
    (found, independent), total = lived.independent, len(lived.trial.includes)
    if independent == total:
        return f"0 of these {total:,} includes had been sent to the review by its model, so all are a fair test"
    flattering = (
        f"{total - independent:,} of these {total:,} includes are in the review because its model sent them, "
        "so the recall above cannot show what the model missed"
    )
    if not independent:
        return f"{flattering}. See the measured recall in `streamproc review show`"
    return f"{flattering}. It finds {_share_found(found, independent, 'that came another way')}"


def _undated(trial: Trial) -> str:
    includes, excludes = trial.unplaced
    if trial.cut.day is None:
        return "dates played no part, so a topic that drifts will do worse than this"
    if not includes + excludes:
        return "none"
    return (
        f"{includes:,} includes and {excludes:,} excludes could be on either side, so were neither learnt nor replayed"
    )


def _reading_cost(lived: Lived, stream: str) -> str:
    if lived.sent_per_thousand is None:
        return "not measured: there are no other papers from after the cut. Give some with --stream"
    return (
        f"{lived.sent_per_thousand:.1f} for each 1,000: {lived.stream_sent:,} of {lived.stream:,} "
        f"later or undated papers from {stream}"
    )
