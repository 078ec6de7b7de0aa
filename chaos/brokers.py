"""A Kafka cluster on loopback. Each broker can be reached directly, or through a relay."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from chaos.relay import Relay
from deploy.kafka.broker import Broker, free_port, new_cluster_id


class Brokers(NamedTuple):
    nodes: list[Broker]
    relays: list[Relay]
    address: str
    relayed_address: str


@asynccontextmanager
async def started_brokers(folder: Path, count: int) -> AsyncIterator[Brokers]:
    cluster_id = new_cluster_id()
    nodes = [
        Broker(folder / f"kafka-{number}", listeners={"RELAYED": "PLAINTEXT"}, cluster_id=cluster_id)
        for number in range(1, count + 1)
    ]
    voters = ",".join(f"{number}@127.0.0.1:{node.ports['CONTROLLER']}" for number, node in enumerate(nodes, 1))
    relay_ports = [free_port() for _ in nodes]
    relays = [Relay(port, node.ports["RELAYED"]) for port, node in zip(relay_ports, nodes, strict=True)]
    async with AsyncExitStack() as stack:
        for number, (node, port, relay) in enumerate(zip(nodes, relay_ports, relays, strict=True), 1):
            node.properties |= {
                "node.id": str(number),
                "controller.quorum.voters": voters,
                "advertised.listeners": f"PLAINTEXT://{node.address},RELAYED://127.0.0.1:{port}",
                "offsets.topic.replication.factor": str(count),
                "leader.imbalance.check.interval.seconds": "10",  # a broker that returns soon leads again
            }
            stack.callback(node.kill)
            stack.callback((await relay.start()).close)
        await asyncio.gather(*(asyncio.to_thread(node.start) for node in nodes))
        relayed = ",".join(f"127.0.0.1:{port}" for port in relay_ports)
        yield Brokers(nodes, relays, ",".join(node.address for node in nodes), relayed)
