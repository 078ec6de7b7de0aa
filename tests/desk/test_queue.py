from datetime import UTC, datetime

import pytest

from streamproc.desk.desk import set_team
from streamproc.desk.learning import Learner
from streamproc.desk.progress import board_of
from streamproc.desk.queue import LEASE, Queue
from streamproc.desk.seat import Ballot, Seat
from streamproc.events.team import Team
from tests.web.desks import papers

NOW = datetime(2027, 1, 1, tzinfo=UTC)


@pytest.fixture
def runner(laptop):
    laptop.run("review", "add", "falls")
    laptop.run("ingest", laptop.file(papers(10, 30)), "--review", "falls")
    with laptop.runner() as runner:
        yield runner


@pytest.fixture
def queue(runner):
    queue = Queue("falls")
    queue.board.sync(runner.store)
    return queue


def test_a_paper_is_held_until_its_lease_runs_out(queue):
    held = queue.hand_out("Asha", "screen", NOW)
    assert queue.hand_out("Ben", "screen", NOW) != held == queue.hand_out("Asha", "screen", NOW)
    assert queue.hand_out("Carla", "screen", NOW + LEASE) == held
    assert queue.hand_out("Asha", "screen", NOW + LEASE) != held


def test_a_vote_counts_while_on_its_way_to_the_store_and_once_when_it_arrives(runner, queue, monkeypatch):
    sent, publish = [], runner.publish
    monkeypatch.setattr(runner, "publish", sent.extend)
    seat = Seat(runner, runner.store.ledgers.review("falls"), queue, "Asha")
    key = seat.next("screen").key
    seat.vote(Ballot(key=key, decision="exclude"))
    seat.vote(Ballot(key=key, decision="include"))
    for decision in sent:
        assert (seat.sheet(key).stage, seat.next("screen").key == key) == ("included", False)
        publish([decision])
        queue.board.sync(runner.store)
    assert [vote.decision for vote in queue.board.cards[key].votes] == ["exclude", "include"]


def test_a_board_that_follows_changes_equals_one_read_afresh(laptop, runner, queue):
    set_team(runner, "falls", Team(reviewers=("Asha", "Ben"), screening="double"))
    for command in (
        ("decide", "falls", "in0-0", "include", "--reviewer", "Asha"),
        ("decide", "falls", "in0-1", "exclude", "--reviewer", "Ben"),
        ("merge", "falls", "in0-0", "in0-1"),
        ("unmerge", "falls", "in0-0"),
        ("decide", "falls", "in0-0", "undo", "--reviewer", "Asha"),
    ):
        laptop.run(*command)
        queue.board.sync(runner.store)
        fresh = board_of(runner.store, "falls")
        assert (queue.board.cards, queue.board.counts()) == (fresh.cards, fresh.counts())
    assert (queue.board.second_votes_owed("Asha"), queue.board.second_votes_owed("Ben")) == (1, 0)


def front(runner, **team):
    cards = list(board_of(runner.store, "falls").cards.values())
    return Learner().learn(runner.store.ledgers, cards, Team(**team), [], "").front


def test_an_exclusion_for_language_teaches_nothing_and_one_for_topic_does(laptop, runner):
    laptop.run("decide", "falls", "in0-0", "include")
    laptop.run("decide", "falls", "x0-20", "exclude")
    untaught = [key for key in front(runner) if key != "in0-1"]
    for reason, is_unmoved in (("Language", True), ("Publication type", True), ("Wrong population", False)):
        laptop.run("decide", "falls", "in0-1", "exclude", "--reason", reason)
        assert (front(runner) == untaught) == is_unmoved


def test_a_mixed_order_moves_papers_and_loses_none(runner):
    best, mixed = front(runner), front(runner, order="mixed")
    assert best != mixed
    assert sorted(best) == sorted(mixed)
