"""A training's results as flat rows, for tables and files."""

from typing import Any

from streamproc.jobs.triage.events import TriageReport


def group_rows(report: TriageReport) -> list[dict[str, Any]]:
    """One row a group: the recipe that won, its precision at the minimum recall, and the thresholds."""
    return [
        {"group": group.group, "papers": group.papers, "min_recall": group.min_recall}
        | next(trial for trial in group.trials if trial.chosen).model_dump(exclude={"chosen"})
        | group.thresholds.model_dump()
        | {"note": group.note}
        for group in report.groups
    ]


def trial_rows(report: TriageReport) -> list[dict[str, Any]]:
    """One row for each group and recipe."""
    return [
        {"group": group.group, "min_recall": group.min_recall} | trial.model_dump()
        for group in report.groups
        for trial in group.trials
    ]
