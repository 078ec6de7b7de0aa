from contextlib import closing
from datetime import timedelta

import pytest

from streamproc.desk.access import LEASE, Access, Ballot
from streamproc.desk.queue import Queue
from streamproc.desk.ranking import QueueRanker
from streamproc.events.team import Team
from streamproc.store.leases import Leases
from tests.web.desks import papers


@pytest.fixture
def runner(laptop):
    laptop.run("review", "add", "falls")
    laptop.run("ingest", laptop.file(papers(10, 30)), "--review", "falls")
    with laptop.runner() as runner:
        yield runner


@pytest.fixture
def access(runner, tmp_path):
    queue = Queue()
    with closing(Leases(tmp_path / "leases.sqlite")) as leases:
        yield lambda name: Access(runner, runner.store.ledgers.review("falls"), queue, leases, name)


def test_a_paper_is_held_until_its_lease_runs_out(runner, access):
    held = access("Asha").next("screen")
    assert access("Ben").next("screen") != held == access("Asha").next("screen")
    later = runner.clock() + LEASE + timedelta(seconds=1)
    runner.clock = lambda: later
    assert access("Carla").next("screen") == held
    assert access("Asha").next("screen") != held


def test_a_vote_counts_while_on_its_way_to_the_store_and_once_when_it_arrives(runner, access, monkeypatch):
    sent, publish = [], runner.publish
    monkeypatch.setattr(runner, "publish", sent.extend)
    key = access("Asha").next("screen").key
    access("Asha").vote(Ballot(key=key, decision="exclude"))
    access("Asha").vote(Ballot(key=key, decision="include"))
    for arriving in (*([decision] for decision in sent), []):
        asha = access("Asha")
        assert (asha.paper(key).stage, asha.next("screen").key == key) == ("included", False)
        assert [vote.decision for vote in asha.paper(key).history] == ["exclude", "include"]
        assert (asha.left(), asha.last_vote()[0].key, [one.key for one in asha.papers("included", 0, 9)]) == (
            39,
            key,
            [key],
        )
        publish(arriving)


def front(runner, **team):
    review = runner.store.ledgers.review("falls").model_copy(update={"team": Team(**team)})
    return QueueRanker().rank(runner.store.ledgers, review).front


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
