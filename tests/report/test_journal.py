"""One made-up review, taken through two versions as a team would, and what its report then says."""

import csv
import io
import random
import shutil
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import docx
import pytest
from lxml import etree, html

from streamproc.desk import papers, studies
from streamproc.desk.living import living_status
from streamproc.errors import UserError
from streamproc.report import versions
from tests.report.test_report import flows, words
from tests.sites import Site, filler
from tests.web.desks import client_at

SURNAMES = ["Abara", "Brandt", "Chen", "Diaz", "Eze", "Fujita", "Gallo", "Haddad", "Ito", "Jones", "Khan", "Lund"]
SURNAMES += ["Moreau", "Novak", "Okoro", "Park"]
PAPERS = [
    paper
    | {"id": f"p{n}", "authors": [f"{name}, A"], "year": 2010 + n, "doi": f"10.5555/made-up.{n}", "journal": "J Falls"}
    for n, (paper, name) in enumerate(zip(filler(16), SURNAMES, strict=True))
]
STRATEGY = "1  exp Accidental Falls/\n2  exercis*.ti,ab.\n3  1 and 2"
API = "/api/reviews/r"


def search(site, numbers, *options):
    site.run("ingest", "--review", "r", site.file([PAPERS[n] for n in numbers]), *options)


def vote(site, phase, *decisions, by=("Ann", "Bo"), **more):
    """Each decision is a paper's number and its verdict, and perhaps a reason."""
    with site.runner() as runner:
        for number, decision, *reason in decisions:
            for name in by:
                fields = {"decision": decision, "reason": "".join(reason), "reviewer": name, "phase": phase}
                papers.decide(runner, "r", f"p{number}", **fields, **more)
                runner.settle()


def two_versions(site):
    old = site.file([paper | {"label": int(n < 2)} for n, paper in enumerate(PAPERS[:3])], "published.jsonl")
    site.run(
        "review",
        "add",
        "r",
        "--title",
        "Exercise to prevent falls",
        "--criteria",
        "Trials",
        "--decisions",
        old,
        "--full-text",
    )
    site.run("review", "team", "r", "--add", "Ann", "--add", "Bo", "--add", "Cy", "--screening", "double")
    site.run("review", "plan", "r", "--search-months", 3, "--republish-studies", 2)
    search(
        site,
        [0, 3, 4, 5, 6],
        "--database",
        "MEDLINE",
        "--platform",
        "Ovid",
        "--searched",
        "2026-01-05",
        "--strategy",
        STRATEGY,
    )
    search(site, [4, 7], "--database", "Embase")
    vote(site, "abstract", (3, "include"), (4, "include"), (5, "include"), (6, "exclude"))
    vote(site, "full-text", (3, "include"), (4, "include"))
    site.run("review", "freeze", "r")

    site.run("review", "set", "r", "--criteria", "Trials in the community")
    search(
        site,
        [3, 8, 9, 10, 11],
        "--database",
        "Medline",
        "--searched",
        "2026-04-05",
        "--strategy",
        f"{STRATEGY}\n4  tai chi.ti.",
    )
    search(site, [12], "--database", "ClinicalTrials.gov", "--method", "register")
    search(site, [13, 14, 8], "--method", "citations")
    vote(site, "abstract", *((n, "include") for n in (7, 8, 9, 10, 12, 13, 14)))
    vote(site, "abstract", (11, "include"), by=["Ann"])
    vote(site, "abstract", (11, "exclude"), by=["Bo"])
    vote(site, "abstract", (11, "exclude"), by=["Cy"], settles=True)
    vote(site, "full-text", (5, "include"), (8, "include"), (9, "include"), (13, "include"), (12, "include"))
    vote(site, "full-text", (10, "exclude", "Wrong outcome"), (4, "exclude", "Wrong setting"))
    vote(site, "full-text", (14, "not-retrieved"), by=["Ann"])
    site.run("study", "link", "r", "p3", "p8")
    site.run("study", "link", "r", "p9", "p13")
    site.run("study", "set", "r", "p12", "--status", "ongoing")
    site.run("review", "freeze", "r", "--reason", "A guideline panel asked")
    return site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("journal"))) as site:
        yield two_versions(site)


@pytest.fixture(scope="module")
def desk(site):
    with client_at(site) as client:
        yield client


def rows_under(page, heading):
    [title] = html.fromstring(page).xpath("//*[self::h2 or self::h3][starts-with(., $it)]", it=heading)
    return [[" ".join(cell.text_content().split()) for cell in row] for row in title.getnext().iterfind(".//tbody/tr")]


def test_the_update_has_prismas_boxes_in_each_arm(site):
    table = csv.DictReader(io.StringIO(site.run("report", "r", "--version", 2, "--format", "csv")))
    columns = {}
    for row in table:
        if row["period"] == "Since version 1" and int(row["n"]):
            columns.setdefault(row["column"].split()[-1], {})[row["label"]] = int(row["n"])

    assert columns["studies"] == {
        "Studies included in previous version of review": 4,
        "Reports of studies included in previous version of review": 4,
        "Studies no longer included": 1,
        "Reports no longer included": 1,
    }
    assert columns["registers"] == {
        "Records identified from: Databases": 5,
        "Records identified from: Databases: Medline": 5,
        "Records identified from: Registers": 1,
        "Records identified from: Registers: ClinicalTrials.gov": 1,
        "Records carried over from version 1": 1,
        "Records removed before screening: Duplicate records removed": 1,
        "Records screened": 6,
        "Records excluded": 1,
        "Reports sought for retrieval": 7,
        "Reports sought for retrieval: Of which carried over from version 1": 2,
        "Reports awaiting assessment": 1,
        "Reports assessed for eligibility": 6,
        "Reports excluded": 2,
        "Reports excluded: Wrong outcome": 1,
        "Reports excluded: Wrong setting": 1,
        "Reports of ongoing studies": 1,
        "Reports of ongoing studies: Studies": 1,
    }
    methods = columns["methods"]
    assert (methods["Records identified from: Citation searching"], methods["Reports not retrieved"]) == (3, 1)
    assert list(columns["Included"].values()) == [2, 3, 1, 5, 7]


def test_what_changed_names_the_studies_and_dates_the_methods(site):
    page = site.run("report", "r", "--version", 2)

    assert [row[:2] for row in rows_under(page, "Studies added or removed")] == [
        ["Fujita 2015", "New study"],
        ["Jones 2019", "New study"],
        ["Diaz 2013", "New report of an included study"],
        ["Eze 2014", "Study removed: now excluded (Wrong setting)"],
    ]
    changes = rows_under(page, "Changes of method")
    assert [row[1] for row in changes] == ["Eligibility criteria", "Strategy: Medline", "Source: ClinicalTrials.gov"]
    assert changes[0][2:4] == ["Trials", "Trials in the community"]
    excluded = rows_under(page, "Reports excluded on their full text")
    assert [(row[0], row[2]) for row in excluded] == [
        ("Eze 2014 new", "Wrong setting"),
        ("Khan 2020 new", "Wrong outcome"),
    ]
    for phrase in (
        "A guideline panel asked; 2 new studies included",
        "Medline (last searched on 5 April 2026; 5 records)",
        "titles and abstracts of 8 records (1 excluded and 7 passed on",
        "Ann (8 records), Bo (8 records) and Cy (1 record)",
        "Of 8 records with two independent votes, the votes agreed on 7 (Cohen’s κ = 0.00)",
        "A third reviewer settled 1 disagreement",
    ):
        assert phrase in words(page)
    assert STRATEGY in page
    exported = {row["id"]: (row["study_name"], row["study_status"]) for row in site.rows("export", "r")}
    assert (exported["p8"], exported["p12"]) == (("Diaz 2013", None), ("Moreau 2022", "ongoing"))


def test_every_format_gives_the_frozen_version(site, desk, tmp_path):
    def fetch(format, **query):
        reply = desk.get(f"{API}/report.{format}", params={"version": 2, **query})
        assert reply.status_code == 200
        return reply.content

    page, word = fetch("html").decode(), docx.Document(io.BytesIO(fetch("docx")))
    in_word = " ".join(" ".join(word.element.body.xpath(".//w:t/text()")).split())
    assert len(word.inline_shapes) == 2
    for element in html.fromstring(page).xpath("//h2 | //td[not(*)] | //main/p"):
        assert " ".join(element.text_content().split()) in in_word
    update, whole = (etree.fromstring(fetch("svg", whole=whole)) for whole in (False, True))
    assert (update.get("id"), whole.get("id")) == ("flow-update", "flow-whole")
    site.run("report", "r", "--version", 2, "--output", tmp_path / "flow.png")
    assert (tmp_path / "flow.png").read_bytes() == fetch("png")
    assert fetch("png").startswith(b"\x89PNG")
    assert desk.get(f"{API}/report.pdf").status_code == 400


def test_a_version_of_format_1_comes_in_every_format_and_is_the_next_ones_previous_version(laptop, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/1/home.zip", laptop.settings.home)
    for ending in ("docx", "svg", "csv"):
        laptop.run("report", "falls", "--version", 1, "--output", tmp_path / f"v1.{ending}")
    [version] = laptop.rows("review", "versions", "falls")

    numbers = {row["label"]: int(row["n"]) for row in csv.DictReader(io.StringIO((tmp_path / "v1.csv").read_text()))}
    assert numbers["Records included"] == version["included"] > 0
    assert len(docx.Document(tmp_path / "v1.docx").inline_shapes) == 1
    assert "Filtered by machine" in "".join(etree.parse(tmp_path / "v1.svg").getroot().itertext())
    update = flows(laptop.run("report", "falls"))[-1]
    assert update["Reports of studies included in previous version of review"] == version["included"]
    check_sums(update, has_full_text=False)


def test_a_stale_tab_freezes_no_second_version(desk):
    assert desk.post("/reviews/r/versions", data={"number": 2}).status_code == 409
    assert desk.post(f"{API}/versions", json={"number": 2}).status_code == 409
    assert [(one["number"], one["studies"], one["included"]) for one in desk.get(f"{API}/versions").json()] == [
        (1, 4, 4),
        (2, 5, 7),
    ]


def test_progress_gives_the_months_the_schedule_and_the_trigger(site, desk):
    living = desk.get(f"{API}/living").json()
    totals = [sum(month[name] for month in living["months"]) for name in ("searches", "sent", "read", "included")]
    assert totals == [12, 12, 12, 6]
    assert {"name": "Medline", "last": "2026-04-05", "due": "2026-07-05"}.items() <= living["searches"][-1].items()
    assert (living["republishing"]["new_studies"], living["republishing"]["reasons"]) == (0, [])

    desk.post("/reviews/r/plan", data={"search_months": "3", "republish_months": "6"})
    with site.runner(clock=lambda: datetime.now(UTC) + timedelta(days=200)) as runner:
        later = living_status(runner, "r")
    assert (later.republishing.reasons, later.months[-1].sent) == (["6 months passed"], 0)
    assert desk.patch(f"{API}/plan", json={"search_months": 0}).status_code == 400
    assert "Diaz 2013" in desk.get("/reviews/r/studies").text


def test_votes_that_either_of_two_may_cast_are_owed_once(laptop):
    laptop.run("review", "add", "r")
    laptop.run("review", "team", "r", "--add", "Ann", "--add", "Bo", "--add", "Cy", "--screening", "double")
    search(laptop, range(3))
    vote(laptop, "abstract", (0, "include"), (1, "exclude"), by=["Ann"])
    with client_at(laptop) as desk:
        assert [(one["reviewers"], one["second_votes"]) for one in desk.get(API).json()["owed"]] == [(["Bo", "Cy"], 2)]


@pytest.mark.parametrize("order", [("p0", "p1"), ("p1", "p0")])
def test_a_published_study_is_not_new_whichever_way_it_is_merged_with_its_duplicate(laptop, order):
    laptop.run("review", "add", "r", "--included", laptop.file(PAPERS[:1]))
    search(laptop, [1])
    laptop.run("merge", "r", *order)
    assert {"previous": 1, "identified": 1, "duplicates": 1, "included": 0}.items() <= laptop.counts("r").items()


def check_sums(flow, has_full_text):
    def n(*labels):
        return sum(flow.get(label, 0) for label in labels)

    def starting(start):
        return sum(
            count for label, count in flow.items() if label.startswith(start) and label.count(":") <= start.count(":")
        )

    passed = n("Records identified") + starting("Records carried over") - starting("Records removed before screening:")
    passed -= n("Records awaiting a decision", "Records excluded")
    if has_full_text:
        assert passed + starting("Reports sought for retrieval: Of") == n("Reports sought for retrieval")
        passed = n("Reports sought for retrieval") - n("Reports not retrieved", "Reports awaiting assessment")
        assert passed == n("Reports assessed for eligibility")
        passed -= n("Reports excluded", "Reports of ongoing studies", "Reports of studies awaiting classification")
    assert passed == n("Reports of new included studies", "New reports of previously included studies")
    before = n("Reports of studies included in previous version of review", "Reports included on reconsideration")
    assert before - n("Reports no longer included") + passed == n("Reports of total included studies")
    gained = n("New studies included in review", "Studies included on reconsideration", "Studies split from others")
    lost = n("Studies no longer included", "Studies merged into others")
    assert n("Studies included in previous version of review") + gained - lost == n("Total studies included in review")


def act(runner, chance, keys):
    one, other = chance.sample(keys, 2)
    match chance.choice(["vote"] * 4 + ["assess"] * 4 + ["link", "link", "unlink", "status", "merge", "unmerge"]):
        case "vote":
            papers.decide(runner, "r", one, decision=chance.choice(["include"] * 4 + ["exclude", "maybe"]))
        case "assess":
            verdict = chance.choice(["include"] * 4 + ["exclude", "not-retrieved"])
            papers.decide(runner, "r", one, decision=verdict, phase="full-text")
        case "link":
            studies.link(runner, "r", [one, other])
        case "unlink":
            studies.unlink(runner, "r", one)
        case "status":
            studies.describe_study(runner, "r", one, status=chance.choice(["ongoing", "awaiting", "assessed"]))
        case "merge":
            papers.merge(runner, "r", one, other)
        case "unmerge":
            papers.unmerge(runner, "r", one, 2)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_a_team_does_the_boxes_add_up_and_each_version_starts_where_the_last_ended(laptop, seed):
    chance, has_full_text = random.Random(seed), seed % 4 > 0
    old = laptop.file([paper | {"label": int(n < 3)} for n, paper in enumerate(PAPERS[:4])])
    laptop.run("review", "add", "r", "--no-follow", "--decisions", old, *["--full-text"] * has_full_text)
    total = None
    for held in (8, 11, 14):
        search(laptop, range(held - 5, held), "--method", chance.choice(["database", "citations"]))
        with laptop.runner() as runner:
            for _ in range(30):
                with suppress(UserError):
                    act(runner, chance, [f"p{n}" for n in range(held)])
                runner.catch_up()
            drawn = flows(versions.render(runner, "r", versions.freeze(runner, "r").number).html)
        for flow in drawn:
            check_sums(flow, has_full_text)
        before = [f"{what} included in previous version of review" for what in ("Studies", "Reports of studies")]
        assert total in (None, tuple(drawn[-1][label] for label in before))
        [total] = {(one["Total studies included in review"], one["Reports of total included studies"]) for one in drawn}
