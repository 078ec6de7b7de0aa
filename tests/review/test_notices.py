"""Retractions and reinstatements, from made-up Retraction Watch rows and PubMed records."""

import pytest

from streamproc.review.notices import standing_notices
from tests.feeds.services import article, efetch

TITLE = "Early walking after hip fracture in older adults"
INCLUDE = {"id": "a", "title": TITLE, "authors": ["de Vries, A.", "Okafor, C."]}


def watch(laptop, nature, date, doi="10.1000/a", title=TITLE, authors="Anna de Vries;Chidi Okafor"):
    path = laptop.folder / "watch.csv"
    header = "Title,Author,OriginalPaperDOI,RetractionNature,RetractionDate"
    path.write_text(f"{header}\n{title},{authors},{doi},{nature},{date} 0:00\n")
    return laptop.rows("ingest", path)[0]


def include(laptop, **fields):
    laptop.do("review", "add", "hips", "--included", laptop.file([INCLUDE | fields]))


def open_alerts(laptop):
    return [alert["message"].partition(":")[0] for alert in laptop.rows("alerts") if not alert.get("closed")]


def marks(laptop):
    with laptop.runner() as runner:
        ledgers = runner.store.ledgers
        return {notice.kind for notice in standing_notices(ledgers, ledgers.listing("hips", "a"))}


BY_TITLE = "A paper with the title and authors of an included one was retracted"


@pytest.mark.parametrize("doi", ["10.1000/a", "unavailable"])
def test_an_include_without_a_doi_is_found_by_its_title_and_authors(laptop, doi):
    include(laptop)
    assert watch(laptop, "Retraction", "1/2/2020", doi, f"{TITLE.upper()}.")["notices_about_includes"] == 1
    assert (open_alerts(laptop), marks(laptop)) == ([BY_TITLE], {"retraction"})


@pytest.mark.parametrize(
    ("title", "link"),
    [(TITLE, '"RetractionIn">'), (f"Retraction Note: {TITLE}", '"RetractionOf"><PMID>6</PMID>')],
)
def test_a_record_that_came_before_the_include_names_it_too(laptop, title, link):
    links = (
        f"<CommentsCorrectionsList><CommentsCorrections RefType={link}</CommentsCorrections></CommentsCorrectionsList>"
    )
    authors = "<AuthorList><Author><LastName>de Vries</LastName></Author></AuthorList></Article>"
    (path := laptop.folder / "pubmed.xml").write_text(
        efetch(article(7, title, more=links).replace("</Article>", authors))
    )
    laptop.do("ingest", path)
    laptop.do("review", "add", "hips", "--included", laptop.file([INCLUDE | {"year": 1999}]))
    assert len(open_alerts(laptop)) == 1


@pytest.mark.parametrize(
    ("own", "notice"),
    [({"doi": "10.1000/b"}, {}), ({}, {"authors": "Bo Avel"}), ({}, {"title": f"{TITLE}: part 2"})],
    ids=["another DOI", "other authors", "another title"],
)
def test_a_namesakes_retraction_raises_nothing(laptop, own, notice):
    include(laptop, **own)
    assert watch(laptop, "Retraction", "1/2/2020", **notice)["notices_about_includes"] == 0
    assert (open_alerts(laptop), marks(laptop)) == ([], set())


def test_a_reinstatement_takes_the_mark_off_until_the_paper_is_retracted_again(laptop):
    include(laptop, doi="10.1000/a")
    watch(laptop, "Retraction", "1/2/2020")
    watch(laptop, "Reinstatement", "1/2/2021")
    watch(laptop, "Retraction", "")
    assert (open_alerts(laptop), marks(laptop)) == (["An included paper was reinstated"], set())
    watch(laptop, "Retraction", "1/2/2022")
    assert (open_alerts(laptop)[1:], marks(laptop)) == (["An included paper was retracted"], {"retraction"})


def test_a_paper_that_was_reinstated_before_it_was_included_raises_nothing(laptop):
    watch(laptop, "Reinstatement", "1/2/2021")
    watch(laptop, "Retraction", "1/2/2020")
    include(laptop, doi="10.1000/a")
    assert (open_alerts(laptop), marks(laptop)) == ([], set())


def test_a_retraction_shows_wherever_a_command_lists_its_paper(laptop):
    laptop.run("review", "add", "hips")
    for year in (2019, None):
        laptop.run("ingest", "--review", "hips", laptop.file([INCLUDE | {"doi": "10.1000/a", "year": year}]))
    commands = [("recommendations",), ("explain", "hips", "a"), ("duplicates", "hips"), ("export", "hips")]
    assert not any("Retracted" in laptop.run(*command) for command in commands)
    watch(laptop, "Retraction", "1/2/2020")
    assert all("Retracted" in laptop.run(*command) for command in commands)
    assert [notice["kind"] for notice in laptop.queue("hips")["a"]["paper"]["notices"]] == ["retraction"]
