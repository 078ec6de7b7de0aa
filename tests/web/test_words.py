"""Pages speak as reviewers do."""

import re
from pathlib import Path

import streamproc
from tests.web.desks import REVIEW, papers, signed_in_at

JARGON = re.compile(r"(?i).{0,40}\b(?:ledger|dead.letter|retained|blend).{0,40}")


def test_no_template_has_an_engineers_word():
    for template in Path(streamproc.__file__).parent.glob("**/templates/*"):
        text = re.sub(r"{{.*?}}|{%.*?%}|{#.*?#}", "", template.read_text(encoding="utf-8"), flags=re.S)
        assert JARGON.findall(text) == [], template


def test_no_page_that_a_link_leads_to_has_an_engineers_word(laptop):
    with signed_in_at(laptop, "Ben") as desk:
        desk.be("Adah").start(papers(3, 3), "Falls", reviewers=["Adah", "Ben"])
        desk.add([paper | {"label": int(paper["id"][0] == "i")} for paper in papers(6, 6, seed=1)], "decisions")
        laptop.do("ingest", laptop.file(papers(2, 20, seed=2)))
        desk.screen(None, most=3)
        desk.ok("POST", f"{REVIEW}/versions")
        seen = set()
        for reply, page in desk.pages("/triage", "/collections", "/grants", "/nowhere"):
            assert JARGON.findall(" ".join(page.xpath("//text()[not(parent::style)]"))) == [], reply.url
            seen.add(reply.url.path)
    assert {"/users", "/reviews/falls/paper", "/reviews/falls/report.html"} <= seen
