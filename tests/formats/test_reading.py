import contextlib
import gzip
import os
import random
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
from xlsxwriter import Workbook

from streamproc.errors import UserError
from streamproc.formats.reading import read, read_rows

RIS = b"TY  - JOUR\nTI  - Tea\nER  - \n"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd and a limit on address space")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_content_decides_the_format_whatever_the_name(tmp_path, pack):
    path, progress = tmp_path / "papers.csv", []
    path.write_bytes(pack(RIS))
    assert [item.paper.title for item in read(path, progress.append)] == ["Tea"]
    assert progress[-1] == path.stat().st_size


@linux_only
def test_a_pipe_is_read():
    outlet, inlet = os.pipe()
    threading.Thread(target=lambda: (os.write(inlet, gzip.compress(RIS * 3)), os.close(inlet))).start()
    assert len(list(read(Path(f"/dev/fd/{outlet}")))) == 3
    os.close(outlet)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"Dear Kim,\nhere are the papers.", "not recognised"),
        (b"%PDF-1.7\n\x00\x01\xff", "not recognised"),
        (b"name,age\nKim,3", "no header names a title"),
        (gzip.compress(RIS, mtime=0)[:-6], "cut off"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"<rss/>", "not from PubMed"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "papers").write_bytes(content)
    with pytest.raises(UserError, match=f"papers: .*{cause}"):
        list(read(tmp_path / "papers"))


def test_a_list_of_identifiers_gives_a_paper_for_each(items):
    *found, bad = items(
        "# mine\nhttps://doi.org/10.1000/A\ndoi: 10.1002/(x)1;2-b\n\nPMID: 12\n123456, 234567\nsee Kim\n"
    )
    ids = ["doi:10.1000/a", "doi:10.1002/(x)1;2-b", "pmid:12", "pmid:123456", "pmid:234567"]
    assert ([item.paper.id for item in found], bad.line) == (ids, 7)


def test_json_lines_load_no_other_format_s_library():
    script = (
        "import sys; from streamproc.formats.reading import read_bytes; list(read_bytes(sys.argv[1].encode(), ''));"
        "print({'lxml', 'python_calamine', 'bibtexparser', 'chardet'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, '{"title": "Café"}'], text=True).strip() == "set()"


def entity_bomb(path):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    path.write_text(f'<!DOCTYPE xml [<!ENTITY e0 "ha">{entities}]><xml><record>&e10;</record></xml>')


def external_entity(path):
    path.with_name("private").write_text("private")
    path.write_text(f'<!DOCTYPE xml [<!ENTITY e SYSTEM "{path.with_name("private")}">]><xml><record>&e;</record></xml>')


def gzip_bomb(path):
    path.write_bytes(gzip.compress(RIS) + gzip.compress(b"x" * 10_000_000) * 1000)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 30_000_000)


def far_off_cell(path):
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "title")
        sheet.write("XFD99999", "x")


def sheet_of(path, rows, strings=""):
    """A workbook whose sheet is written by hand."""
    with Workbook(path) as book:
        book.add_worksheet().write("A1", "title")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = (
        f'<worksheet><sheetData><row><c t="s"><v>0</v></c></row>{rows}</sheetData></worksheet>'
    )
    members["xl/sharedStrings.xml"] = f"<sst><si><t>title</t></si><si><t>{strings}</t></si></sst>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def cells_without_addresses(path):
    sheet_of(path, f'<row r="1048576">{"<c><v>1</v></c>" * 78}</row>')


def lower_case_address(path):
    sheet_of(path, '<row><c r="bz1048576"><v>1</v></c></row>')


def one_text_in_every_row(path):
    sheet_of(path, '<row><c t="s"><v>1</v></c></row>' * 100_000, "x" * 30_000)


def empty_objects(path):
    path.write_bytes(b"{}," * 20_000_000)


def empty_objects_in_a_record(path):
    path.write_bytes(b'{"title": "A", "more": [' + b"{}," * 20_000_000 + b"{}]}\n")


def empty_objects_in_an_array(path):
    path.write_bytes(b"[" + b"{}," * 1_000_000 + b"{}]")


def empty_objects_in_a_reply(path):
    path.write_bytes(b'{"results": [' + b"{}," * 1_000_000 + b"{}]}")


def strings_that_double(path):
    doubled = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))
    path.write_text(f'@string{{s0 = "ha"}}\n{doubled}@article{{a, title = s60}}')


def endless_element(path):
    path.write_bytes(b"<xml><record>" + b"<note>some text</note>" * 600_000)


@linux_only
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (entity_bomb, "entities"),
        (external_entity, "entities"),
        (gzip_bomb, "200 times"),
        (zip_bomb, "200 times"),
        (far_off_cell, "too large to open"),
        (cells_without_addresses, "too large to open"),
        (lower_case_address, "too large to open"),
        (one_text_in_every_row, "too large to open"),
        (empty_objects, "3,000,000 values"),
        (empty_objects_in_a_record, "3,000,000 values"),
        (empty_objects_in_an_array, "in a row cannot be read"),
        (empty_objects_in_a_reply, "in a row cannot be read"),
        (strings_that_double, "joined with #"),
        (endless_element, "no whole record"),
    ],
)
def test_bombs_are_refused_within_500_mb(tmp_path, make, cause):
    make(tmp_path / "bomb")
    script = (
        "import pathlib, resource, sys; resource.setrlimit(resource.RLIMIT_AS, (500_000_000,) * 2);"
        "from streamproc.formats.reading import read; list(read(pathlib.Path(sys.argv[1])))"
    )
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "bomb"], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1].startswith("streamproc.errors.UserError")
    assert cause in result.stderr.splitlines()[-1]


def test_a_workbook_is_stopped_where_no_limit_on_memory_is_set(tmp_path, monkeypatch):
    monkeypatch.setattr("streamproc.formats.spreadsheet.MAX_MEMORY_BYTES", 100_000_000)
    cells_without_addresses(tmp_path / "bomb")
    with pytest.raises(UserError, match="too large to open"):
        list(read(tmp_path / "bomb"))


SEEDS = [
    b'TY  - JOUR\nTI  - A\nPY  - 2020/01/02\nN1  - RAYYAN-INCLUSION: {"K"=>"Maybe"}\n'
    b'U5  - streamproc:{"pico":["a"]}\nER  -',
    b"PMID- 1\nTI  - A\n      b\nDP  - 2020 Jan 2\nROF - PMID: 3\n\nPMID- 2\nMH  - *A/b\n",
    b"%0 Book\n%T A\n%K a; b\n\n%0 Book\n%D 2020\n",
    b"FN x\nVR 1.0\nPT J\nTI A\nCR B, DOI 10.1000/a\nER\n",
    b'id,title,authors,date,label,votes,notices\n1,"A\nb","[\'x\']",1/2/2020,1,"[{""decision"":""maybe""}]",[{}]\n',
    b"Title,OriginalPaperDOI,RetractionNature,RetractionDate\nA,10.1000/a,Retraction,1/2/2020 0:00\n",
    b'{"title": "A", "label": 1, "votes": [{"decision": "undo"}]}\n{"paper": {"id": 1}, "decision": "maybe"}\n',
    b'[\n{"issued": {"date-parts": [[2020]]}, "title": ["A"]},\n{"results": [{"ids": {"pmid": "1"}}]}]',
    b'@string{j="J"}\n@article{a,\ntitle={A \\"{o} \\frac{1}{2}},\njournal=j\n}\n',
    b"<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID></MedlineCitation></PubmedArticle>"
    b"<DeleteCitation><PMID>2</PMID></DeleteCitation></PubmedArticleSet>",
    b"10.1000/a\n123, 456\n",
    b"<1. >\nVN  - Ovid Technologies\nUI  - 1\nTI  - A\nAU  - B [x]\nSO  - J. 1(2):3-4, 2020.\nMH  - *A/b\n\n<2. >\n",
    b"<1>\nTitle\n  A\nAuthors\n  B; C\nSource\n  J. 1 (2) (pp 3-4), 2020.\n",
    b"NCT Number,Study Title,Conditions,Start Date\nNCT09000001,A,B|C,1/2/2020\n",
    b'title,Funding Text 1,EID\n"A "b" c",d,e,2-s2.0-1\n',
    b'@string{j="J" # "K"}\n@book{a,\ntitle={A}\nauthor = j # {B},\n}\n',
    "{Reference Type}: Book\n{Title}: 鹭\n{Author}: 甲;乙\n".encode(),
]
SPLINTERS = [
    *(bytes([byte]) for byte in b"\n\r\t\0\xff\"',;{}[]<>\\@%-0"),
    b"null",
    b"\\ud800",
    "²é٣".encode(),
    b"9" * 5000,
]


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_mangled_input_gives_records_or_a_clear_error(tmp_path, seed):
    chance, path, records = random.Random(seed), tmp_path / "mangled", 0
    for _ in range(150):
        content = bytearray(SEEDS[seed])
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(content) + 1)
            content[start : start + chance.choice((0, 0, 1, 5))] = chance.choice([b"", *SPLINTERS])
        path.write_bytes(content)
        for reader in (read, read_rows):
            with contextlib.suppress(UserError):
                records += len(list(reader(path)))
    assert records > 25
