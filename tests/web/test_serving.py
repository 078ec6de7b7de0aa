import re
import socket

import httpx
import psutil
import pytest

from streamproc.errors import UserError
from tests.sites import PATIENCE_SECONDS, eventually


@pytest.fixture
def served(laptop):
    """A running `streamproc serve`, and its worker."""
    with laptop.spawn("serve", "--port", "0") as server:
        try:
            httpx.get(
                re.search(r"http://\S+", server.stderr.readline())[0], timeout=PATIENCE_SECONDS
            ).raise_for_status()
            (worker,) = (one for one in psutil.Process(server.pid).children() if "spawn_main" in str(one.cmdline()))
            yield server, worker
        finally:
            server.kill()


def test_the_worker_ends_with_a_desk_that_is_killed(served):
    server, _ = served
    server.kill()
    assert server.stderr.read() == ""  # which returns once the worker, too, has let go of the pipe


def test_the_desk_does_not_idle_on_without_its_worker(served):
    server, worker = served
    worker.kill()
    assert server.wait() == 1
    assert "its worker" in server.stderr.read()


def test_open_sends_the_browser_to_the_desk(laptop, monkeypatch):
    opened = laptop.folder / "opened"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {opened}' %s")
    with laptop.spawn("serve", "--open", "--port", "0") as server:
        try:
            address = eventually(lambda: opened.exists() and opened.read_text().strip())
            assert "made-up sample" in httpx.get(address, timeout=PATIENCE_SECONDS).text
        finally:
            server.kill()


def test_a_port_in_use_is_explained(laptop):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="another --host or --port"):
        laptop.run("serve", "--port", taken.getsockname()[1])
