"""Generates `schemas/` from the events: `python -m streamproc.schemas schemas`."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from streamproc.events.decision import Decision
from streamproc.events.jobs import JobUpdate
from streamproc.events.outputs import Alert, DeadLetter, ModelUpdate, Recommendation
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.topics import Topic
from streamproc.events.wire import FORMAT_VERSION, Event
from streamproc.jobs.collections.events import Interaction
from streamproc.jobs.grants.events import GrantLink, LinkDecision
from streamproc.jobs.triage.events import Correction, TriagedPaper


class Channel(NamedTuple):
    topic: Topic
    event: type[Event]
    action: str
    """What streamproc does on it."""
    description: str


_JOB_MODELS_FILE = "models-of-jobs.schema.json"

CHANNELS = (
    Channel(Topic.PAPERS, Paper, "receive", "One paper a record, or many as JSON Lines. Any key."),
    Channel(Topic.REVIEWS, Review, "receive", "New and changed reviews. Key them by id to keep their order."),
    Channel(Topic.DECISIONS, Decision, "receive", "One a record, or many as JSON Lines. Key them by review id."),
    Channel(Topic.MODELS, ModelUpdate, "send", "Compacted. Keyed by review/version.digest/chunk, or /job/..."),
    Channel(Topic.RECOMMENDATIONS, Recommendation, "send", "One a record, keyed by review id. Skip ids seen before."),
    Channel(Topic.ALERTS, Alert, "send", "Keyed by review id, or else by kind. Skip ids seen before."),
    Channel(Topic.DEAD_LETTERS, DeadLetter, "send", "Records that could not be used, keyed by id."),
    Channel(Topic.TRIAGE, TriagedPaper, "send", "One a record, keyed by id. Skip ids seen before."),
    Channel(Topic.CORRECTIONS, Correction, "receive", "One correction a record, or many as JSON Lines. Any key."),
    Channel(Topic.INTERACTIONS, Interaction, "receive", "One interaction a record, or many as JSON Lines. Any key."),
    Channel(Topic.GRANT_LINKS, GrantLink, "send", "One a record, keyed by id. Skip ids seen before."),
    Channel(Topic.LINK_DECISIONS, LinkDecision, "receive", "One decision a record, or many as JSON Lines. Any key."),
)


def generate() -> dict[str, bytes]:
    """Each file's content, by name."""
    documents = {_file_name(channel): _json_schema(channel.event) for channel in CHANNELS}
    documents[_JOB_MODELS_FILE] = _json_schema(JobUpdate)
    documents["asyncapi.json"] = _async_api()
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    return {name: orjson.dumps(document, option=options) for name, document in documents.items()}


def _file_name(channel: Channel) -> str:
    return f"{channel.topic}.schema.json"


def _messages(channel: Channel) -> dict[str, str]:
    of_jobs = {JobUpdate.__name__: _JOB_MODELS_FILE} if channel.topic is Topic.MODELS else {}
    return {channel.event.__name__: _file_name(channel)} | of_jobs


def _json_schema(event: type[Event]) -> dict[str, Any]:
    schema = event.model_json_schema()
    schema["properties"]["format_version"] = {"const": FORMAT_VERSION, "default": FORMAT_VERSION}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _async_api() -> dict[str, Any]:
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "streamproc", "version": version("streamproc")},
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:9092", "protocol": "kafka"}},
        "channels": {
            channel.topic.value: {
                "address": f"{{prefix}}{channel.topic}",
                "description": channel.description,
                "parameters": {"prefix": {"default": "streamproc."}},
                "messages": {name: {"payload": {"$ref": f"./{file}"}} for name, file in _messages(channel).items()},
            }
            for channel in CHANNELS
        },
        "operations": {
            f"{channel.action}-{channel.topic}": {
                "action": channel.action,
                "channel": {"$ref": f"#/channels/{channel.topic}"},
            }
            for channel in CHANNELS
        },
    }


if __name__ == "__main__":
    for name, content in generate().items():
        Path(sys.argv[1], name).write_bytes(content)
