"""What the stages take, made without a runner. The papers are made up."""

from datetime import UTC, datetime

from streamproc.events.entries import ReviewState
from streamproc.events.paper import Paper
from streamproc.events.topics import Record
from streamproc.scoring.background import Background
from streamproc.stages.retrain import Labelled, retrain
from tests.sites import json_lines

NOW = datetime(2027, 1, 1, tzinfo=UTC)
NO_BACKGROUND = Background([])
FALLS = [
    Paper(id=f"in-{kind}", title=f"{kind} exercise for balance prevents falls in older adults")
    for kind in ("Tai chi", "Strength", "Walking", "Dance", "Stepping", "Aquatic")
]
LIKELY = {"id": "likely", "title": "Yoga exercise for balance prevents falls in older adults"}
UNLIKELY = {"id": "unlikely", "title": "Glacier retreat seen from orbit"}


def record(topic, *lines, offset=0, timestamp=None):
    return Record(topic, 0, offset, timestamp or NOW.timestamp(), b"", json_lines(lines))


def review(review_id="falls", **fields):
    return ReviewState(id=review_id, created=NOW, **fields)


def trained(state=None, includes=FALLS, previous=None, scored=()):
    """The next release, and its alerts."""
    return retrain(state or review(), Labelled(includes, [], scored), previous, NO_BACKGROUND, 0, NOW)
