import pytest

from streamproc.events.paper import NEEDS_CONTENT
from streamproc.formats.records import TOO_LARGE

FIRST = "TY  - JOUR\nTI  - Café one\nAB  - First.\nER  - \n"
SECOND = "TY  - JOUR\nT1  - Café two\nN2  - Second.\nER  - \n"
BOTH = [("Café one", "First."), ("Café two", "Second.")]


def texts(papers):
    return [(paper.title, paper.abstract) for paper in papers]


@pytest.mark.parametrize("end", ["ER  - \n", "ER  -\n", "ER\n", ""])
@pytest.mark.parametrize(
    "between",
    [
        "",
        "\nLink to the Ovid Full Text or citation: https://example.org/1\n\n",
        "\n2.\n",
        "\nRecord #2 of 2\n",
        "\ufeff",
    ],
)
def test_what_lies_between_ris_records_is_passed_over(papers, between, end):
    assert texts(papers((FIRST + between + SECOND).replace("ER  - \n", end))) == BOTH


def test_search_strategy_around_ris_records_is_passed_over(papers):
    strategy = "ID\tSearch\tHits\n#1\texp Coffee/\t12\nS1  - coffee or tea\n\n"
    assert texts(papers(strategy + FIRST + strategy + SECOND + strategy)) == BOTH


def test_wrapped_lines_continue_an_abstract_but_add_keywords(papers):
    (paper,) = papers("TY  - JOUR\nAB  - Odds 2, 95%\nCI - 1 to 3.\n\nMore.\nKW  - tea\ncoffee\nPY  - in press\nER  -")
    assert (paper.abstract, paper.keywords, paper.year) == ("Odds 2, 95% CI - 1 to 3. More.", ("tea", "coffee"), None)


def test_ris_records_without_a_type_are_kept(papers):
    assert texts(papers((FIRST + SECOND).replace("TY  - JOUR\n", ""))) == BOTH


@pytest.mark.parametrize(
    ("tags", "pmid"),
    [
        ("AN  - 123\nDP  - NLM", "123"),
        ("ID  - 123\nDB  - Ovid MEDLINE(R)", "123"),
        ("C2  - 123\nDB  - Scopus", "123"),
        ("AN  - 123\nDB  - Embase\nDB  - Medline", ""),
        ("AN  - 123", ""),
    ],
)
def test_a_number_is_a_pubmed_id_only_where_its_database_says_so(papers, tags, pmid):
    assert papers(f"TY  - JOUR\nTI  - Tea\n{tags}\nER  -")[0].pmid == pmid


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("AU  - Ng, K.", NEEDS_CONTENT), *((f"AB  - {'x' * n}", TOO_LARGE) for n in (500_000, 5_000_000))],
    ids=["empty", "large", "huge"],
)
def test_a_bad_record_is_reported_with_its_line_and_spoils_no_other(items, bad, cause):
    first, unreadable, last = items(f"{FIRST}TY  - JOUR\n{bad}\nER  - \n{SECOND}")
    assert (unreadable.line, unreadable.cause, last.line) == (5, cause, 8)
    assert texts([first.paper, last.paper]) == BOTH


def test_medline_gives_fields_and_notices(papers):
    retracted, notice = papers(
        "PMID- 11\nTI  - A wrapped\n      title.\nLID - S01 [pii]\nLID - 10.1000/A [doi]\nDP  - 2019 Mar 7\n"
        "FAU - Ng, Kim\nAU  - Ng K\nMH  - *Tea/adverse effects\nRIN - J Tea. 2020. PMID: 12\n\n"
        "PMID- 12\nTI  - Retraction.\nROF - J Tea. 2019;1:2. doi: 10.1000/a. PMID: 11"
    )
    assert (retracted.title, retracted.doi, retracted.date) == ("A wrapped title.", "10.1000/a", "2019-03-07")
    assert (retracted.authors, retracted.topics) == (("Ng, Kim",), ("Tea",))
    assert retracted.notices == notice.notices
    assert [(it.kind, it.doi, it.pmid) for it in notice.notices] == [("retraction", "10.1000/a", "11")]


@pytest.mark.parametrize(
    "content",
    [
        "%0 Journal Article\n%T Café one\n%X First.\n\n%T Café two\n%X Second.\n",
        "%T Café one\n%0 Journal Article\n%X First.\n\n%A Ng, K.\n%T Café two\n%X Second.\n",
        "RT Journal Article\nT1 Café one\nAB First.\n\nRT Journal Article\nT1 Café two\nAB Second.\n",
        "FN Web of Science\nVR 1.0\nPT J\nTI Café\n   one\nAB First.\nER\n\nPT J\nTI Café two\nAB Second.\nER\n\nEF\n",
        "OWN - ERIC\nTI  - Café one\nAB  - First.\n\nOWN - ERIC\nTI  - Café two\nAB  - Second.",
        "%T Café one\n%X First.\n\n%T Café two\n%X Second.\n",
        "RECORD 1\n\nTITLE\n  Café\n  one\nABSTRACT\n  First.\n\nRECORD 2\nTITLE\n  Café two\nABSTRACT\n  Second.\n",
        "Record #1 of 2\nID: CN-1\nTI: Café one\nAB: First.\n\nRecord #2 of 2\nID: CN-2\nTI: Café two\nAB: Second.\n",
        "TI- Café one\nAB- First.\n\nTI- Café two\nAB- Second.\n",
        "{Reference Type}: Book\n{Title}: Café one\n{Abstract}: First.\n{Reference Type}: Book\n{Title}:Café two\n"
        "{Abstract}: Second.\n",
        "SrcDatabase-来源库: 期刊\nTitle-题名: Café one\nSummary-摘要: First.\n\n"
        "SrcDatabase-来源库: 期刊\nTitle-题名: Café two\nSummary-摘要: Second.\n",
        FIRST + "\nPMID- 2\nTI  - Café two\nAB  - Second.\n",
    ],
)
def test_other_tagged_formats_give_each_record(papers, content):
    assert texts(papers(content)) == BOTH


@pytest.mark.parametrize(
    "wrapped", ["ER-positive", "ER - positive", "T2-weighted", "T1 - at baseline", "AD - late", "IS-A"]
)
def test_a_wrapped_line_is_not_a_tag(papers, wrapped):
    (paper,) = papers(f"TY  - JOUR\nTI  - Scans\nAB  - We saw\n{wrapped} cases.\nPY  - 2020\nER  - \n")
    assert (paper.abstract, paper.year) == (f"We saw {wrapped} cases.", 2020)


@pytest.mark.parametrize("spacing", [" - ", "- ", "-", "\t- ", "   - ", " – ", "  – "])
def test_tags_may_be_spaced_as_the_file_likes(papers, spacing):
    clean = FIRST.replace("ER", "AD  - Fenton\nLA  - English\nT2  - Marsh\nER") + SECOND
    assert papers(clean + clean.replace("  - ", spacing)) == papers(clean) * 2


@pytest.mark.parametrize("tags", ["AU A1 AU", "A1 AU AU", "AU AU A1"])
def test_authors_under_both_tags_keep_their_order(papers, tags):
    lines = "".join(f"{tag}  - {name}\n" for tag, name in zip(tags.split(), "XYZ", strict=True))
    assert papers(f"TY  - JOUR\nTI  - Tea\n{lines}ER  -")[0].authors == ("X", "Y", "Z")


@pytest.mark.parametrize("before", ["", "\n"])
@pytest.mark.parametrize("after", ["", "\n"])
def test_fields_after_the_end_tag_stay_with_their_record(papers, before, after):
    record = "TY  - JOUR\nTI  - {}\nER  - \n" + before + "AB  - {}\n" + after
    assert texts(papers("".join(record.format(*both) for both in BOTH))) == BOTH


def test_a_field_before_the_type_stays_with_its_record(papers):
    assert [paper.id for paper in papers(f"ID  - a\n{FIRST}ID  - b\n{SECOND}")] == ["a", "b"]


@pytest.mark.parametrize("size", [40, 41, 57, 100])
def test_where_a_block_ends_changes_nothing(items, blocks_of, size):
    content = (FIRST + "\n2.\n" + SECOND.replace("Second.", "Second,\nwrapped\n\nand more.") + "KW  - late\n\n") * 9
    whole = items(content)
    blocks_of(size)
    assert items(content) == whole
    assert [item.line for item in whole[:3]] == [1, 7, 16]


def test_only_a_whole_book_is_known_by_its_isbn(papers):
    record = "TY  - {}\nTI  - Tea\nSN  - 978-0-00-000001-9\nET  - 2\nER  -\n"
    book, chapter = papers(record.format("BOOK") + record.format("CHAP"))
    assert (book.identifiers, chapter.identifiers) == ({"isbn": "978-0-00-000001-9", "edition": "2"}, {})
