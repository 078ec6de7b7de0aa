from datetime import UTC, datetime, timedelta

import pytest

from streamproc.feeds.managing import add_feed
from streamproc.feeds.scheduling import run_feeds
from tests.feeds.services import SERVICES, Services


@pytest.fixture(autouse=True)
def services(monkeypatch, _no_outside_settings):
    """Every service's address leads here, in this process and in any that it starts."""
    server = Services()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in SERVICES:
        monkeypatch.setenv(f"STREAMPROC_{name.upper()}_URL", f"{server.address}/{name}")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The client's waits are noted instead of taken, on a clock that only they move."""
    taken = []
    monkeypatch.setattr("streamproc.feeds.client.sleep", lambda seconds: seconds and taken.append(seconds))
    monkeypatch.setattr("streamproc.feeds.client.monotonic", lambda: sum(taken))
    monkeypatch.setattr("streamproc.feeds.client._FREE_AT", {})
    monkeypatch.setattr("streamproc.feeds.folder.sleep", lambda seconds: None)
    return taken


@pytest.fixture(scope="session")
def samples(shared):
    return shared / "samples"


class Desk:
    """A laptop's feeds, on a clock that the test moves."""

    def __init__(self, site):
        self.site, self.now = site, datetime(2027, 1, 10, 12, tzinfo=UTC)

    def do(self, action, *arguments, **options):
        with self.site.runner(clock=lambda: self.now) as runner:
            return action(runner, *arguments, **options)

    def add(self, service, **options):
        return self.do(add_feed, service, **{"since": self.now.date() - timedelta(days=2)} | options)

    def run(self, days_later=0):
        self.now += timedelta(days=days_later)
        return self.do(run_feeds)[0].health

    def alerts(self):
        return self.do(lambda runner: runner.store.alerts())

    def papers(self):
        return self.site.topic("papers")

    def titles(self):
        return [paper["title"] for paper in self.papers()]


@pytest.fixture
def desk(laptop):
    return Desk(laptop)
