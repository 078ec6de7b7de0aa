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


def test_its_csv_gives_the_same_paper(papers):
    table = (
        "NCT Number,Study Title,Official Title,Brief Summary,Conditions,Interventions,Sponsor,Start Date,First Posted\n"
        "NCT09000001,Walking,A trial of walks,We will walk.,Falls|Frailty,BEHAVIORAL: Walking,Marsh Hospital,2014-12,"
        "2015-03-01\n"
    )
    assert papers(table) == papers(orjson.dumps(STUDY))


def test_the_ictrp_gives_the_same_paper_as_csv_and_as_xml(papers):
    trial = {
        "TrialID": "EUCTR2015-000001-12-GB",
        "Public title": "Walking",
        "Scientific title": "A trial of walks",
        "Date registration3": "20150304",
        "Condition": "Falls <br>Frailty",
        "Intervention": "Walks",
    }
    texts = {name.replace(" ", "_"): text.replace("<", "&lt;") for name, text in trial.items()}
    xml = "".join(f"<{name}>{text}\n  </{name}>" for name, text in texts.items())
    (paper,) = papers(f"<Trials_downloaded_from_ICTRP><Trial>{xml}</Trial></Trials_downloaded_from_ICTRP>")
    assert [paper] == papers(",".join(trial) + "\n" + ",".join(trial.values()))
    assert (paper.id, paper.date) == ("eudract:2015-000001-12", "2015-03-04")
    assert paper.abstract == "A trial of walks. Conditions: Falls Frailty. Interventions: Walks."


@pytest.mark.parametrize(
    ("tags", "identifiers"),
    [
        ("AU  - NCT09000001,", {"nct": "NCT09000001"}),
        ("UR  - https://trialsearch.who.int/Trial2.aspx?TrialID=ISRCTN09000001", {"isrctn": "ISRCTN09000001"}),
        ("UR  - https://clinicaltrials.gov/show/NCT09000001\nVL  - 12", {}),
        ("AB  - Registered as NCT09000001.", {}),
    ],
)
def test_a_registration_in_ris_has_its_number_but_an_article_that_cites_it_has_not(papers, tags, identifiers):
    assert papers(f"TY  - JOUR\nTI  - Walking\n{tags}\nER  -")[0].identifiers == identifiers
