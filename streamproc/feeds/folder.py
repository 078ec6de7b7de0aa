"""A watched folder: any file that can be imported is read when it appears or changes, and is left as it is."""

import os
from collections.abc import Iterator
from pathlib import Path
from time import sleep, time

from streamproc.errors import UserError
from streamproc.events.wire import digest
from streamproc.feeds.batches import FeedBatch, Run
from streamproc.formats.reading import read

_AT_REST_SECONDS = 2
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", "~")
_CLUTTER = ("thumbs.db", "desktop.ini")


def batches(run: Run) -> Iterator[FeedBatch]:
    folder = Path(run.feed.folder)
    for path in _files(folder):
        name = str(path.relative_to(folder)).encode(errors="replace").decode()
        try:
            if (mark := digest(name, _version(path))) in run.marks:
                continue
            sleep(min(max(path.stat().st_mtime + _AT_REST_SECONDS - time(), 0), _AT_REST_SECONDS))
            is_at_rest = mark == digest(name, _version(path))
        except FileNotFoundError:  # moved away since it was listed
            continue
        if is_at_rest:  # one that is still being written waits for the next run
            records = read(path)
            yield FeedBatch(name, records, marks=(mark,), is_file=True, summary=records.summary)


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: {error.strerror}: put the folder back, or remove the feed")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(filter(_is_wanted, folders))
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(filter(_is_wanted, names))))


def _is_wanted(name: str) -> bool:
    return not (name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED) or name.lower() in _CLUTTER)


def _version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
