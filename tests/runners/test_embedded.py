import json
import os
import signal
import sqlite3
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from threading import Thread

import pytest

from streamproc.desk.papers import decide
from streamproc.events.decision import Decision
from streamproc.events.inbox import Decided
from streamproc.events.paper import Paper
from streamproc.runners.runner import Observer
from tests.sites import FALLS, JANUARY, MALARIA, altered, eventually, filler


def later(**span):
    return lambda: datetime.now(UTC) + timedelta(**span)


def test_one_label_brings_a_model_once_it_has_waited_and_so_does_a_month(laptop):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    laptop.run("ingest", JANUARY)
    with laptop.runner() as runner:
        decide(runner, "falls", "j1", decision="include")

    versions = []
    for clock in (later(minutes=59), later(minutes=61), later(days=29), later(days=31)):
        with laptop.runner(clock=clock) as runner:
            runner.settle()
            versions.append(runner.store.models.cards()["falls"].version)
    assert versions == [1, 2, 2, 3]


def test_look_back_reaches_as_far_as_the_retention(laptop):
    laptop.run("ingest", JANUARY)
    with laptop.runner(clock=later(days=89)) as runner:
        runner.settle()
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    with laptop.runner(clock=later(days=91)) as runner:
        runner.settle()
    laptop.run("review", "add", "malaria", "--decisions", MALARIA)

    assert "j1" in laptop.queue("falls")
    assert laptop.queue("malaria") == {}


def test_an_import_fills_the_background_and_retrains_before_it_scores(laptop):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    laptop.run("ingest", JANUARY, laptop.file(filler(300)))

    assert laptop.wait()["background"] == 320
    assert {offer["model_version"] for offer in laptop.queue("falls").values()} == {2}


def test_the_background_does_not_depend_on_order_or_repeats(laptop, tmp_path):
    papers = filler(5600)
    laptop.run("ingest", laptop.file(papers))
    laptop.run("--home", tmp_path / "other", "ingest", laptop.file(papers[:2000:-1]))
    laptop.run("--home", tmp_path / "other", "ingest", laptop.file(papers[:3000]))

    def sample(home):
        laptop.options["home"] = home
        with laptop.runner() as runner:
            return [paper.id for paper in runner.store.background.papers()]

    first = sample(laptop.options["home"])
    assert len(first) == 5000
    assert first == sample(tmp_path / "other")


KILLED_IN_THE_THIRD_BATCH = """
    import itertools, os, signal
    from streamproc.runners.embedded import EmbeddedRunner
    from streamproc.store import database

    database._SHORTEST_SECONDS = database._LONGEST_SECONDS = 0  # every batch is committed, however fast the machine
    score, batches = EmbeddedRunner._score, itertools.count(1)

    def score_and_die(runner, records):
        score(runner, records)
        if next(batches) == 3:
            os.kill(os.getpid(), signal.SIGKILL)

    EmbeddedRunner._score = score_and_die
"""


def test_a_kill_in_mid_stream_loses_and_repeats_nothing(laptop):
    laptop.run("review", "add", "r")
    ingest = [sys.executable, *altered(KILLED_IN_THE_THIRD_BATCH), "ingest", laptop.file(filler(5000)), "--review", "r"]
    assert subprocess.run(ingest, env=os.environ | laptop.environment(), check=False).returncode == -signal.SIGKILL
    with laptop.runner() as runner:
        assert 0 < runner.store.ledgers.outcomes()["papers_scored"] < 5000

    offers = laptop.rows("recommendations")
    assert len(offers) == len({offer["id"] for offer in offers}) == 5000
    assert laptop.wait()["outcomes"]["papers_scored"] == 5000


def test_commands_at_once_on_a_new_home_all_succeed(laptop):
    processes = [
        laptop.spawn("review", "add", "falls", "--decisions", FALLS),
        laptop.spawn("ingest", JANUARY),
        laptop.spawn("review", "add", "malaria", "--decisions", MALARIA),
    ]
    errors = [process.communicate()[1] for process in processes]

    assert [process.returncode for process in processes] == [0, 0, 0], errors
    assert "j1" in laptop.queue("falls")
    assert "j8" in laptop.queue("malaria")


def test_a_worker_does_what_others_publish_and_stops_on_sigterm(laptop):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    worker = laptop.start_worker().wait_until_ready()
    laptop.send("papers", *filler(3))

    worker.wait_for_metrics('streamproc_papers_total{outcome="scored"} 3.0')
    worker.process.terminate()
    assert worker.process.wait() == 0
    assert json.loads(worker.log.read_text().splitlines()[-1])["message"] == "Stopped"


def test_scoring_loads_neither_scikit_learn_nor_faust(laptop, monkeypatch):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    def modules(*arguments):
        lines = laptop.spawn(*arguments).communicate()[1].splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    loaded = modules("ingest", JANUARY)
    assert "numba" in loaded
    assert not loaded & {"sklearn", "faust", "aiokafka"}
    assert not modules("--help") & {"numpy", "pydantic"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ingest", "nowhere.ris"], "nowhere.ris: No such file"),
        (["decide", "nothing", "p", "include"], "There is no review 'nothing'"),
        (["recommendations", "--review", "nothing"], "There is no review 'nothing'"),
        (["review", "add", "r", "--recall-target", "95"], "recall_target: Input should be less than 1"),
        (["score", JANUARY], "There is no model to score with yet"),
        (["status", "--broker", "no port"], "Bad setting: broker"),
    ],
)
def test_a_mistake_gets_one_clear_line(laptop, arguments, message):
    process = laptop.spawn(*arguments)
    (line,) = process.communicate()[1].splitlines()
    assert message in line
    assert process.returncode == 1


def test_a_home_from_a_newer_release_is_left_alone(laptop):
    laptop.run("status")
    with sqlite3.connect(laptop.options["home"] / "streamproc.sqlite") as store:
        store.execute("PRAGMA user_version = 99")

    process = laptop.spawn("review", "list")
    (line,) = process.communicate()[1].splitlines()
    assert "written by a newer streamproc" in line
    assert process.returncode == 1


def test_a_decision_that_has_been_parked_for_a_day_raises_one_alert(laptop):
    laptop.send("decisions", {"review_id": "mistyped", "paper": "p", "decision": "include"})
    alerts = []
    for hours in (23, 25, 49):
        with laptop.runner(clock=later(hours=hours)) as runner:
            runner.settle()
            alerts.append([(alert.kind, alert.review_id) for alert in runner.store.alerts()])
    assert alerts == [[], [("parked", "mistyped")], [("parked", "mistyped")]]


def test_a_vote_is_taken_between_two_batches_of_a_long_import(laptop, monkeypatch):
    monkeypatch.setattr("streamproc.store.database._SHORTEST_SECONDS", 0)
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    vote = Decision(review_id="falls", paper=Paper(id="j1"), decision="include")
    history = [
        Decided(decision=vote.model_copy(update={"id": str(n), "time": later()(), "paper": Paper(id=str(n))}))
        for n in range(2_500)
    ]

    def cast():
        with laptop.runner() as runner:
            runner.publish([vote])

    class VotingMeanwhile(Observer):
        def processed(self, records):
            if voter.ident is None:
                voter.start()
                eventually(runner.store.db._is_awaited)

    voter = Thread(target=cast)
    with laptop.runner(observer=VotingMeanwhile()) as runner:
        runner.publish(history)
        voter.join()
        keys = [one.key for one in runner.store.ledgers.listings("falls")]

    assert keys.index("0") < keys.index("j1") < keys.index("2499")
