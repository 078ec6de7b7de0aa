"""Keeps a broker that has stopped answering from holding up the requests to the others.

An aiokafka client opens one connection at a time, and every task that wants a frozen broker waits out its own time
limit in turn. So once a connection has timed out, all clients in the process pass that broker over for a moment.
"""

import time
from typing import Any

from aiokafka import client as aiokafka_client
from aiokafka.client import AIOKafkaClient
from aiokafka.conn import create_conn
from aiokafka.errors import KafkaConnectionError

_PASSED_OVER_SECONDS = 5
_timed_out: dict[tuple[str, int], float] = {}
_get_conn = AIOKafkaClient._get_conn


def pass_over_frozen_brokers() -> None:
    aiokafka_client.create_conn = _new_connection
    AIOKafkaClient._get_conn = _connection


def _is_frozen(host: str, port: int) -> bool:
    return (host, port) in _timed_out and time.monotonic() - _timed_out[host, port] < _PASSED_OVER_SECONDS


async def _new_connection(host: str, port: int, **options: Any) -> Any:
    if _is_frozen(host, port):
        raise KafkaConnectionError(f"{host}:{port} has just failed to answer")
    try:
        return await create_conn(host, port, **options)
    except TimeoutError:
        _timed_out[host, port] = time.monotonic()
        raise


async def _connection(client: AIOKafkaClient, node_id: Any, **options: Any) -> Any:
    """An idle connection to a frozen broker looks sound, and would cost a time limit too."""
    broker = client.cluster.broker_metadata(node_id) if _timed_out else None
    if broker and _is_frozen(broker.host, broker.port):
        client.force_metadata_update()
        return None
    return await _get_conn(client, node_id, **options)
