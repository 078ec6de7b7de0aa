"""What a reviewer does in a real browser."""

from axe_playwright_python.sync_playwright import Axe

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}


def have_read(page):
    """Skip the moment for which a new page ignores clicks and keys."""
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def press(page, key):
    have_read(page)
    with page.expect_navigation():
        page.keyboard.press(key)


def shown(page):
    return page.locator("article").get_attribute("data-key")


def check_access(page):
    violations = Axe().run(page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] != "minor"] == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url
