import re

import pytest

from tests.sites import Site
from tests.web.desks import REVIEW, TRIO, client_at, papers

RETRACTED = {"doi": "10.5555/made-up", "notices": [{"kind": "retraction", "doi": "10.5555/made-up"}]}
WHEN = re.compile(r"\d\d:\d\d(:[\d.]+)?|\d{4}-\d\d-\d\d|\d\d? [A-Z][a-z]+ \d{4}")
STAGES = ("included", "excluded", "maybe", "second_vote", "unscreened")
PLACES = [
    "/",
    "/api/reviews",
    REVIEW,
    f"{REVIEW}/paper?key=in0-0",
    f"{REVIEW}/report.html",
    *(f"{REVIEW}/papers?stage={stage}" for stage in STAGES),
    *(f"{REVIEW}/export?format={format}" for format in ("ris", "csv", "jsonl")),
    *(f"/reviews/falls{page}" for page in ("", "/screen", "/settle", "/paper?key=in0-0", "/report", "/imports")),
    *(f"/reviews/falls/papers?stage={stage}" for stage in STAGES),
]


def after_ashas_vote(desk, **vote):
    records = papers(3, 4)
    records[-1] |= RETRACTED
    desk.start(records, reviewers=TRIO, screening="double")
    desk.vote("Asha", "in0-0", **vote)
    desk.site.do("review", "look-back", "falls")  # the model learns from it, and scores the others anew


def test_all_that_others_see_is_the_same_whatever_a_blind_vote_says(tmp_path):
    seen = []
    for vote in ({"decision": "include", "note": "Ideal"}, {"decision": "exclude", "reason": "Mice"}):
        with client_at(Site(tmp_path / vote["decision"])) as desk:
            after_ashas_vote(desk, **vote)
            assert "put in order" not in desk.get("/reviews/falls/screen?reviewer=Ben").text
            replies = {}
            for viewer in ("", "Ben"):
                desk.cookies["streamproc_reviewer"] = viewer
                replies |= {(viewer, place): desk.get(place).raise_for_status().text for place in PLACES[:3]}
            replies |= {place: desk.get(place).raise_for_status().text for place in PLACES}
            replies["next"] = str(desk.offer("Ben"))
        seen.append({place: WHEN.sub("WHEN", text) for place, text in replies.items()})
    assert "in0-0" in seen[0]["next"]
    for place in seen[0]:
        assert seen[0][place] == seen[1][place], place


@pytest.mark.parametrize(("viewer", "shown"), [("Asha", ["Asha"]), ("Ben", [])])
def test_a_blind_vote_shows_to_its_own_reviewer_and_to_all_after_the_second(desk, viewer, shown):
    def voters():
        return [vote["reviewer"] for vote in desk.ok("GET", f"{REVIEW}/paper", viewer, {"key": "in0-0"})["votes"]]

    after_ashas_vote(desk, decision="include")
    assert voters() == shown
    desk.vote("Carla", "in0-0", "include")
    assert voters() == ["Asha", "Carla"]
    assert [alert["kind"] for alert in desk.ok("GET", "/api/reviews", viewer)[0]["alerts"]] == ["retraction"]


@pytest.mark.parametrize(("changed", "agreed"), [("09:00:05", 1), ("09:30:00", 0)])
def test_agreement_forgives_a_slip_but_not_giving_way_to_a_vote_that_could_be_seen(desk, changed, agreed):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    votes = [("Asha", "include", "08:00:00"), ("Ben", "exclude", "09:00:00"), ("Ben", "include", changed)]
    for reviewer, decision, time in votes:
        vote = {"reviewer": reviewer, "decision": decision, "time": f"2026-01-01T{time}Z"}
        desk.site.send("decisions", {"review_id": "falls", "paper": "in0-0", **vote})
    assert desk.counts() == {"included": 1}
    assert desk.progress()["agreement"]["agreed"] == agreed


@pytest.mark.parametrize("afterwards", ["nothing", "undo", "merge"])
def test_no_score_names_a_blind_include_among_its_nearest(desk, afterwards):
    def named():
        desk.site.wait()
        shown = [
            *desk.site.rows("recommendations"),
            *desk.site.rows("score", desk.site.file(papers(1, 0, seed=2))),
            *(row["score"] for row in desk.site.rows("explain", "falls", "in1-0")),
            desk.ok("GET", f"{REVIEW}/provenance", "Ben", {"key": "in1-0"})["score"],
            desk.ok("GET", f"{REVIEW}/explanation", "Ben", {"name": "in1-0"})["score"],
        ]
        return {near["id"] for one in shown if one for near in one["reasons"]["nearest"]}

    desk.start(papers(3, 4), reviewers=TRIO, screening="double")
    for reviewer, key in (("Asha", "in0-0"), ("Asha", "in0-1"), ("Ben", "in0-1")):
        desk.vote(reviewer, key, "include")
    desk.site.do("review", "look-back", "falls")
    desk.add(papers(1, 0, seed=1))
    if afterwards == "undo":
        desk.vote("Asha", "in0-0", "undo")
    if afterwards == "merge":
        desk.site.do("merge", "falls", "in0-2", "in0-0")
    assert named() == {"in0-1"}
    if afterwards == "nothing":
        desk.vote("Ben", "in0-0", "include")
        assert named() == {"in0-0", "in0-1"}
