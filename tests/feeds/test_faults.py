"""Whatever a service does, a feed either gets every record or says that it did not."""

from contextlib import closing
from datetime import date
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.feeds.client import ATTEMPTS, Client, Host, ServiceError
from streamproc.feeds.paging import Pager, offset_page, walk
from streamproc.feeds.scheduling import run_feeds
from streamproc.formats.reading import read_bytes
from streamproc.settings import Settings
from tests.feeds.services import Reply, as_bytes, biorxiv, europepmc, title, work
from tests.sites import PATIENCE_SECONDS

YESTERDAY = date(2027, 1, 9)
FAULTS = {
    "429": Reply(b"Slow down", 429),
    "500": Reply(b"", 500),
    "503 page": Reply(b"<html>Down</html>", 503),
    "error in a 200": {"errCode": 500, "errMsg": "Search failed"},
    "page in a 200": b"<html><body>Maintenance</body></html>",
    "other JSON": {"message": "hello"},
    "empty body": b"",
    "dropped connection": Reply(europepmc([3, 4], 4), halfway=lambda: None),
    "half a body": as_bytes(europepmc([3, 4], 4))[:90],
    "changed format": europepmc([], 4) | {"resultList": {"result": ["?"] * 5}},
}


@pytest.mark.parametrize("fault", [*FAULTS.values(), europepmc([], 4)], ids=[*FAULTS, "empty page"])
def test_a_passing_fault_in_the_middle_loses_nothing(desk, services, fault):
    services.on("/europepmc", europepmc([1, 2], 4, "b"), fault, fault, europepmc([3, 4], 4))
    desk.add("europepmc")
    health = desk.run()
    assert desk.titles() == list(map(title, [1, 2, 3, 4]))
    assert (health.state, health.progress.complete_to, desk.alerts()) == ("ok", YESTERDAY, [])


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_lasting_fault_holds_the_checkpoint_and_alerts_once(desk, services, fault):
    services.on("/europepmc", europepmc([1, 2], 4, "b"), fault)
    desk.add("europepmc")
    desk.run()
    health = desk.run()
    assert (health.state, health.progress.complete_to) == ("failing", None)
    assert [alert.kind for alert in desk.alerts()] == ["feed_failed"]

    services.on("/europepmc", europepmc([1, 2], 4, "b"), europepmc([3, 4], 4))
    assert desk.run().state == "ok"
    assert desk.titles() == list(map(title, [1, 2, 3, 4]))


def test_retry_after_is_obeyed_and_other_waits_double(desk, services, waits):
    services.on(
        "/europepmc", Reply(b"", 429, (("Retry-After", "290"),)), Reply(b"", 502), Reply(b"", 502), europepmc([])
    )
    desk.add("europepmc")
    desk.run()
    assert waits == [290, 4, 8]


@pytest.mark.parametrize(
    "refusal",
    [
        Reply({"error": "Plan upgrade required"}, 429),
        Reply({"error": "Rate limit exceeded"}, 429, (("Retry-After", "40000"),)),
        Reply({"error": "Rate limit exceeded", "reason": "daily_budget"}, 429),
        Reply({"error": "Invalid or missing API key"}, 401),
    ],
)
def test_a_refusal_that_waiting_cannot_cure_is_not_repeated(desk, services, refusal):
    services.on("/openalex", refusal)
    desk.add("openalex", query="falls")
    assert refusal.body["error"] in desk.run().words
    assert len(services.requests) == 1


def test_unknown_fields_change_nothing(desk, services):
    services.on("/europepmc", europepmc([1], novelty={"deep": [1, None]}))
    desk.add("europepmc")
    assert (desk.run().state, desk.titles()) == ("ok", [title(1)])


@pytest.mark.parametrize(("total", "state"), [(40, "ok"), (67, "failing"), (5_000, "failing")])
def test_only_biorxiv_may_overstate_its_total_and_by_less_than_a_page(desk, services, total, state):
    services.on("/biorxiv", biorxiv(range(30), total), biorxiv(range(30, 37), total), biorxiv([], total))
    desk.add("biorxiv")
    assert (desk.run().state, len(desk.papers())) == (state, 37)
    assert len(services.requests) < 15


@pytest.mark.parametrize(("given", "total"), [(120, 5_000), (499, 500)])
def test_a_short_last_page_excuses_no_shortfall(desk, services, given, total):
    services.on("/europepmc", europepmc(range(1, given + 1), total))
    desk.add("europepmc")
    health = desk.run()
    assert (health.state, health.progress.complete_to, len(desk.papers())) == ("failing", None, given)
    assert f"gave {given} of its {total:,}" in health.words


@pytest.mark.parametrize("key", ["", "made-up-key"])
def test_an_openalex_search_that_is_cut_off_holds_the_checkpoint(desk, services, monkeypatch, key):
    def page(request):
        is_first = request.fields.get("cursor") == "*" or request.fields.get("page") == "1"
        works = [work(number, title(number)) for number in (range(100) if is_first else range(100, 137))]
        return {"meta": {"count": 900, "next_cursor": "b" if is_first else None}, "results": works}

    monkeypatch.setenv("STREAMPROC_OPENALEX_API_KEY", key)
    services.on("/openalex", page)
    desk.add("openalex", query="falls")
    health = desk.run()
    assert ("137 of its 900" in health.words, health.progress.complete_to) == (True, None)


def test_a_search_that_ran_out_of_time_is_not_believed_even_if_its_count_agrees(desk, services):
    services.on("/openalex", {"meta": {"count": 1, "db_response_time_ms": 5_004}, "results": [work(1, title(1))]})
    desk.add("openalex", query="falls")
    assert desk.run().state == "failing"


def test_a_record_that_comes_twice_does_not_stand_in_for_one_that_never_came(desk, services):
    services.on("/europepmc", europepmc([1, 2], 4, "b"), europepmc([2, 3], 4))
    desk.add("europepmc")
    assert "3 of its 4" in desk.run().words


def test_a_page_that_was_cut_short_once_is_asked_for_again(desk, services):
    services.on("/europepmc", europepmc([1], 3), europepmc([1, 2], 3, "b"), europepmc([3], 3))
    desk.add("europepmc")
    assert (desk.run().state, desk.titles()) == ("ok", list(map(title, [1, 2, 3])))


def test_an_incomplete_week_holds_the_checkpoint_but_not_the_later_weeks(desk, services):
    weeks = {"2026-12-22": europepmc([1]), "2026-12-29": europepmc([2], 2), "2027-01-05": europepmc([3])}
    services.on("/europepmc", lambda asked: weeks[asked.fields["query"].removeprefix("FIRST_IDATE:[")[:10]])
    desk.add("europepmc", since=date(2026, 12, 22))
    assert (desk.run().progress.complete_to, desk.titles()) == (date(2026, 12, 28), list(map(title, [1, 2, 3])))


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("<!DOCTYPE html><html><head><style>p {}</style><title>Bad Gateway</title></head><p>x</p>", "(Bad Gateway)"),
        ({"error": "Busy", "trace": "8f3a", "message": "Try later"}, "(Busy: Try later)"),
        ('{"results": [{"id": "W', "(Bad Gateway)"),
    ],
)
def test_an_error_is_shown_in_words_without_its_markup(desk, services, body, shown):
    services.on("/europepmc", Reply(body, 502))
    desk.add("europepmc")
    assert desk.run().words.endswith(f"HTTP 502 {shown}")


def test_a_page_that_stays_empty_is_stepped_over_and_reported(desk, services):
    def page(request):
        offset = int(request.path.split("/")[-2])
        return biorxiv([] if offset == 30 else range(offset, min(offset + 30, 70)), 70)

    services.on("/biorxiv", page)
    desk.add("biorxiv")
    health = desk.run()
    assert (len(desk.papers()), health.progress.complete_to) == (40, None)
    assert "40 of its 70" in health.words


def test_hits_that_never_come_are_not_taken_for_nothing_new(desk, services):
    services.on("/europepmc", europepmc([], 12))
    desk.add("europepmc")
    assert desk.run().state == "failing"


def test_a_cursor_that_goes_in_a_circle_ends(desk, services):
    services.on("/europepmc", europepmc([1, 2], 50, "same"))
    desk.add("europepmc")
    assert "2 of its 50" in desk.run().words
    assert len(services.requests) == 2


@given(count=st.integers(0, 40), excess=st.integers(0, 30), blanks=st.sets(st.integers(0, 15), max_size=2))
def test_two_wrongly_empty_replies_anywhere_lose_no_record(count, excess, blanks):
    calls, found = iter(range(1_000)), []

    def fetch(offset):
        numbers = [] if next(calls) in blanks else range(int(offset), min(int(offset) + 7, count))
        return offset_page(list(read_bytes(as_bytes(biorxiv(numbers, 0)), "")), count + excess, offset, 7)

    class Patient:
        def pause(self, *_):
            pass

    try:
        for item in walk(Patient(), Pager(Host("made up", "", 0), fetch, "0")):
            found.append(item.paper.title)
    except ServiceError:
        assert excess
    else:
        assert not excess
    assert found == list(map(title, range(count)))


def test_a_reply_without_end_is_given_up(services, monkeypatch):
    monkeypatch.setattr("streamproc.feeds.client.MAX_REPLY_BYTES", 1_000)
    services.on("/", b"x" * 5_000)
    with closing(Client(Settings())) as client, pytest.raises(ServiceError, match="does not end"):
        client.ask(Host("made up", services.address, 0), "/", {}, len)


@pytest.mark.parametrize("status", [200, 400, 429])
def test_an_api_key_reaches_its_service_and_nothing_else(desk, services, monkeypatch, caplog, status):
    key = "0123456789abcdef0123456789abcdef0123"
    monkeypatch.setenv("STREAMPROC_PUBMED_API_KEY", f"{key}\n")
    caplog.set_level("DEBUG")
    services.on("/pubmed", lambda asked: Reply({"error": "x" * 175 + asked.fields["api_key"]}, status))
    desk.add("pubmed")
    health = desk.run()
    assert len(services.requests) == (1 if status == 400 else ATTEMPTS)
    assert services.requests[0].fields["api_key"] == key
    stored = b"".join(path.read_bytes() for path in desk.site.settings.home.glob("*.sqlite*"))
    assert "***" in health.words
    assert key[:8] not in health.words + caplog.text + stored.decode("latin-1")


def test_a_kill_in_the_middle_of_a_page_loses_nothing(laptop, services):
    halfway, killed = Event(), Event()
    first, second = europepmc(range(1, 4_101), 4_200, "b"), europepmc(range(4_101, 4_201), 4_200)
    services.on(
        "/europepmc",
        first,
        Reply(second, halfway=lambda: (halfway.set(), killed.wait(PATIENCE_SECONDS))),
        first,
        second,
    )
    laptop.run("feed", "add", "europepmc")
    with laptop.spawn("feed", "run") as process:
        assert halfway.wait(PATIENCE_SECONDS)
        process.kill()
    killed.set()
    assert 0 < len(laptop.topic("papers")) < 4_100
    assert laptop.rows("feed", "list")[0]["progress"] == {}

    with laptop.runner() as runner:
        run_feeds(runner)
    assert {paper["title"] for paper in laptop.topic("papers")} == set(map(title, range(1, 4_201)))
