"""`streamproc review enrich`."""

import pytest

from streamproc.errors import UserError
from streamproc.events.inbox import Unmerge
from streamproc.formats.reading import read
from tests.feeds.services import Reply, article, efetch, esearch, openalex, work
from tests.sites import FALLS

NAME = "A programme of tai chi for people who live at home in rural Wales"
ABSTRACT = "Older adults were randomised to balance and strength exercise. The rate of falls was lower."
DOI = "10.5555/made-up"


def serve(services, **works):
    """The works that each kind of filter finds."""
    services.on("/openalex/works", lambda asked: openalex(*works.get(asked.fields["filter"].split(":")[0], ())))
    services.on("/openalex/works/", Reply(b"<html>Not Found</html>", 404))
    services.on("/pubmed/esearch", esearch([]))
    services.on("/pubmed/efetch", efetch())


def review_of(site, *papers, option="--included"):
    site.run("review", "add", "r", option, site.file(papers))


def papers_of(site):
    with site.runner() as runner:
        return {listing.key: paper for listing, paper in runner.store.ledgers.listed("r")}


def test_recorded_replies_fill_in_papers_known_by_their_ids(laptop, services, samples):
    works = [item.paper for item in read(samples / "openalex/works_list_2026.json")]
    records = [item.paper for item in read(samples / "pubmed_xml/efetch_batch.xml")]
    listed = samples / "openalex/works_list_2026.json"
    services.on("/openalex", lambda asked: listed if asked.fields["filter"].startswith("doi:") else openalex())
    services.on("/pubmed/esearch", esearch([]))
    services.on("/pubmed/efetch", samples / "pubmed_xml/efetch_batch.xml")
    review_of(laptop, *({"doi": it.doi} for it in works), *({"pmid": it.pmid} for it in records), option="--excluded")
    (row,) = laptop.rows("review", "enrich", "r")
    assert (row["papers"], row["found"]) == (31, 31)
    filled = papers_of(laptop)
    for key, given in [*((f"doi:{it.doi}", it) for it in works), *((f"pmid:{it.pmid}", it) for it in records)]:
        assert (filled[key].title, filled[key].abstract) == (given.title, given.abstract)
        assert set(filled[key].references) == set(given.references)
    assert len(services.requests) == 4


def test_a_title_only_paper_is_rescored_when_its_abstract_arrives(laptop, services):
    laptop.run("review", "add", "r", "--decisions", FALLS)
    laptop.run("ingest", laptop.file([{"id": "t", "title": NAME, "doi": DOI}]), "--review", "r")
    before = laptop.queue("r")["t"]["score"]
    serve(services, doi=[work(1001, NAME, doi=DOI, pmid=7)])
    services.on("/pubmed/efetch", efetch(article(7, NAME, ABSTRACT)))
    assert laptop.rows("review", "enrich", "r")[0]["abstract"] == 1
    after = laptop.queue("r")["t"]
    assert after["paper"]["abstract"] == ABSTRACT
    assert after["score"] > before


def test_an_include_gains_citing_papers_and_keeps_its_fuller_abstract(laptop, services):
    review_of(laptop, {"id": "a", "title": NAME, "abstract": ABSTRACT, "doi": DOI})
    found = work(1001, NAME, "Short.", doi=DOI, topics=[{"display_name": "Falls"}], is_retracted=True)
    serve(services, doi=[found], cites=[{"id": "https://openalex.org/W2002"}])
    laptop.run("review", "enrich", "r")
    paper = papers_of(laptop)["a"]
    assert (paper.abstract, paper.topics, paper.cited_by) == (ABSTRACT, ("Falls",), ("openalex:W2002",))
    assert [alert["kind"] for alert in laptop.rows("alerts")] == ["retraction"]
    assert laptop.rows("review", "enrich", "r")[0]["cited_by"] == 0


@pytest.mark.parametrize("route", ["redirect", "doi", "title.search"])
def test_a_paper_whose_id_was_merged_away_is_found_again(laptop, services, route):
    known = {"title": NAME, "authors": ["Jones, Ann"], "year": 2020, "identifiers": {"openalex": "W1001"}}
    review_of(laptop, {"id": "a", **known, "doi": DOI if route == "doi" else None})
    people = [{"raw_author_name": "Ann Jones"}]
    survivor = work(2002, NAME, ABSTRACT, doi=DOI, publication_year=2020, authorships=people)
    serve(services, **{route: [survivor]})
    if route == "redirect":
        services.on("/openalex/works/W1001", Reply(b"", 301, (("Location", "/openalex/works/W2002"),)))
        services.on("/openalex/works/W2002", survivor)
    laptop.run("review", "enrich", "r")
    assert papers_of(laptop)["a"].abstract == ABSTRACT


def test_another_papers_text_is_kept_out_even_under_the_same_doi(laptop, services):
    review_of(laptop, {"id": "a", "title": NAME, "doi": DOI})
    stranger = work(1001, "Bed nets against malaria in Malawi", "Nets work.", doi=DOI)
    serve(services, doi=[stranger], **{"title.search": [stranger]})
    assert laptop.rows("review", "enrich", "r")[0]["found"] == 0
    assert not papers_of(laptop)["a"].abstract


@pytest.mark.parametrize(("option", "left"), [("--decisions", 1), ("--excluded", 2)])
def test_two_listings_of_one_work_are_merged_unless_both_have_votes(laptop, services, option, left):
    review_of(laptop, {"doi": DOI})
    review_of(laptop, {"pmid": "7"}, option=option)
    both = [work(1001, NAME, ABSTRACT, doi=DOI, pmid=7)]
    serve(services, doi=both, pmid=both)
    laptop.run("review", "enrich", "r")
    assert (len(papers_of(laptop)), laptop.review("r")["included"]) == (left, 1)


def test_one_service_that_fails_does_not_stop_the_other(laptop, services):
    review_of(laptop, {"id": "a", "doi": DOI})
    services.on("/openalex", Reply(b"", 503))
    services.on("/pubmed/esearch", esearch([7]))
    services.on("/pubmed/efetch", efetch(article(7, NAME, ABSTRACT, doi=DOI)))
    with pytest.raises(UserError, match="OpenAlex failed 5 times"):
        laptop.run("review", "enrich", "r")
    assert papers_of(laptop)["a"].abstract == ABSTRACT


def test_listings_that_a_person_parted_stay_apart(laptop, services):
    review_of(laptop, {"id": "a", "title": NAME, "doi": DOI}, {"id": "b", "title": NAME, "doi": DOI, "year": 2020})
    with laptop.runner() as runner:
        (listing,) = runner.store.ledgers.listings("r")
        runner.publish([Unmerge(review_id="r", key="a", text=listing.texts[1])])
    serve(services, doi=[work(1001, NAME, ABSTRACT, doi=DOI)])
    laptop.run("review", "enrich", "r")
    assert [paper.abstract for paper in papers_of(laptop).values()] == [ABSTRACT, ABSTRACT]
