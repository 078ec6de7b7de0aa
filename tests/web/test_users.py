"""What administrators do in the browser."""

import pytest

from tests.web.desks import PASSWORD, REVIEW, papers, signed_in_at

OTHER_PASSWORD = "another made-up one"


@pytest.fixture
def desk(laptop):
    with signed_in_at(laptop, "Asha", "Ben", "Carla") as client:
        yield client.be("Adah")


def can_sign_in(desk, name, password):
    return desk.post("/api/session", json={"name": name, "password": password}).is_success


def test_a_user_is_added_once_given_a_new_password_and_made_an_administrator(desk):
    assert "Zoë can now sign in" in desk.post("/users", data={"name": "Zoë", "password": PASSWORD}).text
    assert desk.post("/users", data={"name": "ZOË", "password": OTHER_PASSWORD}).status_code == 409
    assert desk.be("Zoë").get("/api/users").status_code == 403
    desk.be("Adah").post("/users/Zoë/admin", data={"admin": "true"})
    assert {"name": "Zoë", "admin": True} in desk.be("Zoë").ok("GET", "/api/users")
    desk.be("Adah").ok("PATCH", "/api/users/zoë", json={"password": OTHER_PASSWORD})
    assert desk.be("Zoë").get("/api/users").status_code == 401
    assert can_sign_in(desk, "Zoë", OTHER_PASSWORD)


def test_the_site_keeps_an_administrator(desk):
    assert desk.patch("/api/users/adah", json={"admin": False}).status_code == 403
    assert desk.delete("/api/users/Adah").status_code == 403


def test_a_removed_users_conflicts_pass_on_and_the_administrator_learns_of_no_review(desk):
    desk.be("Asha").start(papers(1, 0), reviewers=["Asha", "Ben", "Carla"], screening="double")
    for name, decision in (("Asha", "include"), ("Ben", "exclude")):
        desk.be(name).vote(None, "in0-0", decision)
    assert desk.next(None, "settle") is None
    assert desk.be("Adah").post("/users/Carla/remove").status_code == 400
    assert "falls" not in desk.post("/users/Carla/remove", data={"confirm": "carla"}).raise_for_status().text
    desk.site.wait()
    assert desk.be("Ben").next(None, "settle") == "in0-0"
    assert desk.ok("GET", REVIEW)["team"]["reviewers"] == ["Asha", "Ben"]


def test_a_user_changes_their_own_password_only_with_the_old_one(desk):
    assert desk.be("Ben").put("/api/password", json={"old": "wrong", "new": OTHER_PASSWORD}).status_code == 403
    token = desk.ok("PUT", "/api/password", json={"old": PASSWORD, "new": OTHER_PASSWORD})["token"]
    assert desk.get("/api/reviews").status_code == 401
    assert desk.get("/api/reviews", headers={"authorization": f"Bearer {token}"}).status_code == 200


def test_shared_feeds_are_managed_without_a_review_and_tell_of_none(desk):
    desk.be("Asha").start(papers(1, 0), "Unpublished question")
    assert desk.be("Adah").post("/feeds", data={"service": "retractions"}).url.path == "/feeds"
    for path in ("/feeds/edit", "/feeds/remove"):
        page = desk.get(path, params={"feed_id": "retractions", "review_id": "falls"}).raise_for_status()
        assert "Unpublished" not in page.text
    desk.post("/feeds/remove?feed_id=retractions").raise_for_status()
    assert desk.ok("GET", "/api/feeds") == []
