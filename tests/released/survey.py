"""All that a user can see of the installation that `make.py` builds, on the day that it was built."""

from datetime import UTC, datetime
from unittest.mock import patch

from streamproc.events.team import Team
from streamproc.events.wire import plain
from tests.jobs.made_up import paper
from tests.sites import FEBRUARY

DAY = datetime(2027, 1, 4, tzinfo=UTC)


def on_that_day():
    """Later, papers would expire and models be rebuilt, as they should."""
    return patch("streamproc.runners.runner.datetime", **{"now.return_value": DAY})


def survey(site):
    status, new = site.wait(), site.file([paper(950, funding="The Made-up Trust paid.")])
    with site.runner() as runner:
        teams = [plain(review.team) for review in runner.store.ledgers.reviews() if review.team != Team()]
    seen = {
        " ".join(str(getattr(word, "suffix", word)) for word in command): site.rows(*command)
        for command in (
            ("review", "list"),
            ("recommendations",),
            ("export", "falls"),
            ("duplicates", "falls"),
            ("review", "versions", "falls"),
            ("alerts",),
            ("dead-letters", "list"),
            ("feed", "list"),
            ("score", FEBRUARY),
            ("triage", "score", new),
            ("grants", "link", new, "--top", 1),
            ("collections", "recommend", "--user", "u1"),
        )
    }
    for review in (row["id"] for row in seen["review list"]):
        seen[f"review {review}"] = {
            "counts": site.counts(review),
            "papers": site.rows("export", review, "--reviewer", "Ada"),
            "sources": site.rows("source", "list", review),
            "studies": site.rows("study", "list", review),
        }
    return seen | {
        "teams": teams,
        "users": site.run("user", "list").split(),
        "frozen report": site.run("report", "falls", "--version", 1),
        "retained papers": sorted(one["id"] for one in site.topic("papers")),
        "parked": [[one["review_id"], one["number"]] for one in status["parked"]],
    }
