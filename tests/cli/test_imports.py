"""Imports as people really repeat, edit and mix them."""

import gzip

import pytest

from streamproc.errors import UserError
from tests.sites import FALLS, JANUARY, MALARIA, filler, json_lines

TAI_CHI = {"id": "1", "title": "A randomised trial of tai chi in frail older adults"}
GLACIERS = {"id": "1", "title": "Glacier retreat in the Andes, as seen from orbit"}


def counts(site, review_id="r"):
    review = site.review(review_id)
    return review["included"], review["excluded"], review["awaiting"]


def test_a_file_that_is_edited_and_edited_back_counts_each_time(laptop):
    for label, expected in ((1, (1, 0, 0)), (0, (0, 1, 0)), (1, (1, 0, 0))):
        laptop.run("review", "add", "r", "--decisions", laptop.file([TAI_CHI | {"label": label}]))
        assert counts(laptop) == expected


@pytest.mark.parametrize("order", [("1", "2"), ("2", "1")])
def test_an_include_survives_a_merge_with_its_excluded_duplicate(laptop, order):
    laptop.run("ingest", laptop.file([TAI_CHI]))
    laptop.run("review", "add", "r", "--included", laptop.file([TAI_CHI]))
    laptop.run("review", "add", "r", "--excluded", laptop.file([GLACIERS | {"id": "2"}]))
    laptop.run("merge", "r", *order)
    assert counts(laptop) == (1, 0, 0)


def test_one_bad_paper_in_a_history_costs_only_itself(laptop):
    laptop.send("reviews", {"id": "r", "included": [{"title": 5}, TAI_CHI]})
    assert laptop.wait()["dead_letters"] == 1
    assert counts(laptop) == (1, 0, 0)


def test_a_label_for_a_row_number_that_two_papers_had_is_refused(laptop):
    laptop.run("review", "add", "r")
    laptop.run("ingest", "--review", "r", laptop.file([TAI_CHI]), laptop.file([GLACIERS]))
    (receipt,) = laptop.rows("review", "add", "r", "--decisions", laptop.file([{"id": "1", "label": 0}]))
    assert "add its title" in receipt["problems"][0]["cause"]
    assert counts(laptop) == (0, 0, 2)


def test_a_row_number_does_not_join_a_title_to_another_papers_abstract(laptop):
    laptop.run("review", "add", "r", "--excluded", laptop.file([GLACIERS]))
    laptop.run("ingest", "--review", "r", laptop.file([{"id": "1", "abstract": "Older adults practised tai chi."}]))
    assert counts(laptop) == (0, 1, 1)


@pytest.mark.parametrize("format", ["csv", "ris", "jsonl"])
def test_an_export_of_all_reviews_brings_back_only_the_named_ones_rows(laptop, format):
    laptop.run("review", "import", FALLS, MALARIA)
    laptop.run("ingest", JANUARY)
    queue = laptop.queue("made-up-falls")
    (export := laptop.folder / "all").write_text(laptop.run("recommendations", "--format", format))

    laptop.run("review", "add", "made-up-falls", "--included", export)

    assert laptop.review("made-up-falls")["included"] == 6 + len(queue)


def test_a_file_with_both_labels_is_not_taken_as_all_included(laptop):
    with pytest.raises(UserError, match="--decisions"):
        laptop.run("review", "add", "r", "--included", FALLS)


def test_a_search_says_that_its_labels_were_not_applied_and_is_logged_once(laptop):
    laptop.run("review", "add", "r")
    for _ in range(2):
        (receipt,) = laptop.rows("ingest", "--review", "r", FALLS)
    assert "--decisions" in receipt["notes"][0]
    assert len(laptop.rows("source", "list", "r")) == 1


def test_two_files_of_one_name_do_not_become_one_review(laptop):
    with pytest.raises(UserError, match="would both become review 'r'"):
        laptop.run("review", "import", laptop.file([TAI_CHI], "r.json"), laptop.file([GLACIERS], "r.jsonl"))


def test_a_file_that_is_cut_off_costs_the_other_files_nothing(laptop):
    laptop.run("review", "add", "r")
    (cut := laptop.folder / "cut.gz").write_bytes(gzip.compress(json_lines(filler(20)))[:-30])
    with pytest.raises(UserError, match=r"cut\.gz.*all else was taken in"):
        laptop.run("ingest", "--review", "r", cut, JANUARY)
    assert "j1" in laptop.queue("r")


def test_a_decision_by_pubmed_id_meets_its_paper_later(laptop):
    laptop.run("review", "add", "r")
    laptop.run("decide", "r", "31234567", "exclude")
    laptop.run("ingest", "--review", "r", laptop.file([TAI_CHI | {"pmid": "31234567"}]))
    assert counts(laptop) == (0, 1, 0)


def test_undoing_a_mistyped_id_leaves_nothing_behind(laptop):
    laptop.run("review", "add", "r")
    laptop.run("decide", "r", "typo", "include")
    laptop.run("decide", "r", "typo", "undo")
    assert counts(laptop) == (0, 0, 0)
    with pytest.raises(UserError, match="lists no paper"):
        laptop.run("decide", "r", "typo", "undo")


def test_a_backup_does_not_overwrite_another_kind_of_file(laptop):
    path = laptop.file([TAI_CHI])
    with pytest.raises(UserError, match=path.name):
        laptop.run("backup", path)
    assert path.read_bytes() == json_lines([TAI_CHI])


@pytest.mark.parametrize("paper_first", [True, False])
def test_a_decision_from_a_program_may_have_a_doi_nulls_and_numbers(laptop, paper_first):
    paper = TAI_CHI | {"doi": "10.1000/a", "identifiers": {"openalex": None, "mag": 7}, "search_of": "42"}
    decision = {"review_id": 42, "id": 1, "paper": "10.1000/A", "decision": "include", "reviewer": None}
    steps = [("papers", paper), ("decisions", decision)]
    for topic, event in [("reviews", {"id": 42, "archived": None}), *(steps if paper_first else steps[::-1])]:
        laptop.send(topic, event)
        laptop.wait()
    assert counts(laptop, "42") == (1, 0, 0)
    assert laptop.rows("export", "42")[0]["title"] == TAI_CHI["title"]


def test_explain_tells_of_a_record_that_could_not_be_read(laptop):
    laptop.run("review", "add", "r")
    laptop.send("papers", {"id": "p17", "title": "Tai chi", "year": "soon"})
    assert [laptop.rows("explain", "r", name)[0]["outcome"] for name in ("p17", "p1")] == [
        "unreadable",
        "never_arrived",
    ]


@pytest.mark.parametrize("command", [("ingest",), ("ingest", "--review", "r"), ("review", "add", "r", "--included")])
def test_a_receipt_shows_what_was_read_and_what_may_be_wrong(laptop, command):
    laptop.run("review", "add", "r")
    half = "TY  - JOUR\nTI  - Müller über Größe\nPY  - 2020\nER  -\nTY  - JOUR\nTI  - Übungen für Ält"
    (path := laptop.folder / "half.ris").write_bytes(half.encode("cp1252"))
    (receipt,) = laptop.rows(*command, path)
    assert (receipt["read"], receipt["file"]["format"], receipt["file"]["with_year"]) == (2, "RIS", 1)
    assert receipt["file"]["titles"] == ["Müller über Größe", "Übungen für Ält"]
    assert "may be cut off" in receipt["notes"][0]
    assert f"guessed as {receipt['file']['guessed_encoding']}." in receipt["notes"][1]


def test_a_named_encoding_overrides_the_guess_and_takes_garbled_copies_back(laptop):
    laptop.run("review", "add", "r")
    (path := laptop.folder / "greek.csv").write_bytes("title,year\nΆσκηση,2020\n".encode("iso8859-7"))
    (wrong,) = laptop.rows("ingest", path, "--review", "r", "--encoding", "cp1251")
    (right,) = laptop.rows("source", "replace", "r", wrong["source_id"], path, "--encoding", "iso8859-7")
    assert (right["file"]["titles"], right["file"]["guessed_encoding"]) == (["Άσκηση"], "")
    assert [row["paper"]["title"] for row in laptop.rows("recommendations", "--review", "r")] == ["Άσκηση"]
    assert laptop.rows("convert", path, "--encoding", "iso8859-7")[0]["title"] == "Άσκηση"


@pytest.mark.parametrize(("files", "lines"), [(2, 2 * 4), (6, 1)])
def test_titles_are_shown_for_a_few_files_and_never_bury_the_notes(laptop, files, lines):
    paths = [laptop.file(filler(3, seed)) for seed in range(files)]
    said = laptop.spawn("review", "import", *paths).communicate()[1].splitlines()
    assert [line.startswith("note: ") for line in said] == [False] * lines + [True] * files
