"""What a reviewer does in a real browser."""

from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.sites import PATIENCE_SECONDS

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}


expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def new_context(browser, url, **options):
    context = browser.new_context(base_url=url, **options)
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    return context


@contextmanager
def next_page(page):
    """Wait until what is done inside has brought another page, whether a script or the browser fetches it.

    `expect_navigation` will not do: a vote changes the history twice, and either change would end that wait.
    """
    page.evaluate("(document.querySelector('#main') ?? document.body).dataset.old = ''")
    yield
    page.locator("body:not([data-old], :has([data-old]))").wait_for()
    page.wait_for_load_state()


def have_read(page):
    """Skip the moment for which a new page ignores clicks and keys."""
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")


def click(page, name):
    with next_page(page):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def press(page, key):
    have_read(page)
    with next_page(page):
        page.keyboard.press(key)


def shown(page):
    return page.locator("article").get_attribute("data-key")


def check_access(page):
    violations = Axe().run(page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] != "minor"] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
