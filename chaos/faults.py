"""What can be done to a running installation. Each fault returns once its cause has passed.

A broker stays down until the stream has gone on without it.
"""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from chaos.fleet import Worker
from chaos.installation import Installation
from chaos.relay import Relay
from deploy.kafka.broker import Broker


class Target(NamedTuple):
    installation: Installation
    worker: Worker
    broker: Broker
    recovered: asyncio.Event


Fault = Callable[[Target], Awaitable[None]]


async def kill_worker(target: Target) -> None:
    await target.worker.stop(signal.SIGKILL)
    target.worker.start()


async def pause_worker(target: Target) -> None:
    """It wakes in the middle of its work, not knowing that its partitions have gone to others."""
    target.worker.send(signal.SIGSTOP)
    await _outlast_the_session(target)
    target.worker.send(signal.SIGCONT)


async def wipe_worker(target: Target) -> None:
    await target.worker.stop(signal.SIGKILL)
    target.worker.wipe()
    target.worker.start()


async def add_worker(target: Target) -> None:
    target.installation.fleet.add()


async def remove_worker(target: Target) -> None:
    target.installation.fleet.workers.remove(target.worker)
    await target.worker.stop(signal.SIGTERM)


async def stop_broker(target: Target) -> None:
    await asyncio.to_thread(target.broker.stop)
    await target.recovered.wait()
    await asyncio.to_thread(target.broker.start)


async def kill_broker(target: Target) -> None:
    await asyncio.to_thread(target.broker.kill)
    await target.recovered.wait()
    await asyncio.to_thread(target.broker.start)


async def freeze_broker(target: Target) -> None:
    """Its connections stay open, and it wakes believing that it still leads."""
    target.broker.send(signal.SIGSTOP)
    await target.recovered.wait()
    target.broker.send(signal.SIGCONT)


async def silence_network(target: Target) -> None:
    """For the workers that use the relays. They go on running meanwhile."""
    await _cut(target, lambda relay: relay.hold())


async def reset_network(target: Target) -> None:
    await _cut(target, lambda relay: relay.reset())


async def add_partition(target: Target) -> None:
    await target.installation.add_papers_partition()


async def send_poison(target: Target) -> None:
    await target.installation.send(target.installation.traffic.poison(), seconds=1)


async def _cut(target: Target, how: Callable[[Relay], None]) -> None:
    for relay in target.installation.brokers.relays:
        how(relay)
    await _outlast_the_session(target)
    for relay in target.installation.brokers.relays:
        relay.mend()


async def _outlast_the_session(target: Target) -> None:
    await asyncio.sleep(target.installation.session_seconds + 3)


WORKER_FAULTS = (kill_worker, pause_worker, wipe_worker, add_worker, remove_worker)
BROKER_FAULTS = (stop_broker, kill_broker, freeze_broker)
FAULTS: tuple[Fault, ...] = (*WORKER_FAULTS, *BROKER_FAULTS, silence_network, reset_network, add_partition, send_poison)
