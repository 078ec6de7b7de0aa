"""The page that says what a review may be missing."""

import lxml.html
import pytest

from tests.scenarios.test_missed_papers import about, start
from tests.sites import FALLS, JANUARY, filler
from tests.web.desks import REVIEW, TRIO

PAGE = "/reviews/falls/missing"


@pytest.fixture
def falls(desk):
    desk.site.run("review", "add", "falls", "--decisions", FALLS)
    desk.site.run("ingest", JANUARY)
    return desk


def why(desk, name, reviewer=None):
    return desk.ok("GET", f"{REVIEW}/explanation", reviewer, {"name": name})


def test_a_near_miss_is_pulled_into_the_queue_once(desk):
    start(desk.site)
    page = "/reviews/a/missing"
    form = next(form for form in lxml.html.fromstring(desk.get(page).text).forms if form.action.endswith("/pull"))
    paper = desk.ok("GET", "/api/reviews/a/recall")["near_misses"][0]["paper"]
    before = desk.site.queue("a").keys()
    for _ in range(2):
        assert "is in the queue" in desk.post(form.action, data={"key": form.find("button").get("value")}).text
    assert desk.site.queue("a").keys() - before == {paper["id"]}
    assert paper["id"] not in [near["paper"]["id"] for near in desk.ok("GET", "/api/reviews/a/recall")["near_misses"]]


def test_a_retracted_near_miss_is_marked(desk):
    site = desk.site
    site.run("review", "add", "a", "--included", site.file(about(30, "history")))
    stream = about(500, "stream", 10, 25) + filler(300, seed="others")
    site.run("ingest", site.file([paper | {"doi": f"10.1000/{row}"} for row, paper in enumerate(stream)]))
    assert "Retracted" not in desk.get("/reviews/a/missing").text
    doi = desk.ok("GET", "/api/reviews/a/recall")["near_misses"][0]["paper"]["doi"]
    site.run("ingest", site.file([{"title": "Retraction", "notices": [{"kind": "retraction", "doi": doi}]}]))
    assert desk.get("/reviews/a/missing").text.count("Retracted") == 1
    assert desk.get("/reviews/a/missing", params={"name": doi}).text.count("Retracted") == 2
    assert site.rows("review", "near-misses", "a")[0]["warnings"] == "Retracted"


def test_a_retracted_include_that_the_backtest_missed_is_marked(desk):
    history = [paper | {"year": 2000 + row} for row, paper in enumerate(about(20, "history"))]
    odd = {"id": "odd", "doi": "10.1000/odd", "year": 2030, "title": "Quite another subject"}
    desk.site.run("review", "add", "falls", "--included", desk.site.file([*history, odd]))
    notice = {"title": "Retraction", "notices": [{"kind": "retraction", "doi": odd["doi"]}]}
    desk.site.run("ingest", desk.site.file([notice]))
    [row] = desk.site.rows("backtest", "falls")
    assert {one["missed"]: one["warnings"] for one in row["missed_papers"] if one["warnings"]} == {"odd": "Retracted"}
    assert list(desk.ok("GET", f"{REVIEW}/backtest")["notices"]) == ["odd"]
    assert lxml.html.fromstring(desk.get(f"{PAGE}/backtest").text).xpath("//*[@id='backtest']//*[.='Retracted']")


def test_a_title_or_an_id_is_explained_and_an_undecided_papers_score_is_not_told(falls):
    title = falls.site.rows("convert", FALLS)[0]["title"]
    assert why(falls, f"{title.upper()}.")["outcome"] == "screened"
    assert (why(falls, "j1")["outcome"], why(falls, "j1")["score"]) == ("recommended", None)
    assert "was not sent" in falls.get(PAGE, params={"name": "Dust in the disc of a young star"}).text
    assert why(falls, "10.5555/none")["outcome"] == "never_arrived"


def test_another_reviews_unreadable_record_is_not_told_of(falls):
    falls.site.run("review", "add", "other")
    falls.site.run("ingest", "--review", "other", falls.site.file([*filler(1), {"id": "p17", "year": "soon"}]))
    assert why(falls, "p17")["outcome"] == "never_arrived"
    assert falls.site.rows("explain", "other", "p17")[0]["outcome"] == "unreadable"


def test_the_backtest_shows_each_target_and_the_chosen_one_is_saved_with_its_date(falls):
    curve = falls.ok("GET", f"{REVIEW}/backtest")["curve"]
    page = lxml.html.fromstring(falls.get(f"{PAGE}/backtest").text)
    assert len(page.xpath("//circle")) == len(curve) > 3
    assert [point["reading"] for point in curve] == sorted(point["reading"] for point in curve)

    falls.post(f"{PAGE}/target?reviewer=Asha", data={"percent": "99"})
    falls.ok("PATCH", REVIEW, json={"recall_target": 0.9})

    changes = [(one["by"], one["settings"]["recall_target"]) for one in falls.ok("GET", f"{REVIEW}/methods")]
    assert changes[-2:] == [("Asha", 0.99), ("", 0.9)]


def test_nothing_that_a_hidden_vote_has_taught_the_model_is_shown(falls):
    falls.ok("PUT", f"{REVIEW}/team", json={"reviewers": TRIO, "screening": "double"})
    falls.vote("Asha", "j1", "include")
    hers, his = (falls.ok("GET", f"{REVIEW}/recall", name) for name in ("Asha", "Ben"))
    assert hers["measured"]["sent_included"] == 1
    assert (his["measured"], his["expected"]) == (None, None)
    assert why(falls, "j17", "Ben")["score"] is None
    assert falls.get(f"{REVIEW}/backtest?reviewer=Ben").status_code == 403
