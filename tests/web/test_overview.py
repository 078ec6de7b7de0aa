"""The table of reviews, their alerts, and the sample."""

from datetime import UTC, datetime, timedelta

import lxml.html

from streamproc.events.outputs import Alert
from tests.sites import json_lines
from tests.web.desks import REVIEW, client_at, papers

NOW = datetime.now(UTC)


def html(desk, path):
    return lxml.html.fromstring(desk.get(path).raise_for_status().text)


def order(desk, query=""):
    return html(desk, f"/?{query}").xpath("//tbody/tr/th/a/text()")


def alert(desk, alert_id, kind, days_ago=0, **fields):
    fields = {"review_id": "falls", "message": f"About {alert_id}", "time": NOW - timedelta(days_ago)} | fields
    with desk.site.runner() as runner:
        runner.publish([Alert(id=alert_id, kind=kind, **fields)])


def open_alerts(desk):
    return [one["id"] for one in desk.ok("GET", "/api/reviews")[0]["alerts"]]


def test_the_table_sorts_by_each_column_both_ways_with_archived_reviews_last(desk):
    for name, size, searched, owner in (
        ("b", 3, "2026-03-01", "Zoe"),
        ("a", 1, "2026-02-01", "Yan"),
        ("c", 2, "", "Al"),
    ):
        desk.ok("POST", "/api/reviews", json={"id": name, "team": {"owners": [owner]}})
        upload = {"files": {"file": ("x.jsonl", json_lines(papers(0, size)))}, "data": {"searched": searched}}
        desk.ok("POST", f"/api/reviews/{name}/imports", **upload)
        desk.site.wait()
    alert(desk, "one", "retraction", review_id="c")
    for name in ("two", "three"):
        alert(desk, name, "correction", review_id="b")
    sorts = ("review", "owner", "backlog", "age", "search", "alerts")
    assert ["".join(order(desk, f"sort={sort}")) for sort in sorts] == ["abc", "cab", "bca", "bac", "abc", "cba"]
    assert order(desk, "sort=backlog&reverse=1") == ["a", "c", "b"]
    desk.ok("PATCH", "/api/reviews/a", json={"archived": True})
    desk.site.wait()
    assert order(desk) == ["b", "c", "a"]


def test_new_includes_are_not_offset_by_those_taken_back_and_backlog_counts_what_is_open(desk):
    def summary():
        (one,) = desk.ok("GET", "/api/reviews")
        return one["version"], one["new_includes"], one["backlog"]

    desk.start(papers(3, 1))
    desk.vote("Asha", "in0-0", "include")
    assert summary() == (None, 1, 3)
    desk.ok("POST", f"{REVIEW}/versions")
    assert summary() == (1, 0, 3)
    for key, decision in (("in0-0", "exclude"), ("in0-1", "include"), ("in0-2", "maybe")):
        desk.vote("Asha", key, decision)
    assert summary() == (1, 1, 2)


def test_a_retraction_stays_in_view_and_leads_to_its_paper(desk):
    desk.start(papers(1, 0))
    alert(desk, "the retraction", "retraction", days_ago=90, paper_id="in0-0")
    for number in range(6):
        alert(desk, f"correction {number}", "correction", paper_id="gone")
    assert "About the retraction" in desk.get("/").text
    shown = html(desk, "/reviews/falls").get_element_by_id("alerts")
    assert "About the retraction" in shown[0].text_content()
    kept, gone, _ = shown.xpath(".//a[.='Open the paper']/@href")
    assert desk.get(kept).url.params["key"] == "in0-0"
    assert "no longer in the review" in desk.get(gone).text


def test_an_acknowledgement_outlasts_a_restart_and_can_be_taken_back(desk):
    desk.start(papers(1, 0))
    alert(desk, "one", "retraction")
    for name in ("Asha", "Ben"):
        desk.ok("PATCH", f"{REVIEW}/alerts/one", name, json={"acknowledged": True})
    with client_at(desk.site) as restarted:
        assert open_alerts(restarted) == []
        assert "by Asha" in restarted.get("/reviews/falls/alerts").text
        restarted.post("/reviews/falls/alerts?alert_id=one", data={"acknowledged": "false"}).raise_for_status()
        assert open_alerts(restarted) == ["one"]


def test_a_closed_alert_leaves_the_table_and_another_reviews_cannot_be_acknowledged(desk):
    desk.start(papers(1, 0))
    alert(desk, "theirs", "retraction", review_id="other")
    assert desk.patch(f"{REVIEW}/alerts/theirs", json={"acknowledged": True}).status_code == 404
    alert(desk, "feed", "feed_failed", closed=NOW)
    assert open_alerts(desk) == []
    assert "it no longer holds" in desk.get("/reviews/falls/alerts").text


def test_an_empty_desk_offers_a_sample_that_is_made_once_and_says_that_it_is_made_up(desk):
    assert html(desk, "/").xpath("//form[@action='/sample']")
    for _ in range(2):
        assert "made-up sample" in desk.post("/sample").text
    (sample,) = desk.ok("GET", "/api/reviews")
    assert (sample["backlog"], sample["counts"]["included"], sample["follow"]) == (27, 6, False)


def test_reloading_a_receipt_or_what_follows_a_removal_sends_nothing_again(desk):
    def sent(path, **form):
        reply = desk.post(path, **form)
        assert [step.status_code for step in reply.history] == [303]
        assert desk.get(reply.url).text.count('role="status"') == reply.text.count('role="status"')
        return desk.get(reply.url)

    for name in ("falls", "other"):
        desk.ok("POST", "/api/reviews", json={"id": name})
    receipt = sent("/reviews/falls/imports", files={"files": ("a.jsonl", json_lines(papers(0, 2)))})
    assert "Receipt for a.jsonl" in receipt.text
    assert "a.jsonl" not in desk.get("/reviews/other/imports", params=receipt.url.params).text
    desk.site.wait()
    source = f"/reviews/falls/sources/{desk.ok('GET', f'{REVIEW}/sources')[0]['id']}"
    assert "is removed" in sent(f"{source}/remove").text
    assert 'role="status"' in sent(f"{source}/restore").text
    assert "Receipt for b" in sent(f"{source}/replace", files={"file": ("b.jsonl", json_lines(papers(0, 3, 1)))}).text


def test_a_title_cannot_be_blank(desk):
    desk.ok("POST", "/api/reviews", json={"id": "falls"})
    form = dict(html(desk, "/reviews/falls/settings").xpath("//main//form")[0].form_values())
    assert desk.post("/reviews/falls/settings", data=form | {"title": " "}).status_code == 400
    assert desk.patch(REVIEW, json={"title": " "}).status_code == 400
