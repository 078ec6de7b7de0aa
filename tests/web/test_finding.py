"""Search, filters, tags and actions in bulk, and a paper's own page."""

import csv

import lxml.html
import pytest

from tests.sites import Site, eventually
from tests.web.desks import REVIEW, TRIO, client_at, papers

PAGES = "/reviews/falls"
LIBRARY = [
    {
        "id": "a",
        "title": "Self–care after falls: a trial",
        "authors": ["Müller, Jörg"],
        "year": 2020,
        "pmid": "7654321",
    },
    {
        "id": "b",
        "title": "Tai chi in mice",
        "authors": ["O’Brien, Pat"],
        "abstract": "Randomised. Falls.",
        "year": 2024,
    },
    {"id": "c", "title": "太极拳预防老年人跌倒", "doi": "10.5555/AB(12)-3", "identifiers": {"nct": "NCT09000001"}},
]


def found(desk, viewer=None, **wanted):
    return "".join(sheet["key"] for sheet in desk.ok("GET", f"{REVIEW}/search", viewer, wanted)["sheets"])


def bulk(desk, reviewer, keys, action, **more):
    return desk.ok("POST", f"{REVIEW}/bulk", reviewer, json={"keys": list(keys), "action": action, **more})


def look(desk, page):
    return lxml.html.fromstring(desk.get(f"{PAGES}/{page}").raise_for_status().text)


def press(desk, tree, label, **more):
    button = tree.xpath("//main//button[starts-with(normalize-space(), $label)]", label=label)[0]
    form = next(button.iterancestors("form"))
    own = {button.get("name"): button.get("value")} if button.get("name") else {}
    return lxml.html.fromstring(desk.post(form.action, data=dict(form.form_values()) | own | more).text)


def test_words_are_found_however_they_are_typed(desk):
    desk.start(LIBRARY)
    expected = {
        **dict.fromkeys(["Muller", "MUELLER", "müller jorg", "self-care", "Self-care after falls: a trial."], "a"),
        **dict.fromkeys(["7654321", "PMID: 7654321", "falls -mice", '"after falls"', "falls AND trial"], "a"),
        **dict.fromkeys(["O'Brien", "obrien", "random*", "“tai chi”"], "b"),
        **dict.fromkeys(["https://doi.org/10.5555/ab(12)-3.", "nct09000001", "老年人", "-falls"], "c"),
        **dict.fromkeys(['"falls after"', "random", "...", '"', "*", "NEAR(a b)", "title:tai OR", "\0"], ""),
        "falls": "ab",
    }
    assert {words: found(desk, words=words) for words in expected} == expected
    assert [found(desk, year_from=2021), found(desk, year_to=2020, words="falls"), found(desk, year_to="")] == [
        "b",
        "a",
        "abc",
    ]


def test_the_index_follows_the_review_alone_and_goes_with_it(desk):
    desk.site.do("review", "add", "other")
    desk.site.do("ingest", desk.site.file([{"title": "Falls elsewhere"}]), "--review", "other")
    desk.start(LIBRARY[:1])
    assert not (desk.site.settings.home / "search").exists()
    assert found(desk, words="falls") == "a"
    source = desk.add(LIBRARY[1:])["source_id"]
    assert (found(desk, words="falls"), found(desk, source=source)) == ("ab", "bc")
    desk.add([LIBRARY[0] | {"abstract": "With hip protectors."}])
    desk.ok("DELETE", f"{REVIEW}/sources/{source}")
    assert (found(desk, words="falls"), found(desk, words="protectors")) == ("a", "a")
    desk.ok("DELETE", REVIEW, params={"confirm": "falls"})
    assert not list((desk.site.settings.home / "search").iterdir())
    desk.start(LIBRARY[1:])
    assert found(desk, words="falls") == "b"


def test_no_filter_or_bulk_action_tells_of_a_blind_vote(tmp_path):
    seen = []
    for vote in ({"action": "include"}, {"action": "exclude", "reason": "Language"}):
        with client_at(Site(tmp_path / vote["action"])) as desk:
            desk.start(LIBRARY, reviewers=TRIO, screening="double")
            action = bulk(desk, "Asha", "ab", **vote)
            assert found(desk, "Asha", mine=vote["action"]) == "ab"
            asked = [{"reason": "Language"}, {"mine": "include"}, {"stage": "excluded"}, {"words": "falls"}]
            seen.append([found(desk, viewer, **wanted) for viewer in (None, "Ben") for wanted in asked])
            assert desk.ok("GET", f"{REVIEW}/bulk", "Ben") == []
            assert desk.delete(f"{REVIEW}/bulk/{action['id']}?reviewer=Ben").status_code == 404
    assert seen == [["", "", "", "ab"] * 2] * 2


def test_bulk_actions_overturn_nothing_and_are_taken_back_after_a_restart(site):
    with client_at(site) as desk:
        desk.start(LIBRARY)
        eventually(lambda: desk.counts() == {"unscreened": 3})
        desk.vote("Asha", "a", "include")
        assert bulk(desk, "Asha", "abcz", "exclude", reason="Language")["skipped"] == 2
        bulk(desk, "Ben", "a", "tag", tag="Ask author")
        assert bulk(desk, "Asha", "ab", "tag", tag="ask AUTHOR ")["changed"] == 1
        assert (found(desk, tag="ask author"), found(desk, reason="Language")) == ("ab", "bc")
        desk.vote("Asha", "c", "include")
    with client_at(site) as desk:
        eventually(lambda: desk.counts() == {"included": 2, "excluded": 1})
        desk.ok("POST", f"{REVIEW}/team/rename", json={"old": "Asha", "new": "Asha Rao"})
        for action in desk.ok("GET", f"{REVIEW}/bulk", "Asha Rao"):
            assert desk.ok("DELETE", f"{REVIEW}/bulk/{action['id']}", "Asha Rao") == {"changed": 1}
        assert (desk.counts(), desk.ok("GET", f"{REVIEW}/tags")) == (
            {"included": 2, "unscreened": 1},
            {"Ask author": 1},
        )
        assert desk.ok("GET", f"{REVIEW}/bulk", "Asha") == []


def test_all_that_were_found_are_acted_on_only_if_they_are_still_the_same(desk):
    desk.start(papers(0, 60))
    desk.cookies["streamproc_reviewer"] = "Asha"
    page = look(desk, "papers?stage=unscreened")
    done = press(desk, page, "Exclude", all_found=page.xpath("//input[@name='all_found']/@value")[0])
    assert (desk.counts(), desk.progress()["batches"]) == ({"excluded": 60}, [])
    page = press(desk, done, "Take it back")
    assert [batch["pool"] for batch in desk.progress()["batches"]] == [60]  # the stopping test counts them as unread
    desk.add(papers(1, 0, seed=1))
    refused = press(desk, page, "Exclude", all_found=page.xpath("//input[@name='all_found']/@value")[0])
    assert ("no longer those" in refused.text_content(), desk.counts()) == (True, {"unscreened": 61})


def test_a_merge_on_the_page_is_split_again_with_each_papers_votes_and_tags(desk):
    desk.start(LIBRARY)
    desk.cookies["streamproc_reviewer"] = "Asha"
    desk.vote("Asha", "b", "exclude", note="Mice")
    press(desk, look(desk, "paper?key=b"), "Add tag", value="animal")
    merged = press(desk, look(desk, "paper?key=a&like=obrien"), "Same paper")
    assert (found(desk, tag="animal"), merged.get_element_by_id("copies").text_content().count("search.jsonl")) == (
        "a",
        2,
    )
    copies = desk.ok("GET", f"{REVIEW}/provenance", params={"key": "a"})["copies"]
    assert [copy["merged_by_hand"] for copy in copies] == [False, True]
    parted = press(desk, merged, "Split off", copy_id=copies[1]["id"])
    assert (parted.xpath("//article/@data-key"), "Mice" in parted.text_content()) == (["b"], True)
    assert (found(desk, tag="animal"), found(desk, stage="unscreened")) == ("b", "ac")
    assert "split from it already" in press(desk, merged, "Split off", copy_id=copies[1]["id"]).text_content()


def test_a_study_is_linked_classified_and_unlinked_on_a_papers_page(desk):
    desk.start([LIBRARY[0] | {"abstract": "Registered as NCT09000001."}, LIBRARY[2]])
    desk.ok("PATCH", REVIEW, json={"full_text": True})
    desk.cookies["streamproc_reviewer"] = "Asha"
    bulk(desk, "Asha", "ac", "include")
    page = press(desk, press(desk, look(desk, "paper?key=a"), "Link as one study"), "Save study", status="ongoing")
    (study,) = desk.ok("GET", f"{REVIEW}/studies")
    assert (study["name"], study["status"], len(study["papers"])) == ("Müller 2020", "ongoing", 2)
    assert "The same study?" not in press(desk, page, "Unlink").text_content()
    assert len(desk.ok("GET", f"{REVIEW}/studies")) == 2


@pytest.mark.parametrize("is_notice_first", [True, False])
def test_a_retraction_shows_wherever_an_unscreened_paper_does(desk, is_notice_first):
    notice = {"title": "Retraction note", "notices": [{"kind": "retraction", "pmid": "7654321"}]}
    steps = [lambda: desk.start(LIBRARY[:1]), lambda: desk.site.do("ingest", desk.site.file([notice]))]
    desk.site.do("review", "add", "other")
    for step in steps[:: -1 if is_notice_first else 1]:
        step()
    desk.cookies["streamproc_reviewer"] = "Asha"
    for page in ("screen", "paper?key=a", "papers?stage=unscreened", "papers?words=muller", "export?format=ris"):
        assert "Retracted" in desk.get(f"{PAGES}/{page}").text, page
    rows = csv.DictReader(desk.get(f"{REVIEW}/export?format=csv&words=muller").text.splitlines())
    assert [row["warnings"] for row in rows] == ["Retracted"]
    assert "Retracted" in desk.site.run("export", "falls")
    desk.vote("Asha", "a", "include")
    assert "Retracted" in desk.get(f"{PAGES}/studies").text
