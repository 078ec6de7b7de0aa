"""`feed check`, against made-up services that behave as the feeds assume, and then stop doing so."""

from datetime import UTC, datetime

import pytest

from streamproc.errors import UserError
from streamproc.feeds import checks
from streamproc.settings import Settings
from tests.feeds.services import Reply, article, efetch, esearch, europepmc, openalex, title, trials, work

TODAY = datetime.now(UTC).date()
DATED = [int(checks.KNOWN_PMID), *range(1, 9)]


def page_of(records, start, size):
    """The records from `start`, and where the next page starts."""
    start = 0 if start in ("*", None) else int(start)
    return records[start : start + int(size)], str(start + int(size)) if start + int(size) < len(records) else None


def pubmed_search(asked):
    term = asked.fields["term"]
    if "qzx" in term:
        return esearch([], errorlist={"phrasesnotfound": [term]})
    hits = [checks.KNOWN_RETRACTION] if "[uid]" in term else DATED if "[crdt]" in term else range(1, 50)
    return esearch(page_of(hits, asked.fields["retstart"], asked.fields["retmax"])[0], len(hits))


def pubmed_fetch(asked):
    link = '<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"/></CommentsCorrectionsList>'
    return efetch(article(asked.fields["id"], doi=checks.KNOWN_DOI, more=link))


def europepmc_search(asked):
    hits = DATED if "FIRST_IDATE" in asked.fields["query"] else range(1, 50)
    page, following = page_of(hits, asked.fields["cursorMark"], asked.fields["pageSize"])
    return europepmc(page, len(hits), following)


def openalex_search(asked):
    hits, size = DATED if "filter" in asked.fields else range(1, 50), int(asked.fields["per_page"])
    page, _ = page_of(hits, (int(asked.fields["page"]) - 1) * size, size)
    works = (work(n, title(n), doi=checks.KNOWN_DOI if n == DATED[0] else None) for n in page)
    return openalex(*works) | {"meta": {"count": len(hits)}}


def crossref_search(asked):
    hits = [checks.KNOWN_DOI, *(f"10.1000/{n}" for n in range(8 if "filter" in asked.fields else 50))]
    page, following = page_of(hits, asked.fields["cursor"], asked.fields["rows"])
    items = [{"DOI": doi, "title": ["A"], "updated-by": [{"type": "retraction"}]} for doi in page]
    message = {"total-results": len(hits), "items": items, "next-cursor": following}
    return {"status": "ok", "message-type": "work-list", "message": message}


def trials_search(asked):
    hits = [checks.KNOWN_TRIAL, *range(8 if "filter.advanced" in asked.fields else 50)]
    page, following = page_of(hits, asked.fields.get("pageToken"), asked.fields["pageSize"])
    return trials(page, len(hits), following)


def biorxiv_details(asked):
    *_, day, offset, _ = asked.path.split("/")
    dois = [checks.KNOWN_PREPRINT, *(f"10.1101/{n}" for n in range(40))]
    rows = [{"doi": doi, "title": "A", "date": day} for doi in page_of(dois, offset, 30)[0]]
    return {"messages": [{"status": "ok", "total": str(len(dois))}], "collection": rows}


def arxiv_records(asked):
    number = 2 if "resumptionToken" in asked.fields else 1
    record = f"<record><id>2701.0000{number}</id><title>A</title></record>"
    return f"<OAI-PMH><ListRecords>{record}<resumptionToken>b</resumptionToken></ListRecords></OAI-PMH>"


@pytest.fixture(autouse=True)
def _as_assumed(services):
    services.on("/pubmed/esearch", pubmed_search)
    services.on("/pubmed/efetch", pubmed_fetch)
    services.on("/pubmed_updates/", f'<html><a href="pubmed27n1.xml.gz">x</a> {TODAY}</html>')
    services.on("/pubmed_updates/pubmed27n1.xml.gz.md5", "0" * 32)
    services.on("/europepmc", europepmc_search)
    services.on("/openalex", openalex_search)
    services.on("/crossref", crossref_search)
    services.on("/clinicaltrials", trials_search)
    services.on("/biorxiv", biorxiv_details)
    services.on("/arxiv", arxiv_records)


def test_services_that_behave_as_assumed_pass_every_check(laptop):
    rows = laptop.rows("feed", "check")
    assert {row["service"] for row in rows} == set(checks.CHECKS)
    assert {"dates", "paging and totals", "known record", "key"} <= {row["check"] for row in rows}


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        (lambda asked: europepmc_search(asked._replace(fields=asked.fields | {"query": ""})), "dates"),
        (lambda asked: europepmc_search(asked) | {"nextCursorMark": None}, "answers"),
        (lambda asked: europepmc_search(asked._replace(fields=asked.fields | {"pageSize": 25})), "paging and totals"),
        (Reply("Invalid key", 401), "answers"),
    ],
    ids=["dates are ignored", "paging stops", "page sizes are ignored", "it refuses"],
)
def test_a_service_that_has_changed_is_named_with_the_check(laptop, services, change, failed):
    services.on("/europepmc", change)
    results = checks.check_services(Settings(), ["europepmc", "pubmed"], TODAY)
    assert next((it.service, it.check) for it in results if not it.passed) == ("europepmc", failed)
    with pytest.raises(UserError, match=r"Not as expected: europepmc\."):
        laptop.run("feed", "check", "europepmc", "pubmed")
