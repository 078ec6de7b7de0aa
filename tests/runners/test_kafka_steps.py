"""The commit order on a real broker. The test takes Faust's place, and decides who dies when."""

from contextlib import ExitStack, closing

import pytest

from streamproc.events.topics import Topic
from streamproc.runners.kafka.client import KafkaRunner
from streamproc.runners.kafka.steps import Steps
from streamproc.runners.runner import Observer, system_clock
from tests.sites import filler, json_lines

pytestmark = pytest.mark.broker
PAPERS = [paper | {"search_of": "r"} for paper in filler(6)]


class CrashError(Exception):
    pass


def records_of(site, topic):
    with site.runner() as runner:
        return [record for batch in runner.replay(topic) for record in batch]


@pytest.fixture
def worker(cluster):
    """Makes a worker's steps. One that is made under the same name again finds its cache as it was left."""
    cluster.options["partitions"] = 1
    with ExitStack() as stack:

        def start(name, dies_after_sends=None):
            runner = stack.enter_context(closing(KafkaRunner(cluster.settings, Observer(), system_clock, cache=name)))
            send, sent = runner.cluster.send, []

            def send_or_die(messages):
                if messages := list(messages):
                    if dies_after_sends == 0:
                        raise CrashError
                    sent.append(send(messages))
                    if dies_after_sends == len(sent):
                        raise CrashError
                return sent[-1] if messages else {}

            runner.cluster.send = send_or_die
            return Steps(runner)

        yield start


@pytest.fixture
def inbox(cluster, worker):
    """The inbox's records: a review, and then one for each paper that its search found."""
    cluster.send("reviews", {"id": "r"})
    cluster.send("papers", *(json_lines([paper]) for paper in PAPERS))
    steps = worker("scorer")
    steps.intake(records_of(cluster, Topic.REVIEWS))
    for record in records_of(cluster, Topic.PAPERS):
        steps.score([record])
    return records_of(cluster, Topic.INBOX)


def assert_each_paper_came_through_once(site):
    offers = site.topic("recommendations")
    assert {offer["paper"]["id"] for offer in offers} == site.queue("r").keys() == {paper["id"] for paper in PAPERS}
    assert len({offer["id"] for offer in offers}) == len(PAPERS)
    assert site.rows("status")[0]["outcomes"] == {"papers_scored": len(PAPERS), "candidates_recommended": len(PAPERS)}


@pytest.mark.parametrize("sends", [0, 1, 2], ids=["before its outputs", "before its entries", "before its cache"])
def test_a_worker_that_dies_at_any_step_of_the_commit_loses_and_doubles_nothing(cluster, worker, inbox, sends):
    with pytest.raises(CrashError):
        worker("first", dies_after_sends=sends).enter(inbox)
    worker("first").enter(inbox)
    assert_each_paper_came_through_once(cluster)


def test_a_worker_that_goes_on_after_losing_its_partition_does_no_harm(cluster, worker, inbox):
    sleeper = worker("sleeper")
    sleeper.enter(inbox[:2])
    worker("successor").enter(inbox[2:5])
    sleeper.enter(inbox[2:4])
    sleeper.enter(inbox[5:])
    assert_each_paper_came_through_once(cluster)


def test_records_that_are_dropped_or_come_again_are_each_taken_once(cluster, worker, inbox):
    steps = worker("only")
    for delivered in ([2], [4, 1], [6]):
        steps.enter([inbox[offset] for offset in delivered])
    assert_each_paper_came_through_once(cluster)
