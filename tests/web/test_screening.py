from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import patch

import pytest

from streamproc.desk.ranking import QueueRanker
from tests.sites import eventually
from tests.web.desks import REVIEW, TRIO, client_at, papers, rightly


def test_a_team_screens_and_settles_on_either_runner(site):
    with client_at(site) as desk:
        desk.start(papers(2, 4), reviewers=TRIO, screening="double")
        eventually(lambda: desk.counts() == {"unscreened": 6})
        first = desk.screen("Asha")
        assert len(first) == len(set(first)) == 6
        desk.vote("Ben", "in0-0", "exclude", reason="Wrong outcome", note="Falls were not counted.")
        assert len(desk.screen("Ben")) == 5
        assert [desk.next(name, "settle") for name in TRIO] == [None, None, "in0-0"]
        desk.vote("Carla", "in0-0", "include", settles=True)
        assert desk.counts() == {"included": 2, "excluded": 4}
        assert desk.progress()["agreement"] == {"papers": 6, "agreed": 5, "kappa": pytest.approx(4 / 7)}
    assert site.wait()["outcomes"]["decisions_applied"] == 13
    assert site.review("falls")["included"] == 2


@pytest.mark.parametrize(("ranker", "long_queue"), [("default", 50), ("nice", 5_000)])
def test_the_queue_learns_from_votes_and_takes_new_papers(desk, monkeypatch, ranker, long_queue):
    monkeypatch.setattr("streamproc.desk.background_ranker.LONG_QUEUE", long_queue)  # 50: it moves to a process
    desk.start(papers(5, 40), ranker=ranker)
    desk.next("Asha")
    desk.vote("Asha", "in0-0", "include")
    desk.vote("Asha", "x0-9", "exclude")
    eventually(lambda: {rightly(key) for key in desk.keys("unscreened")[:4]} == {"include"})
    desk.add(papers(3, 10, seed=1))
    eventually(lambda: {rightly(key) for key in desk.keys("unscreened")[:7]} == {"include"})


def test_a_paper_comes_with_its_nearest_includes_and_their_words(desk):
    desk.start(papers(4, 20))
    for key in ("in0-0", "in0-1"):
        desk.vote("Asha", key, "include")
    eventually(lambda: desk.offer("Asha")["context"]["nearest"])
    offer = desk.offer("Asha")
    assert {near["id"] for near in offer["context"]["nearest"]} == {"in0-0", "in0-1"}
    assert {"falls", "balance"} <= set(offer["context"]["terms"])


def test_ten_at_once_never_share_a_vote_and_lose_none(desk):
    names = [f"reviewer{number}" for number in range(10)]
    desk.start(papers(5, 55), reviewers=names, screening="double")
    with ThreadPoolExecutor(10) as pool:
        handed = list(pool.map(desk.screen, names))
    handed.extend(map(desk.screen, names))  # one who ran out early may owe the last second votes
    assert set(Counter(key for keys in handed for key in keys).values()) == {2}
    assert desk.counts() == {"included": 5, "excluded": 55}
    assert desk.site.wait()["outcomes"]["decisions_applied"] == 120


def test_single_screening_has_a_sample_checked_by_someone_else(desk):
    desk.start(papers(0, 60), reviewers=TRIO[:2])
    assert len(desk.screen("Asha")) == 60
    owed = {duty["reviewer"]: duty["second_votes"] for duty in desk.progress()["duties"]}
    assert owed["Asha"] == 0 < owed["Ben"] < 15
    assert len(desk.screen("Ben")) == owed["Ben"]
    assert desk.counts() == {"excluded": 60}


def test_undo_hands_the_paper_back(desk):
    desk.start(papers(0, 5))
    (key,) = desk.screen("Asha", 1)
    assert desk.next("Asha") != key
    assert desk.vote("Asha", key, "undo")["stage"] == "unscreened"
    assert desk.next("Asha") == key


def test_taking_back_a_last_word_restores_the_conflict(desk):
    desk.start(papers(1, 0), reviewers=TRIO[:2], screening="double")
    desk.vote("Asha", "in0-0", "include")
    desk.vote("Ben", "in0-0", "exclude")
    assert desk.vote("Ben", "in0-0", "include", settles=True)["stage"] == "included"
    assert desk.progress()["agreement"]["agreed"] == 0
    assert desk.vote("Ben", "in0-0", "undo")["stage"] == "conflict"


def test_only_the_team_votes_and_only_a_third_reviewer_settles(desk):
    def status(reviewer, **more):
        ballot = {"key": "in0-0", "decision": "include", **more}
        return desk.post(f"{REVIEW}/votes", params={"reviewer": reviewer}, json=ballot).status_code

    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    assert [status("Dev"), status(""), status("Asha", settles=True), status("Asha", key="none")] == [403, 403, 403, 404]
    desk.vote("Asha", "in0-0", "include")
    desk.vote("Ben", "in0-0", "exclude")
    assert [status("Asha", settles=True), status("Carla", settles=True)] == [403, 200]


def test_changes_made_elsewhere_reach_the_queue(desk):
    desk.start(papers(0, 3))
    held = desk.next("Asha")
    others = [key for key in desk.keys("unscreened") if key != held]
    desk.site.do("decide", "falls", held, "exclude")
    desk.site.do("merge", "falls", *others)
    assert desk.screen("Asha") == others[:1]


def test_the_first_page_does_not_wait_for_a_long_ranking(desk, monkeypatch):
    may_rank, rank = Event(), QueueRanker.rank
    monkeypatch.setattr(QueueRanker, "rank", lambda *given: may_rank.wait() and rank(*given))
    desk.start(papers(2, 4))
    with patch("streamproc.desk.desk._FIRST_PAGE_SECONDS", 0):
        page = desk.get("/reviews/falls/screen?reviewer=Asha").text
    may_rank.set()
    assert "still being put in order" in page
    assert f'data-key="{desk.next("Asha")}"' in page
    eventually(lambda: "put in order" not in desk.get("/reviews/falls/screen?reviewer=Asha").text)
