import pytest

from streamproc.formats.reading import read_bytes


@pytest.fixture(scope="session")
def items():
    """Everything that a made-up file yields."""
    return lambda content: list(read_bytes(content.encode() if isinstance(content, str) else content, "made-up"))


@pytest.fixture(scope="session")
def papers(items):
    """The papers of a made-up file that holds nothing else."""

    def read(content):
        found = items(content)
        assert {type(item).__name__ for item in found} <= {"Reading"}, found
        return [item.paper for item in found]

    return read


@pytest.fixture
def blocks_of(monkeypatch):
    """Read files in blocks of this size, so that a small one shows what happens where blocks meet."""

    def set_size(size):
        for name in ("HEAD_BYTES", "BLOCK_BYTES"):
            monkeypatch.setattr(f"streamproc.formats.content.{name}", size)

    return set_size
