"""Creates the topics that are missing, upgrades those of release 0.1.0, and refuses those that would lose data."""

import asyncio
from typing import Any, NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import InvalidReplicationFactorError, TopicAlreadyExistsError, for_code

from streamproc.errors import UserError
from streamproc.events.topics import Topic
from streamproc.runners.kafka.layout import CHANGED_IN_FORMAT_2, dangers, partition_count, topic_config
from streamproc.settings import Settings

_SAFE_REPLICATION = 3
_SET_ON_THE_TOPIC = 1  # as the source of a setting
_SPREAD_SECONDS = 0.05  # a change takes a moment to reach every broker


class _Shape(NamedTuple):
    partitions: int
    replication: int


async def provision(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, int]:
    """Return each topic's number of partitions. If it is cut short, it can be run again."""
    found = await _shapes(admin, settings)
    if Topic.INSTALLATION not in found:
        for topic in CHANGED_IN_FORMAT_2.keys() & found.keys():
            await _alter(admin, settings.prefix + topic, CHANGED_IN_FORMAT_2[topic])
    if missing := [topic for topic in Topic if topic not in found]:
        await _create(admin, settings, missing, like=found.get(Topic.ENTRIES))
    while len(found) < len(Topic):
        await asyncio.sleep(_SPREAD_SECONDS)
        found = await _shapes(admin, settings)

    configs = await _configs(admin, ConfigResourceType.TOPIC, [settings.prefix + topic for topic in Topic])
    for topic, shape in found.items():
        name = settings.prefix + topic
        actual = {entry[0]: entry[1] for entry in configs[name]}
        if problems := list(dangers(topic, actual, topic_config(topic, settings, shape.replication))):
            raise UserError(f"Topic {name} would lose data: {'; '.join(problems)}. Change it with kafka-configs.")
    return {topic: shape.partitions for topic, shape in found.items()}


async def _shapes(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, _Shape]:
    # Every topic is listed, because asking for one by name makes some brokers create it with their own defaults.
    topics = {settings.prefix + topic: topic for topic in Topic}
    return {
        topics[found["topic"]]: _Shape(len(found["partitions"]), len(found["partitions"][0]["replicas"]))
        for found in await admin.describe_topics()
        if found["topic"] in topics and found["partitions"]
    }


async def _configs(admin: AIOKafkaAdminClient, kind: ConfigResourceType, names: list[str]) -> dict[str, list[Any]]:
    configs = {}
    for response in await admin.describe_configs([ConfigResource(kind, name) for name in names]):
        for code, _, _, name, entries in response.resources:
            if code:
                raise for_code(code)(name)
            configs[name] = entries
    return configs


async def _alter(admin: AIOKafkaAdminClient, name: str, changes: dict[str, str]) -> None:
    while True:
        entries = (await _configs(admin, ConfigResourceType.TOPIC, [name]))[name]
        own = {setting: value for setting, value, _, source, *_ in entries if source == _SET_ON_THE_TOPIC}
        if changes.items() <= own.items():
            return
        # The request replaces all of a topic's own settings.
        for response in await admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, name, own | changes)]):
            for code, message, *_ in response.resources:
                _check(code, f"Topic {name} could not be given {changes}", message)
        await asyncio.sleep(10 * _SPREAD_SECONDS)


async def _create(admin: AIOKafkaAdminClient, settings: Settings, topics: list[Topic], like: _Shape | None) -> None:
    async def create(replication: int) -> list[Any]:
        partitions = like.partitions if like else settings.partitions
        new = [
            NewTopic(
                settings.prefix + topic,
                partition_count(topic, partitions),
                replication,
                topic_configs=topic_config(topic, settings, replication),
            )
            for topic in topics
        ]
        return list((await admin.create_topics(new)).topic_errors)

    # Kafka places replicas on brokers that are down too, so three are tried however many answer now.
    chosen = settings.replication or (like.replication if like else None)
    errors = await create(chosen or _SAFE_REPLICATION)
    if not chosen and any(code == InvalidReplicationFactorError.errno for _, code, _ in errors):
        errors = await create(await _replication_of_a_small_cluster(admin))
    for name, code, message in errors:
        if code != TopicAlreadyExistsError.errno:  # another command may have been quicker
            _check(code, f"Topic {name} could not be created", message)


async def _replication_of_a_small_cluster(admin: AIOKafkaAdminClient) -> int:
    """Its brokers, unless the replication of Kafka's own offsets shows that some are missing."""
    brokers = [str(broker["node_id"]) for broker in (await admin.describe_cluster())["brokers"]]
    entries = (await _configs(admin, ConfigResourceType.BROKER, brokers[:1]))[brokers[0]]
    meant = next((int(entry[1]) for entry in entries if entry[0] == "offsets.topic.replication.factor"), 1)
    if len(brokers) < min(meant, _SAFE_REPLICATION):
        raise UserError(
            f"Only {len(brokers)} of at least {meant} brokers are up, and topics made now would keep too few replicas "
            "for good. Start the others, or set replication."
        )
    return min(len(brokers), _SAFE_REPLICATION)


def _check(code: int, failure: str, message: str | None) -> None:
    if code:
        error = for_code(code)
        raise error(failure) if error.retriable else UserError(f"{failure}: {message or error.__name__}")
