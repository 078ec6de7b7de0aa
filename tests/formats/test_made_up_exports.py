"""Small made-up files, each in the shape of a real export that is easy to misread."""

from pathlib import Path

import pytest

from streamproc.formats.reading import read
from streamproc.identity.clusters import Deduplicator

FOLDER = Path(__file__).with_name("made_up")
HERONS = {"title": "Heron counts in restored marshes"}
MARSH = {"year": 2020, "journal": "Marsh Medicine", "volume": "12", "issue": "3"}
AVEL_AND_CORM = {"authors": ("Avel, Bo", "Corm, Di")}
CHINESE = {"title": "湿地鹭类数量调查", "year": 2020, "journal": "湿地研究", "abstract": "调查了十二处湿地的鹭类数量。"}

EXPECTED = {
    "bibtex-joined-strings.bib": [AVEL_AND_CORM],
    "bibtex-missing-comma.bib": [HERONS | {"authors": ("Avel, Bo",), "year": 2020}],
    "book-editions-merged.bib": [
        {"identifiers": {"isbn": "978-0-00-000001-9", "edition": "1"}},
        {"identifiers": {"isbn": "978-0-00-000002-6", "edition": "2"}},
    ],
    "cnki-estudy.txt": [CHINESE | {"authors": ("甲一", "乙二")}],
    "cnki-refworks.txt": [
        CHINESE | {"authors": ("甲一", "乙二", "丙三"), "volume": "12", "issue": "03", "keywords": ("湿地", "鹭")}
    ],
    "csl-json-fields-lost.json": [
        {"year": 2020, "authors": ("van Avel, Bo", "Marsh Trust")},
        {"authors": ("Corm, Di",), "doi": "10.5555/egret.2"},
        {"year": 2019},
    ],
    "csv-inner-quotes.csv": [{"title": 'Heron "counts" in marshes', "abstract": "We counted."}, {"abstract": "Fish."}],
    "ctgov-two-trials-merged.csv": [
        {"identifiers": {"nct": "NCT09000001"}, "year": 2015},
        {"identifiers": {"nct": "NCT09000002"}, "year": 2021},
    ],
    "ictrp.xml": [{"id": "isrctn:ISRCTN09000001", "title": "Walking and falls", "year": 2015}],
    "lens-markup.csv": [MARSH | {"abstract": "We counted herons."}],
    "lens-portuguese-header.csv": [{"year": 2020, "journal": "Revista do Brejo"}],
    "ovid-excel-phantom-papers.xlsx": [
        MARSH | {"pmid": "31200001", "pages": "101-108", "authors": ("Avel B.", "Corm D.")}
    ],
    "ovid-long-labels.txt": [
        MARSH | AVEL_AND_CORM | {"title": "Heron counts in restored marshes.", "doi": "10.5555/heron.1"}
    ],
    "ovid-tagged-fields-lost.txt": [
        MARSH | {"pages": "101-108", "pmid": "31200001"},
        MARSH | {"pages": "201-208", "pmid": "31200002"},
        MARSH | {"pages": "301-308", "pmid": "", "keywords": ("bitterns", "calls", "dusk")},
    ],
    "pop-json.json": [{"journal": "Marsh Medicine", "volume": "", "pages": "", "authors": ("B Avel", "D Corm")}],
    "refer-without-type.txt": [HERONS | {"authors": ("Avel, Bo",), "year": 2020}],
    "ris-abstract-after-er.ris": [
        {"title": "Heron counts", "abstract": "We counted herons."},
        {"title": "Egret diets", "abstract": "Egrets ate fish."},
    ],
    "ris-abstract-na.ris": [{"abstract": "", "doi": ""}],
    "ris-doi-in-m3.ris": [{"doi": "10.5555/heron.1", "publication_types": ()}],
    "ris-one-space-tags.ris": [
        HERONS | {"abstract": "We counted herons.", "journal": "Marsh Medicine", "language": "English"}
    ],
    "ris-wrapped-like-tags.ris": [
        {
            "abstract": "We followed 40 women with ER-positive breast cancer, using T1-weighted and T2-weighted scans.",
            "journal": "Marsh Medicine",
            "year": 2020,
            "doi": "10.5555/scan.1",
        }
    ],
    "scholar-authors-paired.csv": [{"authors": ("B Avel", "D Corm", "F Enno"), "journal": "Marsh Medicine"}],
    "scopus-extra-cell.csv": [
        HERONS | {"year": 2020, "doi": "10.5555/heron.1", "abstract": "We counted herons.", "pmid": "31200001"}
    ],
    "wanfang-noteexpress.txt": [CHINESE | {"authors": ("甲一", "乙二")}],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gives_its_fields(name):
    records = read(FOLDER / name)
    pairs = zip(records, EXPECTED[name], strict=True)
    assert [item.paper.model_dump(include=set(fields)) for item, fields in pairs] == EXPECTED[name]
    assert not records.summary.may_be_cut_off


@pytest.mark.parametrize(
    ("name", "are_one"),
    [
        ("ctgov-two-trials-merged.csv", False),
        ("one-letter-other-word.ris", False),
        ("book-editions-merged.bib", False),
        ("online-first-missed.ris", True),
    ],
)
def test_two_records_are_one_paper_only_if_they_should_be(name, are_one):
    deduplicator = Deduplicator()
    _, second = (deduplicator.add(item.paper) for item in read(FOLDER / name))
    assert (second.same is not None) == are_one


def test_rayyan_may_write_its_votes_as_true_and_false():
    votes = [item.votes for item in read(FOLDER / "rayyan-true-false.csv")]
    assert [(vote.reviewer, vote.decision, vote.reason) for (vote,) in votes] == [
        ("Ann", "include", ""),
        ("Ann", "exclude", "wrong bird"),
    ]
