"""A team's month at the desk, in a real browser against a real `streamproc serve`."""

import csv
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.sites import eventually, json_lines
from tests.web.browsers import PHONE, check_access, click, new_context, next_page, press, shown
from tests.web.desks import papers, rightly

pytestmark = pytest.mark.browser

DROP = """([text, name]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
EARLY = """() => {
    for (const button of document.querySelectorAll(".verdicts button")) {
        button.style.animationName = "none";
        button.getAnimations();
        button.style.animationName = "";
        for (const animation of button.getAnimations()) animation.pause(), (animation.currentTime = 200);
    }
}"""


@pytest.fixture
def visit(chromium, laptop):
    """Opens the desk as a named reviewer. No page may raise an error, break its policy or ask another site."""
    faults = []

    def visit(name, **device):
        page = new_context(chromium, url, **device).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto("/sign-in")
        page.get_by_label("Your name").fill(name)
        click(page, "Continue")
        return page

    with laptop.spawn("serve", "--port", "0") as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            yield visit
        finally:
            server.kill()
    assert not faults


def test_a_month_from_a_new_review_to_its_export(visit, laptop):
    asha = visit("Asha")
    click(asha, "New review")
    check_access(asha)
    asha.get_by_label("Question or title").fill("Balance exercise to prevent falls")
    asha.get_by_role("textbox", name="Reviewers").fill("Asha\nBen\nCarla")
    asha.get_by_label("Assess full texts").uncheck()
    click(asha, "Create review")

    records = papers(20, 40)
    asha.get_by_label("Drop files here").set_input_files(laptop.file([*records, records[0], b"{broken"]))
    click(asha, "Add files")
    expect(asha.locator(".receipt dd")).to_have_text(["62", "60", "1", "1"])
    check_access(asha)
    click(asha, "Start screening")
    expect(asha.locator(".left")).to_have_text("60 to screen")
    queue = f"/api/reviews/{asha.url.split('/')[-2]}/papers?stage=unscreened&limit=10"
    eventually(lambda: "include" in {rightly(sheet["key"]) for sheet in asha.request.get(queue).json()})  # it is ranked
    asha.reload()
    check_access(asha)

    # By keyboard alone: a slip, its undo, and a note whose letters are no shortcuts.
    first = shown(asha)
    press(asha, "m")
    press(asha, "u")
    assert shown(asha) == first
    asha.keyboard.type("nI mean it")
    asha.keyboard.press("Escape")
    for _ in range(56):
        press(asha, "i" if rightly(shown(asha)) == "include" else "1")
    click(asha, "Progress")
    expect(asha.get_by_role("button", name="Stop")).to_have_count(0)
    checks = int(asha.get_by_role("row", name="Ben").get_by_role("cell").first.inner_text())

    ben = visit("Ben", **PHONE)
    check_access(ben)
    click(ben, "Screen")
    check_access(ben)
    disputed = shown(ben)
    click(ben, "Maybe")
    for _ in range(checks - 1):
        expect(ben.get_by_text("Asha")).to_have_count(0)
        with next_page(ben):
            ben.locator(f".verdicts .{rightly(shown(ben))}").tap()

    carla = visit("Carla", java_script_enabled=False)
    carla.goto(f"{asha.url}/settle")
    assert shown(carla) == disputed
    expect(carla.locator("main b", has_text=re.compile("Asha|Ben"))).to_have_count(2)
    click(carla, re.compile(f"^{rightly(disputed)}", re.IGNORECASE))
    expect(carla.get_by_role("heading", level=1)).to_have_text("No conflicts for you to settle")

    asha.reload()
    check_access(asha)
    click(asha, "Stop, and set aside")
    expect(asha.locator("blockquote")).to_contain_text("in an order set by machine learning and included 20")
    for tab in ("Screen", "Papers", "Settings", "Report"):
        with next_page(asha):
            asha.locator(".tabs").get_by_role("link", name=tab, exact=True).click()
        check_access(asha)

    click(asha, "Freeze version 1")
    asha.get_by_label("CSV").check()
    with asha.expect_download() as download:
        asha.get_by_role("button", name="Export").click()
    rows = {row["id"]: row for row in csv.DictReader(download.value.path().read_text().splitlines())}
    assert Counter(row["stage"] for row in rows.values()) == {"included": 20, "excluded": 36, "set_aside": 4}
    assert "I mean it" in rows[first]["votes"]
    with next_page(asha):
        asha.get_by_role("link", name="Version 1").click()
    expect(asha.locator("body")).to_contain_text("Callaghan")
    check_access(asha)


def test_two_drops_add_both_files_and_a_double_click_casts_one_vote(visit, laptop):
    asha = visit("Asha")
    asha.request.post("/api/reviews", data={"id": "falls"})
    asha.goto("/reviews/falls/imports")
    for seed in range(2):
        asha.evaluate(DROP, [json_lines(papers(0, 2, seed)).decode(), f"export-{seed}.jsonl"])
    click(asha, "Add files")
    laptop.wait()
    click(asha, "Start screening")
    expect(asha.locator(".left")).to_have_text("4 to screen")

    with next_page(asha):
        asha.locator(".verdicts .exclude").click()
    # However late this runs, the new page is put back to a fifth of a second after it was drawn.
    asha.evaluate(EARLY)
    asha.evaluate("addEventListener('submit', () => (window.hasVoted = true))")
    asha.mouse.down()
    asha.mouse.up()
    assert not asha.evaluate("window.hasVoted")
    expect(asha.locator(".left")).to_have_text("3 to screen")
