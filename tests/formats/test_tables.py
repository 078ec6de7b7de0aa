import gzip
import io
from datetime import date

import pytest
from xlsxwriter import Workbook

from streamproc.errors import UserError
from streamproc.formats.reading import read_bytes, read_rows


def workbook(*sheets):
    out = io.BytesIO()
    with Workbook(out, {"default_date_format": "yyyy-mm-dd"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, row)
    return out.getvalue()


@pytest.mark.parametrize("mark", ",;\t|")
@pytest.mark.parametrize("above", ["", "sep=,\n", "Title,My review\n\n", '"SEARCH QUERY","tea"\n-----\n'])
def test_delimiter_and_rows_above_the_header_change_nothing(papers, mark, above):
    table = (
        above + 'Record ID,Article Title,Year\n7,"Tea\ntime",2020.0\n,,\nRecord ID,Article Title,Year\n8,B,in press\n'
    )
    found = papers(table.replace(",", mark))
    assert [(it.id, it.title, it.year) for it in found] == [("7", "Tea\ntime", 2020), ("8", "B", None)]


def test_an_unclosed_quotation_mark_costs_one_row(items):
    bad, *rest = items('title,abstract\n"Open,a\nSecond,b\n"Third",c\nFourth,d\n')
    assert (bad.line, "quotation mark" in bad.cause) == (2, True)
    assert [(item.line, item.paper.title) for item in rest] == [(3, "Second"), (4, "Third"), (5, "Fourth")]


def test_a_title_that_starts_with_a_quotation_survives_in_unquoted_text(papers):
    found = papers('title\tabstract\n"Tea" and more\ta\n"Open\tb\nLast\tc\n')
    assert [paper.title for paper in found] == ['"Tea" and more', '"Open', "Last"]


def test_a_row_with_too_many_cells_is_not_guessed_at(items):
    bad, good = items("title,year\nTea, coffee,2020\nMilk,2021\n")
    assert (bad.line, "3 cells" in bad.cause, good.paper.year) == (2, True, 2021)


def test_a_cell_that_quotes_ris_leaves_the_file_a_table(papers):
    assert [paper.title for paper in papers('title,abstract\nTea,"See\nTY  - JOUR\nER  -"\n')] == ["Tea"]


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Ng, K.; Li, X.", ("Ng, K.", "Li, X.")),
        ("Ng, K. and Li, X.", ("Ng, K.", "Li, X.")),
        ("Ng, Kim, Li, Xu", ("Ng, Kim", "Li, Xu")),
        ("Ng K, Li XY", ("Ng K", "Li XY")),
        ("van Ng, Kim Li", ("van Ng, Kim Li",)),
        ("van Ng K, Li XY", ("van Ng K", "Li XY")),
        ("Kim Ng, Xu Li and Al Bo", ("Kim Ng", "Xu Li", "Al Bo")),
        ("van der Berg, Anna M.", ("van der Berg, Anna M.",)),
        ("['Ng, K.', 'Li, X.']", ("Ng, K.", "Li, X.")),
    ],
)
def test_authors_are_told_apart(papers, cell, names):
    assert papers(f'title,authors\nTea,"{cell}"')[0].authors == names


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, "2020-03-14") for cell in ("14/03/2020", "3/14/2020", "14 Mar 2020", "March 14, 2020", "43904")),
        ("1.2.2020", "2020-02-01"),
        ("01/02/2020", "2020"),
        ("2020 Spring", "2020"),
    ],
)
def test_a_date_keeps_what_is_certain(papers, cell, expected):
    (paper,) = papers(f"title;date\nTea;{cell}")
    assert (paper.date, paper.year) == (expected, 2020)


@pytest.mark.parametrize(
    ("cell", "pmid"), [("31,234,567", "31234567"), ("3.1234567E+07", "31234567"), ("3.12E+07", ""), ("0", "")]
)
def test_a_pubmed_id_that_a_spreadsheet_rounded_is_dropped(papers, cell, pmid):
    assert papers(f"title;pmid\nTea;{cell}")[0].pmid == pmid


def test_every_sheet_of_papers_is_read(items):
    header = ["Title", "PMID", "Date", "Included"]
    first, second = items(
        workbook([["About"]], [], [["Ours"], header, ["A", 12, date(2020, 3, 4), True]], [header, ["B", 13, "", 0]])
    )
    assert (first.line, first.paper.pmid, first.paper.date) == (5, "12", "2020-03-04")
    assert [item.votes[0].decision for item in (first, second)] == ["include", "exclude"]


def test_a_workbook_without_papers_is_an_error(items):
    with pytest.raises(UserError, match="no header names a title"):
        items(workbook([["name", "age"], ["Kim", 3]]))


@pytest.mark.parametrize(
    "content",
    [
        b"Grant ID,startDate\nG1,2020\n",
        b"Our grants, by year\n\nGrant ID;Start date;\nG1;2020;\n;;\nTotal;1;\n",
        b'{"Grant ID": "G1", "start_date": "2020"}\n',
        workbook([["Our grants"], ["Grant ID", "Start date"], ["G1", 2020]]),
    ],
    ids=["csv", "titled", "jsonl", "xlsx"],
)
def test_any_table_gives_rows_by_snake_case_name(tmp_path, content):
    (tmp_path / "grants").write_bytes(content)
    assert [row for _, row in read_rows(tmp_path / "grants")] == [{"grant_id": "G1", "start_date": "2020"}]


@pytest.mark.parametrize(
    ("others", "expected"),
    [(["25/11/2020"], "2020-02-01"), (["11/25/2020"], "2020-01-02"), (["25/11/2020", "11/25/2020"], "2020")],
)
def test_the_other_dates_in_a_column_tell_day_from_month(papers, others, expected):
    found = papers("title,date\n" + "".join(f"Tea,{cell}\n" for cell in ["01/02/2020", *others]))
    assert [paper.date for paper in found] == [expected, *["2020-11-25"] * len(others)]


def test_the_rows_before_a_cut_are_read(blocks_of):
    blocks_of(64)
    found = []
    with pytest.raises(UserError, match="cut off"):
        found.extend(read_bytes(gzip.compress(b"title,date\n" + b"Tea,2020\n" * 50)[:-6], "made-up"))
    assert len(found) > 40


def test_whole_numbers_that_a_data_frame_wrote_as_fractions_are_whole_again(papers):
    (paper,) = papers("id,title,volume,issue,start page,end page\n7.0,Tea,15.0,1.5,10.0,20.0\n")
    assert (paper.id, paper.volume, paper.issue, paper.pages) == ("7", "15", "1.5", "10-20")


def test_loose_accents_give_the_same_paper(papers):
    assert papers("title\nCafe\u0301") == papers(workbook([["title"], ["Cafe\u0301"]])) == papers("title\nCaf\xe9")


def test_abstrackrs_caption_is_no_record(papers):
    assert len(papers("id,title\n1,Tea\ncitations that are not yet labeled by anyone\n2,Milk\n")) == 2


@pytest.mark.parametrize("title", ['"Tea" time', 'The "good", the bad', 'A 5" pot', 'On "tea"', 'Tea\n"and"\nmore'])
def test_quotation_marks_that_were_not_doubled_stay_in_their_cell(papers, title):
    found = papers(f'title,abstract,year\n"{title}","Hot, sweet.",2020\nLast,b,2021\n')
    assert [(it.title, it.abstract, it.year) for it in found] == [(title, "Hot, sweet.", 2020), ("Last", "b", 2021)]


@pytest.mark.parametrize("funding", ["a", "a,b", "a,b,c,d"])
def test_scopus_may_give_any_number_of_funding_cells(papers, funding):
    (paper,) = papers(f"Title,Funding Text 1,Funding Text 2,PubMed ID,EID\nTea,{funding},12,2-s2.0-1\n")
    assert (paper.funding, paper.pmid) == (funding.replace(",", " "), "12")


def test_a_sheet_of_titles_alone_is_read_and_a_legend_is_not():
    legend = [["TI", "Title"], ["AU", "Authors"], ["IS", "ISSN"], ["SO", "Source"]]
    records = read_bytes(
        workbook(legend, [["Title", "Year"], ["A", 2020]], [["Title"], ["B"], ["Abstract"]]), "made-up"
    )
    assert [item.paper.title for item in records] == ["A", "B", "Abstract"]
    assert records.summary.skipped_sheets == ["Sheet1"]
