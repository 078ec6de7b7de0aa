"""Notifications, sent to a mail server and a webhook on loopback."""

import email
import email.policy
import json
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from aiosmtpd.controller import Controller

from deploy.kafka.broker import free_port
from streamproc.errors import UserError
from streamproc.events.outputs import Alert
from streamproc.notifications.destinations import destinations
from streamproc.notifications.sending import RETRY, Notifier
from streamproc.settings import Settings
from streamproc.web.accounts import Accounts
from streamproc.web.users import recipient_named
from tests.sites import eventually
from tests.web.desks import REVIEW, papers, signed_in_at

PEOPLE = ("Olga", "Rhea", "Vera", "Sam", "Adah")
RETRACTED = {"id": "in0-0", "doi": "10.1000/made-up", "title": "Balance & falls at age <70 in Zoë’s trial"}


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path not in self.server.down:
            self.server.heard.append((self.path[1:], message["title"], message["message"]))
        self.send_response(503 if self.path in self.server.down else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.heard, server.down = [], set()
        server.address = lambda name: f"json://127.0.0.1:{server.server_port}/{name}"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mailbox():
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
            return "250 OK"

    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    mailbox.address = f"mailto://127.0.0.1:{server.port}?smtp=127.0.0.1&from=desk@unit.example&to=olga@unit.example"
    server.start()
    yield mailbox
    server.stop()


@pytest.fixture
def desk(laptop):
    with signed_in_at(laptop, *PEOPLE) as client:
        team = {"reviewers": ["Olga", "Rhea"], "viewers": ["Vera"], "screening": "double"}
        client.be("Olga").start(papers(3, 0), "Falls", **team)
        yield client


@pytest.fixture
def now():
    return [datetime(2027, 1, 6, tzinfo=UTC)]


@pytest.fixture
def send(desk, hook, now):
    """Sends what is due as a desk that has just started would, and returns who heard what."""

    def send(notifier=None):
        hook.heard.clear()
        (notifier or send.notifier()).send_due()
        return {name: f"{subject}\n{body}" for name, subject, body in hook.heard}

    addresses = destinations(Settings(notify={name: hook.address(name) for name in (*PEOPLE, "Nobody")}))
    recipients = partial(recipient_named, Accounts(desk.site.settings.home))
    send.notifier = lambda: Notifier(desk.app.state.desk, addresses, recipients, lambda: now[0])
    return send


def alert(desk, alert_id, kind, review_id="falls", **fields):
    with desk.site.runner() as runner:
        runner.publish(
            [Alert(id=alert_id, kind=kind, message=alert_id, time=runner.clock(), review_id=review_id, **fields)]
        )


def test_a_digest_goes_once_a_week_to_the_reviews_members_and_gives_no_blind_vote_away(desk, send, now):
    desk.vote(None, "in0-0", "include", note="A blind note")
    alert(desk, "The model got worse", "worse_model")
    heard = send()
    assert heard.keys() == {"Olga", "Rhea", "Vera"}
    assert all("3 papers" in text and "blind note" not in text for text in heard.values())
    assert [name for name, text in heard.items() if "1 second vote" in text] == ["Rhea"]
    assert [name for name, text in heard.items() if "got worse" in text] == ["Olga"]
    now[0] += timedelta(days=4)
    assert send() == {}
    now[0] += timedelta(days=1)
    desk.site.do("user", "remove", "Vera")
    assert send().keys() == {"Olga", "Rhea"}


@pytest.mark.parametrize(
    ("kind", "review_id", "told"),
    [
        ("retraction", "falls", {"Olga", "Rhea", "Vera"}),
        ("feed_failed", "falls", {"Olga"}),
        ("feed_failed", None, {"Adah"}),
        ("correction", "falls", set()),
    ],
)
def test_what_cannot_wait_goes_at_once_and_once_to_those_whom_it_concerns(desk, send, kind, review_id, told):
    send()
    alert(desk, "news", kind, review_id)
    assert send().keys() == told
    assert send() == {}


def test_what_has_closed_or_been_acknowledged_is_not_sent(desk, send, now):
    send()
    alert(desk, "recovered", "feed_failed", closed=now[0])
    alert(desk, "known", "retraction")
    desk.ok("PATCH", f"{REVIEW}/alerts/known", json={"acknowledged": True})
    assert send() == {}


def test_an_address_that_fails_is_tried_again_later_and_holds_up_no_other(desk, send, hook, now):
    send(running := send.notifier())
    alert(desk, "news", "retraction")
    hook.down.add("/Olga")
    assert send(running).keys() == {"Rhea", "Vera"}
    hook.down.clear()
    assert send(running) == {}
    now[0] += RETRY
    assert send(running).keys() == {"Olga"}


def test_a_running_desk_mails_a_retraction_and_the_command_does_not_repeat_it(laptop, mailbox, monkeypatch):
    monkeypatch.setenv("STREAMPROC_NOTIFY", json.dumps({"Olga": mailbox.address}))
    monkeypatch.setenv("STREAMPROC_DESK_URL", "https://desk.example")
    laptop.do("review", "add", "falls", "--included", laptop.file([RETRACTED]))
    notice = {"id": "notice", "notices": [{"kind": "retraction", "doi": RETRACTED["doi"]}]}
    laptop.do("ingest", laptop.file([notice]))
    with laptop.spawn("serve", "--port", "0") as server:
        try:
            eventually(lambda: len(mailbox) == 2)
            laptop.run("notify")
        finally:
            server.kill()
    (to, mail), (_, digest) = mailbox
    assert (to, mail["subject"]) == (["olga@unit.example"], "streamproc: an included paper was retracted")
    assert digest["subject"] == "streamproc: what waits this week"
    text = mail.get_body(["plain"]).get_content()
    assert RETRACTED["title"] in text
    assert mail.get_body(["html"]) is None  # so a title cannot be taken for markup
    assert "https://desk.example/reviews/falls/alerts" in text


def test_a_bad_or_unreachable_address_is_named_without_its_password(laptop, hook, monkeypatch, caplog):
    hook.down.add("/Olga")
    for address in (
        "nonsense://olga:made-up-secret@127.0.0.1",
        hook.address("Olga").replace("//", "//olga:made-up-secret@"),
    ):
        monkeypatch.setenv("STREAMPROC_NOTIFY", json.dumps({"Olga": address}))
        with pytest.raises(UserError, match="Olga's address 1") as raised:
            laptop.run("notify", "--test")
        assert "made-up-secret" not in f"{raised.value} {caplog.text}"
