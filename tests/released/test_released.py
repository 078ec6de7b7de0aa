"""What users stored with a release opens whole. Each numbered folder is one format version, and never changes."""

import json
import shutil
from pathlib import Path

import pytest

from streamproc.events.tagged import KINDS, tag, untag
from streamproc.events.wire import STORAGE_VERSION, validate
from streamproc.schemas import CHANNELS
from tests.released.survey import on_that_day, survey

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("[0-9]")), ids=lambda path: path.name)


def assert_holds(now, then, place=""):
    """A later release may add fields, but loses and alters none."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value, f"{place}/{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}/{number}")
    else:
        assert now == (pytest.approx(then, abs=1e-3) if isinstance(then, float) else then), place


def test_a_home_opens_whole(folder, laptop):
    shutil.unpack_archive(folder / "home.zip", laptop.settings.home)
    with on_that_day():
        assert_holds(survey(laptop), json.loads((folder / "seen.json").read_text()))


def test_a_backup_restores_whole(folder, laptop):
    with on_that_day():
        laptop.run("restore", folder / "backup.zip")
        assert_holds(survey(laptop), json.loads((folder / "seen.json").read_text()))


def test_a_home_still_knows_its_papers_by_their_content(folder, laptop):
    shutil.unpack_archive(folder / "home.zip", laptop.settings.home)
    again = [
        row["paper"] | {"id": f"new-{n}"} for n, row in enumerate(laptop.rows("recommendations", "--review", "falls"))
    ]
    (receipt,) = laptop.rows("ingest", "--review", "falls", laptop.file(again[:4]))
    assert (receipt["new"], receipt["seen_before"]) == (0, 4)


def test_an_event_of_each_public_topic_is_read_whole(folder):
    events = json.loads((folder / "public-events.json").read_text())
    assert folder.name != str(STORAGE_VERSION) or events.keys() == {channel.topic for channel in CHANNELS}
    for channel in (channel for channel in CHANNELS if channel.topic in events):
        stored = {name: value for name, value in events[channel.topic].items() if name != "format_version"}
        assert_holds(validate(channel.event, events[channel.topic]).model_dump(mode="json"), stored, channel.topic)


def test_each_kind_of_internal_event_is_read_whole(folder):
    lines = (folder / "internal-events.jsonl").read_bytes()
    events = list(untag(lines))
    assert folder.name != str(STORAGE_VERSION) or set(map(type, events)) == set(KINDS.values())
    assert len(events) == len(lines.splitlines())
    if folder.name == str(STORAGE_VERSION):
        assert_holds([json.loads(tag(event)) for event in events], list(map(json.loads, lines.splitlines())))
    assert list(untag(b"\n".join(map(tag, events)))) == events
