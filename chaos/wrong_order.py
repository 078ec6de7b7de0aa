"""A worker that is broken on purpose, to show that the audit can fail: it books recommendations, then sends them."""

from collections.abc import Iterable

from streamproc.cli.main import run
from streamproc.events.topics import Message, Topic
from streamproc.runners.kafka.cluster import Cluster, Place

_send = Cluster.send
_unsent: list[Message] = []
"""They wait for the next recommendations, so that a kill finds some unsent whenever it comes."""


def _send_recommendations_last(cluster: Cluster, messages: Iterable[Message]) -> dict[Place, range]:
    messages = list(messages)
    if late := [message for message in messages if message.topic is Topic.RECOMMENDATIONS]:
        _send(cluster, _unsent)
        _unsent[:] = late
    return _send(cluster, (message for message in messages if message.topic is not Topic.RECOMMENDATIONS))


if __name__ == "__main__":
    Cluster.send = _send_recommendations_last  # type: ignore[method-assign,assignment]
    run()
