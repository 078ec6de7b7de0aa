import csv
import io
import shlex
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.events.decision import Vote
from streamproc.events.paper import Notice, Paper
from streamproc.formats.writing import write_papers, write_table

LETTERS = st.sampled_from("abZ19é中😀,;|'\"=+-@[]{}<>&%\\/:.")
WORDS = st.lists(st.text(LETTERS, min_size=1, max_size=6), min_size=1, max_size=3).map(" ".join)
TEXT = st.just("") | WORDS
TERMS = st.lists(WORDS, max_size=3)
CITED = st.lists(st.sampled_from(["pmid:1", "doi:10.1002/(x)1;2-b", "openalex:W1", "W1234567"]), max_size=3)
PAPERS = st.builds(
    Paper,
    **dict.fromkeys(("id", "abstract", "journal", "volume", "issue", "pages", "language", "funding"), TEXT),
    **dict.fromkeys(("authors", "keywords", "topics", "pico", "publication_types"), TERMS),
    title=WORDS,
    year=st.integers(1600, 2030),
    date=st.sampled_from(["", "2020", "2020-03", "2020-03-04"]),
    doi=st.sampled_from(["", "10.1000/a;b"]),
    pmid=st.sampled_from(["", "123"]),
    identifiers=st.dictionaries(st.sampled_from(["arxiv", "wos"]), WORDS),
    references=CITED,
    cited_by=CITED,
    notices=st.sampled_from([(), (Notice(kind="concern", pmid="5"),)]),
)
VOTES = st.builds(
    Vote,
    decision=st.sampled_from(["include", "exclude", "maybe", "undo"]),
    **dict.fromkeys(("reviewer", "reason", "note"), TEXT),
    time=st.sampled_from([None, datetime(2020, 1, 2, tzinfo=UTC)]),
    settles=st.booleans(),
)
TEA = Paper(id="doi:10.1000/a b", title="Tea", authors=("Ng, K.",))


def written(rows, format):
    out = io.BytesIO()
    write_papers(iter(rows), format, out)
    return out.getvalue()


def edited(table, **cells):
    (row,) = csv.DictReader(io.StringIO(table.decode()))
    out = io.StringIO()
    csv.writer(out).writerows(zip(*{**row, **cells}.items(), strict=True))
    return out.getvalue()


@pytest.mark.parametrize("format", ["jsonl", "ris", "csv", "xlsx"])
@settings(max_examples=30, deadline=None)
@given(rows=st.lists(st.tuples(PAPERS, st.lists(VOTES, max_size=3).map(tuple)), min_size=1, max_size=2))
def test_papers_and_votes_come_back_as_they_went(items, format, rows):
    found = items(written([(paper, votes, {"score": 0.5, "id": "other"}) for paper, votes in rows], format))
    assert [(item.paper, item.votes) for item in found] == rows


def test_a_pubmed_id_is_where_other_tools_look_for_it(papers):
    ris = written([(Paper(id="own", title="Tea", pmid="123", identifiers={"pmcid": "PMC4"}), (), {})], "ris")
    (entry,) = rispy.loads(ris.decode())
    assert (entry["accession_number"], entry["name_of_database"], entry["custom2"]) == ("123", "PubMed", "PMC4")
    for kept in ([b"AN", b"DB"], [b"M2"]):
        lines = [line for line in ris.splitlines() if line[:2] in (b"TY", b"TI", b"ER", *kept)]
        assert papers(b"\n".join(lines))[0].pmid == "123"


@pytest.mark.parametrize(
    ("types", "code"),
    [
        ((), "JOUR"),
        (("Journal Article", "Dataset"), "JOUR"),
        (("book-chapter",), "CHAP"),
        (("Book",), "BOOK"),
        (("dissertation",), "THES"),
        (("Conference Abstract",), "CONF"),
        (("Preprint",), "UNPB"),
        (("Trial registration",), "ELEC"),
    ],
)
def test_ris_has_the_right_reference_type(papers, types, code):
    ris = written([(paper := Paper(title="Tea", publication_types=types), (), {})], "ris")
    assert (rispy.loads(ris.decode())[0]["type_of_reference"], papers(ris)) == (code, [paper])


@pytest.mark.parametrize("code", ["BOOK", "CHAP", "THES", "CONF", "RPRT", "NEWS", "JOUR"])
def test_a_reference_type_survives_the_way_in_and_out(papers, code):
    (paper,) = papers(f"TY  - {code}\nTI  - Tea\nER  - \n")
    assert written([(paper, (), {})], "ris").startswith(f"TY  - {code}".encode())


@pytest.mark.parametrize("letter", "a😀")
def test_a_cell_too_long_for_excel_says_so(papers, caplog, letter):
    (paper,) = papers(written([(Paper(title="Tea", abstract=letter * 40_000), (), {})], "xlsx"))
    assert "[cut short" in paper.abstract
    assert 32_760 < len(paper.abstract.encode("utf-16-le")) / 2 <= 32_767
    assert "row 2" in caplog.text


def test_text_cannot_forge_a_ris_record():
    paper = Paper(title="Tea\nER  - \nTY  - JOUR\rTI  - Forged", abstract="a\u2028b")
    (entry,) = rispy.loads(written([(paper, [Vote(decision="include", note="\nER  - ")], {})], "ris").decode())
    assert (entry["id"], entry["abstract"], entry["notes"][1]) == (paper.id, "a b", "ASReview_relevant")


@pytest.mark.parametrize("kept", [b"N1", b"AN"])
def test_an_id_survives_a_tool_that_renumbers_records(items, kept):
    lines = [line for line in written([(TEA, (), {})], "ris").splitlines() if line[:2] in (b"TY", b"TI", kept)]
    assert items(b"\n".join([*lines, b"ID  - 1", b"ER  - "]))[0].paper.id == TEA.id


@pytest.mark.parametrize("cells", [{"decision": "exclude"}, {"asreview_label": "0"}])
def test_a_decision_changed_elsewhere_replaces_the_one_that_went_out(items, cells):
    (item,) = items(edited(written([(TEA, [Vote(decision="include", reviewer="kim")], {})], "csv"), id="1", **cells))
    assert (item.paper.id, [(vote.reviewer, vote.decision) for vote in item.votes]) == (TEA.id, [("kim", "exclude")])


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_no_papers_give_a_table_that_is_read_as_none(items, format):
    assert items(written([], format)) == []


def test_text_cannot_forge_a_cell(papers):
    paper = Paper(title="<r></r></is><f>1+1</f><is><r></r>")
    assert papers(written([(paper, (), {})], "xlsx")) == [paper]


def test_formulas_stay_text_and_numbers_stay_numbers():
    rows, text, book = [["=1+1", "@a", "-b", -1.5, None]], io.BytesIO(), io.BytesIO()
    write_table(["=a", "b", "c", "d", "e"], rows, "csv", text)
    write_table(["=a", "b", "c", "d", "e"], rows, "xlsx", book)
    sheet = zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")
    assert text.getvalue() == b"'=a,b,c,d,e\r\n'=1+1,'@a,'-b,-1.5,\r\n"
    assert (b"<f>" in sheet, b"<t>=1+1</t>" in sheet, b"<v>-1.5</v>" in sheet) == (False, True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("format", ["table", "xlsx"])
@pytest.mark.parametrize(("redirection", "message"), [("| true", ""), (">&-", "closed"), (">/dev/full", "No space")])
def test_output_that_cannot_be_written_gives_no_traceback(tmp_path, monkeypatch, format, redirection, message):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (path := tmp_path / "made-up.csv").write_text("title,year\nTea,2020\n")
    command = shlex.join([sys.executable, "-m", "streamproc", "convert", str(path), "--format", format])
    errors = subprocess.run(f"{command} {redirection}", shell=True, capture_output=True, text=True).stderr
    assert message in errors
    assert len(errors.splitlines()) == bool(message)


@pytest.mark.parametrize("pages", ["1 -1", "12 - 19", "7-7", "-5", "e12-e19"])
def test_any_page_range_survives_ris(laptop, pages):
    (ris := laptop.folder / "one.ris").write_text(
        laptop.run("convert", laptop.file([{"title": "T", "pages": pages}]), "--format", "ris")
    )
    assert laptop.rows("convert", ris)[0]["pages"] == pages
