import os
import resource
import subprocess
import sys
import zipfile
from itertools import count

import pytest

from streamproc.errors import UserError
from streamproc.operations import restore
from tests.sites import FALLS, JANUARY, MALARIA, Site


class KilledError(Exception):
    pass


def state(site):
    status = site.wait()
    return site.rows("review", "list"), status["outcomes"]["papers_scored"], status["outcomes"]["decisions_applied"]


def test_a_restore_that_is_cut_off_again_and_again_says_so_and_goes_on(site, tmp_path, monkeypatch):
    source, backup, other = Site(tmp_path, home=tmp_path / "source"), tmp_path / "backup.zip", tmp_path / "other.zip"
    source.run("review", "add", "falls", "--decisions", FALLS)
    source.run("backup", other)
    source.run("review", "add", "malaria", "--decisions", MALARIA)
    source.run("ingest", JANUARY)
    source.run("backup", backup)

    seen = set()
    with site.runner() as runner:
        publish = type(runner).publish

    def dies_once_before_each_note(runner, events):
        events = list(events)
        last = getattr(events[-1], "value", b"") if events else b""
        if b'"batches"' in last and last not in seen:
            seen.add(last)
            raise KilledError
        publish(runner, events)

    monkeypatch.setattr(type(runner), "publish", dies_once_before_each_note)
    for deaths in count():
        try:
            site.run("restore", backup)
            break
        except KilledError:
            if deaths == 1:
                assert site.rows("status")[0]["unfinished_restore"]
                with pytest.raises(UserError, match=r"restore of backup\.zip has not ended"):
                    site.run("restore", other)
    assert deaths >= 4
    assert state(site) == state(source)
    assert not site.wait()["unfinished_restore"]


@pytest.mark.parametrize(
    ("method", "level", "cause"),
    [(zipfile.ZIP_DEFLATED, 9, "times its size"), (zipfile.ZIP_DEFLATED, 1, "damaged")],
    ids=["a thousandfold", "one endless line"],
)
def test_a_zip_that_unpacks_hugely_is_refused_in_little_memory(laptop, tmp_path, method, level, cause):
    with zipfile.ZipFile(tmp_path / "huge.zip", "w", method, compresslevel=level) as archive:
        archive.writestr(restore.MANIFEST, '{"format_version": 1}')
        for name in (restore.ACCOUNTS, restore.RECORDS, restore.UNPROCESSED, restore.PAPERS):
            archive.writestr(name, "")
        archive.writestr(restore.LEDGERS, bytes(60_000_000))
    result = subprocess.run(
        [sys.executable, "-m", "streamproc", "restore", tmp_path / "huge.zip"],
        env=os.environ | laptop.environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
        capture_output=True,
        text=True,
    )
    (line,) = result.stderr.splitlines()
    assert (result.returncode, cause in line, laptop.settings.home.exists()) == (1, True, False)
