"""The figures by which models are compared."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from streamproc.evaluation.replay import Replay, Scores

RECALL = 0.95
NEGATIVES_PER_POSITIVE = 10


def summary(replays: Sequence[Replay]) -> dict[str, float | None]:
    """Recall and reading cost are means over the reviews; the counts are sums."""
    loads = [load for replay in replays if (load := replay.sent_per_thousand) is not None]
    return {
        "includes": sum(len(replay.includes) for replay in replays),
        "missed": sum(len(replay.includes) - replay.sent(replay.includes) for replay in replays),
        "recall": fmean(replay.recall for replay in replays),
        "excludes_sent": sum(replay.sent(replay.excludes) for replay in replays),
        "sent_per_thousand": fmean(loads) if loads else None,
        "precision_at_95": published_precision(replays),
    }


def published_precision(replays: Sequence[Replay]) -> float | None:
    """The best precision at 95% recall or more, on `published_curve`."""
    curve = published_curve(replays)
    return None if curve is None else float(curve[1][curve[0] >= RECALL].max())


def published_curve(replays: Sequence[Replay]) -> tuple[Scores, Scores] | None:
    """Recall and precision under one threshold for all reviews, by the protocol published for ContReview.

    Each include stands against ten negatives: five from other reviews' includes, and five random papers. Every
    possible negative is weighted in, so no draw adds noise. A review that lacks either kind takes no part.
    """
    replays = [replay for replay in replays if len(replay.random) and len(replay.elsewhere)]
    if not replays:
        return None
    positives = np.concatenate([replay.includes for replay in replays])
    thresholds = np.unique(positives)[::-1]
    true = at_or_above(positives, thresholds)
    false = sum(
        at_or_above(negatives, thresholds) / len(negatives) * len(replay.includes) * NEGATIVES_PER_POSITIVE / 2
        for replay in replays
        for negatives in (replay.elsewhere, replay.random)
    )
    return true / len(positives), true / (true + false)


def at_or_above(scores: Scores, thresholds: Scores) -> Scores:
    """How many of the scores pass each threshold."""
    return (len(scores) - np.sort(scores).searchsorted(thresholds)).astype(np.float64)
