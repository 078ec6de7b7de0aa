"""Sources, and reviews that are apart, as the commands show them."""

import random

import pytest

from streamproc.errors import UserError
from tests.report.test_report import words
from tests.sites import FALLS, JANUARY, MALARIA, filler


def add(site, records, *options, review="r", name=None):
    (receipt,) = site.rows("ingest", "--review", review, site.file(records, name), *options)
    site.wait()
    return receipt


def found(site, review="r"):
    counts = site.counts(review)
    return counts["identified"], counts["duplicates"]


@pytest.fixture
def review(laptop):
    laptop.run("review", "add", "r")
    return laptop


def test_a_reviews_own_search_reaches_no_other_review(site):
    site.do("review", "add", "falls", "--decisions", FALLS)
    site.do("review", "add", "r")
    before = site.counts("falls"), site.review("falls")

    site.do("ingest", "--review", "r", JANUARY, site.file(filler(60)))
    site.do("review", "add", "later", "--decisions", FALLS)

    assert (site.counts("falls"), site.review("falls")) == before
    assert (found(site), found(site, "later"), site.wait()["background"]) == ((80, 0), (0, 0), 0)
    assert site.rows("explain", "falls", "j1")[0]["outcome"] == "never_arrived"


def test_a_removed_source_takes_its_papers_but_not_those_voted_on_and_comes_back_whole(site):
    site.do("review", "add", "r")
    papers = filler(8)
    add(site, papers[:3], name="savedrecs.jsonl")
    wrong = add(site, papers[2:], name="savedrecs.jsonl")["source_id"]
    site.do("decide", "r", "x0-7", "include", "--note", "Keep")
    before = site.rows("export", "r"), site.counts("r")

    site.do("source", "remove", "r", wrong)
    assert (set(site.queue("r")), found(site)) == ({"x0-0", "x0-1", "x0-2"}, (4, 0))
    assert [(row["kind"], row["state"]) for row in site.rows("source", "list", "r")] == [
        ("file", "active"),
        ("file", "removed"),
        ("other", "active"),
    ]

    site.do("source", "restore", "r", wrong)
    assert ({row["id"]: row["stage"] for row in site.rows("export", "r")}, site.counts("r")) == (
        {row["id"]: row["stage"] for row in before[0]},
        before[1],
    )


def test_the_user_is_told_what_stays(review):
    source = add(review, filler(3))["source_id"]
    review.run("decide", "r", "x0-0", "exclude")
    said = review.spawn("source", "remove", "r", source).communicate()[1]
    assert "Going with it: 2 papers. Staying because people have voted on them since: 1 paper." in said


def test_the_ids_of_a_removed_file_are_free_for_the_right_one(review):
    def numbered(seed):
        return [paper | {"id": str(number)} for number, paper in enumerate(filler(3, seed))]

    wrong = add(review, numbered(1))["source_id"]
    review.run("source", "remove", "r", wrong)
    add(review, numbered(2))
    assert {key: row["paper"] for key, row in review.queue("r").items()} == {one["id"]: one for one in numbered(2)}
    review.run("source", "restore", "r", wrong)
    assert found(review) == (6, 0)


def test_removing_wrong_includes_takes_back_what_they_made_the_stream_send(laptop):
    for review_id in ("r", "never"):
        laptop.run("review", "add", review_id, "--decisions", FALLS)
    (wrong,) = laptop.rows("review", "add", "r", "--decisions", MALARIA)
    laptop.run("ingest", JANUARY)
    assert "j7" in laptop.queue("r")

    laptop.run("source", "remove", "r", wrong["source_id"])
    laptop.run("review", "look-back", "never")  # so that both models have seen the same stream

    assert laptop.queue("r").keys() == laptop.queue("never").keys()
    assert laptop.counts("r") == laptop.counts("never")
    laptop.run("review", "look-back", "never")  # so that both models have seen the same stream
    assert laptop.review("r")["threshold"] == pytest.approx(laptop.review("never")["threshold"])


@pytest.mark.parametrize("size", [20, 700])
def test_a_file_that_is_mended_sorted_or_renumbered_is_the_same_source(review, size):
    papers = filler(size)
    add(review, [*papers[1:], b"{broken"])
    shuffled = [paper | {"id": f"row-{n}"} for n, paper in enumerate(random.Random(0).sample(papers, size))]
    for again in (papers, papers, shuffled, [papers[0] | {"year": 2020}, *papers[1:]]):
        assert "that source again" in add(review, again)["notes"][0]
        assert found(review) == (size, 0)
    [source] = review.rows("source", "list", "r")
    assert (source["read"], source["new"], source["unreadable"]) == (size, size, 0)


def test_the_same_records_from_another_database_or_a_wider_search_are_a_new_source(review):
    add(review, filler(10), "--database", "MEDLINE")
    add(review, filler(10), "--database", "Embase")
    add(review, filler(20))
    assert found(review) == (40, 20)


def test_a_record_that_a_file_holds_twice_is_a_duplicate_however_often_the_file_comes(review):
    for _ in range(2):
        add(review, [*filler(3), *filler(1)])
    assert found(review) == (4, 1)


def test_a_replacement_loses_what_only_the_old_file_held_unless_it_cannot_be_read(review):
    papers = filler(6)
    old = add(review, papers[:4], "--database", "Embase")["source_id"]
    with pytest.raises(UserError, match="replaces nothing"):
        review.run("source", "replace", "r", old, review.file([b'{"year": "soon"}']))
    assert found(review) == (4, 0)

    (receipt,) = review.rows("source", "replace", "r", old, review.file(papers[2:]))

    assert (receipt["new"], found(review), set(review.queue("r"))) == (4, (4, 0), {one["id"] for one in papers[2:]})
    rows = review.rows("source", "list", "r")
    assert [(row["state"], row["database"]) for row in rows] == [("replaced", "Embase"), ("active", "Embase")]


def test_papers_that_were_on_their_way_when_their_source_was_removed_come_with_its_return(review):
    from streamproc.imports.own_files import OwnFile
    from streamproc.imports.receipts import InputFile
    from streamproc.imports.sources import add_files, remove_source

    with review.runner() as runner:
        (receipt,) = add_files(runner, "r", [OwnFile(InputFile.at(JANUARY, runner.observer))])
        remove_source(runner, "r", receipt.source_id)
    assert (review.queue("r"), review.wait()["parked"]) == ({}, [])
    review.run("source", "restore", "r", receipt.source_id)
    assert len(review.queue("r")) == 20


def test_an_excluded_list_leaves_earlier_includes_standing_and_names_them(review):
    papers = filler(9)
    review.run("review", "add", "r", "--included", review.file(papers[:4]))
    (receipt,) = review.rows("review", "add", "r", "--excluded", review.file(papers[1:]))
    assert "3 earlier includes" in receipt["notes"][0]
    assert papers[1]["title"] in receipt["notes"][0]
    counts = review.counts("r")
    assert (counts["previous"], counts["previous_included"], counts["identified"]) == (9, 4, 0)


def test_decisions_that_come_back_from_another_tool_identify_nothing_anew(review):
    add(review, filler(5))
    labelled = [
        row | {"label": label} for row, label in zip(review.rows("export", "r"), [1, 0, 0, "", ""], strict=True)
    ]
    review.run("review", "add", "r", "--decisions", review.file(labelled))
    counts = review.counts("r")
    assert [counts[name] for name in ("previous", "identified", "duplicates", "screened", "included")] == [
        0,
        5,
        0,
        3,
        1,
    ]


def test_a_file_of_notices_changes_no_count_and_reaches_every_review(review):
    papers = [paper | {"doi": f"10.5555/{n}"} for n, paper in enumerate(filler(3))]
    for review_id in ("r", "other"):
        review.run("review", "add", review_id, "--included", review.file(papers))
    before = review.counts("r")
    notices = [
        {"doi": f"10.5555/{n}", "notices": [{"kind": "retraction", "doi": f"10.5555/{n}"}]} for n in range(1, 23)
    ]

    assert add(review, notices)["notes"] == ["22 notices, 2 about your includes."]

    assert review.counts("r") == before
    assert sorted(alert["review_id"] for alert in review.rows("alerts")) == ["other", "other", "r", "r"]


def test_an_unmerge_is_one_duplicate_fewer_and_gives_each_paper_its_votes_back(review):
    add(review, filler(2))
    review.run("decide", "r", "x0-0", "include")
    review.run("decide", "r", "x0-1", "exclude", "--note", "Its twin")
    review.run("merge", "r", "x0-0", "x0-1")
    assert found(review) == (2, 1)
    assert "Its twin" in review.rows("export", "r")[0]["earlier_notes"]

    review.run("unmerge", "r", "x0-0")

    assert found(review) == (2, 0)
    assert {row["id"]: row["stage"] for row in review.rows("export", "r")} == {"x0-0": "included", "x0-1": "excluded"}
    assert "other routes" not in words(review.run("report", "r"))


def test_only_likely_papers_reach_the_queue_and_the_rest_are_kept_for_a_look_back(site):
    site.do("review", "add", "r", "--decisions", FALLS)
    site.do("ingest", "--review", "r", "--only-likely", JANUARY)
    queue = site.queue("r")
    assert ("j1" in queue, "j7" in queue, site.counts("r")["filtered"]) == (True, False, 20 - len(queue))
    assert site.rows("explain", "r", "j7")[0]["outcome"] == "below_threshold"

    site.do("review", "add", "r", "--decisions", MALARIA)

    assert ("j7" in site.queue("r"), found(site)) == (True, (20, 0))


def test_without_a_model_every_paper_is_likely(review):
    add(review, filler(5), "--only-likely")
    assert len(review.queue("r")) == 5


def test_the_stream_counts_each_paper_once_and_only_while_the_review_follows(site):
    site.do("review", "add", "r", "--decisions", FALLS, "--no-follow")
    papers = [paper | {"doi": f"10.5555/{n}"} for n, paper in enumerate(filler(9))]
    site.do("ingest", JANUARY, site.file(papers))
    assert (site.queue("r"), found(site)) == ({}, (0, 0))

    site.do("review", "set", "r", "--follow")
    from_elsewhere = [paper | {"id": f"w{n}", "title": paper["title"].upper()} for n, paper in enumerate(filler(9))]
    site.do("ingest", JANUARY, site.file(papers), site.file(from_elsewhere))
    assert (found(site), site.counts("r")["filtered"]) == ((29, 0), 29 - len(site.queue("r")))

    site.do("review", "set", "r", "--no-follow")
    site.do("ingest", site.file(filler(4, seed=1)))
    assert found(site) == (29, 0)
    site.do("source", "remove", "r", "stream")
    assert (site.queue("r"), found(site)) == ({}, (0, 0))
    site.do("review", "set", "r", "--follow")
    assert ("j1" in site.queue("r"), found(site)) == (True, (33, 0))


def test_a_deleted_review_leaves_nothing_to_one_of_the_same_name(site):
    site.do("review", "add", "r", "--title", "A secret question", "--decisions", FALLS)
    add(site, filler(3))
    site.do("decide", "r", "x0-0", "include", "--note", "A secret note")
    site.run("review", "freeze", "r")
    site.run("feed", "add", "retractions")
    with pytest.raises(UserError, match="--yes"):
        site.run("review", "delete", "r")

    site.do("review", "delete", "r", "--yes")
    site.do("ingest", JANUARY)
    status = site.wait()
    assert (site.rows("review", "list"), status["models"], status["parked"]) == ([], 0, [])

    site.do("review", "add", "r", "--decisions", MALARIA)
    assert ("j7" in site.queue("r"), "j1" in site.queue("r"), site.rows("review", "versions", "r")) == (True, False, [])
    with site.runner() as runner:
        runner.catch_up()
        assert "secret" not in "".join(runner.store.db._connection.iterdump())


def test_a_paper_of_the_stream_that_the_review_has_is_a_duplicate_whatever_it_scores(laptop):
    laptop.run("review", "add", "r", "--decisions", FALLS)
    add(laptop, (papers := filler(9))[:4])
    laptop.run("ingest", laptop.file(papers))
    counts = laptop.counts("r")
    assert (counts["identified"], counts["duplicates"], counts["filtered"]) == (13, 4, 5)
    stream = laptop.rows("source", "list", "r")[-1]
    assert (stream["new"], stream["seen_before"]) == (5, 4)
