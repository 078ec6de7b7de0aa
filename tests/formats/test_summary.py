"""What a receipt can say of a file. Every record is made up."""

import pytest

from streamproc.formats.reading import read_bytes

RECORDS = {
    "RIS": "TY  - JOUR\nTI  - Café {0}\nAB  - About it.\nER  - \n\n",
    "MEDLINE": "PMID- {0}\nTI  - Café {0}\nAB  - About it.\nSO  - Marsh 12\n\n",
    "Web of Science text": "PT J\nTI Café {0}\nAB About it.\nER\n\n",
    "BibTeX": "@article{{a{0},\ntitle = {{Café {0}}},\nabstract = {{About it.}}\n}}\n\n",
}


def summary_of(content):
    records = read_bytes(content.encode() if isinstance(content, str) else content, "made-up")
    list(records)
    return records.summary


@pytest.mark.parametrize("format", RECORDS)
def test_a_file_cut_inside_its_last_record_says_so_and_keeps_it(format):
    whole = "".join(map(RECORDS[format].format, (1, 2, 3))).encode()
    assert (summary_of(whole).format, summary_of(whole).warnings()) == (format, [])
    for cut in range(whole.rindex(b"Caf") + 1, whole.rindex(b"\n", 0, -2) + 2):
        summary = summary_of(whole[:cut])
        assert (summary.papers, "may be cut off" in summary.warnings()[0]) == (3, True), whole[:cut]


@pytest.mark.parametrize(
    ("content", "may_be_cut_off"),
    [
        ("TY  - JOUR\nTI  - A\nER  -", False),
        ("TY  - JOUR\nTI  - A\n\nTY  - JOUR\nTI  - B\n", False),
        ("TY  - JOUR\nTI  - A\nER  -\n\nT", True),
        ("PT J\nTI A\nER\n\nEF", False),
        ("@article{a, title={A}}", False),
        ("@article{a, title={A}}\n@art", True),
        ("%0 Book\n%T A\n%X Abo", True),
        ("title,abstract,year\nA,B,2020", False),
        ("title,abstract,year\nA,Ab", True),
        ('title,abstract\nA,"Ab', True),
        ('title,abstract\nA,"One\nTwo an', True),
        ('{"title": "A"}\n{"title": "B"}', False),
        ('{"title": "A"}\n{"title": "B', True),
    ],
)
def test_only_an_unfinished_end_is_remarked(content, may_be_cut_off):
    assert summary_of(content).may_be_cut_off == may_be_cut_off


def test_shares_and_titles_are_told():
    summary = summary_of("title,abstract,year,doi\nA,a,2020,10.1000/a\n" + "B,,2021,\n" * 300)
    assert summary.description() == "CSV: 1% with an abstract, 100% with a year, 1% with a DOI"
    assert (summary.titles, summary.warnings()) == (["A", "B", "B"], [])


def test_a_staff_list_is_remarked():
    (warning,) = summary_of("Name,Title,Room\nKim,Professor,1\nAl,Lecturer,2\n").warnings()
    assert "Check that these are papers" in warning
