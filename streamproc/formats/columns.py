"""What each tool calls its columns, and how a row becomes a paper."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from streamproc.formats import retraction_watch, values
from streamproc.formats.citation import Pieces, Vocabulary, reading_of
from streamproc.formats.date_order import with_plain_dates
from streamproc.formats.records import Item, Unreadable
from streamproc.formats.tables import Row, column_name
from streamproc.formats.tagged import WEB_OF_SCIENCE
from streamproc.formats.votes import LABEL_COLUMNS

JSON_COLUMNS = ("identifiers", "notices")

# Names are compared without their word breaks, so `PubMed ID` and `pubmed_id` are one.
_COLUMNS = Vocabulary(
    id="id paperid recordid sourceid referenceid refid ref",
    title="title articletitle documenttitle primarytitle titleprimary itemtitle papertitle studytitle displayname "
    "publictitle scientifictitle brieftitle titles ti t1 titel titre título titulo originaltitle",
    abstract="abstract abstractnote abstracttext notesabstract abstracts briefsummary summary ab n2 resumen resumo "
    "résumé originalabstract description",
    authors="authors author authornames authorsprimary firstauthors authorfullnames authorshipsauthordisplayname "
    "creators contributors au autor autoren auteurs autores groupauthors",
    year="year publicationyear publishedyear pubyear yearpublished yearofpublication py yr jahr année año",
    date="date publicationdate dateofpublication pubdate datepublished published coverdate",
    month="month publishedmonth",
    journal="journal sourcetitle journalname journaltitle publicationtitle journalbook periodicalfull secondarytitle "
    "primarylocationsourcedisplayname pubtitle containertitle venue booktitle publication so source",
    volume="volume journalvolume bibliovolume vol",
    issue="issue journalissue biblioissue number",
    pages="pages pagination",
    first_page="firstpage startpage pagestart bibliofirstpage artno articlenumber",
    last_page="lastpage endpage pageend bibliolastpage otherpages",
    doi="doi itemdoi digitalobjectidentifier dois doilink doiurl",
    pmid="pmid pubmedid medlinepmid idspmid pubmed pm",
    url="url link plink documenturl studyurl fulltextlink primarylocationlandingpageurl",
    language="language articlelanguage languageoforiginaldocument",
    publication_types="publicationtypes publicationtype documenttype referencetype itemtype type",
    keywords="keywords keyword authorkeywords indexkeywords keywordsplus keywordsdisplayname manualtags subjects",
    topics="topics mesh meshterms meshheadings topicsdisplayname ieeeterms emtreedrugindexterms "
    "emtreedrugindextermsmajorfocus emtreemedicalindexterms emtreemedicalindextermsmajorfocus",
    pico="pico",
    references="references citedreferences referencedworks",
    cited_by="citedby",
    funding="funding fundingdetails fundingtext fundingtexts fundingorgs grantsfunderdisplayname grantsawardid",
    notes="notes researchnotes personalnotes comments",
    accession="accessionnumber pmcid eid utuniquewosid centralid pui openalexid idsopenalex",
    database="database nameofdatabase databaseprovider",
    retracted="isretracted",
)
_CONTENT = frozenset(("title", "abstract", "doi", "pmid"))
_NO_VALUE = frozenset(("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "[No abstract available]"))
_NUMBERED = ("id", "volume", "issue", "pages", "first_page", "last_page", "month")
_TERMS = ("keywords", "topics", "publication_types", "pico", "references", "cited_by")


def _spelling(columns: Iterable[str]) -> tuple[Vocabulary, dict[str, str]]:
    """The vocabulary of a table, and the name in it of each column that it knows."""
    names = {column: column.replace("_", "") for column in columns}
    vocabulary = _COLUMNS
    if {"pt", "ti", "so"} <= names.keys():
        vocabulary, names = WEB_OF_SCIENCE, {column: column.upper() for column in names}
    return vocabulary, {column: name for column, name in names.items() if name in vocabulary.places}


def fields_of(columns: Iterable[str]) -> dict[str, str]:
    """Each field that these columns fill, with the best column for it."""
    places = {column: _COLUMNS.places.get(column_name(column).replace("_", "")) for column in columns}
    return {place[0]: column for place, column in sorted(((p, c) for c, p in places.items() if p), reverse=True)}


def paper_columns(columns: Sequence[str]) -> int:
    """How many fields these columns fill, if they can name a paper at all."""
    vocabulary, names = _spelling(columns)
    fields = {vocabulary.places[name][0] for name in names.values()}
    has_label = any(column in LABEL_COLUMNS for column in columns)
    return len(fields) + has_label if fields & _CONTENT or ("id" in fields and has_label) else 0


def read_table(rows: Iterable[Row | Unreadable]) -> Iterator[Item]:
    names: dict[str, str] = {}
    for row in with_plain_dates(rows, lambda cells: filter(_is_date, cells), 10_000):
        if isinstance(row, Unreadable):
            yield row
            continue
        line, cells = row
        if retraction_watch.COLUMN in cells:
            yield retraction_watch.notice_in(cells, line)
            continue
        if not names:
            vocabulary, names = _spelling(cells)
        pieces = vocabulary.translate(
            {name: [cell] for column, name in names.items() if (cell := cells[column]) not in _NO_VALUE}
        )
        _split_lists(pieces)
        _undress_numbers(pieces)
        yield reading_of(pieces, line, cells, _exact(cells))


def _is_date(column: str) -> bool:
    return _COLUMNS.places.get(column.replace("_", ""), ("",))[0] == "date"


def _undress_numbers(pieces: Pieces) -> None:
    """A data frame writes 12 as 12.0 in any column that has a gap, and the copies of one paper would then differ."""
    for field in _NUMBERED:
        if field in pieces and (text := pieces[field][0]).endswith(".0") and text[:-2].isdigit():
            pieces[field] = [text[:-2]]


def _split_lists(pieces: Pieces) -> None:
    if "authors" in pieces:
        pieces["authors"] = values.split_names(pieces["authors"][0])
    if "cited_by" in pieces and pieces["cited_by"][0].isdigit():  # Scopus gives a count
        del pieces["cited_by"]
    for field in _TERMS:
        if field in pieces:
            pieces[field] = [term for cell in pieces[field] for term in values.split_terms(cell)]


def _exact(cells: dict[str, str]) -> dict[str, Any]:
    """What our own exports keep as JSON. Another tool's column of the same name is passed over."""
    exact = {}
    for column in JSON_COLUMNS:
        if cells.get(column, "").startswith(('{"', '[{"')):
            try:
                exact[column] = orjson.loads(cells[column])
            except orjson.JSONDecodeError:
                continue
    return exact
