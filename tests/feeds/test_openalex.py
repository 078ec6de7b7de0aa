"""The OpenAlex feed, against a made-up index that keeps OpenAlex's documented rules."""

import re
from datetime import date

import pytest

from tests.feeds.services import Reply, openalex, title, work


def dated(number, published, arrived):
    return work(number, title(number), publication_date=published, created_date=f"{arrived}T00:00:00")


@pytest.fixture
def index(services):
    works = []

    def answer(request):
        first, last = re.findall(r"_date:([\d-]+)", request.fields["filter"])
        if request.fields.get("cursor", "*") != "*" and "Authorization" not in request.headers:
            return Reply({"error": "API key required"}, 401)
        if "*" in request.fields.get("search.title_and_abstract", ""):
            return Reply({"error": "Wildcards need the exact search"}, 400)
        hits = [it for it in works if first <= it["publication_date"] <= last]
        start = 100 * (int(request.fields.get("page", 1)) - 1)
        return {"meta": {"count": len(hits)}, "results": hits[start : start + 100]}

    services.on("/openalex/works", answer)
    return works


def test_recorded_pages_are_followed_by_cursor_with_a_key(desk, services, samples, monkeypatch):
    monkeypatch.setenv("STREAMPROC_OPENALEX_API_KEY", "made-up-key")
    pages = [samples / f"openalex/works_cursor_page{name}_old.json" for name in ("1", "2_empty")]
    services.on("/openalex/works", *pages, samples / "openalex/works_empty.json")
    desk.add("openalex", query="falls, balance")
    assert desk.run().progress.brought == 2
    first, second = services.requests[:2]
    assert first.fields["filter"] == "from_publication_date:2026-11-09,to_publication_date:2027-01-07"
    assert first.fields["search.title_and_abstract"] == "falls, balance"
    assert first.headers["Authorization"] == "Bearer made-up-key"
    assert first.fields["cursor"] == "*" != second.fields["cursor"]


def test_without_a_key_every_page_of_a_wildcard_search_comes_a_second_apart(desk, index, waits):
    index += [dated(number, "2027-01-09", "2027-01-09") for number in range(250)]
    desk.add("openalex", query="fall* AND balance")
    assert (desk.run().state, len(desk.papers()), set(waits)) == ("ok", 250, {1})


def test_more_than_can_be_had_without_a_key_asks_for_one(desk, index, monkeypatch):
    monkeypatch.setattr("streamproc.feeds.openalex._MAX_WITHOUT_KEY", 100)
    index += [dated(number, "2027-01-09", "2027-01-09") for number in range(101)]
    desk.add("openalex", query="falls")
    assert "set openalex_api_key" in desk.run().words


def test_a_work_that_is_indexed_years_late_arrives_once(desk, services, index):
    index += [dated(1, "2019-05-01", "2019-06-01"), dated(2, "2027-01-09", "2027-01-09")]
    desk.add("openalex", query="falls")
    desk.run()
    index += [dated(3, "2019-05-01", "2027-01-11"), dated(4, "1987-01-01", "2027-01-11")]
    services.requests.clear()
    assert (desk.run(days_later=1).progress.brought, len(services.requests)) == (0, 2)
    assert [desk.run(days_later=days).progress.brought for days in (25, 500)] == [2, 0]
    assert desk.titles() == [title(2), title(3), title(4)]


def test_the_day_of_openalexs_rebuild_does_not_make_the_back_catalogue_new(desk, index):
    index += [
        dated(2004587279, "2009-03-01", "2025-10-10"),
        dated(2103878094, "1998-01-01", "2025-10-27"),
        dated(4404000000, "2024-11-01", "2025-10-10"),
        dated(7100000001, "1998-01-01", "2026-03-02"),
    ]
    desk.add("openalex", query="falls", since=date(2025, 6, 1))
    desk.run()
    assert desk.titles() == [title(4404000000), title(7100000001)]


def test_after_the_first_sweep_a_work_is_new_by_its_id_and_not_by_its_dates(desk, index):
    index += [dated(1, "2019-05-01", "2019-06-01")]
    desk.add("openalex", query="falls")
    desk.run()
    index[:] = [dated(1, "2019-05-01", "2027-01-20"), dated(2, "2019-05-01", "2019-06-01")]
    desk.run(days_later=30)
    assert desk.titles() == [title(2)]


def test_a_sweep_that_spends_the_budget_goes_on_where_it_stopped(desk, services):
    spent = Reply({"reason": "daily_budget"}, 429)
    services.on("/openalex/works", *[openalex()] * 5, spent, openalex())
    desk.add("openalex", query="falls")
    assert "budget is spent" in desk.run().words
    assert desk.run(days_later=1).state == "ok"
    assert services.requests[8].fields["filter"] == services.requests[5].fields["filter"]
