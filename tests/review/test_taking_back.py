"""What people did to papers outlasts a source's removal, restoration or replacement, and a merge's undoing."""

import pytest

from streamproc.errors import UserError
from streamproc.events.inbox import Stopped
from streamproc.events.team import Stop
from tests.review.test_sources import add, found
from tests.sites import FALLS, JANUARY, MALARIA, filler
from tests.web.desks import client_at

API = "/api/reviews/r"


@pytest.fixture
def review(laptop):
    laptop.run("review", "add", "r")
    return laptop


def stages(site):
    return {row["id"]: row["stage"] for row in site.rows("export", "r")}


def labels(site, holds, records):
    (receipt,) = site.rows("review", "add", "r", f"--{holds}", site.file(records))
    return receipt["source_id"]


def stop(site):
    """Leave unread all that has arrived. The desk would refuse, since so few papers cannot pass the test."""
    with site.runner() as runner:
        times, now = [listing.added for listing in runner.store.ledgers.listings("r")], runner.clock()
        stopped = Stop(review_id="r", first=min(times), last=max(times), reviewer="Asha", time=now)
        runner.publish([Stopped(stop=stopped)])
    site.wait()
    return stopped


def test_a_replacement_and_its_undoing_keep_tags_merges_and_notes(site):
    site.do("review", "add", "r")
    papers = filler(12)
    old = add(site, papers)["source_id"]
    site.do("decide", "r", "x0-2", "include")
    site.do("merge", "r", "x0-1", "x0-2")
    site.do("decide", "r", "x0-3", "include", "--note", "Ask the authors")
    site.do("decide", "r", "x0-3", "undo")
    site.do("decide", "r", "x0-4", "exclude")
    with client_at(site) as desk:
        desk.ok("POST", f"{API}/marks", "Asha", json={"key": "x0-0", "kind": "tag", "value": "Translate"})

    def seen():
        rows = {row["id"]: row for row in site.rows("export", "r")}
        assert (rows["x0-0"]["team_tags"], "Ask the authors" in rows["x0-3"]["earlier_notes"]) == (["Translate"], True)
        return stages(site), site.counts("r"), rows["x0-4"].get("year")

    before = seen()
    site.do("source", "replace", "r", old, site.file([*papers[:4], papers[4] | {"year": 2020}, *papers[5:]]))
    assert seen() == (*before[:2], 2020)

    site.do("source", "restore", "r", old)
    assert seen() == before
    assert [row["state"] for row in site.rows("source", "list", "r")] == ["active", "removed"]
    site.do("unmerge", "r", "x0-1")
    assert (stages(site)["x0-1"], stages(site)["x0-2"], found(site)) == ("unscreened", "included", (12, 0))


def test_a_replacements_rows_take_their_new_numbers(review):
    def numbered(papers):
        return [paper | {"id": str(number), "label": number % 2} for number, paper in enumerate(papers)]

    papers = filler(5)
    old = labels(review, "decisions", numbered(papers[:4]))
    review.run("source", "replace", "r", old, review.file(new := numbered([papers[0], *papers[:1:-1]])))
    rows = {row["id"]: (row["title"], row["stage"]) for row in review.rows("export", "r")}
    assert rows == {one["id"]: (one["title"], "included" if one["label"] else "excluded") for one in new}
    assert (review.counts("r")["previous"], found(review)) == (4, (0, 0))


def test_a_corrected_label_does_not_clash_with_the_one_that_it_replaces(review):
    add(review, papers := filler(2))
    old = labels(review, "decisions", [paper | {"label": 1} for paper in papers])
    (receipt,) = review.rows("source", "replace", "r", old, review.file([paper | {"label": 0} for paper in papers]))
    assert ("clashes" in str(receipt["notes"]), set(stages(review).values())) == (False, {"excluded"})


def test_a_stop_outlasts_a_replacement_and_can_still_be_resumed(review):
    old = add(review, papers := filler(4))["source_id"]
    stopped = stop(review)
    review.run("source", "replace", "r", old, review.file([paper | {"year": 2020} for paper in papers]))
    assert (review.counts("r")["set_aside"], review.queue("r")) == (4, {})
    with review.runner() as runner:
        runner.publish([Stopped(stop=stopped.model_copy(update={"resumed": runner.clock()}))])
    review.wait()
    assert len(review.queue("r")) == 4


def test_a_paper_that_was_left_unread_in_a_removed_source_is_queued_for_a_later_one(review):
    first = add(review, papers := filler(4))["source_id"]
    stop(review)
    add(review, papers[3:])
    review.run("source", "remove", "r", first)
    assert set(review.queue("r")) == {"x0-3"}
    review.run("source", "restore", "r", first)
    assert (review.counts("r")["set_aside"], review.queue("r")) == (4, {})


def test_merges_are_undone_one_by_one_and_each_paper_gets_its_votes_back(review):
    add(review, filler(4))
    for number, verdict in enumerate(["exclude", "exclude", "include", "exclude"]):
        review.run("decide", "r", f"x0-{number}", verdict, "--reviewer", "Asha")
    before = stages(review)
    for kept, duplicate in ((1, 2), (0, 1), (0, 3)):
        review.run("merge", "r", f"x0-{kept}", f"x0-{duplicate}")
    assert (stages(review), found(review)) == ({"x0-0": "included"}, (4, 3))

    def unmerge(kept, duplicate):
        copy = next(row["link"] for row in review.rows("duplicates", "r") if row["other"] == duplicate)
        review.run("unmerge", "r", kept, "--copy", copy.split()[1])

    unmerge("x0-0", "x0-3")
    assert stages(review) == {"x0-0": "included", "x0-3": "excluded"}
    unmerge("x0-0", "x0-1")
    unmerge("x0-1", "x0-2")
    assert (stages(review), found(review)) == (before, (4, 0))


def test_a_vote_that_gave_way_to_a_removed_include_counts_again(review):
    papers = filler(2)
    wrong = labels(review, "included", papers[:1])
    add(review, papers[1:])
    review.run("decide", "r", "x0-1", "exclude")
    review.run("merge", "r", "x0-1", "x0-0")
    review.run("source", "remove", "r", wrong)
    assert stages(review) == {"x0-1": "excluded"}


@pytest.mark.parametrize("order", [1, -1])
def test_the_counts_do_not_depend_on_which_way_round_two_papers_are_merged(review, order):
    papers = filler(2)
    labels(review, "included", papers[:1])
    add(review, papers[1:])
    review.run("merge", "r", *["x0-0", "x0-1"][::order])
    assert (review.counts("r")["previous"], found(review)) == (1, (1, 1))


def test_two_papers_of_the_stream_that_are_merged_are_one_duplicate(laptop):
    laptop.run("review", "add", "r", "--decisions", FALLS)
    laptop.run("ingest", JANUARY)
    (identified, duplicates), (one, other, *_) = found(laptop), laptop.queue("r")
    laptop.run("merge", "r", one, other)
    laptop.run("ingest", JANUARY)
    assert found(laptop) == (identified, duplicates + 1)
    laptop.run("unmerge", "r", one)
    assert found(laptop) == (identified, duplicates)


@pytest.mark.parametrize("removed", [0, 1])
def test_papers_that_a_person_parted_stay_apart_when_one_is_restored(review, removed):
    (paper,) = filler(1)
    sources = [add(review, [one])["source_id"] for one in (paper, paper | {"id": "twin", "year": 2020})]
    review.run("unmerge", "r", "x0-0")
    for change in ("remove", "restore"):
        review.run("source", change, "r", sources[removed])
    assert (set(review.queue("r")), found(review)) == ({"x0-0", "twin"}, (2, 0))


def test_a_restored_label_is_under_its_reviewers_new_name(review):
    review.run("review", "team", "r", "--add", "Asha")
    source = labels(review, "decisions", [filler(1)[0] | {"decision": "include", "reviewer": "Asha"}])
    review.run("source", "remove", "r", source)
    review.run("review", "team", "r", "--rename", "Asha", "Asha Rao")
    review.run("source", "restore", "r", source)
    review.run("decide", "r", "x0-0", "exclude", "--reviewer", "Asha Rao")
    assert stages(review) == {"x0-0": "excluded"}


def test_restored_includes_filter_again_what_their_removal_let_in(laptop):
    (history,) = laptop.rows("review", "add", "r", "--decisions", FALLS)
    laptop.run("ingest", "--review", "r", "--only-likely", JANUARY)
    before = laptop.counts("r")
    laptop.run("source", "remove", "r", history["source_id"])
    assert laptop.counts("r")["filtered"] == 0 < before["filtered"]
    laptop.run("source", "restore", "r", history["source_id"])
    assert laptop.counts("r") == before


def test_removing_labels_takes_out_nothing_that_was_queued_before_them(review):
    review.run("ingest", "--review", "r", "--only-likely", JANUARY)
    review.run("review", "add", "r", "--decisions", FALLS)
    (wrong,) = review.rows("review", "add", "r", "--decisions", MALARIA)
    review.run("source", "remove", "r", wrong["source_id"])
    assert len(review.queue("r")) == 20


def test_a_restored_file_cannot_count_twice(review):
    first = add(review, papers := filler(20))["source_id"]
    review.run("source", "remove", "r", first)
    add(review, papers[1:])
    with pytest.raises(UserError, match="would count twice"):
        review.run("source", "restore", "r", first)
