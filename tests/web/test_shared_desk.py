"""A desk as a unit runs it: on Kafka, with sign-in, behind an HTTPS proxy, and used through a real browser."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from deploy.kafka.broker import free_port
from streamproc.events.outputs import Alert
from streamproc.web.accounts import Accounts
from tests.sites import eventually
from tests.web.browsers import PHONE, check_access, click, new_context, press
from tests.web.desks import PASSWORD
from tests.web.https_proxy import https_proxy

pytestmark = [pytest.mark.browser, pytest.mark.broker]


@contextmanager
def serving(site, port):
    with site.spawn("serve", "--sign-in", "--port", port) as server:
        try:
            assert "The desk is at" in server.stderr.readline()
            yield
        finally:
            server.kill()


def test_a_team_works_through_a_proxy_and_stays_signed_in_across_a_restart(cluster, chromium):
    def signed_in(name, **device):
        page = new_context(chromium, url, ignore_https_errors=True, **device).new_page()
        page.goto("/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        click(page, "Sign in")
        return page

    worker, port = cluster.start_worker(), free_port()
    Accounts(cluster.settings.home).add("Asha", PASSWORD, is_admin=True)
    worker.wait_until_ready()
    with https_proxy(port) as url:
        with serving(cluster, port):
            asha = signed_in("Asha", **PHONE)
            assert [(one["secure"], one["httpOnly"]) for one in asha.context.cookies()] == [(True, True)]
            click(asha, "Users")
            asha.get_by_label("Name").fill("Ben")
            asha.get_by_label("First password").fill(PASSWORD)
            click(asha, "Add user")
            check_access(asha)
            click(asha, "Reviews")
            click(asha, "Try a made-up sample")
            review = asha.url
            ben = signed_in("ben")
            assert ben.goto(review).status == 404

            click(asha, "Settings")
            asha.get_by_role("textbox", name="Reviewers").fill("Asha\nben")
            click(asha, "Save settings")
            cluster.wait()
            eventually(lambda: ben.goto(f"{review}/screen").ok and ben.locator(".verdicts").count())  # the desk's copy
            press(ben, "i")
            with cluster.runner() as runner:
                fields = {"review_id": review.rpartition("/")[2], "paper_id": "f1", "time": runner.clock()}
                runner.publish([Alert(id="made-up", kind="retraction", message="A made-up retraction", **fields)])

        cluster.wait()
        with serving(cluster, port):
            asha.goto("/")
            check_access(asha)
            click(asha, "Retraction")
            check_access(asha)
            click(asha, "Acknowledge")
            assert asha.url == f"{review}/alerts"
            ben.goto(f"{review}/alerts")
            expect(ben.get_by_text("by Asha")).to_be_visible()
            ben.goto(f"{review}/screen")
            expect(ben.get_by_role("button", name="Undo")).to_be_visible()
