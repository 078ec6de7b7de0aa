"""What a team sees at the desk of the installation in `1/team/`, in requests that release 0.1.0 also answers."""

from tests.jobs.made_up import paper
from tests.web.desks import client_at

STAGES = ("unscreened", "second_vote", "conflict", "maybe", "included", "excluded", "set_aside")


def team_survey(site):
    seen = {}
    with client_at(site) as desk:
        for review in ("falls", "malaria"):
            path = f"/api/reviews/{review}"
            sheets = [one for stage in STAGES for one in desk.ok("GET", f"{path}/papers", "Asha", {"stage": stage})]
            progress = desk.ok("GET", path)
            seen[review] = {
                "papers": {
                    sheet["key"]: {
                        "title": sheet["paper"].get("title"),
                        "stage": sheet["stage"],
                        "votes": [[one[name] for name in ("reviewer", "decision", "note")] for one in sheet["votes"]],
                    }
                    for sheet in sheets
                },
                "count": len(sheets),
                "team": progress["team"],
                "agreement": progress["agreement"],
                "stopped by": [batch["stop"]["reviewer"] for batch in progress["batches"] if batch["stop"]],
            }
    return seen | {
        "feeds": [row["feed"]["query"] for row in site.rows("feed", "list")],
        "frozen report": site.run("report", "falls", "--version", 1),
        "triage": [row["paper"]["id"] for row in site.rows("triage", "score", site.file([paper(950)]))],
    }
