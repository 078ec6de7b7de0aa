import pytest

from streamproc.events.paper import Paper
from streamproc.jobs.grants.events import Grant
from streamproc.jobs.grants.funding import GrantNumbers, acknowledges

IDS = ["CA209891", "5R01GM012345-02", "098051/Z/12/Z", "MR/K012345/1", "200001/Z/16/Z", "200001/A/16/Z", "17", "2019"]
NUMBERS = GrantNumbers(Grant(id=number, title="Made up") for number in IDS)


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("NCI (5U54CA209891-03)", ["CA209891"]),
        ("u54 ca-209891 and R01 GM12345.", ["CA209891", "5R01GM012345-02"]),
        ("CA2098912, CA20989, HL209891", []),
        ("Wellcome [WT098051MA]", ["098051/Z/12/Z"]),
        ("Wellcome grant 098051.", ["098051/Z/12/Z"]),
        ("NIH R01 CA098051, R01 HL 098051 and NSF 12-098051", []),
        ("MRC MR/K012345", ["MR/K012345/1"]),
        ("200001/A/16/Z", ["200001/A/16/Z"]),
        ("grant 200001", []),
        ("17 awards in 2019", []),
    ],
)
def test_numbers_are_found_as_papers_write_them(text, cited):
    assert NUMBERS.cited_in(text) == cited


@pytest.mark.parametrize(
    ("text", "funders", "expected"),
    [
        ("Funded by WELLCOME  TRUST.", ["The Wellcome Trust"], True),
        ("Fundacao para a Ciencia", ["Fundação para a Ciência"], True),
        ("We thank those who helped", ["WHO"], False),
        ("N.I.H./NCI", ["Wellcome", "NIH"], True),
        ("NIHR", ["NIH"], False),
        ("Supported by the Burroughs Wellcome Fund.", ["Wellcome"], False),
        ("BURROUGHS-WELLCOME FUND; burroughs wellcome fund; Glaxo Wellcome", ["Wellcome"], False),
        ("South African Medical Research Council", ["Medical Research Council"], False),
        ("Burroughs Wellcome Fund and the Wellcome Trust", ["Wellcome"], True),
        ("Funding Wellcome Trust", ["Wellcome"], True),
        ("A Sir Henry Wellcome Fellowship", ["Wellcome"], True),
        ("UK Medical Research Council Wellcome Trust", ["Wellcome Trust"], True),
        ("United States National Cancer Institute", ["National Cancer Institute"], True),
        ("Burroughs Wellcome Fund", ["Burroughs Wellcome"], True),
        ("", ["", "Wellcome"], False),
    ],
)
def test_a_funder_is_known_by_whole_words(text, funders, expected):
    assert acknowledges(Paper(id="p", funding=text), funders) is expected
