"""The formats that put a tag or label before each field: how to know each, and what its fields need."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from streamproc.cells.lists import split_terms
from streamproc.formats import ovid, values, vendors
from streamproc.formats.field_names import Fields, Tags
from streamproc.formats.records import notice_about
from streamproc.formats.tagged import Dialect

OWN_TAG, OWN_PREFIX = "U5", "streamproc:"
"""Where our RIS keeps, as JSON, what RIS has no tag for."""

_LOOSE_TYPE = re.compile(r"TY(?!  -)([ \t]{0,4}[-–] ?)[A-Z][A-Za-z]+ *$", re.MULTILINE)
_MEDLINE_NOTICES = {"retraction": ("RIN", "ROF"), "concern": ("ECI", "ECF"), "correction": ("EIN", "EFR")}
_OVID_DATABASE = re.compile(r"^Database: (.*)", re.MULTILINE)


def find_dialect(preview: str) -> tuple[int, Dialect] | None:
    """The dialect whose signature comes first, and the number of the line that has it."""
    text = f"\n{preview}"  # a search for a line end is much faster than one for ^
    first = re.search("\n(?:" + "|".join(f"({it.signature})" for it in _DIALECTS) + ")", text, re.MULTILINE)
    if not first or not first.lastindex:
        return next(
            ((1, dialect) for dialect, titles in _WITHOUT_TYPES if any(title in text for title in titles)), None
        )
    position, dialect = first.start(), _DIALECTS[first.lastindex - 1]
    if dialect.field_names is vendors.OVID and (named := _OVID_DATABASE.search(preview, 0, position)):
        dialect = replace(dialect, mend=partial(_mend_ovid, database=named[1]))
    return preview.count("\n", 0, position) + 1, dialect


def _split_at_semicolons(fields: Fields, *names: str) -> None:
    for name in names:
        if name in fields and (";" in (text := "\n".join(fields[name])) or "；" in text):
            fields[name] = split_terms(text.replace("；", ";").replace("\n", ";"))


def _mend_lists(fields: Fields, tags: Tags) -> None:
    _split_at_semicolons(fields, "authors", "keywords", "topics", "publication_types")


def _with_standard_spacing(blocks: Iterable[str]) -> Iterator[str]:
    """Rewrite the tags of a RIS file that spaces them in its own way, which its `TY` lines show."""
    spacings: set[str] = set()
    for block in blocks:
        spacings.update(map(re.escape, _LOOSE_TYPE.findall(block)))
        if spacings:  # `ER` has no text, so "ER-positive" is never a tag
            tag = rf"^[ \t]{{0,8}}(?!ER)([A-Z][A-Z0-9])(?:{'|'.join(spacings)}|[ \t]{{0,4}}[-–]$)"
            block = re.sub(tag, r"\1  - ", block, flags=re.MULTILINE)
        yield block


def _mend_ris(fields: Fields, tags: Tags) -> dict[str, Any] | None:
    _split_at_semicolons(fields, "keywords", "authors")
    authors = fields.get("authors", ())
    if (half := len(authors) // 2) > 1 and authors[:half] == authors[half:]:  # listed under both AU and A1
        fields["authors"] = authors[:half]
    if "M3" in tags and (doi := values.cited_doi(" ".join(tags["M3"]))):  # where older exports keep it
        fields.setdefault("doi", doi)
        fields["publication_types"] = [text for text in fields["publication_types"] if not values.cited_doi(text)]
    if "TT" in tags:
        fields["other_title"] = tags["TT"][0]
    for tag, database in (("C2", "Scopus"), ("C5", "Embase")):  # the custom fields mean what each database likes
        if tag in tags and tags[tag][0].isdigit() and database in fields.get("database", ()):
            fields.setdefault("pmid", tags[tag][0])
    return _own_fields(tags[OWN_TAG]) if OWN_TAG in tags else None


def _own_fields(texts: Iterable[str]) -> dict[str, Any] | None:
    for text in texts:
        if text.startswith(OWN_PREFIX + "{"):
            try:
                return dict(orjson.loads(text.removeprefix(OWN_PREFIX)))
            except orjson.JSONDecodeError:
                return {"votes": "[{"}  # cut short by another tool: report it, since it may have held decisions
    return None


def _mend_medline(fields: Fields, tags: Tags) -> dict[str, Any]:
    ids = [*tags.get("LID", ()), *tags.get("AID", ())]
    fields["doi"] = next((text for text in ids if "[pii]" not in text and values.cited_doi(text)), "")
    fields["topics"] = list(map(values.main_heading, fields.get("topics", ())))
    fields["funding"] = ["; ".join(fields.get("funding", ()))]
    if "BTI" in tags:
        fields.setdefault("journal", tags["BTI"][0])
    if "TT" in tags:
        fields["other_title"] = tags["TT"][0]
    notices = []
    for kind, (about_this, about_another) in _MEDLINE_NOTICES.items():
        if about_this in tags:
            notices += notice_about(kind, fields)
        for cited in tags.get(about_another, ()):
            notices += notice_about(kind, {"doi": values.cited_doi(cited), "pmid": values.named_pmid(cited)})
    return {"notices": notices}


def _join_lines(fields: Fields) -> None:
    for name, text in fields.items():
        if isinstance(text, str):
            fields[name] = text.replace("\n", " ")
    if "abstract" in fields:
        fields["abstract"] = [text.replace("\n", " ") for text in fields["abstract"]]


def _mend_ovid(fields: Fields, tags: Tags, database: str = "") -> None:
    """`database` is the one that the file's heading names."""
    if database:
        fields.setdefault("database", [database])
    _join_lines(fields)
    ovid.mend(fields)


def _mend_cells(fields: Fields, tags: Tags) -> None:
    """For fields that hold what a table's cells would."""
    values.split_cells(fields)


RIS = Dialect(
    name="RIS",
    signature=r"[ \t]*TY[ \t]{0,4}[-–]",
    # A wrapped line may start "CI - " or "T2-weighted". So a tag that is spaced unlike its file's others, as one
    # typed by hand is, counts only if it is no usual abbreviation and a space follows its dash.
    tag=r"[ \t]*+([A-Z][A-Z0-9])(?:  - ?|(?<=ER)[ \t–-]*+(?=\n|\Z)"
    r"|(?<=T[IY]|A[BU1]|N2|PY|Y1|DO|KW|J[OF])[ \t]{0,4}[-–] )",
    field_names=vendors.RIS,
    starts=("TY",),
    titles=("TI", "T1"),
    mend=_mend_ris,
    end="ER",
    last_line=r"ER[ \t–-]*|Link to .*[&.](?:AN|aulast)=[\w-]+",  # Ovid puts links after a record
    listed=frozenset(("AU", "KW", "UR", "N1", "M2", "DB", "AN", "L2")),
    aliases={"A1": "AU"},
    prepare=_with_standard_spacing,
)
_MEDLINE = Dialect(
    name="MEDLINE",
    signature=r"(?:PMID ?|OWN )- ",
    tag=r"([A-Z]{4}|[A-Z]{2,3}(?= )) {0,2}-(?: |(?=\n|\Z))",
    field_names=vendors.MEDLINE,
    starts=("PMID",),
    titles=("TI",),
    mend=_mend_medline,
    openers=("OWN",),
    usual_last="SO",
    last_line=r"SO  - .*\.",
)
_WEB_OF_SCIENCE = Dialect(
    name="Web of Science text",
    signature=r"FN .*\n+VR 1|PT [A-Z] *$",
    tag=r"([A-Z][A-Z0-9])(?: |(?=\n|\Z))",
    field_names=vendors.WEB_OF_SCIENCE,
    starts=("PT",),
    titles=("TI",),
    mend=_mend_lists,
    end="ER",
    last_line="EF",
    listed=frozenset(("AU", "AF", "CR")),
)
_ENDNOTE = Dialect(
    name="EndNote tagged",
    signature=r"%0 \w",
    tag=r"(%\S)(?: |(?=\n|\Z))",
    field_names=vendors.ENDNOTE_TAGGED,
    starts=("%0",),
    titles=("%T",),
    mend=_mend_lists,
    openers=("%A",),
    listed=frozenset(("%A", "%K", "%U", "%Z")),
)
_REFWORKS = Dialect(
    name="RefWorks tagged",
    signature=r"RT \w.*\n+ ?[A-Z][A-Z0-9] ",
    # Only its own tags, since a wrapped line may start "CT scans". CNKI writes `vo`, and indents `AB`.
    tag=r" ?(RT|SR|ID|A[1-6BDNV]|T[1-3]|J[FO]|YR|FD|VO|vo|I[SP]|S[PNFTL]|O[PTL]|K1|NO|ED|P[BP]|L[AKL]|C[LNR]|D[OBS]|RD"
    r"|U\d\d?|UL|W[TVP]|PMC?ID)(?: |(?=\n|\Z))",
    field_names=vendors.REFWORKS,
    starts=("RT",),
    titles=("T1",),
    mend=_mend_lists,
    listed=frozenset(("A1", "K1")),
)
_OVID_COUNTER = r"<(?=\d+\.? ?> *(?:\n|\Z))"
_OVID_TAGGED = Dialect(
    name="Ovid tagged",
    signature=r" *<\d+\.? ?> *\n+ *(?!TY)[A-Z]{2} {1,2}[-–] | *VN {1,2}[-–] Ovid",
    tag=rf" ?({_OVID_COUNTER}|[A-Z][A-Z0-9](?= {{1,2}}[-–]))(?: {{1,2}}[-–] ?)?",
    field_names=vendors.OVID,
    starts=("<", "VN"),
    titles=("TI",),
    mend=_mend_ovid,
    line_break="\n",
)
_OVID_BRS = replace(
    _OVID_TAGGED, signature=r"<\d+\.? ?> *\n+[A-Z]{2} [^ –-]", tag=rf"({_OVID_COUNTER}|[A-Z][A-Z0-9](?= ))"
)
_LABEL = r"[A-Z][\w /&(),'-]{1,60}?(?= *(?:\n |\Z))"  # alone on its line, with its text indented below
_OVID_LABELLED = replace(
    _OVID_TAGGED,
    name="Ovid text",
    signature=rf"<\d+\.? ?> *\n+{_LABEL}",
    tag=rf"({_OVID_COUNTER}|Link to the [\w ]+|{_LABEL}):?",
    starts=("<",),
    titles=("Title",),
)
_EMBASE_LABELLED = Dialect(
    name="Embase text",
    signature=r"RECORD 1 *\n+TITLE *\n ",
    tag=rf"(RECORD(?= \d+ *(?:\n|\Z))|{_LABEL})",
    field_names=vendors.COLUMNS,
    starts=("RECORD",),
    titles=("TITLE",),
    mend=_mend_cells,
)
_NOTEEXPRESS = Dialect(
    name="NoteExpress",
    signature=r" *\{(?:Reference Type|Title)\}[:：]",
    tag=r" *\{([\w /]{1,40})\}[:：]",
    field_names=vendors.COLUMNS,
    starts=("Reference Type",),
    titles=("Title",),
    mend=_mend_lists,
)
_CNKI = Dialect(
    name="CNKI",
    signature=r"DataType: ?\d+ *\n+\w+-|(?:SrcDatabase-来源库|Title-题名)[:：]",
    tag=r" *(DataType|[A-Za-z]{2,20}-(?:[\u4e00-\u9fff]{1,12}|DOI|ISSN))[:：]",
    field_names=vendors.COLUMNS,
    starts=("DataType", "SrcDatabase-来源库"),
    titles=("Title-题名",),
    mend=_mend_lists,
)
_COCHRANE = Dialect(
    name="Cochrane Library text",
    signature=r"Record #\d+ of \d+ *\n+ID: ",
    tag=r"(Record(?= #\d)|[A-Z]{2,3}(?=: ))(?:: )?",
    field_names=vendors.COCHRANE_TEXT,
    starts=("Record",),
    titles=("TI",),
    mend=_mend_lists,
)
_EBSCO = Dialect(
    name="EBSCO tagged",
    signature=r"TI- .*\n(?:.*\n){0,5}?(?:AU|SO|JN|AB)- ",
    tag=r"([A-Z][A-Z0-9])- ",
    field_names=vendors.EBSCO_TAGGED,
    starts=(),
    titles=("TI",),
    mend=_mend_lists,
)
_DIALECTS = (
    *(RIS, _MEDLINE, _WEB_OF_SCIENCE, _ENDNOTE, _REFWORKS, _OVID_TAGGED, _OVID_BRS, _OVID_LABELLED),
    *(_EMBASE_LABELLED, _NOTEEXPRESS, _CNKI, _COCHRANE, _EBSCO),
)
_WITHOUT_TYPES = ((RIS, ("\nTI  - ", "\nT1  - ")), (_ENDNOTE, ("\n%T ",)))
"""A file whose records have no type is known by a title's tag."""
