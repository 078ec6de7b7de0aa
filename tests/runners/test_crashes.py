"""A record that crashes a stage is set aside. An outage is never taken for one."""

import os
import sqlite3
import subprocess
import sys

import pytest

from streamproc.errors import UserError
from streamproc.runners import embedded, retraining
from streamproc.stages.score import Scorer
from tests.sites import FALLS, JANUARY, altered, eventually, filler, json_lines

CRASHES_ON_A_WORD = """
    import os
    from streamproc.stages.score import Scorer
    candidates = Scorer.candidates
    def crashing(scorer, papers):
        if any("fatal" in paper.title for paper in papers):
            {how}
        return candidates(scorer, papers)
    Scorer.candidates = crashing
"""


def papers_with_one_fatal():
    papers = [paper | {"search_of": "r"} for paper in filler(9)]
    papers[4] |= {"title": "A fatal title", "abstract": "long " * 40_000}
    return papers


def break_scoring(monkeypatch, error, when=lambda paper: "fatal" in paper.title):
    candidates = Scorer.candidates

    def crashing(scorer, papers):
        if any(map(when, papers)):
            raise error
        return candidates(scorer, papers)

    monkeypatch.setattr(Scorer, "candidates", crashing)


def test_only_the_line_that_crashes_is_set_aside_and_it_can_be_retried(laptop, monkeypatch):
    laptop.run("review", "add", "r")
    with monkeypatch.context() as broken:
        break_scoring(broken, ZeroDivisionError("a made-up bug"))
        laptop.send("papers", json_lines(papers_with_one_fatal()))
        assert len(laptop.queue("r")) == 8

    ((letter,), (alert,)) = laptop.rows("dead-letters", "list"), laptop.rows("alerts")
    assert letter["origin"].startswith("papers/0 offset ")
    assert letter["origin"].endswith(" line 5")
    assert (alert["kind"], "a made-up bug" in letter["cause"]) == ("set_aside", True)
    laptop.run("dead-letters", "retry")
    assert len(laptop.queue("r")) == 9


def test_a_vote_that_crashes_the_ledger_leaves_no_trace_and_its_neighbours_count_once(laptop, monkeypatch):
    laptop.run("review", "add", "r")
    enter = embedded.enter

    def crashing(items, *arguments):
        items = list(items)
        entry = enter(items, *arguments)
        assert "fatal" not in repr(items)
        return entry

    monkeypatch.setattr(embedded, "enter", crashing)
    votes = [{"review_id": "r", "paper": paper, "decision": "maybe"} for paper in ("a", "fatal", "b")]
    laptop.send("decisions", json_lines(votes))
    status = laptop.wait()
    assert (status["outcomes"]["decisions_applied"], status["dead_letters"], laptop.review("r")["maybe"]) == (2, 1, 2)


def test_look_back_goes_past_a_paper_that_crashes_it(laptop, monkeypatch):
    laptop.run("ingest", laptop.file([{"title": "A fatal title"}, *laptop.rows("convert", JANUARY)]))
    break_scoring(monkeypatch, ZeroDivisionError())
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    assert "j1" in laptop.queue("falls")
    assert [alert["kind"] for alert in laptop.rows("alerts")] == ["set_aside"]


def test_a_training_that_crashes_leaves_the_last_model_in_use(laptop, monkeypatch):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    monkeypatch.setattr(retraining, "retrain", lambda *_: 1 / 0)
    laptop.run("review", "set", "falls", "--title", "Falls in older people")
    laptop.run("ingest", JANUARY)
    assert "j1" in laptop.queue("falls")
    assert {alert["kind"] for alert in laptop.rows("alerts")} == {"training_failed"}


def disk_error():
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorcode = sqlite3.SQLITE_IOERR_WRITE
    return error


@pytest.mark.parametrize(
    ("error", "when"),
    [
        (OSError("No space left on device"), "fatal"),
        (disk_error(), "fatal"),
        (UserError("Cannot reach Kafka"), "fatal"),
        (ZeroDivisionError("a bug that every paper meets"), ""),
    ],
)
def test_an_outage_or_a_broken_stage_sets_nothing_aside_however_often(laptop, monkeypatch, error, when):
    laptop.run("review", "add", "r")
    laptop.send("papers", json_lines(papers_with_one_fatal()))
    with monkeypatch.context() as broken:
        break_scoring(broken, error, lambda paper: when in paper.title)
        for _ in range(5):
            with pytest.raises(type(error)):
                laptop.wait()
    assert (laptop.wait()["dead_letters"], len(laptop.queue("r"))) == (0, 9)


def test_a_record_that_kills_the_process_is_set_aside_after_three_deaths(laptop):
    laptop.run("review", "add", "r")
    papers = papers_with_one_fatal()
    laptop.send("papers", json_lines(papers[:4]), json_lines(papers[4:]))
    command = [sys.executable, *altered(CRASHES_ON_A_WORD.format(how="os._exit(9)")), "status", "--wait"]
    codes = [subprocess.run(command, env=os.environ | laptop.environment(), capture_output=True) for _ in range(4)]
    assert [run.returncode for run in codes] == [9, 9, 9, 0]
    assert len(laptop.queue("r")) == 4
    laptop.run("dead-letters", "retry")
    assert len(laptop.queue("r")) == 9


def test_a_worker_that_is_stopped_in_the_middle_of_a_record_does_not_blame_it(laptop):
    laptop.run("review", "add", "r")
    laptop.send("papers", json_lines(papers_with_one_fatal()))
    worker = laptop.start_worker(command=altered(CRASHES_ON_A_WORD.format(how="import time; time.sleep(600)")))
    count = eventually(lambda: next(laptop.settings.home.glob("*.papers.deaths"), None))
    worker.process.terminate()
    assert (worker.wait_for_exit(), count.exists()) == (0, False)


@pytest.mark.broker
def test_a_scoring_worker_outlives_a_crash_while_another_runs_the_other_stages(cluster):
    crashing = altered(CRASHES_ON_A_WORD.format(how="1 / 0"))
    scorer = cluster.start_worker(command=crashing, options=["--stages", "score"])
    others = cluster.start_worker(options=["--stages", "intake,ledger,retrain,look-back"])
    cluster.run("review", "add", "r")
    cluster.send("papers", json_lines(papers_with_one_fatal()))
    assert cluster.wait()["dead_letters"] == 1
    assert len(cluster.queue("r")) == 8
    scorer.wait_for_metrics('streamproc_alerts_total{kind="set_aside"} 1')
    assert "inbox/" not in scorer.log.read_text()
    assert " papers/" not in others.log.read_text()
