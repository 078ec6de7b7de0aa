import base64
import random
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import docx
import pytest
from lxml import etree, html

from streamproc.errors import UserError
from streamproc.events.decision import Decision
from streamproc.events.inbox import Stopped
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.team import Stop
from streamproc.report import versions as report
from streamproc.report.page import Report
from tests.sites import FALLS, FEBRUARY, JANUARY, filler

NOW = datetime(2026, 1, 1, tzinfo=UTC)
REMOVED = "Records removed before screening"
FILTERED = f"{REMOVED}: Records marked as ineligible by automation tools"
STREAM = "Records identified from: Databases: Shared stream of new papers"


def flows(page):
    """Each diagram as a reader sees it, the whole review's first. The lines of both arms add up."""
    return [read_flow(svg) for svg in reversed(list(html.fromstring(page).iter("svg")))]


def read_flow(svg):
    numbers = Counter()
    for box in svg.iter("g"):
        path, left = [], float(box[0].get("x"))
        for text in box.xpath("text[tspan]"):
            label, number = re.fullmatch(r"(.*?):?(?: \(n = ([\d,]+)\))?", text.text_content()).groups()
            path[int(float(text.get("x")) - left) // 12 :] = [label]
            if number:
                numbers[": ".join(path)] += (count := int(number.replace(",", "")))
                numbers["Records identified"] += count * (path[:-1] == ["Records identified from"])
    return dict(numbers)


def words(page):
    return " ".join(html.fromstring(page).body.text_content().split())


@pytest.fixture
def falls(laptop):
    laptop.run("review", "add", "falls", "--title", "Exercise to prevent falls", "--decisions", FALLS)
    return laptop


def test_the_machines_filtering_stands_apart_from_peoples_exclusions(falls):
    falls.run("ingest", JANUARY, falls.file([*filler(60), {"doi": "10.1000/no-text"}]))
    sent, review = len(falls.queue("falls")), falls.review("falls")

    [flow] = flows(falls.run("report", "falls"))

    assert flow["Records identified"] == 20 + 61
    assert flow["Records awaiting a decision"] == sent > 0
    assert flow[FILTERED] == 81 - sent
    assert (flow["Records excluded"], flow["Reports of total included studies"]) == (0, review["included"])


def test_a_recall_that_rests_on_no_evidence_is_not_given_as_measured(falls):
    falls.run("ingest", JANUARY, falls.file(filler(60)))
    falls.run("decide", "falls", next(iter(falls.queue("falls"))), "include")
    assert "recall has not been measured" in words(falls.run("report", "falls"))

    falls.run("ingest", "--review", "falls", falls.file(filler(1, seed=1)))
    falls.run("decide", "falls", "x1-0", "include")
    assert "We estimated the model’s recall" in words(falls.run("report", "falls"))


def test_a_reviews_own_search_gives_duplicates_and_nothing_filtered_and_counts_once(falls):
    search = falls.file([*filler(5), b"{broken"])
    for path in (search, search, falls.file([*filler(6), b"{broken"])):
        falls.run("ingest", "--review", "falls", path)

    page = falls.run("report", "falls")

    [flow] = flows(page)
    assert (flow["Records identified"], flow[f"{REMOVED}: Duplicate records removed"]) == (6, 0)
    assert flow[FILTERED] == 0
    assert [cell.text for cell in html.fromstring(page).iter("td")].count(search.name) == 1


def test_a_frozen_report_outlasts_new_papers_and_a_new_template(site, monkeypatch):
    site.do("review", "add", "falls", "--decisions", FALLS)
    site.run("review", "freeze", "falls")
    frozen = site.run("report", "falls", "--version", 1)

    site.do("ingest", FEBRUARY)
    site.do("decide", "falls", "f1", "exclude")
    whole, recent = flows(site.run("report", "falls"))
    monkeypatch.setattr(Report, "html", lambda _: "a later release")

    assert site.run("report", "falls", "--version", 1) == frozen
    assert recent[STREAM] == 8
    assert whole["Reports of total included studies"] == flows(frozen)[0]["Reports of total included studies"] - 1
    assert [row["number"] for row in site.rows("review", "versions", "falls")] == [1]


@pytest.mark.broker
def test_a_freeze_has_all_that_was_sent_before_it_and_does_not_wait_for_a_busy_stream(cluster):
    cluster.run("ingest", FEBRUARY)
    cluster.run("review", "add", "falls", "--decisions", FALLS)
    cluster.send("decisions", {"review_id": "falls", "paper": "f1", "decision": "exclude"})
    frozen = threading.Event()

    def keep_busy():
        with cluster.runner() as runner:
            for _ in range(3_000):
                runner.publish([Paper(doi="10.5555/made-up")])
                if frozen.wait(0.05):
                    return True
        return False

    cluster.start_worker()
    with ThreadPoolExecutor() as pool:
        was_busy = pool.submit(keep_busy)
        try:
            cluster.run("review", "freeze", "falls")
        finally:
            frozen.set()
    assert was_busy.result()
    [flow] = flows(cluster.run("report", "falls", "--version", 1))
    assert flow["Reports of total included studies"] == 5
    assert flow["Records awaiting a decision"] > 0


def test_the_flow_since_a_version_carries_over_what_was_open_or_is_overturned(falls):
    falls.run("ingest", "--review", "falls", falls.file(filler(3)))
    before = falls.review("falls")["included"]
    falls.run("review", "freeze", "falls")
    falls.run("ingest", "--review", "falls", falls.file(filler(2, seed=1)))
    falls.run("decide", "falls", "x0-0", "include")
    falls.run("decide", "falls", "x1-0", "exclude", "--reason", "Wrong population")
    falls.run("decide", "falls", "f1", "exclude", "--reason", "wrong  population")

    page = falls.run("report", "falls")

    whole, recent = flows(page)
    assert recent["Records identified"] == 2
    assert recent["Records carried over from version 1"] == 3
    assert recent["Records excluded"] == recent["Studies no longer included"] == 1
    assert "Study removed: now excluded (wrong population)" in words(page)
    assert recent["Reports of total included studies"] == whole["Reports of total included studies"] == before
    assert page.count(">New study<") == 1


def test_expired_records_stay_counted(falls):
    falls.run("ingest", falls.file(filler(60)))
    falls.run("review", "freeze", "falls")
    falls.run("ingest", falls.file(filler(7, seed=1)))

    with falls.runner(clock=lambda: datetime.now(UTC) + timedelta(days=100)) as runner:
        runner.settle()
        page = report.render(runner, "falls").html

    assert flows(page)[0][STREAM] == 67
    assert falls.topic("papers") == []


def test_a_blind_vote_is_not_given_away_and_the_methods_name_the_teams_work(falls):
    falls.run("review", "team", "falls", "--add", "Ann", "--add", "Bo", "--screening", "double")
    papers = filler(4)
    falls.run("ingest", "--review", "falls", falls.file(papers))
    for paper, verdict in enumerate(["include", "exclude", "include"]):
        for reviewer in ("Ann", "Bo") if paper < 2 else ("Ann",):
            falls.run("decide", "falls", f"x0-{paper}", verdict, "--reviewer", reviewer)
    with falls.runner() as runner:
        stop = Stop(review_id="falls", first=NOW, last=runner.clock(), reviewer="Ann", time=runner.clock())
        runner.publish([Stopped(stop=stop)])

    page = falls.run("report", "falls")

    [flow] = flows(page)
    assert flow["Records awaiting a decision"] == flow[f"{REMOVED}: Records removed for other reasons"] == 1
    assert papers[0]["title"] in page
    assert papers[2]["title"] not in page
    for phrase in ("by two reviewers independently", "κ = 1.00", "has not been met"):
        assert phrase in words(page)


def test_peoples_text_stays_text(laptop):
    markup = "</title></svg><script>alert(1)</script>{{ 7 * 7 }}"
    papers = laptop.file([{"id": "a", "title": markup, "authors": [markup], "doi": '10.1000/"><b>', "label": 1}])
    laptop.run("review", "add", "r", "--title", markup, "--criteria", markup, "--decisions", papers)
    laptop.run("decide", "r", "b", "exclude", "--reason", markup)

    page = html.fromstring(laptop.run("report", "r"))

    assert page.findtext(".//h1") == markup
    assert not page.xpath("//script | //b | //link | //*[@src]")


def test_peoples_text_stays_text_in_the_other_formats(laptop, tmp_path):
    text = "=1+1 </svg><b>&amp; \x0b\x01 转倒预防" + "W" * 150
    laptop.run("review", "add", "r", "--title", text, "--criteria", text, "--full-text")
    laptop.run(
        "ingest", "--review", "r", laptop.file([{"id": "a", "title": text}]), "--database", text, "--strategy", text
    )
    laptop.run("decide", "r", "a", "include")
    laptop.run("decide", "r", "a", "exclude", "--phase", "full-text", "--reason", text)

    for ending in ("docx", "svg", "csv"):
        laptop.run("report", "r", "--output", tmp_path / f"r.{ending}")

    assert "</svg><b>&amp;" in docx.Document(tmp_path / "r.docx").paragraphs[1].text
    assert "</svg><b>&amp;" in "".join(etree.parse(tmp_path / "r.svg").getroot().itertext())
    assert "Reports excluded: =1+1 </svg>" in (tmp_path / "r.csv").read_text(encoding="utf-8")


def test_a_report_larger_than_a_record_is_frozen_whole(laptop):
    titles = [base64.b64encode(random.Random(seed).randbytes(150_000)).decode() for seed in range(7)]
    with laptop.runner() as runner:
        runner.publish([Review(id="r", archived=True)])
        runner.publish(Decision(review_id="r", paper=Paper(title=title), decision="include") for title in titles)
        report.freeze(runner, "r")
        page = report.render(runner, "r", 1).html
        assert len(runner.store.documents(report.FrozenPart)) > 1
    assert all(title in page for title in titles)


def test_of_two_who_freeze_at_once_the_first_stands_and_the_second_is_told(falls):
    with falls.runner() as runner, falls.runner() as rival:
        publish, first = runner.publish, []

        def publish_too_late(events):
            runner.publish = publish
            first.append(report.freeze(rival, "falls"))
            publish(events)

        runner.publish = publish_too_late
        with pytest.raises(UserError, match="Theirs stands"):
            report.freeze(runner, "falls")
        assert report.versions(runner.store, "falls") == first


def test_what_cannot_be_reported_or_frozen_is_named(falls):
    falls.send("reviews", {"id": "half", "more": True})
    for command, cause in [
        (("report", "nope"), "no review 'nope'"),
        (("report", "falls", "--version", 0), "no version 0"),
        (("review", "freeze", "half"), "has not ended"),
    ]:
        with pytest.raises(UserError, match=cause):
            falls.run(*command)
    assert "provisional" in falls.run("report", "half")
