"""A vote counts once, on the paper that was read, and replaces nothing unseen. So does one on a full text."""

import lxml.html
import pytest

from tests.web.desks import REVIEW, TRIO, client_at, papers

PAGES = "/reviews/falls"


def look(desk, name, page):
    desk.cookies["streamproc_reviewer"] = name
    return lxml.html.fromstring(desk.get(f"{PAGES}/{page}").raise_for_status().text)


def press(desk, tree, **fields):
    reply = desk.post(tree.get_element_by_id("vote").action, data=fields)
    return reply.status_code, lxml.html.fromstring(reply.text)


def sheet(desk, key="in0-0", viewer=None):
    return desk.ok("GET", f"{REVIEW}/paper", viewer, {"key": key})


def with_full_text(desk, records, **team):
    desk.start(records, **team)
    desk.ok("PATCH", REVIEW, json={"full_text": True})
    for record in records:
        for name in TRIO[: 2 if team.get("screening") == "double" else 1]:
            desk.vote(name, record["id"], "include")


def test_a_vote_that_is_sent_again_counts_once_and_another_from_the_same_page_is_told(desk):
    desk.start(papers(1, 0))
    tab = look(desk, "Asha", "screen")
    press(desk, tab, decision="include", note="First")
    assert "saved already" in press(desk, tab, decision="include", note="First")[1].text_content()
    status, told = press(desk, tab, reason="Language", note="Second")
    assert (status, "you have voted on it (include)" in told.text_content()) == (409, True)
    assert [vote["note"] for vote in sheet(desk)["history"]] == ["First"]
    assert told.xpath("//textarea[@name='note']/text()") == ["Second"]
    press(desk, told, reason="Language", note="Second")
    assert [vote["note"] for vote in sheet(desk)["history"]] == ["First", "Second"]
    assert press(desk, tab, decision="include", note="First")[0] == 409  # a late retry does not claim to stand


def test_the_api_checks_a_vote_only_if_it_says_what_it_follows(desk):
    def status(**ballot):
        return desk.post(f"{REVIEW}/votes?reviewer=Asha", json={"key": "in0-0", **ballot}).status_code

    desk.start(papers(1, 0))
    assert [status(decision=verdict, after="") for verdict in ("maybe", "maybe", "include")] == [200, 200, 409]
    after = sheet(desk, viewer="Asha")["after"]["abstract"]
    assert [status(decision="undo", after=after), status(decision="undo", after=after)] == [200, 200]
    assert status(decision="include") == 200
    assert [vote["decision"] for vote in sheet(desk)["history"]] == ["maybe", "undo", "include"]


def test_a_last_word_is_not_overturned_from_a_page_that_did_not_show_it(desk):
    desk.start(papers(1, 0), reviewers=[*TRIO, "Dev"], screening="double")
    desk.vote("Asha", "in0-0", "include")
    desk.vote("Ben", "in0-0", "exclude")
    tab = look(desk, "Dev", "paper?key=in0-0")
    desk.vote("Carla", "in0-0", "include", settles=True)
    assert "Carla has had the last word" in press(desk, tab, decision="exclude")[1].text_content()
    assert desk.counts() == {"included": 1}


def test_the_last_vote_and_its_undo_outlast_a_restart(laptop):
    with client_at(laptop) as desk:
        desk.start(papers(0, 2))
        (key,) = desk.screen("Asha", 1)
    with client_at(laptop) as desk:
        (undo,) = look(desk, "Asha", "screen").find_class("last")
        assert f'data-key="{key}"' in desk.post(undo.action, data={"decision": "undo"}).text
        assert desk.counts() == {"unscreened": 2}


@pytest.mark.parametrize("decider", ["Asha", "Carla"])
def test_a_conflict_that_was_settled_as_maybe_can_be_decided(desk, decider):
    desk.start(papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", "in0-0", "include")
    desk.vote("Ben", "in0-0", "exclude")
    press(desk, look(desk, "Carla", "settle"), decision="maybe")
    press(desk, look(desk, decider, "paper?key=in0-0"), decision="include")
    assert desk.counts() == {"included": 1}


def test_a_lone_reviewer_overrules_an_imported_include_without_a_conflict(desk):
    desk.start(papers(0, 1), reviewers=["Asha"])
    desk.add(papers(1, 0, seed=1), "included")
    press(desk, look(desk, "Asha", "paper?key=in1-0"), decision="exclude")
    assert desk.counts() == {"unscreened": 1, "excluded": 1}


def test_full_texts_are_assessed_blind_with_one_reason_each_and_conflicts_are_settled(desk):
    with_full_text(desk, papers(1, 0), reviewers=TRIO, screening="double")
    status, refused = press(desk, look(desk, "Asha", "full-text"), decision="exclude", note="Table 2")
    assert (status, "Choose a reason" in refused.text_content(), "Table 2" in refused.text_content()) == (
        400,
        True,
        True,
    )
    press(desk, refused, decision="exclude", other_reason="No control group")
    bens = look(desk, "Ben", "full-text")
    assert "No control group" not in bens.text_content() + look(desk, "Ben", "paper?key=in0-0").text_content()
    assert "Go to 1 conflict" in press(desk, bens, reason="Wrong outcome")[1].text_content()
    _, done = press(desk, look(desk, "Carla", "settle"), reason="Wrong outcome")
    counts = desk.ok("GET", f"{REVIEW}/counts")
    assert (counts["assessed"], counts["excluded_full_text"], counts["excluded"]) == (1, 1, 0)
    assert 'data-key="in0-0"' in desk.post(done.find_class("last")[0].action, data={"decision": "undo"}).text
    assert (sheet(desk)["phase"], sheet(desk)["stage"]) == ("full-text", "conflict")


def test_a_blind_vote_on_a_full_text_stays_hidden_when_the_abstract_is_reopened(desk):
    with_full_text(desk, papers(1, 0), reviewers=TRIO, screening="double")
    desk.vote("Asha", "in0-0", "exclude", phase="full-text", reason="Secret")
    desk.vote("Ben", "in0-0", "undo")
    assert "Secret" not in str(sheet(desk, viewer="Ben")) + desk.get(f"{REVIEW}/export?reviewer=Ben").text
    assert "Secret" in str(sheet(desk, viewer="Asha"))


def test_a_full_text_links_out_and_may_be_not_retrieved(desk):
    record = {"id": "in0-0", "title": "Tai chi", "doi": "10.5555/a#b", "pmid": "1234567", "url": "javascript:alert(1)"}
    with_full_text(desk, [record])
    for address, status in [
        ("javascript://a.example/%0Aalert(1)", 400),
        ("https://", 400),
        ("https://a.example/1", 200),
    ]:
        mark = {"key": "in0-0", "kind": "address", "value": address}
        assert desk.post(f"{REVIEW}/marks?reviewer=Asha", json=mark).status_code == status
    page = look(desk, "Asha", "full-text")
    links = ["https://a.example/1", "https://doi.org/10.5555/a%23b", "https://pubmed.ncbi.nlm.nih.gov/1234567/"]
    assert page.xpath("//section//a[@target]/@href") == links
    assert "No full texts" in press(desk, page, decision="not-retrieved")[1].text_content()
    assert desk.ok("GET", f"{REVIEW}/counts")["not_retrieved"] == 1
