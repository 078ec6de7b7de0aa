"""Feeds as people use them: adding, schedules, health, folders and retractions."""

import json
import shutil
from datetime import date, timedelta

import pytest
from filelock import FileLock

from streamproc.errors import UserError
from streamproc.events.feed import FeedMarks
from streamproc.feeds.managing import list_feeds, remove_feed
from streamproc.feeds.scheduling import run_due, run_feeds
from streamproc.formats.reading import read
from streamproc.imports.own_files import OwnFile
from streamproc.imports.receipts import InputFile
from streamproc.imports.sources import add_files
from tests.feeds.services import Reply, article, efetch, esearch, europepmc, title
from tests.sites import FALLS, FEBRUARY, JANUARY, eventually


def test_a_worker_runs_a_reviews_feed_and_outlives_a_broken_one(site, services):
    services.on("/europepmc", europepmc([1, 2]))
    services.on("/crossref", Reply(b"Bad filter", 400))
    site.do("review", "add", "falls")
    site.run("feed", "add", "crossref")
    assert site.run("feed", "add", "europepmc", "--query", "falls", "--review", "falls") == "falls-europepmc\n"
    worker = site.workers[0] if site.workers else site.start_worker()
    worker.wait_for_metrics('streamproc_feeds{state="ok"} 1.0', 'streamproc_feeds{state="failing"} 1.0')
    eventually(lambda: all("tried" in row["progress"] for row in site.rows("feed", "list")))

    site.wait()
    assert set(site.queue("falls")) == {"pmid:1", "pmid:2"}
    assert [alert["kind"] for alert in site.rows("alerts")] == ["feed_failed"]
    assert "ok: complete to 20" in site.run("status")
    assert len(services.asked("/crossref")) == 1
    site.run("feed", "remove", "crossref")
    assert [row["feed"]["id"] for row in site.rows("feed", "list")] == ["falls-europepmc"]
    assert [bool(alert.get("closed")) for alert in site.rows("alerts")] == [True]

    site.do("review", "archive", "falls")
    assert site.rows("feed", "list")[0]["state"] == "paused"
    services.on("/europepmc", europepmc([3]))
    site.run("feed", "edit", "falls-europepmc", "--every", "0.0001")
    site.do("review", "archive", "falls", "--undo")
    eventually(lambda: "pmid:3" in site.queue("falls"))
    assert worker.process.poll() is None


def test_feed_run_prints_a_receipt_and_fails_if_any_feed_did(laptop, services):
    services.on("/europepmc", europepmc([1, 2]))
    laptop.run("feed", "add", "europepmc")
    assert [(row["read"], row["new"]) for row in laptop.rows("feed", "run")] == [(2, 2)]
    laptop.run("feed", "add", "arxiv")
    services.on("/europepmc", europepmc([3]))
    with pytest.raises(UserError, match="Failed: arxiv"):
        laptop.run("feed", "run")
    assert len(laptop.topic("papers")) == 3
    assert "HTTP 404" in laptop.run("feed", "list")


def test_overlapping_runs_send_and_log_only_what_is_new_or_revised(desk, services):
    desk.site.run("review", "add", "falls")
    services.on("/europepmc", europepmc([1, 2]), europepmc([1, 2, 3]), europepmc([3], abstractText="Now longer"))
    desk.add("europepmc", review_id="falls")
    assert [desk.run(days_later=1).progress.brought for _ in range(4)] == [2, 1, 1, 0]
    assert desk.site.counts("falls")["identified"] == 3  # a revision is no new find
    assert services.requests[-1].fields["query"].startswith("FIRST_IDATE:[2027-01-08 TO 2027-01-14]")


def test_a_long_catch_up_keeps_the_weeks_that_it_finished(desk, services):
    services.on("/europepmc", europepmc([1]), europepmc([2]), Reply(b"", 400), europepmc([]))
    desk.add("europepmc", since=date(2026, 12, 1))
    assert desk.run().progress.complete_to == date(2026, 12, 14)
    assert desk.run().progress.complete_to == date(2027, 1, 9)
    assert services.requests[3].fields["query"].startswith("FIRST_IDATE:[2026-12-01 TO")


def test_papers_that_could_not_be_stored_are_fetched_again(desk, services, monkeypatch):
    def fail(*_):
        raise OSError("disk full")

    services.on("/europepmc", europepmc([1]))
    desk.add("europepmc")
    with monkeypatch.context() as patch:
        patch.setattr("streamproc.imports.receipts.Receipt.count", fail)
        desk.do(run_due)
    assert desk.do(list_feeds)[0].summary.startswith("failing: a fault in streamproc")
    assert (desk.run().state, desk.titles()) == ("ok", [title(1)])


def test_the_chore_runs_a_feed_daily_and_a_failed_one_sooner(desk, services):
    services.on("/europepmc", europepmc([]), Reply(b"", 400))
    desk.add("europepmc")
    asked = []
    for minutes in (0, 23 * 60, 60, 14, 1, 29, 1):
        desk.now += timedelta(minutes=minutes)
        desk.do(run_due)
        asked.append(len(services.requests))
    assert asked == [1, 1, 2, 2, 3, 3, 4]


def test_nothing_new_is_healthy_until_it_has_lasted_too_long(desk, services):
    services.on("/europepmc", europepmc([]))
    desk.add("europepmc", silent_days=2)
    assert [desk.run(days_later=1).state for _ in range(4)] == ["ok", "ok", "silent", "silent"]
    assert [alert.kind for alert in desk.alerts()] == ["feed_silent"]
    services.on("/europepmc", europepmc([1]))
    assert desk.run(days_later=1).state == "ok"


def test_a_feed_that_nothing_runs_is_silent_and_alerts_once_a_spell(desk, services):
    services.on("/europepmc", europepmc([1]))
    desk.add("europepmc")
    desk.do(list_feeds)
    assert desk.alerts() == []
    for _ in range(2):
        desk.now += timedelta(days=2)
        assert desk.do(list_feeds)[0].summary.startswith("silent: it has not run since 2027-01-10")
    desk.do(run_due)
    assert [alert.kind for alert in desk.alerts()] == ["feed_silent"]

    desk.now += timedelta(days=2)
    with FileLock(desk.site.settings.home / "feeds-europepmc.lock"):
        desk.do(run_due)
    assert "has not run since 2027-01-14" in desk.alerts()[1].message


def test_a_reviews_feed_starts_before_its_last_search(desk):
    desk.site.run("review", "add", "falls")
    desk.do(add_files, "falls", [OwnFile(InputFile("january.ris", read(JANUARY)))])
    desk.now += timedelta(days=100)
    assert desk.add("pubmed", review_id="falls", since=None).since == date(2027, 1, 3)
    assert desk.add("pubmed", since=None).since == date(2027, 4, 13)


def test_a_feed_removed_during_its_run_stays_removed_and_can_start_afresh(desk, services):
    services.on("/europepmc", lambda _: desk.do(remove_feed, "europepmc") or europepmc([1]), europepmc([1]))
    desk.add("europepmc", since=date(2026, 12, 1))
    desk.do(run_feeds)
    assert (desk.do(list_feeds), len(services.requests)) == ([], 1)
    desk.now += timedelta(seconds=1)
    desk.add("europepmc")
    assert desk.run().progress.brought == 1


def test_old_marks_are_forgotten(desk, services):
    services.on("/europepmc", europepmc([1]), europepmc([]))
    desk.add("europepmc")
    desk.run()
    desk.run(days_later=30)
    assert desk.do(lambda runner: runner.store.documents(FeedMarks)) == {}


@pytest.mark.parametrize(
    ("service", "options", "cause"),
    [
        ("scopus", {}, "'pubmed', "),
        ("pubmed", {}, "already makes this search"),
        ("arxiv", {"feed_id": "pubmed"}, "one of that name"),
        ("arxiv", {"review_id": "nobody"}, "no review"),
        ("arxiv", {"since": date(2030, 1, 1)}, "future"),
        ("arxiv", {"every_hours": 0}, "greater than 0"),
        ("pubmed", {"query": "a) OR (b"}, "bracket"),
        ("folder", {}, "--folder"),
        ("openalex", {}, "needs a query"),
        ("openalex", {"query": "falls[tiab]"}, "tiab"),
        ("openalex", {"query": 'falls or "slips or trips"'}, "capitals"),
        ("openalex", {"query": "falls -mice"}, "-mice"),
        ("europepmc", {"query": "falls[tiab]"}, "another database"),
        ("pubmed", {"query": "fall* adj3 risk"}, "another database"),
        ("retractions", {"query": "falls"}, "every review"),
    ],
)
def test_a_feed_that_cannot_work_is_refused(desk, service, options, cause):
    desk.add("pubmed")
    with pytest.raises(UserError, match=cause):
        desk.add(service, **options)


def test_a_folder_reads_each_file_once_and_a_bad_one_holds_up_no_other(desk, tmp_path):
    (inbox := tmp_path / "inbox" / "2027").mkdir(parents=True)
    shutil.copy(JANUARY, inbox)
    (inbox / "a letter.txt").write_text("Dear all,\n")
    for name in (".DS_Store", "~$open.xlsx", "next.ris.crdownload"):
        (inbox / name).write_bytes(b"\0\1")
    desk.add("folder", folder=inbox.parent)
    health = desk.run()
    assert (health.state, health.progress.brought) == ("failing", 20)
    assert "a letter.txt" in health.words
    assert "more" not in health.words

    (inbox / "a letter.txt").unlink()
    shutil.copy(FEBRUARY, inbox)
    assert [desk.run().progress.brought for _ in range(2)] == [8, 0]
    shutil.rmtree(inbox.parent)
    assert desk.run().state == "failing"


def test_a_file_that_is_still_being_written_waits(desk, tmp_path, monkeypatch):
    (inbox := tmp_path / "inbox").mkdir()
    (path := inbox / "new.ris").write_text("TY  - JOUR\nTI  - Half a ti")
    desk.add("folder", folder=inbox)
    with monkeypatch.context() as patch:
        patch.setattr(
            "streamproc.feeds.folder.sleep", lambda _: path.write_text("TY  - JOUR\nTI  - A whole title\nER  -")
        )
        assert desk.run().progress.brought == 0
    desk.run()
    assert desk.titles() == ["A whole title"]


def test_the_retractions_feed_alerts_reviews_that_include_the_paper_before_or_after(laptop, services, samples):
    link = '<CommentsCorrectionsList><CommentsCorrections RefType="ExpressionOfConcernIn"/></CommentsCorrectionsList>'
    retracted = json.loads((samples / "crossref/work_retracted_trimmed.json").read_bytes())["message"]
    services.on("/pubmed/esearch", esearch([7]))
    services.on("/pubmed/efetch", efetch(article(7, more=link)))
    message = {"total-results": 1, "items": [retracted]}
    services.on("/crossref", {"status": "ok", "message-type": "work-list", "message": message})
    laptop.run("review", "add", "before", "--included", laptop.file([{"pmid": "7", "title": title(7)}]))
    laptop.run("feed", "add", "retractions")
    laptop.run("feed", "run")
    laptop.run("review", "add", "after", "--included", laptop.file([{"doi": retracted["DOI"], "title": "Later"}]))
    alerts = {(alert["review_id"], alert["kind"]) for alert in laptop.rows("alerts")}
    assert alerts >= {("before", "concern"), ("after", "retraction")}
    assert not any("title" in paper for paper in laptop.topic("papers"))
    assert "update-type:corrigendum" in services.asked("/crossref")[0].fields["filter"]
    assert "from-index-date" in services.asked("/crossref")[0].fields["filter"]


def test_a_retraction_gets_past_a_query_that_its_paper_does_not_match(laptop, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (inbox / "update.xml").write_text(efetch(article(7, f"RETRACTED: {title(7)}")))
    laptop.run("review", "add", "other", "--included", laptop.file([{"pmid": "7", "title": title(7)}]))
    laptop.run("review", "import", FALLS)
    laptop.run("feed", "add", "folder", "--folder", inbox, "--query", "balance", "--review", "made-up-falls")
    assert [(receipt["read"], receipt["notices"]) for receipt in laptop.rows("feed", "run")] == [(1, 1)]
    assert laptop.counts("made-up-falls")["identified"] == 0
    assert [(alert["review_id"], alert["kind"]) for alert in laptop.rows("alerts")] == [("other", "retraction")]
