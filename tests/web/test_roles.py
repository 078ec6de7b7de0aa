"""Who may see and change what, on a desk with sign-in."""

import re
import shutil
from pathlib import Path

import pytest
from fastapi import HTTPException
from fastapi.routing import iter_route_contexts

from streamproc.feeds.managing import add_feed
from streamproc.web.accounts import Accounts
from streamproc.web.permissions import authorise
from streamproc.web.users import pass_on_older_reviews
from streamproc.web.visit import Visit
from tests.web.desks import PASSWORD, REVIEW, papers, signed_in_at

TITLE = "Unpublished question"
TEAM = {"reviewers": ["Rhea", "Rolf"], "viewers": ["Vera"], "screening": "double"}
RELEASED = Path(__file__).parents[1] / "released/1"

# Every route that differs from the defaults in `web/permissions.py`. R stands for /reviews/{review_id}.
DECLARED = {
    "user": """
        POST /sign-in
        POST /sign-out
        POST /new
        POST /sample
        POST /password
        PUT /api/password
        POST /api/sample
        POST /triage/corrections
        POST /grants/decisions
        POST /api/session
        DELETE /api/session
        POST /api/reviews
        POST /api/feeds
        PATCH /api/feeds/{feed_id}
        POST /api/feeds/{feed_id}/run
        DELETE /api/feeds/{feed_id}
    """,
    "viewer": """
    """,
    "reviewer": """
        GET R/screen
        GET R/settle
        GET R/full-text
        POST R/votes
        POST R/missing/pull
        POST /apiR/near-misses/pull
        POST R/marks
        POST R/merge
        POST R/split
        POST R/study
        POST R/study/link
        POST R/study/unlink
        POST R/bulk
        POST R/bulk/take-back
        POST /apiR/marks
        POST /apiR/merge
        POST /apiR/split
        POST /apiR/bulk
        DELETE /apiR/bulk/{action_id}
        POST R/stop
        POST R/alerts
        PATCH /apiR/alerts/{alert_id}
        POST R/duplicates
        POST /apiR/duplicates
        POST /apiR/next
        POST /apiR/votes
        PUT /apiR/stop
        POST /apiR/studies/link
        POST /apiR/studies/unlink
        PATCH /apiR/study
    """,
    "owner": """
        GET R/delete
        GET R/feeds/edit
        GET R/feeds/remove
    """,
    "admin": """
        GET /alerts
        GET /feeds
        GET /feeds/edit
        GET /feeds/remove
        GET /users
        GET /users/{name}
        GET /api/alerts
        GET /api/users
    """,
}
NEEDS = {
    tuple(line.replace("R/", "/reviews/{review_id}/").split()): need
    for need, lines in DECLARED.items()
    for line in lines.strip().splitlines()
}
PEOPLE = ("Olga", "Rhea", "Vera", "Sam", "Adah")
PASSED = 418
ANSWERS = {  # to an owner, a reviewer, a viewer, a stranger and an administrator
    "user": (PASSED, PASSED, PASSED, PASSED, PASSED),
    "viewer": (PASSED, PASSED, PASSED, 404, 404),
    "reviewer": (PASSED, PASSED, 403, 404, 404),
    "owner": (PASSED, 403, 403, 404, 404),
    "admin": (403, 403, 403, 403, PASSED),
}


@pytest.fixture
def desk(laptop):
    with signed_in_at(laptop, *PEOPLE, "Rolf") as client:
        client.be("Olga").start(papers(2, 2), TITLE, **TEAM)
        yield client


def routes(desk):
    found = iter_route_contexts(desk.app.routes)
    listed = [(method, route.path) for route in found for method in sorted(route.methods or ())]
    return [(method, path) for method, path in listed if path != "/api/openapi.json"]


def address(path, review_id="falls"):
    return re.sub("{.+?}", "x", path.replace("{review_id}", review_id))


def team_of(desk):
    return desk.progress()["team"]


async def stop_short_of_the_route(visit: Visit):
    await authorise(visit)
    raise HTTPException(PASSED)


def test_every_route_answers_each_role_as_it_should(desk):
    for name in PEOPLE:
        desk.be(name)
    desk.app.dependency_overrides[authorise] = stop_short_of_the_route
    assert NEEDS.keys() <= set(routes(desk))
    got, expected = {}, {}
    for method, path in routes(desk):
        assert ("/reviews/{" in path) == ("{review_id}" in path)
        reading, changing = ("viewer", "owner") if "{review_id}" in path else ("user", "admin")
        expected[method, path] = ANSWERS[NEEDS.get((method, path), reading if method == "GET" else changing)]
        got[method, path] = tuple(desk.be(name).request(method, address(path)).status_code for name in PEOPLE)
        if path not in ("/sign-in", "/api/session"):
            assert desk.be(None).request(method, address(path), follow_redirects=False).status_code in (303, 401)
    assert got == expected


@pytest.mark.parametrize("name", ["Rhea", "Vera"])
def test_no_page_offers_a_link_or_a_button_that_would_be_refused(desk, name):
    desk.ok("PATCH", REVIEW, json={"full_text": True})
    for voter in ("Rhea", "Rolf"):
        desk.be(voter).vote(None, "in0-0", "include")
    refused, forms = [], set()
    for reply, page in desk.be(name).pages():
        refused += [str(reply.url)] * (reply.status_code == 403)
        forms |= {
            str(reply.url.join(form.action or ""))
            for form in page.xpath("//form[@method='post'][.//button[not(@disabled)]]")
        }
    desk.app.dependency_overrides[authorise] = stop_short_of_the_route
    assert refused + [form for form in sorted(forms) if desk.post(form).status_code != PASSED] == []


@pytest.mark.parametrize("stranger", ["Sam", "Adah"])
def test_nothing_tells_a_stranger_that_a_review_exists(desk, stranger):
    with desk.site.runner() as runner:
        feed = add_feed(runner, "pubmed", query="unpublished search", review_id="falls")
    desk.be(stranger)
    for method, path in routes(desk):
        if "{review_id}" in path:
            there, missing = (desk.request(method, address(path, name)) for name in ("falls", "nil"))
            assert (there.status_code, there.text) == (404, missing.text.replace("nil", "falls"))
        elif "{feed_id}" in path:
            there, missing = (
                desk.request(method, path.replace("{feed_id}", name), json={}) for name in (feed.id, "nil")
            )
            assert (there.status_code, there.text) == (missing.status_code, missing.text.replace("nil", feed.id))
        elif method == "GET":
            assert not re.search('(?i)unpublished|reviews/falls|"falls', desk.get(address(path)).text), path
    assert desk.post("/api/feeds", json={"service": "pubmed", "query": "x", "review_id": "falls"}).status_code == 404
    assert desk.post("/new", data={"title": TITLE}).is_success


def test_a_shared_feed_is_the_administrators_and_a_reviews_own_is_its_owners(desk):
    with desk.site.runner() as runner:
        shared = add_feed(runner, "pubmed", query="shared").id
        own = add_feed(runner, "pubmed", query="own", review_id="falls").id
    assert desk.be("Olga").post("/api/feeds", json={"service": "retractions"}).status_code == 403
    for feed, refused, allowed in ((shared, "Olga", "Adah"), (own, "Rhea", "Olga")):
        assert desk.be(refused).delete(f"/api/feeds/{feed}").status_code == 403
        assert desk.be(allowed).delete(f"/api/feeds/{feed}").status_code == 204


def test_a_review_without_an_owner_who_can_sign_in_is_seen_by_administrators_alone(desk):
    desk.site.do("review", "team", "falls", "--owner", "Ogla")
    assert [desk.be(name).get(REVIEW).status_code for name in PEOPLE] == [404, 404, 404, 404, 200]
    desk.be("Adah").ok("PUT", f"{REVIEW}/team", json=TEAM | {"owners": ["olga"]})
    assert [desk.be(name).get(REVIEW).status_code for name in PEOPLE] == [200, 200, 200, 404, 404]


def test_replacing_the_team_keeps_owners_and_viewers_and_each_change_is_dated(desk):
    desk.ok("PUT", f"{REVIEW}/team", json={"reviewers": ["Rhea"]})
    assert (team_of(desk)["owners"], team_of(desk)["viewers"]) == (["Olga"], ["Vera"])
    for owners in ([], ["Nobody"]):
        assert "must keep an owner" in desk.put(f"{REVIEW}/team", json={"owners": owners}).text
    desk.ok("PUT", f"{REVIEW}/team", json={"reviewers": ["Rhea"], "viewers": ["Sam"]})
    last = desk.be("Sam").ok("GET", f"{REVIEW}/methods")[-1]
    assert (last["by"], last["team"]["viewers"]) == ("Olga", ["Sam"])
    assert desk.be("Vera").get(REVIEW).status_code == 404


def test_renaming_shows_nobody_anothers_blind_votes(desk):
    def rename(old, new):
        return desk.be("Olga").post(f"{REVIEW}/team/rename", json={"old": old, "new": new}).status_code

    def votes_seen(name):
        return desk.be(name).ok("GET", f"{REVIEW}/paper", params={"key": "in0-0"})["history"]

    desk.be("Rhea").vote(None, "in0-0", "include")
    assert [rename("Rhea", new) for new in ("Olga", "vera", "Rhea B")] == [403, 403, 204]
    assert rename("Rhea B", "Olga") == 403
    Accounts(desk.site.settings.home).add("Rhee B", PASSWORD)
    desk.ok("PUT", f"{REVIEW}/team", json={"reviewers": ["Rhee B", "Rolf"], "viewers": ["Rhea"], "screening": "double"})
    assert [votes_seen(name) for name in ("Olga", "Rhee B", "Rhea", "Rolf")] == [[], [], [], []]


def test_removing_the_last_owner_passes_the_review_to_the_administrators(desk):
    for name in ("olga", "Vera"):
        desk.site.do("user", "remove", name)
    team = team_of(desk.be("Rhea"))
    assert (team["owners"], team["viewers"]) == (["Adah"], [])


@pytest.mark.parametrize("from_backup", [False, True])
def test_users_from_before_there_were_roles_become_administrators_and_owners(laptop, from_backup):
    if from_backup:
        laptop.run("restore", RELEASED / "backup.zip")
    else:
        shutil.unpack_archive(RELEASED / "home.zip", laptop.settings.home)
    older = {row["id"] for row in laptop.rows("review", "list")}
    with signed_in_at(laptop, "Sam") as desk, laptop.runner() as runner:
        laptop.run("review", "add", "newer", "--title", "Newer")
        pass_on_older_reviews(runner, Accounts(laptop.settings.home))
        laptop.wait()
        assert {review.id for review in runner.store.ledgers.reviews() if review.team.owners == ("Ada",)} == older
        assert laptop.rows("user", "list", "--admins") == [{"name": "Ada"}, {"name": "Adah"}]
        assert [row["id"] for row in desk.be("Adah").ok("GET", "/api/reviews")] == ["newer"]
        assert desk.be("Sam").ok("GET", "/api/reviews") == []
        assert len(desk.be("Ada", "a made-up password").ok("GET", "/api/reviews")) == len(older) + 1
