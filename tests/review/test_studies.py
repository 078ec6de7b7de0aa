from contextlib import closing

import pytest

from streamproc.errors import UserError
from tests.sites import Site
from tests.web.desks import client_at

# Made up.
TITLES = {
    "a": "Tai chi for older people who live at home",
    "b": "Costs of a group programme in Dunedin",
    "c": "Vitamin D in nursing homes: a cluster trial",
    "d": "Hip protectors and fractures after five years",
}
PAPERS = [{"id": key, "title": title, "doi": f"10.1000/{key}"} for key, title in TITLES.items()]


def start(site, *files):
    site.run("review", "add", "r", "--title", "Falls")
    site.run("review", "set", "r", "--full-text")
    for papers in files:
        site.run("ingest", site.file(papers), "--review", "r")
        for paper in papers:
            site.run("decide", "r", paper["id"], "include")
            site.run("decide", "r", paper["id"], "include", "--phase", "full-text")
    return site


def groups(site):
    return sorted("".join(sorted(one["key"] for one in study["papers"])) for study in site.rows("study", "list", "r"))


def test_links_join_whole_studies_and_an_unlink_parts_one_paper(laptop):
    start(laptop, PAPERS)
    for pair in ("ab", "cd", "ab"):
        laptop.run("study", "link", "r", *pair)
    assert (groups(laptop), laptop.counts("r")["studies"], laptop.counts("r")["included"]) == (["ab", "cd"], 2, 4)

    laptop.run("study", "link", "r", "b", "10.1000/c")
    laptop.run("study", "unlink", "r", "b")
    assert groups(laptop) == ["acd", "b"]

    laptop.run("study", "link", "r", "b", "d")
    assert laptop.counts("r")["studies"] == 1
    for papers in (("a", "10.1000/a"), ("a", "nothing")):
        with pytest.raises(UserError):
            laptop.run("study", "link", "r", *papers)


def test_links_follow_a_merge_and_its_undoing_and_are_in_a_backup(laptop, tmp_path):
    start(laptop, PAPERS)
    laptop.run("study", "link", "r", "a", "b")
    laptop.run("study", "link", "r", "c", "d")

    laptop.run("merge", "r", "b", "c")
    assert groups(laptop) == ["abd"]
    laptop.run("unmerge", "r", "b")
    assert groups(laptop) == ["ab", "cd"]

    laptop.run("backup", tmp_path / "backup")
    with closing(Site(tmp_path / "other")) as other:
        other.run("restore", tmp_path / "backup")
        assert groups(other) == ["ab", "cd"]


def test_links_lapse_with_a_source_and_return_with_it_or_its_replacement(laptop):
    start(laptop, PAPERS[:2])
    laptop.run("review", "add", "r", "--included", laptop.file(PAPERS[2:], "old.jsonl"))
    laptop.run("study", "link", "r", "a", "c")
    [old] = [source["id"] for source in laptop.rows("source", "list", "r") if source["name"] == "old.jsonl"]

    laptop.run("source", "remove", "r", old)
    laptop.run("study", "link", "r", "a", "b")
    assert groups(laptop) == ["ab"]
    laptop.run("source", "restore", "r", old)
    assert groups(laptop) == ["abc", "d"]
    laptop.run("source", "replace", "r", old, laptop.file([paper | {"year": 2020} for paper in PAPERS[2:]]))
    assert groups(laptop) == ["abc", "d"]


def test_papers_that_cite_one_registration_are_suggested_until_they_are_linked_or_parted(laptop):
    abstracts = (
        "Registered as NCT 01234567.",
        "(ClinicalTrials.gov, nct01234567)",
        "Pools NCT01234567 and NCT07654321.",
    )
    registration = {"id": "d", "title": TITLES["d"], "identifiers": {"nct": "NCT01234567"}}
    start(laptop, [*(one | {"abstract": text} for one, text in zip(PAPERS, abstracts, strict=False)), registration])

    with client_at(laptop) as desk:

        def suggested():
            found = desk.get("/api/reviews/r/studies/suggested").json()
            return [sorted(paper["key"] for paper in group["papers"]) for group in found]

        assert suggested() == [["a", "b", "d"]]
        desk.post("/api/reviews/r/studies/unlink", json={"key": "b"})
        assert suggested() == [["a", "d"]]
        desk.patch("/api/reviews/r/study", json={"key": "d", "name": "Otago", "status": "ongoing"})
        study = desk.post("/api/reviews/r/studies/link", json={"keys": ["a", "d"]}).json()
        assert (study["name"], study["status"], suggested()) == ("Otago", "ongoing", [])
