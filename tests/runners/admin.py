"""What a broker's administrator does to a site's topics."""

import asyncio

from aiokafka.admin import AIOKafkaAdminClient, NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from tests.sites import eventually


def administer(site, call):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=site.options["broker"])
        await admin.start()
        try:
            return await call(admin)
        finally:
            await admin.close()

    return asyncio.run(run())


def config_of(site, topic):
    resource = ConfigResource(ConfigResourceType.TOPIC, site.options["prefix"] + topic)
    (response,) = administer(site, lambda admin: admin.describe_configs([resource]))
    return {name: value for name, value, *_ in response.resources[0][-1]}


def add_partitions(site, topic, total):
    name = site.options["prefix"] + topic
    administer(site, lambda admin: admin.create_partitions({name: NewPartitions(total)}))
    eventually(lambda: len(administer(site, lambda admin: admin.describe_topics([name]))[0]["partitions"]) == total)


def set_config(site, topic, changes):
    resource = ConfigResource(
        ConfigResourceType.TOPIC, site.options["prefix"] + topic, config_of(site, topic) | changes
    )
    administer(site, lambda admin: admin.alter_configs([resource]))
    eventually(lambda: changes.items() <= config_of(site, topic).items())
