"""Near misses, the audit sample, and what a review learns from them."""

import json
import random
from contextlib import closing

import pytest

from streamproc.desk.access import Access
from streamproc.desk.missing import measured_recall
from streamproc.desk.queue import Queue
from streamproc.desk.ranking import QueueRanker
from streamproc.store.leases import Leases
from tests.sites import filler

TOPIC = filler(1, seed="topic")[0]["abstract"].split()[:40]


def about(count, seed, least=25, most=25):
    """Made-up papers with so many of the topic's words."""
    papers, rng = filler(count, seed=seed), random.Random(seed)
    for paper in papers:
        words = rng.sample(TOPIC, rng.randint(least, most))
        paper["abstract"] = " ".join(paper["abstract"].split()[: 55 - len(words)] + words)
    return papers


def start(site, *options):
    site.run("review", "add", "a", "--included", site.file(about(30, "history")))
    if options:
        site.run("review", "set", "a", *options)
    stream = site.file(about(500, "stream", 10, 25) + filler(300, seed="others"))
    site.run("ingest", stream)
    site.wait()
    return stream


def sent(site):
    rows = site.rows("recommendations", "--review", "a")
    return [row for row in rows if row["source"] == "stream"], [row for row in rows if row["source"] == "audit"]


def alerts(site):
    with site.runner() as runner:
        return [alert.kind for alert in runner.store.alerts()]


def test_a_small_sample_from_below_the_threshold_is_sent_once(site):
    stream = start(site)
    passed, audit = sent(site)
    assert 0 < len(audit) <= 0.05 * (len(passed) + len(audit))
    assert all(row["score"] < row["threshold"] and 0 < row["chance"] < 0.1 for row in audit)
    near = site.rows("review", "near-misses", "a")
    assert near
    assert not {row["paper_id"] for row in near} & {row["paper"]["id"] for row in passed + audit}

    site.run("ingest", stream)
    site.run("review", "look-back", "a")
    site.wait()
    assert sent(site) == (passed, audit)
    assert site.rows("review", "near-misses", "a") == near


def test_the_sample_can_be_turned_off(laptop):
    start(laptop, "--audit-share", "0")
    passed, audit = sent(laptop)
    assert passed
    assert not audit


def test_a_near_miss_is_explained_by_its_own_day_and_can_be_pulled_in(laptop, tmp_path):
    start(laptop)
    near = laptop.rows("review", "near-misses", "a")[0]
    before = json.loads(laptop.run("report", "a", "--counts"))
    laptop.run("review", "set", "a", "--recall-target", "0.8")
    [why] = laptop.rows("explain", "a", near["paper_id"])
    assert (why["score"]["value"], why["score"]["threshold"]) == (near["score"], near["threshold"])

    for _ in range(2):
        laptop.run("review", "near-misses", "a", "--pull", near["key"])
    assert [row["paper"]["id"] for row in sent(laptop)[0]].count(near["paper_id"]) == 1
    assert near not in laptop.rows("review", "near-misses", "a")
    after = json.loads(laptop.run("report", "a", "--counts"))
    assert (after["identified"], after["filtered"]) == (before["identified"], before["filtered"] - 1)


def test_the_desk_deals_the_sample_early_and_does_not_give_it_away(laptop, tmp_path):
    start(laptop)
    audit = {row["paper"]["id"] for row in sent(laptop)[1]}
    assert audit
    with laptop.runner() as runner, closing(Leases(tmp_path / "leases.sqlite")) as leases:
        review, queue = runner.store.ledgers.review("a"), Queue()
        queue.follow(QueueRanker().rank(runner.store.ledgers, review))
        access = Access(runner, review, queue, leases, "Asha")
        shown = access.papers("unscreened", 0, 1000)
        bands = {one.key: access.context(one).likelihood for one in shown}
    assert audit <= {one.key for one in shown[: 10 * len(audit)]}
    assert "audit" not in "".join(one.model_dump_json() for one in shown)
    assert {bands[key] for key in audit} < {band for key, band in bands.items() if key not in audit}


@pytest.mark.parametrize("sample_is_included", [False, True])
def test_includes_in_the_sample_raise_one_alert(laptop, sample_is_included):
    start(laptop)
    passed, audit = sent(laptop)
    decisions = [row["paper"] | {"label": int(place < 20)} for place, row in enumerate(passed)]
    decisions += [row["paper"] | {"label": int(sample_is_included)} for row in audit]
    laptop.run("review", "add", "a", "--decisions", laptop.file(decisions))
    laptop.run("review", "look-back", "a")

    with laptop.runner() as runner:
        measured = measured_recall(runner.store, "a")
    assert (measured.sent, measured.sent_included, measured.audited) == (len(passed), 20, len(audit))
    assert measured.in_doubt == (measured.miss_factor > 1) == sample_is_included
    assert alerts(laptop).count("recall_in_doubt") == sample_is_included
    assert laptop.rows("review", "show", "a")[0]["measured_recall"] == measured.recall


def test_includes_found_by_hand_test_the_model_that_had_not_seen_them(laptop):
    laptop.run("review", "add", "a", "--included", laptop.file(about(30, "history")))
    laptop.run("review", "add", "a", "--included", laptop.file(about(14, "like") + filler(6, seed="unlike")))

    assert "Of 20 includes that came another way, 6 were below" in " ".join(laptop.run("review", "show", "a").split())
    assert "recall_in_doubt" in alerts(laptop)


def test_near_misses_and_the_sample_survive_a_backup(laptop, tmp_path):
    start(laptop)
    laptop.run("backup", tmp_path / "backup.zip")
    with closing(type(laptop)(tmp_path / "restored")) as restored:
        restored.run("restore", tmp_path / "backup.zip")
        assert restored.rows("review", "near-misses", "a") == laptop.rows("review", "near-misses", "a")
        assert sent(restored)[1] == sent(laptop)[1]
