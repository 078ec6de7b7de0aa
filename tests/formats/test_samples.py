"""Real exports and recorded replies."""

import csv
import re
import unicodedata

import pytest
import rispy

from streamproc.errors import UserError
from streamproc.events.paper import Notice, find_doi
from streamproc.formats.reading import read, read_bytes
from streamproc.formats.records import Reading

MISCOUNTED = {
    "endnote_tagged/ais.txt": 6,  # the manifest counts %0 lines, which four of the six records lack
    "csv/abstrackr.csv": 10,  # the manifest counts the caption "citations that are not yet labeled by anyone"
}


@pytest.fixture(scope="module")
def samples(shared):
    return shared / "samples"


def listed(samples, kind):
    with (samples / "MANIFEST.tsv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == kind]


def readings(path):
    return [item for item in read(path) if isinstance(item, Reading)]


def letters(text):
    return re.sub(r"</?(?:p|i|em)>|\W", "", unicodedata.normalize("NFKC", text).casefold())


def test_every_export_gives_its_count_and_first_title(samples):
    found, expected = {}, {}
    for row in listed(samples, "papers"):
        titles = [letters(item.paper.title) for item in readings(samples / row["file"])]
        found[row["file"]] = len(titles), "".join(titles[:1])
        expected[row["file"]] = MISCOUNTED.get(row["file"], int(row["records"])), letters(row["first_title"])
    assert len(found) > 80
    assert found == expected


def test_no_whole_export_is_said_to_be_cut_off(samples):
    for row in listed(samples, "papers"):
        list(records := read(samples / row["file"]))
        assert records.summary.warnings() == [], row["file"]


@pytest.mark.parametrize(
    "name", ["ris/blue_light.ris", "nbib/blue_light.nbib", "wos/wos_plaintext.txt", "bibtex/scopus.bib"]
)
def test_half_an_export_is_said_to_be_cut_off(samples, name):
    whole = (samples / name).read_bytes()
    list(records := read_bytes(whole[: len(whole) // 2], name))
    assert records.summary.may_be_cut_off


def test_every_error_reply_is_an_error(samples):
    for row in listed(samples, "error"):
        with pytest.raises(UserError, match=row["file"].partition("/")[2]):
            list(read(samples / row["file"]))


def test_every_awkward_file_gives_two_whole_records(samples):
    for path in (samples / "awkward").iterdir():
        found = [item.paper for item in read(path)]
        assert [paper.title.removesuffix(" of café") for paper in found] == ["Trial 1", "Trial 2"], path
        assert path.suffix == ".bib" or all(paper.abstract for paper in found), path


def test_no_field_that_rispy_finds_goes_missing(samples):
    for path in (samples / "ris").iterdir():
        theirs = rispy.loads(path.read_text(encoding="utf-8-sig"))
        for item, entry in zip(readings(path), theirs, strict=True):
            paper = item.paper
            assert letters(entry.get("title") or entry.get("primary_title", "")) == letters(paper.title), path
            assert letters(entry.get("abstract") or entry.get("notes_abstract", ""))[:200] in letters(paper.abstract)
            assert set(filter(None, entry.get("authors") or entry.get("first_authors", ()))) <= set(paper.authors)
            assert all(letters(word) in letters("".join(paper.keywords)) for word in entry.get("keywords", ()))
            assert find_doi(entry.get("doi", "")) in ("", paper.doi), path
            assert entry.get("volume", "") in (paper.volume, "nan"), path


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ris/blue_light.ris", "endnote_xml/blue_light.xml"),
        ("wos/wos_plaintext.txt", "tsv/wos_utf16.txt"),
        ("csv/embase_com.csv", "xlsx/embase_com.xlsx"),
        ("csv/rayyan.csv", "ris/rayyan.ris"),
    ],
)
def test_one_library_in_two_formats_gives_the_same_papers(samples, one, other):
    def essence(name):
        return [
            (letters(it.title), letters(it.abstract), it.authors, it.year, it.doi, it.pmid, it.volume, it.pages, votes)
            for it, _, votes, _ in readings(samples / name)
        ]

    assert essence(one) == essence(other)


@pytest.mark.parametrize(
    ("name", "reviewer", "decisions"),
    [
        ("csv/rayyan.csv", "Emily", "include include maybe maybe exclude exclude"),
        ("csv/abstrackr.csv", "anonymous", "include include exclude exclude maybe maybe"),
    ],
)
def test_screening_tools_give_their_decisions(samples, name, reviewer, decisions):
    votes = [vote for item in readings(samples / name) for vote in item.votes]
    assert [(vote.reviewer, vote.decision) for vote in votes] == [(reviewer, word) for word in decisions.split()]


def test_retraction_watch_rows_name_the_original_paper(samples):
    notices = list(read(samples / "csv/retraction_watch.csv"))
    first = notices[0]
    assert len(notices) == 20
    assert (first.kind, first.doi, first.pmid) == ("retraction", "10.1155/2022/9172719", "36035816")
    assert first.date == "2023-07-12"


def test_update_file_gives_its_deletions(samples):
    notices = [item for item in read(samples / "pubmed_update/pubmed20n1203_excerpt.xml.gz") if type(item) is Notice]
    assert [notice.kind for notice in notices] == ["deletion"] * 23


def test_crossref_tells_a_retraction_from_a_new_version(samples):
    ((retracted, *_),) = readings(samples / "crossref/work_retracted_trimmed.json")
    ((revised, *_),) = readings(samples / "crossref/work_update_to_new_version.json")
    assert [(it.kind, it.doi) for it in retracted.notices] == [(k, retracted.doi) for k in ("correction", "retraction")]
    assert revised.notices == ()
