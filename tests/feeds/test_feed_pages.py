"""Feeds in the browser and the API."""

import pytest

from streamproc.feeds.scheduling import run_due
from tests.feeds.services import Reply, article, efetch, esearch, title
from tests.web.desks import client_at
from tests.web.test_pages import page, submit

IMPORTS = "/reviews/falls/imports"
NEW = {"service": "pubmed", "query": "falls", "since": "", "shared": "false"}


@pytest.fixture
def client(laptop, services):
    services.on("/pubmed/esearch", esearch([1]))
    services.on("/pubmed/efetch", efetch(article(1)))
    with client_at(laptop) as client:
        client.ok("POST", "/api/reviews", json={"id": "falls"})
        yield client


def work(laptop):
    with laptop.runner() as runner:
        run_due(runner)


def link(client, label):
    return page(client, IMPORTS).xpath(f"//section[@id='feeds']//a[text()='{label}']/@href")[0]


def test_a_feed_is_added_run_edited_and_removed_after_a_confirmation(client, laptop, services):
    client.post("/reviews/falls/feeds", data=NEW | {"only_likely": "on"}).raise_for_status()
    assert all(words in client.get(IMPORTS).text for words in ("finds 1 in all", title(1), "only likely hits"))
    work(laptop)
    assert "1 found, 1 new to the review" in client.get(IMPORTS).text

    services.on("/pubmed/esearch", Reply("<html><title>Closed today</title><b>x</b></html>", 403))
    submit(client, page(client, IMPORTS).xpath("//section[@id='feeds']//form")[0])
    work(laptop)
    shown = client.get(IMPORTS).text
    assert "HTTP 403 (Closed today)" in shown
    assert "&lt;" not in shown

    form = page(client, link(client, "Edit")).xpath("//main//form")[0]
    form.fields["every_hours"] = "168"
    submit(client, form)
    (health,) = client.ok("GET", "/api/feeds")
    assert (health["feed"]["every_hours"], health["feed"]["only_likely"], health["state"]) == (168, True, "failing")

    confirmation = page(client, link(client, "Remove"))
    assert len(client.ok("GET", "/api/feeds")) == 1
    submit(client, confirmation.xpath("//main//form")[0])
    assert client.ok("GET", "/api/feeds") == []
    assert client.ok("GET", "/api/reviews")[0]["alerts"] == []


def test_a_refused_search_comes_back_as_it_was_typed_and_can_be_kept(client, services):
    services.on("/pubmed/esearch", esearch([], errorlist={"phrasesnotfound": ["<newmab>"]}))
    entered = NEW | {"query": "falls AND <newmab>"}
    reply = client.post("/reviews/falls/feeds", data=entered)
    assert reply.status_code == 400
    assert all(words in reply.text for words in ("falls AND &lt;newmab&gt;</textarea>", 'name="anyway"'))
    client.post("/reviews/falls/feeds", data=entered | {"anyway": "on"}).raise_for_status()
    assert "finds no record with &lt;newmab&gt;" in client.get(IMPORTS).text


def test_the_api_does_what_the_pages_do(client):
    added = client.ok("POST", "/api/feeds", json={"service": "pubmed", "query": "falls", "review_id": "falls"})
    assert (added["id"], added["preview"]["titles"]) == ("falls-pubmed", [title(1)])
    client.ok("PATCH", "/api/feeds/falls-pubmed", json={"query": "slips"})
    assert client.ok("POST", "/api/feeds/falls-pubmed/run")["feed"]["query"] == "slips"
    assert client.patch("/api/feeds/falls-pubmed", json={"query": ""}).status_code == 400
    assert client.post("/api/feeds/nothing/run").status_code == 404
