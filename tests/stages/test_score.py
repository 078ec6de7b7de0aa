"""The score stage, and the look-back that runs it again over the retained papers."""

import pytest

from streamproc.events.inbox import Arrived, Candidate, EncodedCandidate, Tally
from streamproc.events.paper import Notice, Paper
from streamproc.events.topics import Topic
from streamproc.review.stream import count_unlisted
from streamproc.stages.background import Extent
from streamproc.stages.look_back import LookBackPass, is_owed
from streamproc.stages.score import Scorer, score
from tests.stages.records import FALLS, LIKELY, UNLIKELY, record, review, trained

RETRACTION = {"doi": "10.5555/1", "notices": [{"kind": "retraction", "doi": "10.5555/1"}]}


class EmptySample(frozenset):
    def extent(self):
        return Extent(0, 0)


@pytest.fixture(scope="module")
def releases():
    return [trained(review(name))[0] for name in ("falls", "balance")]


def scored(releases, *papers, jobs=()):
    return score([record(Topic.PAPERS, *papers)], Scorer(releases), EmptySample(), jobs)


def of_kind(kind, items):
    return [item for item in items if isinstance(item, kind)]


def claims(items):
    """Without the hits that are offered only as near misses, or for the audit sample."""
    candidates = of_kind(Candidate | EncodedCandidate, items)
    return {(one.paper.id, hit.review_id) for one in candidates for hit in one.hits if not hit.below}


def test_a_shared_paper_goes_to_each_review_whose_threshold_it_passes(releases):
    assert claims(scored(releases, LIKELY, UNLIKELY).inbox) == {("likely", "falls"), ("likely", "balance")}


def test_a_reviews_own_papers_go_to_it_whatever_they_score_and_to_nothing_else(releases):
    seen_by_a_job = []
    own = [paper | {"search_of": "falls"} for paper in (LIKELY, UNLIKELY)]
    result = scored(releases, *own, jobs=[lambda papers: seen_by_a_job.extend(papers) or []])
    assert claims(result.inbox) == {("likely", "falls"), ("unlikely", "falls")}
    assert (seen_by_a_job, result.sampled, of_kind(Arrived, result.inbox)) == ([], [], [])


def test_every_line_is_accounted_for_and_only_papers_count_as_arrived(releases):
    result = scored(releases, LIKELY, LIKELY, {"doi": "10.5555/2"}, RETRACTION, b"{broken")
    (tally,), (notice,), (letter,) = of_kind(Tally, result.inbox), of_kind(Notice, result.inbox), result.outputs
    assert tally.outcomes == ((0, {"scored": 2, "no_text": 1, "notice": 1, "dead_letter": 1}),)
    assert (notice.doi, letter.origin) == ("10.5555/1", "papers/0 offset 0 line 5")
    assert count_unlisted(of_kind(Arrived, result.inbox), [(0, None)], []) == 2


def test_batches_and_their_order_change_no_score(releases):
    papers = [LIKELY, UNLIKELY, LIKELY | {"id": "shorter", "title": "Balance exercise and falls"}]
    singly = [one for paper in papers for one in of_kind(EncodedCandidate, scored(releases, paper).inbox)]
    assert of_kind(EncodedCandidate, scored(releases, *papers[::-1]).inbox) == singly[::-1] != []


def test_a_review_is_sent_the_text_of_an_include_that_it_knows_by_its_id_alone():
    release, _ = trained(includes=[*FALLS, Paper(id="unlikely")])
    assert claims(scored([release], UNLIKELY).inbox) == {("unlikely", "falls")}


def test_an_archived_reviews_model_takes_the_place_of_its_last_one(releases):
    scorer = Scorer(releases)
    scorer.load([trained(review(archived=True), previous=releases[0])[0]])
    assert claims(scorer.candidates([Paper(**LIKELY)])) == {("likely", "balance")}


@pytest.mark.parametrize(
    ("fields", "owed"),
    [({}, True), ({"looked_back": 1}, False), ({"importing": True}, False), ({"archived": True}, False)],
)
def test_a_look_back_is_owed_once_for_a_model_that_calls_for_one(releases, fields, owed):
    assert (is_owed(review(**fields), releases[0].card), is_owed(review(**fields), None)) == (owed, False)


def test_a_look_back_finds_what_the_stream_would_have_sent_and_says_how_far_it_reached(releases):
    look_back = LookBackPass(releases)
    late = look_back.candidates([record(Topic.PAPERS, LIKELY | {"id": "own", "search_of": "falls"}, timestamp=9)])
    early = look_back.candidates([record(Topic.PAPERS, LIKELY, b"{broken", UNLIKELY, timestamp=5)])
    assert (late, early) == ([], of_kind(EncodedCandidate, scored(releases, LIKELY, UNLIKELY).inbox))
    finished = [(one.review_id, one.version, one.since) for one in look_back.finished()]
    assert finished == [("falls", 1, 5), ("balance", 1, 5)]


def test_a_look_back_scores_every_held_paper_that_has_text(releases):
    likely, unlikely, bare = LookBackPass(releases).rescore(
        "falls", [Paper(**LIKELY), Paper(**UNLIKELY), Paper(id="x")]
    )
    assert (likely.score.passes, unlikely.score.passes, bare.score) == (True, False, None)
