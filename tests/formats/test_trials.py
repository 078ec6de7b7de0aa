"""Trial registers. Every record is made up."""

import orjson
import pytest

from streamproc.events.registers import registration_number

STUDY = {
    "protocolSection": {
        "identificationModule": {"nctId": "NCT09000001", "briefTitle": "Walking", "officialTitle": "A trial of walks"},
        "statusModule": {"startDateStruct": {"date": "2014-12"}, "studyFirstPostDateStruct": {"date": "2015-03-01"}},
        "sponsorCollaboratorsModule": {"leadSponsor": {"name": "Marsh Hospital"}},
        "descriptionModule": {"briefSummary": "We will walk."},
        "conditionsModule": {"conditions": ["Falls", "Frailty"]},
        "armsInterventionsModule": {"interventions": [{"type": "BEHAVIORAL", "name": "Walking"}]},
    },
    "hasResults": False,
}
ABSTRACT = "A trial of walks. We will walk. Conditions: Falls; Frailty. Interventions: BEHAVIORAL: Walking."


@pytest.mark.parametrize("content", [STUDY, [STUDY], {"totalCount": 1, "studies": [STUDY], "nextPageToken": "a"}])
def test_a_study_from_clinicaltrials_gov_is_known_by_its_number(papers, content):
    (paper,) = papers(orjson.dumps(content))
    assert (paper.id, paper.identifiers["nct"], paper.title) == ("nct:NCT09000001", "NCT09000001", "Walking")
    assert (paper.abstract, paper.date, paper.authors) == (ABSTRACT, "2015-03-01", ("Marsh Hospital",))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("isrctn09000001", ("isrctn", "ISRCTN09000001")),
        ("EUCTR2015-000001-12-GB", ("eudract", "2015-000001-12")),
        ("CTIS2023-500001-12-00", ("ctis", "2023-500001-12")),
        ("JPRN-UMIN000000001", ("umin", "UMIN000000001")),
        ("ChiCTR-IOR-15000001", ("chictr", "CHICTR-IOR-15000001")),
        ("See NCT09000001", None),
        ("", None),
    ],
)
def test_a_number_tells_its_register(text, found):
    assert registration_number(text) == found
