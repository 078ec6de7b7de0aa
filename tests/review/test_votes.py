"""Votes, teams and settings over time, as the desk and the commands show them."""

import csv
import io
import re
from datetime import UTC, datetime

import lxml.html
import pytest

from streamproc.events.decision import Decision
from streamproc.events.inbox import Decided, Revised
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.tagged import tag
from streamproc.stages.ledger import enter
from streamproc.web.accounts import Accounts
from tests.report.test_report import words
from tests.sites import JANUARY, json_lines
from tests.web.desks import REVIEW, TRIO, client_at, papers

KEY = "in0-0"


@pytest.fixture
def desk(laptop):
    with client_at(laptop) as client:
        yield client


def sheet(desk, reviewer=None):
    return desk.ok("GET", f"{REVIEW}/paper", reviewer, {"key": KEY})


def set_team(desk, **team):
    desk.ok("PUT", f"{REVIEW}/team", json=team)


def test_a_first_vote_awaits_a_second_everywhere(desk):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", KEY, "exclude", note="Hidden")
    site = desk.site

    [row] = site.rows("export", "falls")
    assert (row["stage"], "Hidden" in str(row), "decision" in row) == ("second_vote", False, False)
    assert (list(site.queue("falls")), site.review("falls")["excluded"], site.counts("falls")["screened"]) == (
        [KEY],
        0,
        0,
    )
    assert site.rows("export", "falls", "--reviewer", "Asha")[0]["votes"][0]["note"] == "Hidden"
    desk.vote("Asha", KEY, "undo")
    assert sheet(desk, "Ben")["history"] == []


def test_a_note_survives_an_undo_a_new_reason_and_a_last_word(desk):
    desk.start(papers(1, 0))
    desk.vote("Asha", KEY, "exclude", reason="Language", note="First thought")
    desk.vote("Asha", KEY, "undo")
    desk.vote("Asha", KEY, "maybe", note="Second thought")
    desk.vote("Asha", KEY, "include", settles=True)

    shown = [desk.get("/reviews/falls/paper", params={"key": KEY}).text]
    shown += (desk.site.run("export", "falls", "--format", format) for format in ("csv", "ris", "jsonl"))
    assert all("First thought" in one and "Second thought" in one for one in shown)


def test_a_vote_that_was_cast_after_seeing_another_is_left_out_of_kappa(desk):
    desk.start(papers(2, 2), reviewers=TRIO, check_share=0)
    keys = desk.screen("Asha")
    set_team(desk, reviewers=TRIO, screening="double")
    for key in keys:
        desk.vote("Ben", key, "include" if key.startswith("in") else "exclude")
    assert (desk.progress()["agreement"]["papers"], desk.counts()) == (0, {"included": 2, "excluded": 2})


def test_double_screening_hides_votes_before_the_second_reviewer_joins(desk):
    desk.start(papers(1, 0), reviewers=["Asha"], screening="double")
    desk.vote("Asha", KEY, "include")
    assert (sheet(desk, "Ben")["stage"], sheet(desk, "Ben")["votes"]) == ("second_vote", [])

    set_team(desk, reviewers=["Asha"])
    set_team(desk, reviewers=TRIO, screening="double")
    assert sheet(desk, "Ben")["stage"] == "included"


def test_a_stop_and_its_counts_stand_when_the_team_changes(desk):
    desk.start(papers(40, 50), title="Balance exercise prevented falls", reviewers=["Asha"])
    for number, paper in enumerate(papers(40, 50)[::-1][:85]):
        desk.vote("Asha", paper["id"], "include" if number < 40 else "exclude")
    desk.ok("PUT", f"{REVIEW}/stop", "Asha", json={"first": desk.progress()["batches"][0]["first"], "stopped": True})
    before = desk.counts(), desk.progress()["batches"]

    set_team(desk, reviewers=TRIO, screening="double", stop_recall=0.999)

    assert (desk.counts(), desk.progress()["batches"]) == before
    assert "was met" in words(desk.site.run("report", "falls"))


def test_a_third_reviewers_word_stands_whatever_the_disputants_do_next(desk):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", KEY, "include")
    desk.vote("Ben", KEY, "exclude")
    ballot = {"key": KEY, "decision": "include", "settles": True}
    assert desk.post(f"{REVIEW}/votes?reviewer=Asha", json=ballot).status_code == 403
    desk.vote("Carla", KEY, "exclude", settles=True)

    desk.vote("Asha", KEY, "undo")
    assert desk.post(f"{REVIEW}/votes?reviewer=Asha", json=ballot).status_code == 403
    desk.vote("Asha", KEY, "include")
    desk.site.send(
        "decisions", {"review_id": "falls", "paper": KEY, "reviewer": "Asha", "decision": "include", "settles": True}
    )
    assert sheet(desk)["stage"] == "excluded"


def test_a_corrected_name_is_the_same_person(desk):
    desk.start(papers(2, 0), reviewers=["Ahsa", "Ben"], screening="double")
    desk.vote("Ahsa", KEY, "include")
    set_team(desk, reviewers=["Asha", "Ben"], screening="double")
    desk.vote("Ahsa", "in0-1", "include")  # from a page that was still open
    assert [(duty["reviewer"], duty["second_votes"]) for duty in desk.progress()["duties"]] == [("Asha", 0), ("Ben", 2)]


def test_a_removed_users_conflicts_pass_to_the_others(desk):
    Accounts(desk.site.settings.home).set_password("Carla", "a made-up password")
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", KEY, "include")
    desk.vote("Ben", KEY, "exclude")
    assert desk.next("Asha", "settle") is None
    desk.site.run("user", "remove", "Carla")
    assert desk.next("Asha", "settle") == KEY


def test_two_forms_that_were_open_at_once_keep_both_changes_or_warn(desk):
    desk.start(papers(1, 0), title="Falls", reviewers=["Asha"])
    forms = [lxml.html.fromstring(desk.get("/reviews/falls/settings").text).xpath("//main//form")[0] for _ in range(3)]

    def save(form, **changes):
        return desk.post(form.action, data=dict(form.form_values()) | changes)

    save(forms[0], criteria="Trials only", reviewers="Asha\r\nBen")
    save(forms[1], screening="double", reviewers="Asha\r\nCarla")
    refused = save(forms[2], criteria="Any design")

    saved = desk.progress()
    assert (saved["criteria"], saved["team"]["screening"], sorted(saved["team"]["reviewers"])) == (
        "Trials only",
        "double",
        TRIO,
    )
    assert (refused.status_code, "Any design" in refused.text, "Trials only" in refused.text) == (409, True, True)


def test_the_report_gives_each_period_its_own_target_and_criteria(laptop):
    laptop.run("review", "add", "falls", "--title", "Exercise to prevent falls", "--criteria", "Trials only")
    laptop.run("ingest", JANUARY)
    laptop.run("review", "set", "falls", "--recall-target", "0.8", "--criteria", "Any design")
    said = words(laptop.run("report", "falls"))
    assert all(phrase in said for phrase in ("95%", "80%", "Trials only", "Any design"))


def test_a_vote_dated_in_the_future_can_be_corrected(site):
    site.do("review", "add", "r")
    vote = {"review_id": "r", "paper": {"id": "p", "title": "Tai chi"}, "reviewer": "Asha"}
    site.send("decisions", vote | {"decision": "exclude", "time": "2999-01-01T00:00:00Z"})
    site.wait()
    site.do("decide", "r", "p", "include", "--reviewer", "Asha")
    assert site.rows("export", "r")[0]["stage"] == "included"


@pytest.mark.parametrize("different", ["reviewer", "paper"])
def test_many_votes_on_one_paper_are_written_once(laptop, different):
    def written(votes):
        now, review_id = datetime.now(UTC), f"r{votes}"
        items = [Revised(review=Review(id=review_id))]
        for number in map(str, range(votes)):
            paper = Paper(id="p", title="Tai chi for older adults", url=number if different == "paper" else "")
            fields = {"id": number, "time": now, "reviewer": number if different == "reviewer" else ""}
            items.append(Decided(decision=Decision(review_id=review_id, paper=paper, decision="include", **fields)))
        with laptop.runner() as runner, runner.store.db.transaction():
            return sum(len(tag(change)) for change in enter(items, runner.store.partition(0), now).changes)

    assert written(600) < 11 * written(60)


def test_a_conflict_is_exported_as_one_and_comes_back_as_one(desk):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", KEY, "include")
    desk.vote("Ben", KEY, "exclude")
    exported = desk.site.run("export", "falls", "--format", "csv")
    assert next(csv.DictReader(io.StringIO(exported)))["decision"] == "conflict"
    (file := desk.site.folder / "back.csv").write_text(exported)
    desk.site.run("review", "add", "copy", "--decisions", file)
    assert desk.site.review("copy")["conflict"] == 1


def test_a_restart_forgets_neither_who_holds_a_paper_nor_their_last_vote(laptop):
    with client_at(laptop) as desk:
        desk.start(papers(2, 2))
        [voted], held = desk.screen("Asha", most=1), desk.next("Asha")
    with client_at(laptop) as desk:
        assert desk.next("Ben") != held == desk.next("Asha")
        assert f"key={voted}" in desk.get("/reviews/falls/screen?reviewer=Asha").text


def test_a_full_text_has_its_own_votes_and_models_learn_from_the_abstracts(laptop):
    laptop.run("review", "add", "r", "--full-text", "--included", laptop.file(papers(1, 0, seed=1)))
    laptop.run("ingest", "--review", "r", laptop.file(papers(4, 1)))
    laptop.send(
        "decisions", json_lines({"review_id": "r", "paper": f"in0-{n}", "decision": "include"} for n in range(4))
    )
    for number, verdict in enumerate(["include", "exclude", "not-retrieved"]):
        laptop.run("decide", "r", f"in0-{number}", verdict, "--phase", "full-text", "--reason", "Wrong outcome")

    counts = laptop.counts("r")
    names = ("previous", "screened", "sought", "not_retrieved", "assessed", "excluded_full_text", "included")
    assert [counts[name] for name in names] == [1, 4, 4, 1, 2, 1, 1]
    with laptop.runner() as runner:
        assert len(runner.store.ledgers.papers("r", "included")) == 5


@pytest.mark.parametrize("first", ["", "Asha"])
def test_a_vote_without_a_name_is_never_one_of_two_reviewers(desk, first):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    for reviewer in (first, "" if first else "Asha"):
        desk.site.do("decide", "falls", KEY, "include", "--reviewer", reviewer)
    assert (desk.counts(), desk.site.counts("falls")["screened"]) == ({"second_vote": 1}, 0)
    assert (desk.next("Asha"), desk.screen("Ben")) == (None, [KEY])
    assert desk.counts() == {"included": 1}


def awaiting_its_full_text(desk):
    desk.start(papers(1, 0))
    desk.site.do("review", "set", "falls", "--full-text")
    desk.vote("Asha", KEY, "include")


@pytest.mark.parametrize("format", ["csv", "jsonl", "ris"])
def test_an_export_gives_the_decision_of_the_phase_that_a_paper_is_in(desk, format):
    def exported():
        (file := desk.site.folder / f"out.{format}").write_text(desk.site.run("export", "falls", "--format", format))
        votes = [(vote["reviewer"], vote["decision"]) for vote in desk.site.rows("convert", file)[0]["votes"]]
        said = re.findall(r'ASReview_(\w+)|"decision":"(\w*)","votes"|^in0-0,[^,]*,(\w*),', file.read_text(), re.M)
        return "".join(map("".join, said)).replace("irrelevant", "exclude").replace("relevant", "include"), votes

    awaiting_its_full_text(desk)
    assert exported() == ("", [("Asha", "include")])
    desk.vote("Asha", KEY, "include", phase="full-text")
    assert exported()[0] == "include"
    desk.vote("Asha", KEY, "exclude")
    assert exported() == ("exclude", [("Asha", "exclude"), ("Asha", "include")])


def test_a_decision_that_is_typed_into_an_export_is_in_the_phase_of_its_row(desk):
    awaiting_its_full_text(desk)
    [row] = desk.site.rows("export", "falls")
    desk.site.do("review", "add", "falls", "--decisions", desk.site.file([row | {"decision": "include"}]))
    assert (sheet(desk)["phase"], sheet(desk)["stage"]) == ("full-text", "included")


@pytest.mark.parametrize("columns", [("id", "title", "phase"), ("id", "title", "phase", "votes")])
def test_a_full_text_that_a_file_excludes_is_excluded_in_a_review_that_had_no_such_phase(desk, columns):
    awaiting_its_full_text(desk)
    [row] = desk.site.rows("export", "falls")
    file = desk.site.file([{name: row[name] for name in columns} | {"decision": "exclude", "reason": "Mice"}])
    said = desk.site.spawn("review", "add", "moved", "--decisions", file).communicate()
    assert "the review has a full-text phase" in "".join(said)
    [moved] = desk.site.rows("export", "moved")
    assert (moved["phase"], moved["stage"], moved["votes"][-1]["reason"]) == ("full-text", "excluded", "Mice")

    desk.site.do("review", "set", "moved", "--no-full-text")
    desk.site.do("review", "add", "moved", "--decisions", file)
    assert desk.site.rows("export", "moved")[0]["phase"] == "abstract"


def test_a_reviewer_whose_name_is_typed_in_another_case_is_not_a_second_reviewer(laptop):
    laptop.run("review", "add", "r")
    laptop.run("review", "team", "r", "--add", "ann", "--add", "ben", "--screening", "double")
    laptop.run("ingest", laptop.file([{"id": "p", "title": "Falls"}]), "--review", "r")
    for name in ("ann", "Ann"):
        laptop.run("decide", "r", "p", "exclude", "--reviewer", name)
    assert laptop.rows("export", "r")[0]["stage"] == "second_vote"


def test_a_full_text_is_excluded_without_a_reason_only_by_a_command_which_says_so(desk):
    awaiting_its_full_text(desk)
    for path, fields in (
        ("votes", {"key": KEY, "decision": "exclude"}),
        ("bulk", {"keys": [KEY], "action": "exclude"}),
    ):
        reply = desk.post(f"{REVIEW}/{path}?reviewer=Asha", json=fields | {"phase": "full-text", "reason": " "})
        assert (reply.status_code, "Choose a reason" in reply.text) == (400, True)
    exclude = ("decide", "falls", KEY, "exclude", "--phase", "full-text")
    assert "--reason" in desk.site.spawn(*exclude).communicate()[1]
    assert "No reason given" in desk.site.run("report", "falls")
    desk.site.do(*exclude, "--reason", "Mice")
    assert "No reason given" not in desk.site.run("report", "falls")
