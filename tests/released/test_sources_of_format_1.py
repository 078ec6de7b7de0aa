"""The searches of format 1 behave as sources do, although it noted neither their records nor their duplicates."""

import shutil
from pathlib import Path

import pytest

from tests.review.test_sources import add, found


@pytest.fixture
def upgraded(laptop):
    """Its review `falls` has a search of three papers, two of which a person has merged."""
    shutil.unpack_archive(Path(__file__).parent / "1" / "home.zip", laptop.settings.home)
    laptop.wait()
    return laptop


def test_an_unmerge_is_one_duplicate_fewer(upgraded):
    identified, duplicates = found(upgraded, "falls")
    upgraded.run("unmerge", "falls", "s0")
    assert found(upgraded, "falls") == (identified, duplicates - 1)


def test_a_file_that_is_added_again_counts_once_even_if_it_is_now_read_more_fully(upgraded):
    before = found(upgraded, "falls")
    again = [{"id": f"s{number}", "title": f"Dance {number}", "language": "en"} for number in range(3)]
    assert "that source again" in add(upgraded, again, review="falls")["notes"][0]
    assert found(upgraded, "falls") == before
