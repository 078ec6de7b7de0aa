import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from streamproc.cli.main import app
from streamproc.errors import UserError
from streamproc.web import guard, sessions
from streamproc.web.accounts import Accounts
from tests.web.desks import REVIEW, client_at, papers

PASSWORD = "a made-up pässword"
NEW = {"id": "falls"}


@pytest.fixture
def now():
    return [datetime(2027, 1, 1, tzinfo=UTC)]


@pytest.fixture
def shared_desk(laptop, now):
    added = CliRunner().invoke(app, ["user", "add", "Asha"], input=f"{PASSWORD}\n", env=laptop.environment())
    assert added.exit_code == 0
    with client_at(laptop, sessions.Sessions(Accounts(laptop.settings.home), lambda: now[0])) as client:
        yield client


def sign_in(desk, password=PASSWORD, name="Asha"):
    reply = desk.post("/api/session", json={"name": name, "password": password})
    if reply.is_success:
        desk.headers["authorization"] = f"Bearer {reply.json()['token']}"
    return reply.status_code


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:9", 200), ("[::1]:8000", 200), ("other.example", 403), ("localhost.other.example:8000", 403)],
)
def test_without_sign_in_only_this_computers_names_are_answered(desk, host, status):
    assert desk.get("/", headers={"host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "http://localhost:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_another_site_cannot_change_anything(desk, headers):
    assert desk.post("/api/reviews", json=NEW, headers=headers).status_code == 403
    assert desk.post("/api/reviews", json=NEW, headers={"origin": "http://localhost:8000"}).status_code == 201


def test_pages_and_refusals_carry_a_strict_policy(desk):
    for reply in (desk.get("/"), desk.get("/nowhere"), desk.get("/", headers={"host": "other.example"})):
        assert reply.headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in reply.headers["content-security-policy"]


def test_a_body_past_its_limit_or_of_unknown_size_is_refused(desk, monkeypatch):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 2_000_000)
    assert desk.post("/new", data={"title": "x" * 1_000_000}).status_code == 413
    assert desk.post(f"{REVIEW}/imports", files={"file": b"x" * 1_500_000}).status_code == 404
    assert desk.post(f"{REVIEW}/imports", files={"file": b"x" * 2_000_000}).status_code == 413
    assert desk.post("/api/reviews", content=iter([b"{}"])).status_code == 411


def test_no_request_can_name_a_folder_or_an_encoder(desk, tmp_path):
    desk.ok("POST", "/api/reviews", json=NEW)
    encoder = {"settings": {"model": "embeddings", "encoder": str(tmp_path)}}
    replies = [
        desk.post("/api/feeds", json={"service": "folder"}),
        desk.post("/api/feeds", json={"service": "pubmed", "folder": str(tmp_path)}),
        desk.post("/reviews/falls/feeds", data={"service": "folder", "query": "x", "folder": str(tmp_path)}),
        desk.post("/api/reviews", json={"id": "other", **encoder}),
        desk.patch(REVIEW, json=encoder),
    ]
    assert {reply.status_code for reply in replies} == {400}
    assert desk.ok("GET", "/api/feeds") == []


def test_serving_another_address_needs_a_user(laptop):
    with pytest.raises(UserError, match="streamproc user add"):
        laptop.run("serve", "--host", "0.0.0.0")


def test_nothing_is_shown_or_done_before_signing_in(shared_desk):
    shared_desk.cookies["streamproc_reviewer"] = "Asha"
    assert shared_desk.get("/api/reviews?reviewer=Asha").status_code == 401
    assert shared_desk.post("/new", data={"title": "Falls"}).status_code == 401
    form = shared_desk.get("/new")
    assert form.url.path == "/sign-in"
    assert shared_desk.post(form.url, data={"name": "Asha", "password": "wrong"}).status_code == 401
    signed_in = shared_desk.post(form.url, data={"name": "Asha", "password": PASSWORD})
    assert signed_in.url.path == "/new"
    assert "HttpOnly" in signed_in.history[0].headers["set-cookie"]
    token = shared_desk.cookies["streamproc_session"]
    shared_desk.post("/sign-out")
    assert shared_desk.get("/api/reviews", headers={"authorization": f"Bearer {token}"}).status_code == 401


@pytest.mark.parametrize("then", ["//other.example", "/\\other.example", "http://other.example", "/\t/other.example"])
def test_signing_in_leads_to_no_other_site(desk, then):
    reply = desk.post("/sign-in", params={"then": then}, data={"name": "Asha"}, follow_redirects=False)
    assert reply.headers["location"] == "/"


def test_a_signed_in_reviewer_votes_only_as_themselves(shared_desk):
    sign_in(shared_desk)
    records = papers(2, 0)
    shared_desk.start(records, reviewers=["Asha", "Ben"], screening="double")
    ballot = {"key": "in0-0", "decision": "include"}
    assert shared_desk.post(f"{REVIEW}/votes?reviewer=Ben", json=ballot).status_code == 403
    assert shared_desk.post(f"{REVIEW}/votes", json=ballot | {"reviewer": "Ben"}).status_code == 400
    shared_desk.add([records[-1] | {"decision": "include", "reviewer": "Ben"}], holding="decisions")
    shared_desk.cookies["streamproc_reviewer"] = "Ben"
    votes = shared_desk.vote(None, "in0-0", "include")["votes"]
    assert [vote["reviewer"] for vote in votes] == ["Ben (imported by Asha)", "Asha"]


def test_guessing_is_throttled_for_a_while(shared_desk, now, monkeypatch):
    monkeypatch.setattr(sessions, "GUESSES_AT_A_NAME", 2)
    monkeypatch.setattr(sessions, "GUESSES_FROM_AN_ADDRESS", 3)
    assert [sign_in(shared_desk, guess) for guess in ("one", "two", PASSWORD)] == [401, 401, 429]
    assert [sign_in(shared_desk, name=name) for name in ("Ben", "Carla")] == [401, 429]
    now[0] += sessions.GUESS_WINDOW
    assert sign_in(shared_desk) == 200


def test_a_new_password_in_any_letter_case_ends_a_lock_out_and_makes_no_second_user(shared_desk, monkeypatch):
    monkeypatch.setattr(sessions, "GUESSES_AT_A_NAME", 1)
    monkeypatch.setattr(sessions, "GUESSES_FROM_AN_ADDRESS", 1)
    assert [sign_in(shared_desk, "wrong", "ASHA"), sign_in(shared_desk)] == [401, 429]
    CliRunner().invoke(app, ["user", "add", "asha"], input="another password\n", env=shared_desk.site.environment())
    assert sign_in(shared_desk, "another password", "asha") == 200
    assert shared_desk.site.rows("user", "list") == [{"name": "Asha"}]


def test_a_session_survives_a_restart_unless_it_was_ended(shared_desk, now):
    home, tokens = shared_desk.site.settings.home, []
    for _ in range(2):
        sign_in(shared_desk)
        tokens.append(shared_desk.headers["authorization"].removeprefix("Bearer "))
    shared_desk.delete("/api/session")
    restarted = sessions.Sessions(Accounts(home), lambda: now[0])
    assert (restarted.holder(tokens[0]).name, restarted.holder(tokens[1])) == ("Asha", None)
    assert tokens[0] not in (home / "sessions.json").read_text()


def test_a_session_ends_with_time_or_with_its_user(shared_desk, now):
    for end in (
        lambda: now.insert(0, now[0] + timedelta(days=7)),
        lambda: shared_desk.site.run("user", "remove", "Asha"),
    ):
        sign_in(shared_desk)
        assert shared_desk.get("/api/reviews").status_code == 200
        end()
        assert shared_desk.get("/api/reviews").status_code == 401


def test_passwords_are_kept_salted_and_private(laptop):
    accounts = Accounts(laptop.settings.home)
    for name in ("Asha", "Ben"):
        accounts.add(name, PASSWORD)
    file = laptop.settings.home / "accounts.json"
    assert len({account.password_hash for account in accounts.all().values()}) == 2
    assert (PASSWORD in file.read_text(), file.stat().st_mode & 0o077) == (False, 0)
    assert laptop.rows("user", "list") == [{"name": "Asha"}, {"name": "Ben"}]
    with pytest.raises(UserError, match="too short"):
        accounts.add("Carla", "short")


def test_the_manual_names_every_endpoint(desk):
    manual = (Path(__file__).parents[2] / "docs/http-api.md").read_text()
    for path, methods in desk.ok("GET", "/api/openapi.json")["paths"].items():
        for method in methods:
            written = re.sub("{[a-z_]+}", "ID", path.replace("{format}", "FORMAT"))
            assert f"`{method.upper()} {written}" in manual


@pytest.mark.parametrize("header", ["forwarded", "x-forwarded-for", "x-real-ip", "via"])
def test_without_sign_in_nothing_is_served_through_a_proxy(desk, header):
    assert desk.get("/api/reviews", headers={header: "made-up"}).status_code == 403


def test_a_damaged_accounts_file_is_named(shared_desk):
    sign_in(shared_desk)
    (shared_desk.site.settings.home / "accounts.json").write_text("{")
    assert "accounts.json is damaged" in shared_desk.get("/api/reviews").json()["error"]


def test_ones_own_vote_in_a_file_is_no_second_vote(shared_desk):
    sign_in(shared_desk)
    shared_desk.start(records := papers(1, 0), reviewers=["Asha", "Ben"], screening="double")
    shared_desk.vote("Asha", "in0-0", "include")
    shared_desk.add([records[0] | {"votes": [{"reviewer": "Asha", "decision": "include"}]}], "decisions")
    assert shared_desk.counts() == {"second_vote": 1}
