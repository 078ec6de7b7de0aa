import random
from datetime import date, datetime, timedelta

import pytest

from streamproc.cells.dates import find_date, require_date, require_time

SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%a, %d %b %Y"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_papers_grants_and_interactions_read_a_date_alike(spelling):
    chance = random.Random(0)
    for day in [date(2024, 4, 3), *(date(1990, 1, 1) + timedelta(chance.randrange(15_000)) for _ in range(100))]:
        text = day.strftime(spelling)
        assert find_date(text) == require_date(text) == str(require_time(text).date()) == str(day)


@pytest.mark.parametrize(
    ("text", "known"),
    [("03/04/2024", "2024"), ("03/2024", "2024-03"), ("2024-02-31", "2024-02"), ("14/03/24", "2024-03-14"), ("x", "")],
)
def test_only_what_is_certain_is_kept(text, known):
    assert find_date(text) == known


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("14/03/2024 3:05 PM", "2024-03-14T15:05"),
        ("2024-03-14 15:05:01+02:00", "2024-03-14T15:05:01+02:00"),
        ("Thu Mar 14 15:05:01 UTC 2024", "2024-03-14T15:05:01Z"),
        ("March 2024", "2024-03-01"),
    ],
)
def test_a_time_of_day_is_kept(text, moment):
    assert require_time(text) == datetime.fromisoformat(moment)


@pytest.mark.parametrize("text", ["03/04/2024", "soon", "2024-02-31", "14/03/2024 25:00", "2024-03-14 10:00 +9900"])
def test_a_time_that_is_in_doubt_is_refused(text):
    with pytest.raises(ValueError, match="write it as YYYY-MM-DD"):
        require_time(text)
