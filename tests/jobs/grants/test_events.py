from datetime import date

import pytest

from streamproc.events.wire import InvalidEventError, decode, encode, validate
from streamproc.jobs.grants.events import Grant, LinkDecision
from streamproc.jobs.grants.merging import merge_rows


def test_a_funders_own_headings_are_read_and_survive_the_wire():
    row = {
        "Project Number": "5R01CA100001-02",
        "Project Title": " Made-up study ",
        "Contact PI / Project Leader": "LEE, ANN B",
        "Other PI or Project Leader(s)": "WU, BO;ROY, RAJ",
        "Organization Name": "Example University",
        "Project Start Date": "9/18/2019",
        "Project End Date": None,
        "Activity": "R01",
    }
    grant = validate(Grant, row)
    assert (grant.id, grant.title, grant.start, grant.end) == ("5R01CA100001-02", "Made-up study", "2019-09-18", "")
    assert grant.holders == ("LEE, ANN B", "WU, BO", "ROY, RAJ")
    assert grant.columns == {"Activity": "R01"}
    assert decode(Grant, encode(grant)) == grant


def test_a_row_number_keeps_the_grant_number_beside_it():
    grant = Grant(**{"ID": 7.0, "Grant Number": "098051/Z/12/Z", "Surname": "Lee", "First name": "Ann"})
    assert (grant.id, grant.numbers, grant.holders) == ("7", ("098051/Z/12/Z",), ("Lee, Ann",))
    assert decode(Grant, encode(grant)) == grant


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Ann Lee; Bo Wu", ("Ann Lee", "Bo Wu")),
        ("Ann Lee, Bo Wu and Raj Roy", ("Ann Lee", "Bo Wu", "Raj Roy")),
        ("Lee AB, Wu B", ("Lee AB", "Wu B")),
        ("Lee, A., Wu, B.", ("Lee, A.", "Wu, B.")),
        ("Lee, Ann", ("Lee, Ann",)),
        ("van Lee, Ann Beth", ("van Lee, Ann Beth",)),
        ("Ann Lee, PhD", ("Ann Lee",)),
        ("['Ann Lee', 'Bo Wu']", ("Ann Lee", "Bo Wu")),
        ([{"name": "Ann Lee"}, None], ("Ann Lee",)),
        ("N/A", ()),
    ],
)
def test_holders_are_told_apart(written, names):
    assert Grant(id="g", title="t", holders=written).holders == names


@pytest.mark.parametrize(
    ("written", "known"),
    [
        (2019.0, "2019"),
        (date(2019, 2, 1), "2019-02-01"),
        ("2019-02-01T00:00:00Z", "2019-02-01"),
        ("2019/02/01", "2019-02-01"),
        ("1 Feb 2019", "2019-02-01"),
        ("February 2019", "2019-02"),
        ("31.01.2019", "2019-01-31"),
        ("01/02/2019", "2019"),
    ],
)
def test_a_date_keeps_only_what_is_certain(written, known):
    assert Grant(id="g", title="t", start=written).start == known


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"title": "t"}, "needs an id"),
        ({"id": "g"}, "needs a `title`"),
        ({"id": "g", "title": "t", "end": "soon"}, "end"),
    ],
)
def test_a_bad_row_names_its_cause(row, cause):
    with pytest.raises(InvalidEventError, match=cause):
        validate(Grant, row)


def test_rows_of_one_grant_are_merged():
    rows = [
        Grant(id="g", title="t", holders="Ann Lee", start=2016, end=2017),
        Grant(id="h", title="other"),
        Grant(id="g", abstract="a", holders="Bo Wu", start=2017, end=2018),
    ]
    whole = Grant(id="g", title="t", abstract="a", holders="Ann Lee; Bo Wu", start=2016, end=2018)
    assert merge_rows(rows) == [whole, rows[1]]


def test_a_decision_may_name_its_paper_by_id():
    decision = decode(LinkDecision, '{"paper": 12, "grant_id": 98051, "decision": "reject"}')
    assert (decision.paper.id, decision.grant_id) == ("12", "98051")
