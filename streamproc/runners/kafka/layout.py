"""The topics' settings: what they are created with, and which existing ones would lose data."""

from collections.abc import Iterator, Mapping

from streamproc.events.topics import JOB_INPUTS, JOB_OUTPUTS, Topic
from streamproc.settings import Settings

REQUESTS = (Topic.RETRAIN_REQUESTS, Topic.LOOK_BACK_REQUESTS)
BY_REVIEW = (Topic.INBOX, Topic.ENTRIES, Topic.SNAPSHOTS, *REQUESTS)
"""A review has the same partition in each of these."""

_FOR_EVER = "-1"
_A_DAY = "86400000"
_COMPACTED = (Topic.MODELS, Topic.BACKGROUND)
_EXPIRING = (Topic.PAPERS, Topic.RECOMMENDATIONS, *REQUESTS, *JOB_OUTPUTS)
ONE_PARTITION = (
    *_COMPACTED,
    Topic.INSTALLATION,
    Topic.ALERTS,
    Topic.DEAD_LETTERS,
    Topic.JOB_RECORDS,
    *JOB_INPUTS,
    *JOB_OUTPUTS,
)
_SMALLEST_RECORD_LIMIT = 1_000_000

# Workers delete from these what a snapshot covers. Kafka frees the disk a whole segment at a time.
_TRIMMED = {"retention.ms": _FOR_EVER, "segment.ms": _A_DAY}
CHANGED_IN_FORMAT_2 = {Topic.INBOX: _TRIMMED, Topic.ENTRIES: _TRIMMED}


def partition_count(topic: Topic, partitions: int) -> int:
    return 1 if topic in ONE_PARTITION else partitions


def topic_config(topic: Topic, settings: Settings, replication: int) -> dict[str, str]:
    config = {
        "cleanup.policy": "compact" if topic in _COMPACTED else "delete",
        "retention.ms": str(int(settings.retention.total_seconds() * 1000)) if topic in _EXPIRING else _FOR_EVER,
        "retention.bytes": _FOR_EVER,
        "min.insync.replicas": str(min(2, replication)),
        "unclean.leader.election.enable": "false",
    }
    if topic in (Topic.PAPERS, Topic.INBOX):
        config["message.timestamp.type"] = "LogAppendTime"  # retention runs from arrival, whatever producers claim
    if topic is Topic.MODELS:
        config["min.compaction.lag.ms"] = "3600000"  # a reader that has begun must still find the version it began with
        config["segment.ms"] = _A_DAY  # the segment that is being written is never compacted
    if topic in (Topic.INBOX, Topic.ENTRIES, Topic.SNAPSHOTS):
        config |= _TRIMMED
    if topic in (Topic.ENTRIES, Topic.JOB_RECORDS):
        config["compression.type"] = "zstd"
    return config


def dangers(topic: Topic, actual: Mapping[str, str], wanted: Mapping[str, str]) -> Iterator[str]:
    """Each setting of an existing topic under which records would be lost."""
    policy, retention = actual["cleanup.policy"], actual["retention.ms"]
    if "compact" in policy and topic not in _COMPACTED:
        yield f"cleanup.policy is {policy}, and must be delete"
    if "delete" in policy:
        needed = wanted["retention.ms"]
        if retention != _FOR_EVER and (needed == _FOR_EVER or int(retention) < int(needed)):
            yield f"retention.ms is {retention}, and must be {needed}"
        if actual["retention.bytes"] != _FOR_EVER:
            yield f"retention.bytes is {actual['retention.bytes']}, and must be -1"
    if "message.timestamp.type" in wanted and actual["message.timestamp.type"] != "LogAppendTime":
        yield "message.timestamp.type must be LogAppendTime"
    if int(actual["max.message.bytes"]) < _SMALLEST_RECORD_LIMIT:
        yield f"max.message.bytes is {actual['max.message.bytes']}, and must be at least {_SMALLEST_RECORD_LIMIT}"
    if actual["unclean.leader.election.enable"] == "true":
        yield "unclean.leader.election.enable must be false"
    if int(actual["min.insync.replicas"]) < int(wanted["min.insync.replicas"]):
        yield f"min.insync.replicas must be at least {wanted['min.insync.replicas']}"
