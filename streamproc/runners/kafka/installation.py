"""What tells one set of topics from another of the same name, and keeps workers of different formats apart."""

from uuid import uuid4

from streamproc.errors import UserError
from streamproc.events.topics import Message, Record, Topic
from streamproc.events.wire import Event, decode, encode
from streamproc.runners.kafka.cluster import Cluster
from streamproc.runners.kafka.layout import BY_REVIEW
from streamproc.settings import Settings

TOPICS_FORMAT = 2

UPGRADED = b"These topics are in format 2, which streamproc 0.1.0 cannot read. Upgrade streamproc."
"""The key of a record on `background`. Release 0.1.0 reads that topic before it does any work, and exits with these
words when a key is not a number."""

_KEY = b"installation"


class Installation(Event):
    """The first such record on the topic `installation` stands."""

    id: str
    """Random. A cluster's own id will not do: Kafka's Docker image gives every cluster the same one."""
    topics_format: int
    partitions: int
    """Among how many the reviews are shared. Partitions that are added to their topics later stay empty."""


def connect(settings: Settings, wait_seconds: float = 0) -> Cluster:
    """Create or upgrade the topics as needed. If no broker answers at all, keep trying for `wait_seconds`."""
    cluster = Cluster(settings, wait_seconds)
    try:
        installation = _installation(cluster) or _install(cluster)
        if installation.topics_format > TOPICS_FORMAT:
            raise UserError(f"These topics are in format {installation.topics_format}. Upgrade streamproc.")
    except BaseException:
        cluster.close()
        raise
    cluster.installation_id = installation.id
    cluster.partitions |= dict.fromkeys(BY_REVIEW, installation.partitions)
    return cluster


def check_unchanged(cluster: Cluster) -> None:
    installation = _installation(cluster)
    if installation is None or installation.id != cluster.installation_id:
        raise UserError("The topics were deleted and made again. A restart drops the cache of the old ones.")


def records_under(cluster: Cluster, key: bytes, start: int = 0) -> list[Record]:
    spans = {place: range(start, end) for place, end in cluster.ends([(Topic.INSTALLATION, 0)]).items()}
    return [record for records in cluster.read(spans) for record in records if record.key == key]


def _installation(cluster: Cluster) -> Installation | None:
    records = records_under(cluster, _KEY)
    return decode(Installation, records[0].value) if records else None


def _install(cluster: Cluster) -> Installation:
    # The members first: workers of this format join only once there is an installation.
    has_workers = cluster.has_workers()
    while (installation := _installation(cluster)) is None:
        if has_workers:
            raise UserError(
                f"Workers of streamproc 0.1.0 are running in the group {cluster.group}, and cannot share the topics "
                "with this release. Stop them all, then try again; Kafka takes session_seconds to miss a killed one."
            )
        partitions = min(cluster.partitions[topic] for topic in BY_REVIEW)
        new = Installation(id=uuid4().hex[:12], topics_format=TOPICS_FORMAT, partitions=partitions)
        cluster.send([Message(Topic.BACKGROUND, b"{}", UPGRADED)])
        cluster.send([Message(Topic.INSTALLATION, encode(new), _KEY)])
    return installation
