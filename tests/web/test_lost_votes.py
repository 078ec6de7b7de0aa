"""A vote lands on the paper that was read, in a real browser, whatever the network and the reviewer's fingers do."""

import socket
from contextlib import ExitStack, contextmanager, nullcontext
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect

from tests.sites import PATIENCE_SECONDS
from tests.web.browsers import PHONE, check_access, have_read, new_context, next_page, press, shown
from tests.web.desks import PASSWORD, client_at, papers, signed_in_at
from tests.web.relay import DeskRelay

pytestmark = pytest.mark.browser


class RelayedDesk:
    """A desk that Asha reaches through a relay, whose address stays the same when the desk is restarted."""

    def __init__(self, site, browser, has_sign_in, **device):
        self._site, self._has_sign_in, self._running = site, has_sign_in, ExitStack()
        self.relay = DeskRelay()
        self.restart()
        if has_sign_in:
            self.client.be("Asha")
        self.client.start([paper | {"abstract": paper["abstract"] * 9} for paper in papers(0, 3)], reviewers=["Asha"])
        self.context = new_context(browser, self.relay.url, **device)
        self.sign_in()

    def sign_in(self):
        self.context.request.post("/sign-in", form={"name": "Asha", "password": PASSWORD})

    def restart(self):
        self._running.close()
        desk = signed_in_at(self._site, "Asha") if self._has_sign_in else client_at(self._site)
        self.client = self._running.enter_context(desk)
        self.relay.desk_port = self._running.enter_context(served(self.client.app))

    def stop_the_clock(self):
        """Time then passes in its pages only when a test says so."""
        self.context.clock.install(time=0)
        self.context.clock.pause_at(PATIENCE_SECONDS)

    def tab(self):
        page = self.context.new_page()
        page.goto("/reviews/falls/screen")
        have_read(page)
        return page

    def votes(self):
        with self._site.runner() as runner:
            listings = runner.store.ledgers.listings("falls")
            return [(one.key, vote.decision, vote.note) for one in listings for vote in one.votes]

    def close(self):
        self.context.close()
        self._running.close()
        self.relay.shutdown()
        self.relay.server_close()


@contextmanager
def served(app):
    # A browser sends a request again, unasked, if the desk closes its connection as idle.
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_keep_alive=PATIENCE_SECONDS))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := Thread(target=server.run, args=([listener],), daemon=True)).start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join()


@pytest.fixture
def open_desk(laptop, chromium):
    with ExitStack() as desks:

        def open_desk(has_sign_in=False, **device):
            desks.callback((desk := RelayedDesk(laptop, chromium, has_sign_in, **device)).close)
            return desk

        yield open_desk


def note_box(page):
    return page.locator("[name=note]")


@pytest.mark.parametrize("has_sign_in", [False, True])
def test_a_lost_reply_keeps_the_paper_and_a_retry_after_a_restart_counts_once(open_desk, has_sign_in):
    desk = open_desk(has_sign_in)
    desk.stop_the_clock()
    page = desk.tab()
    key = shown(page)
    note_box(page).fill("Read twice")
    desk.relay.cuts_replies = True
    page.locator(".verdicts .include").click()
    expect(page.get_by_role("alert")).to_contain_text("Could not confirm")
    assert (shown(page), note_box(page).input_value()) == (key, "Read twice")
    desk.relay.cuts_replies = False
    desk.restart()
    if has_sign_in:  # a session that has ended meanwhile must not be told that a saved vote was not
        desk.context.clear_cookies()
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("Could not confirm that your vote was saved. You have been")
        desk.sign_in()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("status")).to_contain_text("saved already")
    expect(page.locator(".last")).to_contain_text("Saved")
    assert (desk.votes(), shown(page) != key) == ([(key, "include", "Read twice")], True)


def test_a_hanging_vote_is_sent_when_it_is_pressed_again(open_desk):
    desk = open_desk()
    desk.stop_the_clock()
    page = desk.tab()
    for votes, stop in enumerate([lambda: page.evaluate("window.stop()"), lambda: None], 1):
        desk.relay.has_swallowed.clear()
        desk.relay.swallows_requests = True
        have_read(page)
        page.keyboard.press("e")
        assert desk.relay.has_swallowed.wait(PATIENCE_SECONDS)
        page.clock.run_for(1_000)
        expect(page.get_by_role("status")).to_have_text("Saving…")
        stop()
        desk.relay.swallows_requests = False
        press(page, "e")
        assert len(desk.votes()) == votes


def test_hasty_keys_cast_one_vote_and_words_typed_ahead_are_a_note(open_desk):
    desk = open_desk()
    desk.stop_the_clock()
    page = desk.tab()
    first = shown(page)
    # The second press is timed by the page, so that a busy machine cannot make it a late one.
    page.evaluate("""() => addEventListener("pagereplaced", () => {
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "e", bubbles: true}));
    }, {once: true})""")
    press(page, "e")
    second = shown(page)

    desk.relay.replies_flow.clear()
    have_read(page)
    page.keyboard.type("iinMice, maybe ")
    with next_page(page):
        desk.relay.replies_flow.set()
    have_read(page)
    page.keyboard.type("excluded")
    assert note_box(page).input_value() == "Mice, maybe excluded"
    assert sorted(desk.votes()) == sorted([(first, "exclude", ""), (second, "include", "")])


@pytest.mark.parametrize("has_scripts", [True, False])
def test_back_never_puts_a_note_on_another_paper(open_desk, has_scripts):
    page = open_desk(java_script_enabled=has_scripts).tab()
    key = shown(page)
    note_box(page).fill("About the first")
    with next_page(page):
        page.locator(".verdicts .include").click()
    with next_page(page) if has_scripts else nullcontext():  # a script loads the paper again
        page.go_back()
    if has_scripts:
        expect(page.locator("#history")).to_contain_text("About the first")
    assert (shown(page) == key, note_box(page).input_value()) == (has_scripts, "")


def test_a_second_tab_is_told_and_keeps_its_note(open_desk):
    desk = open_desk()
    desk.stop_the_clock()
    one, other = desk.tab(), desk.tab()
    key = shown(one)
    press(one, "i")
    note_box(other).fill("From the other tab")
    other.locator(".verdicts .exclude").click()
    expect(other.get_by_role("alert")).to_contain_text("Not saved. Since this paper was opened here, you have voted")
    assert (desk.votes(), note_box(other).input_value()) == ([(key, "include", "")], "From the other tab")


def test_on_a_phone_the_reasons_are_in_reach_and_every_page_is_accessible(open_desk):
    desk = open_desk(**PHONE)
    desk.client.ok("PATCH", "/api/reviews/falls", json={"full_text": True})
    page = desk.tab()
    key = shown(page)
    box = page.locator("article").bounding_box()
    assert (box["height"] > 2_000, box["width"] > 320) == (True, True)
    expect(page.get_by_role("button", name="Wrong population")).to_be_in_viewport(ratio=1)
    press(page, "i")
    for path in ("full-text", f"paper?key={key}&like=x0", "papers?stage=all&year_to=2030", "papers?stage=all"):
        page.goto(f"/reviews/falls/{path}")
        check_access(page)
    page.get_by_label("Tick this page").check()
    page.get_by_label("Tag to add").fill("Ask Ben")
    page.get_by_role("button", name="Add tag").tap()
    expect(page.get_by_role("status")).to_contain_text("3 papers changed")
