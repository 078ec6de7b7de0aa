import csv
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from fastapi.testclient import TestClient

from streamproc.desk.desk import Desk
from streamproc.web.accounts import Accounts
from streamproc.web.app import create_app
from streamproc.web.sessions import Sessions
from tests.jobs.made_up import COLLECTIONS, paper, train_collections, train_grants, train_triage

PAGES = ("/triage", "/collections", "/grants")
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def desk(laptop):
    with closing(Desk(laptop.settings)) as desk:
        yield desk


@pytest.fixture
def client(desk):
    return TestClient(create_app(desk), base_url="http://localhost")


def first_form(page):
    return unescape(re.search(r'method="post" action="(/(?:triage|grants)/[^"]+)"', page.text)[1])


def test_each_page_says_how_to_begin(client):
    for path in PAGES:
        assert f"streamproc {path[1:]} train" in client.get(path).text


def test_the_pages_are_behind_sign_in(laptop, desk):
    client = TestClient(create_app(desk, Sessions(Accounts(laptop.settings.home))), follow_redirects=False)
    assert [client.get(path).status_code for path in PAGES] == [303] * 3
    assert [client.post(path).status_code for path in ("/triage/corrections", "/grants/decisions")] == [401] * 2


def test_an_editor_corrects_a_verdict_and_the_next_training_learns_it(laptop, client):
    train_triage(laptop)
    new = paper(901, 0)
    laptop.do("ingest", laptop.file([new | {"title": f"{new['title']} {MARKUP}"}]))
    assert "Lungs" in client.get("/triage").text
    page = client.get("/triage/papers?group=Bones&action=keep")
    assert new["title"] in page.text
    assert MARKUP not in page.text
    form = first_form(page)
    assert client.post(form, data={"said": "discard"}, headers={"origin": "http://other.example"}).status_code == 403
    assert client.post(form, data={"said": "perhaps"}).status_code == 400
    after = client.post(form, data={"said": "discard"})
    assert "Saved. This paper is now under Discard." in after.text
    assert f'<li id="{after.url.fragment}">' in after.text
    assert new["title"] not in client.get("/triage/papers?group=Bones&action=keep").text
    assert "A person said discard" in client.get("/triage/papers?group=Bones&action=discard").text
    assert "1 new correction" in client.get("/triage").text
    laptop.run("triage", "train")
    assert "new correction" not in client.get("/triage").text


def test_a_person_rejects_a_sent_link_and_confirms_an_unsent_one(laptop, client):
    train_grants(laptop)
    laptop.do("ingest", laptop.file([paper(901, 0, funding="Made-up Trust"), paper(902, 1)]))
    assert "Rejected" in client.post(first_form(client.get("/grants")), data={"said": "reject"}).text
    assert laptop.rows("grants", "streamed") == []
    assert "Confirmed" in client.post(first_form(client.get("/grants?paper=p902")), data={"said": "confirm"}).text
    assert laptop.rows("grants", "train")[0]["papers"] == 29
    assert "No recent paper has" in client.get("/grants?paper=nothing").text


def test_a_confirmed_link_is_listed_and_exported_until_it_is_undone(laptop, client):
    train_grants(laptop)
    new = paper(902, 1, title="=Müller’s cells: a made-up study", doi="10.5555/Ab", pmid="77")
    laptop.do("ingest", laptop.file([new, paper(903, title="Other cells")]))
    assert "Which paper?" in client.get("/grants?paper=cells").text
    for query in ("https://doi.org/10.5555/AB", "77", "muller's CELLS.", new["title"]):
        page = client.get("/grants", params={"paper": query})
        assert "grant=CA100001" in first_form(page)
    assert "Saved." in client.post(first_form(page), data={"said": "confirm"}).text
    with laptop.runner(clock=lambda: datetime.now(UTC) + timedelta(days=91)) as runner:
        runner.settle()
    (row,) = csv.DictReader(client.get("/grants/confirmed.csv").text.splitlines())
    assert (row["doi"], row["grant_id"], row["title"]) == ("10.5555/ab", "CA100001", f"'{new['title']}")
    assert [row["paper_id"] for row in laptop.rows("grants", "confirmed")] == ["p902"]
    assert [link["basis"] for link in laptop.rows("grants", "streamed")] == ["confirmed"]
    assert "is undone" in client.post(first_form(client.get("/grants?show=confirmed")), data={"said": "undo"}).text
    assert laptop.rows("grants", "confirmed") == []


def test_a_job_is_in_the_navigation_only_once_it_has_a_model(laptop, client):
    def linked():
        return [path for path in PAGES if f'href="{path}"' in client.get("/").text]

    assert linked() == []
    train_grants(laptop)
    assert linked() == ["/grants"]


def test_a_recommended_collection_has_its_curators_title_and_opens(laptop, client):
    train_collections(laptop)
    laptop.run("collections", "import", laptop.file([COLLECTIONS[3] | {"title": f"Ann's picks {MARKUP}"}]))
    link, title = re.search(r'<a href="(/collections/[^"]+)">([^<]+)', client.get("/collections?user=u0").text).groups()
    assert unescape(title) == f"Ann's picks {MARKUP}"
    assert COLLECTIONS[3]["papers"][0]["title"] in client.get(link).text
    assert client.get("/collections/collection?id=none").status_code == 404


def test_the_collections_page_follows_new_readers(laptop, client):
    train_collections(laptop)
    assert "Lungs" in client.get("/collections").text
    assert client.get("/collections?user=new").status_code == 400
    laptop.run("collections", "readers", laptop.file([{"id": "new", "specialty": "Heart"}]))
    assert (
        re.search(r"Collections for new.*?<th[^>]*><a[^>]*>(\w+)", client.get("/collections?user=new").text, re.S)[1]
        == "Heart"
    )


def test_a_reviews_own_paper_shows_on_no_page_of_a_job(laptop, client):
    laptop.run("review", "add", "own", "--title", "Private")
    laptop.send("papers", paper(901, title="Kidneys, privately", funding="CA100000", search_of="own"))
    laptop.wait()
    for train in (train_triage, train_grants, train_collections):
        train(laptop)
    laptop.run("collections", "readers", laptop.file([{"id": "new", "specialty": "Kidneys"}]))
    for path in ("/grants", "/grants?paper=p901", "/collections?user=new"):
        assert "privately" not in client.get(path).raise_for_status().text
    assert laptop.topic("triage") == []
