"""The queue of doubtful pairs, and copies among many namesakes. The papers are made up."""

import lxml.html
import pytest

from streamproc.identity.fingerprint import BLOCK_LIMIT

PAIRS = "/api/reviews/diet/duplicates"
PLACE = {"authors": ["Avel, Bo"], "year": 2020, "journal": "Marsh Medicine", "volume": "12", "pages": "S12"}


def abstract(key, salt):
    return PLACE | {"id": key, "title": f"Effect of dietary {salt} on blood pressure in <b>older</b> adults"}


@pytest.fixture(autouse=True)
def _review(laptop):
    for review_id in ("diet", "other"):
        laptop.run("review", "add", review_id)
        laptop.do("ingest", "--review", review_id, laptop.file([abstract("a", "nitrate"), abstract("b", "nitrite")]))


def rulings(desk, path=PAIRS):
    pairs = [*desk.ok("GET", path), *desk.ok("GET", path, params={"settled": True})]
    return [(pair["key"], pair["other"], pair["ruling"]) for pair in pairs]


def answer(desk, word, key="a", other="b"):
    return desk.post(PAIRS, json={"key": key, "other": other, "answer": word})


@pytest.mark.parametrize(
    ("word", "ruling", "papers"), [("same", "merged", {"a"}), ("different", "distinct", {"a", "b"})]
)
def test_an_answer_settles_a_pair_in_its_review_alone_and_can_be_taken_back(desk, laptop, word, ruling, papers):
    for _ in range(2):
        for _ in range(2):
            answer(desk, word).raise_for_status()
        assert (rulings(desk), set(laptop.queue("diet"))) == ([("a", "b", ruling)], papers)
        assert rulings(desk, "/api/reviews/other/duplicates") == [("a", "b", "open")]
        answer(desk, "undo").raise_for_status()
        assert (rulings(desk), set(laptop.queue("diet"))) == ([("a", "b", "open")], {"a", "b"})


def test_a_second_person_who_says_otherwise_is_told(desk):
    answer(desk, "different")
    assert "not the same" in answer(desk, "same").json()["error"]
    assert answer(desk, "same", other="nothing").status_code == 404


def test_a_merged_papers_other_doubts_stay_in_the_queue(desk, laptop):
    laptop.do("ingest", "--review", "diet", laptop.file([abstract("c", "nitrile")]))
    answer(desk, "same").raise_for_status()
    assert rulings(desk) == [("a", "c", "open"), ("a", "b", "merged")]


def test_the_page_marks_the_difference_and_offers_to_undo(desk):
    assert "Possible duplicates (1)" in desk.get("/reviews/diet/imports").text
    page = lxml.html.fromstring(desk.get("/reviews/diet/duplicates").text)
    assert (page.xpath("//main//mark/text()"), page.xpath("//main//b")) == (["nitrate", "nitrite"], [])
    (form,) = page.xpath("//main//form")
    after = desk.post(form.action, data=dict(form.form_values()) | {"answer": "same"}, follow_redirects=True)
    assert lxml.html.fromstring(after.text).xpath("//main//button/text()") == ["Undo"]
    assert "nitrite" in desk.get("/reviews/diet/duplicates?settled=true").text


def test_a_review_finds_copies_among_more_namesakes_than_a_block_holds(laptop):
    column = PLACE | {"title": "News from the marsh and its many birds", "pages": "2-9"}
    issues = [column | {"issue": str(number + 1)} for number in range(3 * BLOCK_LIMIT)]
    laptop.do("ingest", "--review", "diet", laptop.file(issues))
    laptop.do("ingest", "--review", "diet", laptop.file([paper | {"pages": ""} for paper in issues]))
    assert len(laptop.queue("diet")) == 2 + len(issues)
