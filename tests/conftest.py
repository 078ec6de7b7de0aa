import os
import socket
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from deploy.kafka.broker import Broker
from tests.feeds.services import SERVICES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.sites")


@pytest.fixture(scope="session")
def closed_port():
    """A loopback address that refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="session", autouse=True)
def _no_remembered_vectors(tmp_path_factory):
    os.environ["HF_ASSETS_CACHE"] = str(tmp_path_factory.mktemp("vectors"))


@pytest.fixture(autouse=True)
def _no_outside_settings(request, monkeypatch, closed_port):
    """Only a test marked `live` sees the environment's settings, or reaches a literature service."""
    if request.node.get_closest_marker("live"):
        return
    for name in [name for name in os.environ if name.startswith("STREAMPROC_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", f"127.0.0.1,{os.environ.get('no_proxy', '')}")
    for name in SERVICES:
        monkeypatch.setenv(f"STREAMPROC_{name.upper()}_URL", closed_port)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and exports beside the checkout. They are their publishers', so not shipped."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """The address of a real Kafka broker, on a free port."""
    with Broker(tmp_path_factory.mktemp("kafka")) as started:
        yield started.address


@pytest.fixture
def laptop(tmp_path):
    """A site on the embedded runner."""
    from tests.sites import Site

    with closing(Site(tmp_path)) as site:
        yield site


@pytest.fixture
def cluster(tmp_path, broker):
    """A site on Kafka, with topics of its own and no worker yet."""
    from tests.sites import Site

    options = {"prefix": f"{uuid.uuid4().hex[:8]}.", "partitions": 2, "session_seconds": 6, "stall_seconds": 90}
    with closing(Site(tmp_path, broker=broker, **options)) as site:
        yield site


@pytest.fixture(params=["embedded", pytest.param("kafka", marks=pytest.mark.broker)])
def site(request):
    """A running site on each runner in turn."""
    if request.param == "embedded":
        return request.getfixturevalue("laptop")
    site = request.getfixturevalue("cluster")
    site.start_worker()
    return site


def pytest_addoption(parser):
    parser.addoption("--live", action="store_true", help="also run the tests that ask the real literature services")


def pytest_runtest_setup(item):
    if item.get_closest_marker("live") and not item.config.getoption("--live"):
        pytest.skip("asks the real services: pass --live")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """These tests are the only proof that Kafka and the pages work, so a skip must not pass for success."""
    report = yield
    if report.skipped and (item.get_closest_marker("broker") or item.get_closest_marker("browser")):
        report.outcome = "failed"
    return report
