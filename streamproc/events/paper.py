"""A bibliographic record, as it travels on `papers`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from streamproc.events.wire import Event, as_programs_mean, digest

_DOI = re.compile(r"10\.\d{4,9}(?:\.\d+)*/\S+")
_CITING_TITLE = re.compile(r"(?:retraction|expression of concern)(?: note| notice)?(?: to| of| for)?: (.+)", re.I)
_NOTICE_LETTERS = 1_000
_NOTICE_AUTHORS = 8
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_NUMBERED_FIELDS = ("id", "pmid", "volume", "issue", "pages")


def find_doi(text: str) -> str:
    """The DOI in `text`, bare and in lower case, or "" if there is none."""
    found = _DOI.search(unquote(text) if "%" in text else text)
    return found[0].lower() if found else ""


def letters_of(title: str) -> str:
    """For comparing titles whatever their case, spacing and punctuation."""
    if title.isascii():  # five times as quick
        return title.lower().encode().translate(None, _ASCII_SIGNS).decode()
    return "".join(filter(str.isalnum, title.casefold()))


Doi = Annotated[str, AfterValidator(find_doi)]
ReviewId = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^/\x00-\x1f]+$")]


REINSTATEMENT = "Reinstatement"


class Notice(Event):
    """Word that a paper was retracted, questioned, corrected or deleted. `doi` and `pmid` name that paper."""

    kind: Literal["retraction", "concern", "correction", "deletion"]
    doi: Doi = ""
    pmid: str = ""
    date: str = ""
    reason: str = ""
    title: str = ""
    authors: tuple[str, ...] = ()
    """With `title`, they name the paper to a review whose copy has no DOI or PubMed id."""

    @property
    def is_reinstatement(self) -> bool:
        """Word that a retraction was reversed. It travels as a correction, a kind that every consumer knows."""
        return self.kind == "correction" and self.reason.startswith(REINSTATEMENT)

    def is_about(self, paper: Paper) -> bool:
        return bool((self.doi and self.doi == paper.doi) or (self.pmid and self.pmid == paper.pmid))


class Paper(Event):
    """One bibliographic record. It needs a title, an abstract or an identifier. Unknown fields are ignored."""

    id: Annotated[str, Field(max_length=500)] = ""
    """Kept if given; otherwise derived from the DOI, the PubMed id or the content."""
    title: str = ""
    abstract: str = ""
    authors: tuple[str, ...] = ()
    year: Annotated[int, Field(ge=0, le=9999)] | None = None
    date: str = ""
    """As much of YYYY-MM-DD as is known."""
    journal: str = ""
    """The journal, conference or book."""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: Doi = ""
    pmid: str = ""
    identifiers: dict[str, str] = Field(default_factory=dict, max_length=100)
    """Other databases' ids, by scheme: `openalex`, `pmcid`, `arxiv`, `wos` and so on."""
    url: str = ""
    language: str = ""
    publication_types: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    """Controlled terms, such as MeSH headings and OpenAlex topics."""
    pico: tuple[str, ...] = ()
    """Population, intervention, comparison and outcome labels."""
    references: tuple[str, ...] = ()
    cited_by: tuple[str, ...] = ()
    funding: str = ""
    """Funders and grant numbers, as the paper acknowledges them."""
    notices: tuple[Notice, ...] = ()
    """Notices about this paper, or that this record gives about others."""
    search_of: ReviewId | None = None
    """The review whose own search found this paper. It reaches that review's queue whatever it scores, and no other."""
    search_record: Annotated[str, Field(max_length=200)] = ""
    """Which record of which of that review's sources it is. streamproc sets it; programs leave it out."""

    @model_validator(mode="before")
    @classmethod
    def _accept_nulls_and_numbers(cls, fields: Any) -> Any:
        return as_programs_mean(fields, _NUMBERED_FIELDS)

    @field_validator("identifiers", mode="before")
    @classmethod
    def _accept_them_in_identifiers(cls, identifiers: Any) -> Any:
        return as_programs_mean(identifiers, tuple(identifiers)) if isinstance(identifiers, dict) else identifiers

    @model_validator(mode="after")
    def _ensure_id(self) -> Self:
        if not self.id:
            if self.is_bare:
                raise ValueError(NEEDS_CONTENT)
            self.__dict__["id"] = self.derived_id()
        return self

    @property
    def has_text(self) -> bool:
        return bool(self.title.strip() or self.abstract.strip())

    def unaddressed(self) -> Self:
        """The paper alone, without the fields that say which review it is on its way to."""
        return self.model_copy(update={"search_of": None, "search_record": ""}) if self.search_of else self

    @property
    def is_bare(self) -> bool:
        """Whether there is nothing to know the paper by but its `id`: enough for a decision, not for the stream."""
        return not (self.has_text or self.doi or self.pmid or self.identifiers or self.notices)

    def named_notices(self) -> Iterator[Notice]:
        """Its notices as they travel without it: with the title and authors of their paper, where it gives them."""
        for notice in self.notices:
            cited = _CITING_TITLE.fullmatch(self.title) if len(self.notices) == 1 else None
            title = cited[1] if cited else self.title if notice.is_about(self) else ""
            named = {"title": title[:_NOTICE_LETTERS], "authors": self.authors[:_NOTICE_AUTHORS]}
            yield notice.model_copy(update=named) if title and self.authors and not notice.title else notice

    def derived_id(self) -> str:
        if 0 < len(self.doi) < 400:
            return f"doi:{self.doi}"
        if 0 < len(self.pmid) < 400:
            return f"pmid:{self.pmid}"
        return self.content_id()

    def content_id(self) -> str:
        """An id that two different papers never share, even under one DOI."""
        where = (self.journal, self.volume, self.pages, *sorted(self.identifiers.values()))
        return digest(self.title, self.abstract, str(self.year), *self.authors, *where)


def _accept_id_alone(paper: Any) -> Any:
    return {"id": paper} if isinstance(paper, str | int) else paper


PaperOrId = Annotated[Paper, BeforeValidator(_accept_id_alone, json_schema_input_type=Paper | str)]

NEEDS_CONTENT = "a paper needs a title, an abstract or an identifier such as a DOI"
