import sys
from datetime import UTC, datetime, timedelta

import pytest

from streamproc.jobs import models
from streamproc.jobs.retraining import JobRetrainer
from streamproc.jobs.triage import service as triage
from tests.jobs.made_up import LABELLED, paper, train_collections, train_grants, train_triage
from tests.sites import eventually


def version(site, job):
    with site.runner() as runner:
        return models.card_of(runner, job).version


def settle_after(site, **time):
    with site.runner(clock=lambda: datetime.now(UTC) + timedelta(**time)) as runner:
        runner.settle()


def likely_in(site, group):
    return {row["paper"]["id"] for row in site.rows("triage", "streamed", "--group", group) if row["score"] > 0.5}


def test_enough_corrections_retrain_triage_and_it_looks_back_with_no_command(site):
    new_topic = [paper(serial, 4) for serial in range(900, 913)]
    site.do("ingest", site.file([*new_topic, paper(950, 0)]))
    train_triage(site)
    eventually(lambda: likely_in(site, "Bones") == {"p950"})
    corrections = [{"paper": one["id"], "group": "Heart", "action": "keep"} for one in new_topic[1:]]
    site.send("corrections", *corrections[:9])
    site.wait()
    assert version(site, "triage") == 1
    site.send("corrections", *corrections[9:])
    site.wait()
    eventually(lambda: "p900" in likely_in(site, "Heart"))
    assert len(site.rows("triage", "streamed", "--group", "Heart", "--discarded")) == 14


def test_one_correction_is_learnt_after_an_hour_and_unchanged_verdicts_are_not_sent_again(laptop):
    train_triage(laptop)
    laptop.do("ingest", laptop.file([{"id": "bare", "doi": "10.5555/a"}]))
    laptop.run("triage", "correct", "p0", "Bones", "keep")
    settle_after(laptop, minutes=55)
    assert version(laptop, "triage") == 1
    for hours in (1.1, 3):
        settle_after(laptop, hours=hours)
    assert (version(laptop, "triage"), len(laptop.topic("triage"))) == (2, 1)


def test_a_new_grant_is_linked_to_papers_that_were_streamed_before_it(laptop):
    train_grants(laptop)
    laptop.do("ingest", laptop.file([paper(901, funding="CA100001"), paper(902, funding="CA999999")]))
    laptop.run("grants", "import", laptop.file([{"id": "CA999999", "title": "Late"}]))
    assert [link["grant_id"] for link in laptop.topic("grant-links")] == ["CA100001", "CA999999"]
    laptop.send(
        "link-decisions", *({"paper": paper(n), "grant_id": "CA999999", "decision": "reject"} for n in range(10))
    )
    laptop.wait()
    assert version(laptop, "grants") == 3


@pytest.mark.parametrize("paper_first", [True, False])
def test_a_correction_sent_by_id_keeps_its_text_even_if_nothing_trains_in_time(laptop, paper_first):
    steps = [
        lambda: laptop.do("ingest", laptop.file([paper(901, 0)])),
        lambda: (laptop.send("corrections", {"paper": "p901", "group": "Heart", "action": "keep"}), laptop.wait()),
    ]
    for step in steps if paper_first else steps[::-1]:
        step()
    settle_after(laptop, days=91)
    assert laptop.topic("papers") == []
    assert [row["papers"] for row in laptop.rows("triage", "train", laptop.file(LABELLED))] == [80, 81, 80]


def test_a_correction_of_a_training_paper_outlasts_its_file(laptop):
    train_triage(laptop)
    laptop.run("triage", "correct", "p0", "Heart", "keep")
    assert [row["papers"] for row in laptop.rows("triage", "train", laptop.file(LABELLED[3:]))] == [79, 80, 79]


def test_a_training_that_fails_raises_one_alert_and_the_old_model_stays(laptop, monkeypatch):
    train_collections(laptop)
    reads = [{"user": "new", "paper": f"p{n}"} for n in range(20)]
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "implicit.cpu.als", None)
        laptop.run("collections", "interactions", laptop.file(reads[:10]))
        laptop.wait()
    (alert,) = laptop.rows("alerts")
    assert "pip install '.[collections]'" in alert["message"]
    assert version(laptop, "collections") == 1
    laptop.run("collections", "interactions", laptop.file(reads))
    assert version(laptop, "collections") == 2


def test_a_model_that_a_person_trained_meanwhile_is_not_replaced(laptop, monkeypatch):
    train_triage(laptop)
    laptop.send("corrections", *({"paper": f"p{n}", "group": "Heart", "action": "keep"} for n in range(10)))
    refit = triage.refit

    def refit_while_a_person_trains(runner):
        model = refit(runner)
        with laptop.runner() as other:
            triage.train(other, None, triage.TriageSettings(folds=2))
        return model

    monkeypatch.setattr(triage, "refit", refit_while_a_person_trains)
    with laptop.runner() as runner:
        assert JobRetrainer(runner).run()
        assert (version(laptop, "triage"), triage.model_of(runner).report.settings.folds) == (2, 2)
