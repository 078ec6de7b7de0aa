"""A desk under test, driven through its API, and made-up papers to screen at it."""

import re
from contextlib import closing, contextmanager
from unittest.mock import patch

import lxml.html
from fastapi.testclient import TestClient

from streamproc.desk.desk import Desk
from streamproc.web.accounts import Accounts
from streamproc.web.app import create_app
from streamproc.web.sessions import Sessions
from tests.sites import PATIENCE_SECONDS, filler, json_lines

TRIO = ["Asha", "Ben", "Carla"]
REVIEW = "/api/reviews/falls"
PASSWORD = "a made-up pässword"


def papers(relevant, others, seed=0):
    """The ids of the relevant ones start with `in`."""
    made = filler(relevant + others, seed)
    for number, paper in enumerate(made[:relevant]):
        paper["id"] = f"in{seed}-{number}"
        paper["abstract"] += " Balance exercise prevented falls in older adults." * 3
    return made[::-1]


def rightly(key):
    return "include" if key.startswith("in") else "exclude"


class Client(TestClient):
    def __init__(self, site, desk, sessions):
        super().__init__(create_app(desk, sessions), base_url="http://localhost:8000")
        self.site = site
        self.tokens = {None: ""}

    def be(self, name, password=PASSWORD):
        """Make the next requests as this user, or with None as nobody."""
        if name not in self.tokens:
            self.tokens[name] = self.ok("POST", "/api/session", json={"name": name, "password": password})["token"]
        self.headers["authorization"] = f"Bearer {self.tokens[name]}".strip()
        return self

    def ok(self, method, path, reviewer=None, params=(), **options):
        named = {"reviewer": reviewer} if reviewer else {}
        reply = self.request(method, path, params=dict(params) | named, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def pages(self, *others):
        """Each reply and its tree: of the first page, these others, and one of each kind that a link leads to."""
        waiting, seen = ["/", *others], set()
        while waiting:
            reply = self.get(waiting.pop())
            if "text/html" in reply.headers["content-type"]:
                yield reply, (page := lxml.html.fromstring(reply.text))
                for link in page.xpath("//a/@href[starts-with(., '/')]"):
                    if (kind := re.sub("=[^&]*", "", link)) not in seen:
                        seen.add(kind)
                        waiting.append(link)

    def start(self, records, title="", **team):
        self.ok("POST", "/api/reviews", json={"id": "falls", "title": title, "team": team})
        self.add(records)

    def add(self, records, holding="search"):
        upload = {"files": {"file": ("search.jsonl", json_lines(records))}, "data": {"holding": holding}}
        receipt = self.ok("POST", f"{REVIEW}/imports", **upload)
        self.site.wait()
        return receipt

    def offer(self, reviewer, task="screen"):
        return self.ok("POST", f"{REVIEW}/next", reviewer, {"task": task})

    def next(self, reviewer, task="screen"):
        sheet = self.offer(reviewer, task)["sheet"]
        return sheet and sheet["key"]

    def vote(self, reviewer, key, decision, **more):
        return self.ok("POST", f"{REVIEW}/votes", reviewer, json={"key": key, "decision": decision, **more})

    def screen(self, reviewer, most=10**6):
        """Judge rightly what is handed out, and return it."""
        keys = []
        while len(keys) < most and (key := self.next(reviewer)):
            self.vote(reviewer, key, rightly(key))
            keys.append(key)
        return keys

    def progress(self, reviewer=None):
        return self.ok("GET", REVIEW, reviewer)

    def counts(self):
        return {stage: count for stage, count in self.progress()["counts"].items() if count}

    def keys(self, stage):
        return [sheet["key"] for sheet in self.ok("GET", f"{REVIEW}/papers", params={"stage": stage, "limit": 1000})]


@contextmanager
def client_at(site, sessions=None):
    """The first paper of a queue is always a ranked one, however long that takes."""
    with (
        patch.multiple(
            "streamproc.desk.desk", _FIRST_RANKING_SECONDS=PATIENCE_SECONDS, _FIRST_PAGE_SECONDS=PATIENCE_SECONDS
        ),
        closing(Desk(site.settings)) as desk,
        Client(site, desk, sessions) as client,
    ):
        yield client


@contextmanager
def signed_in_at(site, *names, admin="Adah"):
    """A desk with sign-in, whose passwords are quick to check."""
    accounts = Accounts(site.settings.home)
    sessions = Sessions(accounts)
    with patch("streamproc.web.accounts._COST", "2$1$1"), client_at(site, sessions) as client:
        for name in {admin, *names} - accounts.all().keys():
            accounts.add(name, PASSWORD, is_admin=name == admin)
        yield client
