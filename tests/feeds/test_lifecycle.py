"""A feed's life beside its review: what it says of itself, its alerts, edits, pauses, and its neighbours."""

from datetime import date, timedelta
from threading import Event

import pytest

from streamproc.desk.reviews import change_review, delete_review, describe_review
from streamproc.errors import UserError
from streamproc.feeds.managing import edit_feed, list_feeds, remove_feed, request_run
from streamproc.feeds.scheduling import run_due
from streamproc.imports.sources import add_review, remove_source, restore_source
from tests.feeds.services import Reply, biorxiv, europepmc, title
from tests.sites import FALLS, PATIENCE_SECONDS, eventually


@pytest.fixture
def falls(desk, services):
    desk.do(add_review, describe_review("falls"))
    services.on("/europepmc", europepmc([1, 2]))
    return desk.add("europepmc", query="falls", review_id="falls")


def health(desk):
    return desk.do(list_feeds)[0]


def feed_sources(desk):
    sources = desk.do(lambda runner: runner.store.ledgers.sources(runner.store.ledgers.review("falls")))
    return [source for source in sources if source.kind == "feed"]


def archive(desk, archived):
    desk.do(change_review, describe_review("falls", archived=archived))


def test_health_gives_the_last_attempt_and_success_what_was_new_and_the_next_try(desk, services, falls):
    desk.site.run("ingest", "--review", "falls", desk.site.file([{"pmid": "1", "title": title(1)}]))
    first = desk.run()
    assert first.words.startswith("2 found, 1 new to the review")
    assert (first.last_success, first.next_try) == (desk.now, desk.now + timedelta(days=1))
    services.on("/europepmc", Reply(b"", 403))
    second = desk.run(days_later=1)
    assert (second.progress.tried, second.last_success) == (desk.now, first.last_success)
    assert second.next_try == desk.now + timedelta(minutes=15)


def test_a_search_that_finds_nothing_has_its_dated_line_in_the_search_log(desk, services, falls):
    services.on("/europepmc", europepmc([]))
    desk.run()
    desk.run(days_later=3)
    (source,) = feed_sources(desk)
    assert (source.search.database, source.search.strategy) == ("Europe PMC", "falls")
    assert source.search.searched == date(2027, 1, 13)


def test_an_alert_closes_when_the_feed_recovers_and_the_next_failure_has_its_own(desk, services, falls):
    seen = []
    for reply in (Reply(b"", 403), Reply(b"", 403), europepmc([]), Reply(b"", 403)):
        services.on("/europepmc", reply)
        desk.run(days_later=1)
        seen.append([bool(alert.closed) for alert in desk.alerts()])
    assert seen == [[False], [False], [True], [True, False]]
    desk.do(remove_feed, falls.id)
    assert [(alert.feed_id, bool(alert.closed)) for alert in desk.alerts()] == [(falls.id, True)] * 2


def test_run_now_makes_a_feed_due_once(desk, services, falls):
    desk.do(run_due)
    desk.now += timedelta(minutes=1)
    assert desk.do(request_run, falls.id).next_try is None
    for _ in range(2):
        desk.do(run_due)
    assert len(services.requests) == 2


def test_another_schedule_keeps_the_checkpoint_and_another_query_starts_again(desk, services, falls):
    desk.run(days_later=30)
    desk.do(edit_feed, falls.id, every_hours=168, query=" falls ")
    assert health(desk).next_try == desk.now + timedelta(days=7)

    desk.do(edit_feed, falls.id, query="falls OR slips")
    services.requests.clear()
    services.on("/europepmc", europepmc([1, 2, 3]))
    desk.site.wait()
    desk.run()
    assert services.requests[0].fields["query"].startswith("(falls OR slips) AND (FIRST_IDATE:[2027-01-08 TO")
    assert [source.search.strategy for source in feed_sources(desk)] == ["falls", "falls OR slips"]
    desk.site.wait()
    assert len(desk.site.queue("falls")) == 3


def test_an_edit_that_cannot_work_changes_nothing(desk, falls):
    with pytest.raises(UserError, match="bracket"):
        desk.site.run("feed", "edit", falls.id, "--query", "(falls")
    assert health(desk).feed == falls


def test_an_archived_reviews_feed_pauses_and_misses_nothing(desk, services, falls):
    desk.run()
    archive(desk, True)
    services.requests.clear()
    desk.now += timedelta(days=200)
    desk.do(run_due)
    assert (desk.run().state, services.requests) == ("paused", [])
    with pytest.raises(UserError, match="archived"):
        desk.do(request_run, falls.id)

    services.on("/europepmc", lambda asked: europepmc([3] if "[2027-03-05 TO" in asked.fields["query"] else []))
    archive(desk, False)
    desk.do(run_due)
    assert (health(desk).progress.new_to_review, health(desk).progress.complete_to) == (1, date(2027, 7, 28))
    assert desk.alerts() == []


def test_archiving_during_a_run_leaves_the_checkpoint_where_the_run_stopped(desk, services, falls):
    services.on("/europepmc", lambda _: archive(desk, True) or europepmc([1]))
    paused = desk.run(days_later=30)
    assert (paused.state, paused.progress.complete_to) == ("paused", date(2027, 1, 14))


def test_a_feed_whose_papers_were_removed_pauses_until_they_are_restored(desk, falls):
    desk.run()
    desk.do(remove_source, "falls", falls.source_id)
    assert health(desk).state == "paused"
    desk.do(restore_source, "falls", falls.source_id)
    assert health(desk).state == "ok"


def test_a_deleted_reviews_feeds_go_and_others_stay(desk, falls):
    desk.add("arxiv")
    desk.do(delete_review, "falls")
    desk.now += timedelta(seconds=1)
    desk.do(add_review, describe_review("falls"))
    assert [one.feed.id for one in desk.do(list_feeds)] == ["arxiv"]


def test_only_likely_hits_reach_the_queue_and_the_rest_are_counted(laptop, services):
    reply = europepmc([1, 2])
    likely, unlikely = reply["resultList"]["result"]
    likely["title"] = "Balance exercise to prevent falls in older adults living at home: a randomised trial"
    unlikely["title"] = "Quasar spectra at high redshift"
    services.on("/europepmc", reply)
    laptop.do("review", "import", FALLS)
    laptop.run("feed", "add", "europepmc", "--review", "made-up-falls", "--only-likely")
    laptop.do("feed", "run")
    assert list(laptop.queue("made-up-falls")) == ["pmid:1"]
    with pytest.raises(UserError, match="only a review's feed"):
        laptop.run("feed", "add", "arxiv", "--only-likely")


def test_a_service_that_hangs_holds_up_no_other(desk, services, monkeypatch):
    monkeypatch.setattr("streamproc.feeds.scheduling.PATIENCE_SECONDS", 0.05)
    released = Event()
    services.on("/biorxiv", lambda _: released.wait(PATIENCE_SECONDS) and biorxiv([9], 1))
    services.on("/europepmc", europepmc([1]), europepmc([2]))
    desk.add("biorxiv")
    desk.add("europepmc", every_hours=1)

    def brings(number):
        desk.do(run_due)
        return title(number) in desk.titles() and desk.do(list_feeds)[1].progress.tried == desk.now

    eventually(lambda: brings(1))
    desk.now += timedelta(hours=1)
    eventually(lambda: brings(2))
    assert len(services.asked("/biorxiv")) == 1
    released.set()
    eventually(lambda: health(desk).progress.brought)
