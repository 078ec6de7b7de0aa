import sqlite3
from urllib.parse import quote

import lxml.html
import pytest

from streamproc.runners.embedded import EmbeddedRunner
from streamproc.web.highlighting import Highlighter, paragraphs
from tests.sites import FALLS, JANUARY, json_lines
from tests.web.desks import REVIEW, papers

MARKUP = "<script>alert(1)</script>\"'><img src=x>"


def page(desk, path):
    return lxml.html.fromstring(desk.get(path).raise_for_status().text)


def submit(desk, form, **changes):
    return desk.post(form.action, data=dict(form.form_values()) | changes)


def test_markup_in_any_field_stays_text_on_every_page(desk):
    review_id = "a&b? <i>#"
    path, name = f"/reviews/{quote(review_id, safe='')}", {"reviewer": MARKUP}
    team = {"reviewers": [MARKUP], "reasons": [MARKUP], "terms_for": ["<script>", "(*"]}
    desk.ok("POST", "/api/reviews", json={"id": review_id, "title": MARKUP, "criteria": MARKUP, "team": team})
    records = [{"id": f"{MARKUP}{n}", "title": f"{MARKUP} {n}", "abstract": MARKUP, "authors": [MARKUP]} for n in "ab"]
    desk.ok("POST", f"/api{path}/imports", files={"file": (MARKUP, json_lines([records[0], *papers(0, 1)]))})
    desk.site.wait()
    desk.ok("POST", f"/api{path}/votes", params=name, json={"key": f"{MARKUP}a", "decision": "include", "note": MARKUP})
    desk.post("/sign-in", data={"name": MARKUP})
    tabs = ["", "/screen", "/settle", "/papers", "/imports", "/report", "/report.html", "/settings"]
    for place in ["/", "/new", "/sign-in", f"{path}/paper?key={quote(MARKUP)}a", *(path + tab for tab in tabs)]:
        tree = page(desk, place)
        assert MARKUP in tree.text_content(), place
        assert not tree.xpath("//script[not(@src)] | //img[@src='x'] | //i"), place
    assert page(desk, path).xpath("//nav[@class='tabs']/a/@href")[1] == f"{path}/screen"


def test_settings_come_back_as_they_were_entered(desk):
    desk.start(papers(0, 1))
    form = page(desk, "/reviews/falls/settings").forms[-1]
    entered = {"title": "Falls", "criteria": "A\r\nB", "reviewers": " Asha \r\n\r\nBen\r\nAsha", "check_share": "25"}
    assert "Saved." in submit(desk, form, **entered, order="mixed").text
    saved = desk.progress()
    assert (saved["title"], saved["criteria"], saved["team"]["reviewers"]) == ("Falls", "A\nB", ["Asha", "Ben"])
    assert (saved["team"]["check_share"], saved["team"]["order"]) == (0.25, "mixed")
    refused = submit(desk, form, title="Lost", stop_recall="100")
    assert (refused.status_code, desk.progress()) == (400, saved)
    assert "stop_recall" in refused.text
    desk.ok("PUT", f"{REVIEW}/team", json=saved["team"] | {"format_version": -1})


def test_reviews_of_like_titles_stay_apart_and_one_sent_twice_is_refused(desk):
    urls = [desk.post("/new", data={"title": title}).url.path for title in ("Falls: who/why?", "Falls, who, why")]
    assert "already a review" in desk.post("/new", data={"title": "Falls, who, why "}).text
    assert urls == ["/reviews/falls-who-why/imports", "/reviews/falls-who-why-2/imports"]
    assert desk.post("/api/reviews", json={"id": "falls-who-why"}).status_code == 400


def test_a_newcomer_gives_a_name_and_joins(desk):
    desk.start(papers(0, 1), reviewers=["Asha"])
    joining = submit(desk, page(desk, "/reviews/falls/screen").forms[-1], name="Zoë 李")
    assert "Join as Zoë 李" in joining.text
    assert 'data-key="x0-0"' in submit(desk, lxml.html.fromstring(joining.text).forms[-1]).text
    assert desk.progress()["team"]["reviewers"] == ["Asha", "Zoë 李"]


def test_a_name_in_another_case_is_the_same_reviewer(desk):
    desk.start(papers(0, 1), reviewers=["Asha Rao", "Ben"])
    desk.post("/sign-in", data={"name": "asha  rao"})
    assert "reviewer=Asha+Rao" in page(desk, "/reviews/falls/screen").get_element_by_id("vote").action


def test_a_paper_is_found_by_words_of_its_title_and_authors(desk):
    desk.start([{"title": "Tai chi for falls", "authors": ["Li, F"]}, {"title": "Tai chi for pain"}, *papers(0, 2)])
    found = page(desk, "/reviews/falls/find?name=li+TAI").xpath("//ul[contains(@class, 'listing')]//a/text()")
    assert found == ["Tai chi for falls"]
    assert "No paper has" in desk.get("/reviews/falls/find?name=yoga").text


def test_a_full_disk_is_explained(desk, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(EmbeddedRunner, "publish", fail)
    reply = desk.post("/new", data={"title": "Falls"})
    assert (reply.status_code, "not done" in reply.text) == (503, True)


def test_a_maybe_is_decided_later_from_its_own_page(desk):
    desk.start(papers(1, 0))
    desk.post("/sign-in", data={"name": "Asha"})
    vote = page(desk, "/reviews/falls/screen").get_element_by_id("vote")
    assert submit(desk, vote).status_code == 400  # no button was pressed
    assert "Decide on 1 maybe" in submit(desk, vote, decision="maybe").text
    submit(desk, page(desk, "/reviews/falls/find?name=in0-0").get_element_by_id("vote"), reason="Language")
    assert desk.counts() == {"excluded": 1}


def test_a_preprint_and_its_article_point_to_each_other(desk):
    study = {"title": "Tai chi to prevent falls in older adults: a randomised trial", "authors": ["Li, F", "Harmer, P"]}
    preprint = {"id": "preprint", "journal": "medRxiv", "doi": "10.1101/2025.01.01.25300001", "year": 2025}
    desk.start([study | preprint, study | {"id": "article", "journal": "BMJ", "doi": "10.1136/made-up", "year": 2026}])
    assert "Related versions" in page(desk, "/reviews/falls/paper?key=article").text_content()


def test_a_bad_file_is_named_and_the_others_are_taken_in(desk):
    desk.ok("POST", "/api/reviews", json={"id": "falls"})
    files = [("files", ("photo.png", b"\x89PNG\r\n\x1a\n\0\0")), ("files", ("january.csv", JANUARY.read_bytes()))]
    reply = desk.post("/reviews/falls/imports", files=files)
    assert "photo.png: " in reply.text
    assert "Receipt for january.csv" in reply.text
    desk.site.wait()
    assert desk.counts() == {"unscreened": 20}


def test_an_export_brings_its_decisions_to_another_review(desk):
    desk.site.do("review", "add", "old", "--decisions", FALLS)
    desk.ok("POST", "/api/reviews", json={"id": "falls"})
    exported = desk.get("/reviews/old/export?format=xlsx").content
    desk.ok("POST", f"{REVIEW}/imports", files={"file": ("old.xlsx", exported)}, data={"holding": "decisions"})
    assert desk.counts() == {"included": 6, "excluded": 2}


def test_a_feed_for_a_review_id_that_is_no_text_is_refused(desk):
    half_a_character = rb'{"service": "pubmed", "query": "falls", "review_id": "\ud800"}'
    assert desk.post(
        "/api/feeds", content=half_a_character, headers={"content-type": "application/json"}
    ).is_client_error


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/reviews/none", 404),
        ("GET", "/reviews/none/settings", 404),
        ("GET", "/nowhere", 404),
        ("GET", "/reviews/falls/papers?page=0", 400),
        ("GET", "/reviews/falls/find?name=+", 400),
        ("GET", "/reviews/falls/report.html?version=7", 400),
        ("POST", "/reviews/falls/imports", 400),
        ("POST", "/reviews/falls/join", 400),
        ("POST", f"{REVIEW}/votes", 400),
    ],
)
def test_a_mistake_is_explained(desk, method, path, status):
    desk.ok("POST", "/api/reviews", json={"id": "falls"})
    reply = desk.request(method, path)
    assert reply.status_code == status
    assert reply.json()["error"] if path.startswith("/api") else 'role="alert"' in reply.text


def test_highlights_are_whole_words_and_lose_no_text():
    text = "Randomised trial: older\nadults, not a C++ trialist"
    pieces = list(Highlighter(favour=["random*", "older adults", "*"], against=["c++"], typical=["trial"])(text))
    assert "".join(piece for piece, _ in pieces) == text
    marked = [("Randomised", "favour"), ("trial", "typical"), ("older\nadults", "favour"), ("C++", "against")]
    assert [piece for piece in pieces if piece[1]] == marked


def test_a_structured_abstract_gets_a_paragraph_for_each_heading():
    assert paragraphs("AIM: To see. METHODS: Two results: both good.") == [
        "AIM: To see.",
        "METHODS: Two results: both good.",
    ]
