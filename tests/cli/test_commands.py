import csv
import io

import pytest

from streamproc.errors import UserError
from tests.sites import FALLS, JANUARY, MALARIA


def test_the_demo_shows_a_retrain_and_keeps_nothing(laptop):
    output = laptop.run("demo")

    assert "made up" in output
    assert "model 2 replaces model 1" in output
    assert "Tai chi and postural sway" in output.partition("5. February")[2]
    assert not laptop.options["home"].exists()


def test_a_receipt_adds_up_and_names_each_unreadable_line(laptop):
    paper = {"title": "A trial of tai chi", "doi": "10.1000/a"}
    (receipt,) = laptop.rows(
        "ingest", laptop.file([paper, b"{broken", paper | {"id": "x"}, {"id": "bare"}], "in.jsonl")
    )

    assert [receipt[name] for name in ("read", "new", "seen_before", "unreadable")] == [4, 1, 1, 2]
    origins = ["in.jsonl line 2", "in.jsonl line 4"]
    assert [problem["origin"] for problem in receipt["problems"]] == origins
    assert [letter["origin"] for letter in laptop.rows("dead-letters", "list")] == origins


def test_score_prints_every_pair_on_request_and_stores_nothing(laptop):
    laptop.run("review", "import", FALLS, MALARIA)

    pairs = laptop.rows("score", JANUARY, "--min-score", "0")
    assert len({(pair["review_id"], pair["paper"]["id"]) for pair in pairs}) == 40
    assert all(0 <= pair["score"] <= 1 for pair in pairs)
    passing = laptop.rows("score", JANUARY, "--review", "made-up-falls")
    assert laptop.rows("recommendations") == []
    laptop.run("ingest", JANUARY)
    assert {pair["paper"]["id"] for pair in passing} == laptop.queue("made-up-falls").keys()


def test_a_bad_file_keeps_no_other_review_out(laptop):
    with pytest.raises(UserError, match=r"empty\.csv"):
        laptop.run("review", "import", laptop.file([], "empty.csv"), FALLS)
    assert [review["id"] for review in laptop.rows("review", "list")] == ["made-up-falls"]


def test_an_include_outranks_its_duplicate_and_a_repeated_import_overturns_nothing(laptop):
    paper = {"title": "A trial of tai chi", "doi": "10.1000/a"}
    history = laptop.file([paper | {"id": "1", "label": 1}, paper | {"id": "2", "label": 0}], "r.jsonl")
    laptop.run("review", "import", history)
    assert (laptop.review("r")["included"], laptop.review("r")["excluded"]) == (1, 0)

    laptop.run("decide", "r", "10.1000/A", "maybe")
    version = laptop.review("r")["model_version"]
    laptop.run("review", "import", history)
    assert (laptop.review("r")["maybe"], laptop.review("r")["model_version"]) == (1, version)


def test_a_queue_is_screened_in_a_spreadsheet_and_brought_back(laptop):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    laptop.run("ingest", JANUARY)
    rows = list(csv.DictReader(io.StringIO(laptop.run("recommendations", "--format", "csv"))))
    screened = laptop.folder / "screened.csv"
    with screened.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"decision": "Include"} for row in rows if row["id"] != "j1")

    (receipt,) = laptop.rows("review", "add", "falls", "--decisions", screened)

    assert (receipt["new"], receipt["decisions"]) == (0, len(rows) - 1)
    assert list(laptop.queue("falls")) == ["j1"]


def test_a_higher_target_lowers_the_threshold_and_looks_back(laptop):
    laptop.run("review", "add", "falls", "--decisions", FALLS, "--recall-target", "0.5")
    laptop.run("ingest", JANUARY)
    strict, few = laptop.review("falls"), laptop.queue("falls")
    laptop.run("review", "set", "falls", "--recall-target", "0.99", "--criteria", "Trials in older people")

    wide = laptop.review("falls")
    assert (wide["recall_target"], wide["criteria"]) == (0.99, "Trials in older people")
    assert wide["threshold"] < strict["threshold"]
    assert laptop.queue("falls").keys() >= few.keys() | {"j1", "j2", "j3", "j4", "j5"}


def test_a_title_cannot_drive_the_terminal(laptop):
    output = laptop.run("convert", laptop.file([{"id": "1", "title": "Red \x1b[31m[bold]alert\nhere"}]))
    assert output.splitlines()[1].endswith("Red  [31m[bold]alert here")


def test_dedupe_gives_every_record_a_cluster(laptop):
    paper = {"title": "A trial of tai chi", "doi": "10.1000/a"}
    rows = laptop.rows("dedupe", laptop.file([paper | {"id": "a"}, {"id": "b"}]), laptop.file([paper | {"id": "c"}]))
    assert [(row["id"], row["cluster"]) for row in rows] == [("a", 0), ("b", 1), ("c", 0)]


def test_settings_come_from_a_file_unless_a_variable_overrides_them(laptop, monkeypatch):
    monkeypatch.chdir(laptop.folder)
    (laptop.folder / "streamproc.toml").write_text('recall_target = 0.8\nhome = "not-here"\n')
    laptop.run("review", "add", "r")
    assert laptop.review("r")["recall_target"] == 0.8
    assert not (laptop.folder / "not-here").exists()

    (laptop.folder / "streamproc.toml").write_text("recal_target = 0.8\n")
    with pytest.raises(UserError, match="recal_target"):
        laptop.run("status")


def test_a_command_tells_of_the_alerts_that_it_raises(laptop):
    paper = {"title": "A trial of tai chi", "doi": "10.1000/a"}
    laptop.run("review", "add", "falls", "--included", laptop.file([paper]))
    ingest = laptop.spawn("ingest", laptop.file([paper | {"notices": [{"kind": "retraction", "doi": "10.1000/a"}]}]))
    assert "alert: falls: An included paper was retracted" in ingest.communicate()[1]


def test_lean_scores_are_the_same_pairs_with_nothing_else(laptop):
    laptop.run("review", "import", FALLS, MALARIA)

    for options in ((), ("--min-score", "0")):
        assert laptop.rows("score", JANUARY, "--lean", *options) == [
            {"review_id": pair["review_id"], "paper": {"id": pair["paper"]["id"]}, "score": pair["score"]}
            for pair in laptop.rows("score", JANUARY, *options)
        ]
    assert (
        laptop.run("score", JANUARY, "--lean", "--format", "csv").splitlines()[0].endswith("review_id,paper_id,score")
    )
