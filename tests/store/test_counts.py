from collections import Counter

from streamproc.store.partition_file import PartitionFile
from streamproc.store.store import Store
from tests.sites import FALLS, JANUARY


def test_stage_counts_are_those_of_the_papers_after_changes_and_after_a_snapshot_is_loaded(laptop, tmp_path):
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    laptop.do("ingest", JANUARY, "--review", "falls")
    laptop.do("decide", "falls", "j1", "include")
    laptop.do("merge", "falls", "j2", "j3")
    copy, file = Store(tmp_path / "copy.sqlite", durable=False), tmp_path / "partition.sqlite"
    with laptop.runner() as runner:
        expected = Counter((one.phase, one.stage) for one in runner.store.ledgers.listings("falls"))
        assert runner.store.ledgers.stage_counts()["falls"] == expected
        with PartitionFile(runner.store, 0, lambda _: True, has_documents=True).written(file):
            pass
    for _ in range(2):
        PartitionFile(copy, 0, lambda _: True, has_documents=True).load(file, lambda: True)
        assert copy.ledgers.stage_counts()["falls"] == expected
    copy.db.close()
