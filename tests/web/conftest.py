import shutil

import pytest

pytest.register_assert_rewrite("tests.web.desks", "tests.web.browsers")


@pytest.fixture
def desk(laptop):
    from tests.web.desks import client_at

    with client_at(laptop) as client:
        yield client


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Chromium is not on PATH: install it, as with `apt-get install chromium`"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
