import lxml.html
import pytest

from tests.sites import FALLS, json_lines
from tests.web.desks import REVIEW, TRIO, papers

SOURCES = f"{REVIEW}/sources"


def drop(desk, *contents, holding="search"):
    files = [("files", (f"export-{number}", content)) for number, content in enumerate(contents)]
    return lxml.html.fromstring(desk.post("/reviews/falls/imports", files=files, data={"holding": holding}).text)


def figures(page):
    return [[int(figure) for figure in receipt.xpath("div/dd/text()")] for receipt in page.iter("dl")]


@pytest.fixture
def falls(desk):
    desk.ok("POST", "/api/reviews", json={"id": "falls", "team": {"reviewers": TRIO, "screening": "double"}})
    return desk


def test_receipts_count_the_overlap_with_files_that_are_still_on_their_way(falls):
    records = papers(0, 9)
    assert figures(drop(falls, json_lines(records[:5]), json_lines(records[3:7]))) == [[5, 5, 0, 0], [4, 2, 2, 0]]
    assert figures(drop(falls, json_lines(records[6:]))) == [[3, 2, 1, 0]]


def test_a_file_under_the_wrong_heading_gets_a_remedy_that_needs_no_terminal(falls):
    for holding in ("search", "excluded"):
        [notice] = drop(falls, FALLS.read_bytes(), holding=holding).find_class("notice")
        assert notice.text.endswith("as papers with their decisions.")


def test_search_results_added_as_excluded_can_be_taken_back_and_added_to_screen(falls):
    records = papers(1, 3)
    falls.add(records[-1:], "included")
    wrong = falls.add(records, "excluded")
    assert falls.counts() == {"included": 1, "excluded": 3}
    assert "clashes with 1 earlier include" in wrong["notes"][0]

    page = lxml.html.fromstring(falls.get(f"/reviews/falls/sources/{wrong['source_id']}").text)
    assert "is removed. Going with it: 3 papers" in falls.post(page.forms[-1].action).text

    assert falls.counts() == {"included": 1}
    falls.add(records)
    falls.screen("Asha", most=1)
    assert falls.counts() == {"included": 1, "second_vote": 1, "unscreened": 2}
    assert [batch["pool"] for batch in falls.progress()["batches"]] == [3]


def test_decisions_that_were_taken_back_return_with_their_file(desk):
    desk.ok("POST", "/api/reviews", json={"id": "falls"})
    drop(desk, FALLS.read_bytes(), holding="decisions")
    [source] = desk.ok("GET", SOURCES)
    desk.ok("DELETE", f"{SOURCES}/{source['id']}")
    assert (source["decisions"], desk.counts()) == (8, {})
    drop(desk, FALLS.read_bytes(), holding="decisions")
    assert desk.counts() == {"included": 6, "excluded": 2}
    assert [(one["id"], one["state"]) for one in desk.ok("GET", SOURCES)] == [(source["id"], "active")]


def test_the_page_and_the_api_take_an_encoding_and_show_what_was_read(falls):
    content, data = "Name,Title\nKim,Καθηγήτρια <1>\n".encode("cp1253"), {"encoding": "cp1253"}
    page = lxml.html.fromstring(
        falls.post("/reviews/falls/imports", files={"files": ("staff", content)}, data=data).text
    )
    (read_as,) = page.find_class("read-as")
    assert read_as.xpath("p/text()") == ["Read as CSV: 0% with an abstract, 0% with a year, 0% with a DOI."]
    assert read_as.xpath("ul/li/text()") == ["Καθηγήτρια <1>"]
    assert "Check that these are papers" in page.find_class("notice")[0].text
    receipt = falls.ok("POST", f"{REVIEW}/imports", files={"file": ("staff", content)}, data=data)
    assert receipt["file"]["titles"] == ["Καθηγήτρια <1>"]
    refused = falls.post(f"{REVIEW}/imports", files={"file": ("staff", content)}, data={"encoding": "klingon"})
    assert (refused.status_code, "not a known encoding" in refused.text) == (400, True)
