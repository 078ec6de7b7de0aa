"""Each source asks its service the right questions, and reads its recorded replies."""

import gzip
import json
import re
from datetime import date
from hashlib import md5

import pytest

from streamproc.errors import UserError
from streamproc.formats.reading import read
from tests.feeds.services import Reply, article, biorxiv, efetch, esearch, europepmc, title, trials


def ids_in(*paths):
    return {item.paper.id for path in paths for item in read(path)}


def fetched(request):
    return efetch(*map(article, request.fields["id"].split(",")))


def test_pubmed_asks_by_creation_and_revision_and_fetches_the_hits(desk, services, samples, waits):
    batch = samples / "pubmed_xml/efetch_batch.xml"
    services.on("/pubmed/esearch", esearch([item.paper.pmid for item in read(batch)]))
    services.on("/pubmed/efetch", batch)
    desk.add("pubmed", query="“older adults” OR falls")
    assert desk.run().progress.brought == 6
    assert {paper["id"] for paper in desk.papers()} == ids_in(batch)
    days = "2027/01/08:2027/01/10"
    revised = f"{days}[lr] AND 2026/10/10:2027/01/10[crdt]"
    term = f'("older adults" OR falls) AND ({days}[crdt] OR ({revised}) OR {days}[mhda])'
    assert services.requests[0].fields["term"] == term
    assert waits == [pytest.approx(1 / 3)]


def test_pubmed_splits_a_search_that_is_too_large_by_day_and_then_by_pmid(desk, services, monkeypatch):
    monkeypatch.setattr("streamproc.feeds.pubmed.MAX_HITS", 10)
    created = {pmid: "2027/01/09" if pmid < 135 else "2027/01/10" for pmid in range(100, 140)}

    def search(request):
        first, last = re.search(r"([\d/]+):([\d/]+)\[crdt", request.fields["term"]).groups()
        bounds = {word: int(pmid) for word, pmid in re.findall(r"(AND|NOT) 1:(\d+)\[uid", request.fields["term"])}
        assert set(bounds.values()) <= set(created)
        low, high = bounds.get("NOT", 0) + 1, bounds.get("AND", 999)
        hits = [pmid for pmid, day in created.items() if first <= day <= last and low <= pmid <= high]
        return esearch(hits[::-1][:10], len(hits))

    services.on("/pubmed/esearch", search)
    services.on("/pubmed/efetch", fetched)
    desk.add("pubmed")
    assert (desk.run().state, desk.titles()) == ("ok", list(map(title, created)))


def test_pubmed_is_asked_again_after_an_error_a_cut_or_records_left_out(desk, services):
    services.on("/pubmed/esearch", {"esearchresult": {"ERROR": "Search Backend failed"}}, esearch([1, 2, 3]))
    services.on("/pubmed/efetch", efetch(article(1), article(2))[:-60], efetch(article(1)), fetched)
    desk.add("pubmed")
    assert (desk.run().state, desk.titles()) == ("ok", [title(1), title(2), title(3)])


@pytest.mark.parametrize(("still_listed", "state"), [([], "ok"), ([3], "failing")])
def test_a_pubmed_record_that_never_comes_must_have_been_deleted(desk, services, still_listed, state):
    services.on("/pubmed/esearch", esearch([1, 2, 3]), esearch(still_listed))
    services.on("/pubmed/efetch", efetch(article(1), article(2)), efetch())
    desk.add("pubmed")
    assert (desk.run().state, len(desk.papers())) == (state, 2)


def test_a_split_pubmed_search_that_drops_one_record_in_two_hundred_fails(desk, services, monkeypatch):
    monkeypatch.setattr("streamproc.feeds.pubmed.MAX_HITS", 150)
    services.on("/pubmed/esearch", esearch(range(1, 151), 200), esearch(range(1, 101)), esearch(range(101, 200)))
    services.on("/pubmed/efetch", fetched)
    desk.add("pubmed")
    health = desk.run()
    assert (health.words, health.progress.complete_to) == ("PubMed gave 199 of its 200 records", None)


def test_a_term_that_pubmed_stops_knowing_shows_in_the_feeds_health(desk, services):
    services.on("/pubmed/esearch", esearch([1], errorlist={"phrasesnotfound": ["exercize", "2027/01/08[crdt]"]}))
    services.on("/pubmed/efetch", fetched)
    desk.add("pubmed", query="falls OR exercize")
    assert desk.run().words.endswith("UTC. PubMed finds no record with exercize.")


def serve_updates(services, files):
    lines = (f'<a href="{name}">{name}</a>  {day} 14:05  9M\n' for name, (day, _) in files.items())
    services.on("/pubmed_updates/", f"<html><pre>{''.join(lines)}</pre></html>")
    for name, (_, body) in files.items():
        services.on(f"/pubmed_updates/{name}", body[:-9], body)
        services.on(f"/pubmed_updates/{name}.md5", f"MD5({name})= {md5(body).hexdigest()}\n")


def test_update_files_are_checked_and_read_once_each(desk, services, samples):
    files = {
        "pubmed27n1.xml.gz": ("2027-01-02", b"before the feed's first day"),
        "pubmed27n2.xml.gz": ("2027-01-08", (samples / "pubmed_update/nlm_sample_2019.xml.gz").read_bytes()),
    }
    serve_updates(services, files)
    desk.add("pubmed-updates")
    assert desk.run().state == "ok"
    assert sum("title" in paper for paper in desk.papers()) == 176

    deletion = gzip.compress(efetch("<DeleteCitation><PMID>7</PMID></DeleteCitation>").encode())
    serve_updates(services, files | {"pubmed27n3.xml.gz": ("2027-01-11", deletion)})
    services.requests.clear()
    assert desk.run(days_later=1).progress.brought == 1
    assert desk.papers()[-1]["notices"] == [{"kind": "deletion", "pmid": "7"}]
    assert not services.asked("/pubmed_updates/pubmed27n2")


def test_update_files_that_are_gone_are_reported(desk, services):
    serve_updates(services, {"pubmed27n1.xml.gz": ("2027-01-09", b"")})
    desk.add("pubmed-updates", since=date(2026, 11, 1))
    assert "no longer has update files before 2027-01-09" in desk.run().words


def test_europepmc_follows_its_cursor(desk, services, samples):
    recorded = json.loads((samples / "europepmc/search_core.json").read_bytes())
    services.on("/europepmc/search", recorded | {"hitCount": 26}, europepmc([1], 26))
    desk.add("europepmc", query="cancer")
    assert (desk.run().state, len(desk.papers())) == ("ok", 26)
    first, second = (request.fields for request in services.requests[:2])
    assert first["query"].startswith("(cancer) AND (FIRST_IDATE:[2027-01-08 TO 2027-01-10] OR ")
    assert first["query"].endswith("AND FIRST_IDATE:[2026-10-10 TO 2027-01-10]))")
    assert services.requests[0].path == "/europepmc/searchPOST"
    assert second == first | {"cursorMark": "AoIIP4ZawSg1MzEyODI1MA=="}


def test_europepmc_is_asked_again_for_days_that_it_indexed_a_week_late(desk, services):
    services.on("/europepmc", europepmc([]))
    desk.add("europepmc")
    desk.run(days_later=9)
    services.on("/europepmc", lambda asked: europepmc([1] if "[2027-01-08 TO" in asked.fields["query"] else []))
    assert desk.run(days_later=1).progress.brought == 1


def test_clinicaltrials_follows_its_token_and_holds_to_the_first_pages_total(desk, services):
    services.on("/clinicaltrials/studies", trials([1, 2], 3, "next"), trials([3]), trials([4], 2))
    desk.add("clinicaltrials", query="AREA[Condition]falls")
    assert desk.run().state == "ok"
    assert [paper["id"] for paper in desk.papers()] == ["nct:NCT09000001", "nct:NCT09000002", "nct:NCT09000003"]
    first, second = (request.fields for request in services.requests)
    assert first["query.term"] == "AREA[Condition]falls"
    assert first["filter.advanced"] == "AREA[LastUpdatePostDate]RANGE[2027-01-08,2027-01-10]"
    assert second == first | {"pageToken": "next"}
    assert "1 of its 2" in desk.run().words


def test_crossref_goes_on_while_an_unchanged_cursor_brings_new_pages(desk, services, samples, monkeypatch):
    monkeypatch.setenv("STREAMPROC_CONTACT_EMAIL", "team@example.org")
    pages = sorted(samples.glob("crossref/works_cursor_page*"))
    last = json.loads(pages[-1].read_bytes())
    last["message"]["total-results"] = 60  # the rest were indexed again during the walk, and so moved to a later day
    services.on("/crossref/works", *pages[:-1], last, last | {"message": {"total-results": 60, "items": []}})
    desk.add("crossref", query="widget")
    assert desk.run().state == "ok"
    assert {paper["id"] for paper in desk.papers()} == ids_in(*pages)
    asked = {(it.fields["filter"], it.fields["query"], it.fields["mailto"]) for it in services.requests}
    dates = "from-index-date:2027-01-08,until-index-date:2027-01-10,from-created-date:2026-10-10"
    assert asked == {(dates, "widget", "team@example.org")}


def test_medrxiv_with_no_posts_is_healthy(desk, services, samples):
    nothing = {"messages": [{"status": "no posts found"}], "collection": []}
    services.on("/biorxiv", samples / "biorxiv/details_interval_2026_trimmed.json", nothing)
    desk.add("medrxiv")
    assert desk.run().progress.brought == 3
    assert services.requests[0].path == "/biorxiv/details/medrxiv/2027-01-08/2027-01-10/0/json"
    assert desk.run().summary == "ok: complete to 2027-01-09; nothing new on 2027-01-10 at 12:00 UTC"


def test_biorxiv_is_asked_again_each_month_for_days_that_it_loaded_late(desk, services):
    services.on("/biorxiv", biorxiv([], 0))
    services.on("/biorxiv/details/biorxiv/2027-01-08", biorxiv([1], 1))
    desk.add("biorxiv")
    assert [desk.run(days_later=days).progress.brought for days in (0, 15)] == [1, 0]
    services.on("/biorxiv/details/biorxiv/2027-01-08", biorxiv([1, 2], 2))
    assert [desk.run(days_later=days).progress.brought for days in (1, 7)] == [0, 1]


@pytest.mark.parametrize("sign", [{"type": "WITHDRAWN"}, {"title": "WITHDRAWN: Something else"}])
def test_a_withdrawn_preprint_alerts_the_review_that_includes_it(desk, services, sign):
    included = desk.site.file([{"doi": "10.1101/1", "title": title(1)}])
    desk.site.run("review", "add", "falls", "--included", included)
    reply = biorxiv([1], 1)
    reply["collection"][0] |= sign
    services.on("/biorxiv", reply)
    desk.add("biorxiv", query="balance")
    desk.run()
    desk.do(lambda runner: runner.settle())
    assert [(alert.review_id, alert.kind) for alert in desk.alerts()] == [("falls", "retraction")]


def test_an_arxiv_paper_is_dated_by_its_first_version(desk, services):
    record = "<record><arXiv><id>{}</id><created>2027-01-08</created><title>A</title></arXiv></record>"
    records = "".join(map(record.format, ("1810.09584", "hep-th/9901001", "2701.00001")))
    services.on("/arxiv", f"<OAI-PMH><ListRecords>{records}</ListRecords></OAI-PMH>")
    desk.add("arxiv")
    desk.run()
    assert [paper["date"] for paper in desk.papers()] == ["2018-10", "1999-01", "2027-01-08"]


def test_a_biorxiv_page_without_a_total_is_not_taken_for_the_last(desk, services):
    services.on("/biorxiv", biorxiv(range(30), 99) | {"messages": [{"status": "ok"}]})
    desk.add("biorxiv")
    assert desk.run().state == "failing"


def test_arxiv_resumes_with_its_token_alone_three_seconds_later(desk, services, samples, waits):
    pages = [samples / f"arxiv/oai_{name}.xml" for name in ("resumption_handmade", "listrecords_old_host")]
    services.on("/arxiv", *pages, '<OAI-PMH><error code="noRecordsMatch"/></OAI-PMH>')
    desk.add("arxiv")
    assert (desk.run().progress.brought, waits) == (13, [3])
    assert [request.fields for request in services.requests] == [
        {"verb": "ListRecords", "metadataPrefix": "arXiv", "from": "2027-01-08"},
        {"verb": "ListRecords", "resumptionToken": "token123abc"},
    ]
    assert desk.run().state == "ok"


@pytest.mark.parametrize(
    ("service", "name", "status"),
    [
        ("openalex", "openalex/error_401.json", 401),
        ("openalex", "openalex/error_404.html", 404),
        ("crossref", "crossref/error_bad_cursor_404.json", 404),
        ("crossref", "crossref/error_validation_400.json", 200),
        ("arxiv", "arxiv/atom_error_400.xml", 200),
    ],
)
def test_a_recorded_error_fails_the_feed(desk, services, samples, service, name, status):
    services.on("/", Reply(samples / name, status))
    desk.add(service, query="falls")
    assert (desk.run().state, desk.papers()) == ("failing", [])


TITLES = {"a": "Falls in older adults", "b": "COVID-19 and falling", "c": "Café malaria nets", "d": "Adults, older"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("fall*", "ab"),
        ('"older adults"', "a"),
        ('"old* adult*"', "a"),
        ("older adults", "ad"),
        ("(covid-19 or cafe) (nets OR falling)", "bc"),
        ("fall* AND NOT covid", "a"),
    ],
)
def test_a_source_without_a_search_is_searched_here(desk, services, query, expected):
    rows = [{"doi": f"10.1101/{key}", "title": text} for key, text in TITLES.items()]
    services.on("/biorxiv", {"messages": [{"status": "ok", "total": "4"}], "collection": rows})
    desk.add("biorxiv", query=query)
    desk.run()
    assert desk.titles() == [TITLES[key] for key in expected]


@pytest.mark.parametrize("query", ["falls[tiab]", "wom*n", "fall adj3 risk", "cat:cs.AI", "NOT falls", "a OR", "(a"])
def test_a_query_that_would_silently_match_nothing_is_refused(desk, query):
    with pytest.raises(UserError, match="query"):
        desk.add("arxiv", query=query)
