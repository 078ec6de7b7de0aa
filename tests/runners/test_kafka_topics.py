import pytest

from streamproc.errors import UserError
from streamproc.events.topics import Message, Topic
from tests.runners.admin import add_partitions, set_config
from tests.sites import FALLS, JANUARY, json_lines

pytestmark = pytest.mark.broker


@pytest.mark.parametrize(
    ("topic", "setting", "value"),
    [
        ("entries", "retention.ms", "604800000"),
        ("inbox", "retention.ms", "7776000000"),
        ("entries", "cleanup.policy", "compact"),
        ("papers", "retention.bytes", "1000000000"),
        ("papers", "message.timestamp.type", "CreateTime"),
        ("models", "max.message.bytes", "500000"),
        ("decisions", "unclean.leader.election.enable", "true"),
    ],
)
def test_a_topic_that_would_lose_data_is_refused(cluster, topic, setting, value):
    cluster.run("status")
    set_config(cluster, topic, {setting: value})
    with pytest.raises(UserError, match=rf"{topic} would lose data: {setting}"):
        cluster.run("status")


def test_partitions_that_are_added_under_a_running_worker_lose_nothing(cluster):
    cluster.start_worker().wait_until_ready()
    for topic in ("papers", "inbox", "models"):
        add_partitions(cluster, topic, total=5)
    with cluster.runner() as runner:
        runner.publish([Message(Topic.PAPERS, json_lines(cluster.rows("convert", JANUARY)), partition=4)])
    cluster.wait()

    cluster.do("review", "add", "falls", "--decisions", FALLS)
    assert cluster.queue("falls").keys() >= {"j1", "j2"}
    cluster.run("backup", cluster.folder / "backup.zip")


def test_more_replicas_than_brokers_is_refused(cluster):
    cluster.options["replication"] = 3
    with pytest.raises(UserError, match="could not be created"):
        cluster.run("status")
