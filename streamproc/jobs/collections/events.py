"""Curated collections, their readers, what readers do on `interactions`, and what is recommended to them."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from streamproc.cells.dates import require_time
from streamproc.cells.rows import values_by_field
from streamproc.cells.values import cell, heading, identifier, list_in, number
from streamproc.events.jobs import RecordKind
from streamproc.events.paper import Paper
from streamproc.events.wire import FORMAT_VERSION, Event

Kind = Literal["abstract", "full_text", "save", "share", "thumbs_up", "thumbs_down"]
Target = Literal["collections", "papers"]
Basis = Literal["history", "content", "popularity"]

_KIND_SPELLINGS = {
    "abstract": "abstract abstractread readabstract abstractview viewabstract view viewed read click",
    "full_text": "fulltext fulltextread readfulltext fulltextview viewfulltext pdf download downloaded",
    "save": "save saved bookmark bookmarked favourite favorite follow followed subscribe subscribed",
    "share": "share shared email emailed",
    "thumbs_up": "thumbsup thumbup up upvote like liked",
    "thumbs_down": "thumbsdown thumbdown down downvote dislike disliked",
}
_KINDS = {spelling: kind for kind, spellings in _KIND_SPELLINGS.items() for spelling in spellings.split()}
_USER = "user userid reader readerid"
_PAPER = "paper paperid article articleid item itemid pmid doi"


def _time(value: Any) -> Any:
    """Leave to pydantic what it reads: ISO 8601 and Unix time."""
    if not isinstance(value, str | int | float):
        return value
    if re.fullmatch(r"\d{9,}(\.\d+)?|\d{4}-\d\d-\d\d(T.+)?", text := cell(value)):
        return text
    return require_time(text)


def _paper_id(paper: Any) -> str:
    if isinstance(paper, list | tuple):
        raise ValueError("an interaction is with one paper: give each its own")
    return Paper.model_validate(paper).id if isinstance(paper, dict) else identifier(paper)


Id = Annotated[str, Field(min_length=1, max_length=500), BeforeValidator(identifier)]
Text = Annotated[str, BeforeValidator(cell)]
Terms = Annotated[tuple[str, ...], BeforeValidator(list_in)]
Time = Annotated[datetime, BeforeValidator(_time), AfterValidator(lambda t: t.replace(tzinfo=t.tzinfo or UTC))]
Weight = Annotated[float, Field(ge=-1000, le=1000)]


class _Row(Event):
    """An event that may come from a table, under any of the usual headings."""

    headings: ClassVar[dict[str, str]]
    """For each field, the best first. The first field is required."""

    @model_validator(mode="before")
    @classmethod
    def _accept_table_row(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        fields = {field: values[0] for field, values in values_by_field(row, cls.headings).items() if values}
        if (required := next(iter(cls.headings))) not in fields:
            raise ValueError(f"the `{required}` is missing: fill it in, or give its column that name")
        return fields


class Collection(_Row):
    """A curated list of papers. A table may give it one row, or one for each of its papers."""

    headings = {  # noqa: RUF012
        "id": "collectionid collection labelid id collectionname name",
        "title": "collectiontitle collectionname name title",
        "owner": f"owner ownerid curator creator createdby {_USER}",
        "papers": f"papers paperids articles articleids items pmids dois {_PAPER}",
        "journals": "journals journal",
        "mesh": "mesh meshterms meshterm meshheadings topics terms tags keywords",
        "updated": "updated updatedat lastupdated dateupdated modified lastmodified",
    }

    id: Id
    title: Text = ""
    owner: Text = ""
    papers: tuple[Paper, ...] = ()
    """Each is a paper, or just its id as a string."""
    journals: Terms = ()
    mesh: Terms = ()
    """Beyond its papers' own `topics`. A term counts as often as it is listed."""
    updated: Time | None = None

    @field_validator("papers", mode="before", json_schema_input_type=list[Paper | str])
    @classmethod
    def _accept_ids(cls, papers: Any) -> list[Any]:
        if isinstance(papers, dict):
            papers = [papers]
        elif not isinstance(papers, list | tuple):
            papers = [part.strip() for entry in list_in(papers) for part in entry.split(",") if part.strip()]
        return [
            paper | {"topics": list_in(paper.get("topics") or paper.get("mesh") or paper.get("mesh_terms"))}
            if isinstance(paper, dict)
            else paper
            if isinstance(paper, Paper)
            else {"id": identifier(paper)}
            for paper in papers
        ]


class Reader(_Row):
    """Someone to recommend to. The latest record with an id stands."""

    headings = {  # noqa: RUF012
        "id": f"{_USER} id",
        "specialty": "specialty speciality specialties specialities specialtyname specialtyid",
        "profession": "profession professionname professionid occupation role",
        "institution": "institution institutionname institutionid organisation organization affiliation hospital",
        "last_login": "lastlogin lastloginat lastlogindate lastseen lastactive",
    }

    id: Id
    specialty: Text = ""
    profession: Text = ""
    institution: Text = ""
    last_login: Time | None = None


class Interaction(_Row):
    """Something that a reader did with a paper or, if none is named, with a collection. A repeat adds nothing."""

    headings = {  # noqa: RUF012
        "user": _USER,
        "paper": _PAPER,
        "collection": "collection collectionid labelid",
        "kind": "kind action type event eventtype interaction interactiontype",
        "dwell": "dwell dwelltime dwellseconds dwelltimeseconds dwelltimes seconds duration",
        "time": "time timestamp datetime date createdat",
    }

    user: Id
    paper: Annotated[str, Field(max_length=500), BeforeValidator(_paper_id)] = ""
    """The paper's id."""
    collection: Text = ""
    kind: Annotated[Kind, BeforeValidator(lambda kind: _KINDS.get(heading(cell(kind)), kind))] = "save"
    dwell: Annotated[float, Field(ge=0), BeforeValidator(number)] = 0
    """In seconds."""
    time: Time | None = None

    @model_validator(mode="after")
    def _ensure_subject(self) -> Self:
        if not (self.paper or self.collection):
            raise ValueError("an interaction needs a `paper` or a `collection`: name the column so")
        return self


class Suggestion(Event):
    """A collection or a paper offered to a reader."""

    user: str
    score: float
    """In 0..1. It orders one reader's suggestions."""
    basis: Basis
    collection: str | None = None
    paper: Paper | None = None


class Weights(Event):
    """What each kind of interaction says of a reader's interest. A total of zero or less is no interest."""

    model_config = ConfigDict(extra="forbid")

    abstract: Weight = 0.25
    full_text: Weight = 0.5
    save: Weight = 1
    share: Weight = 1
    thumbs_up: Weight = 1
    thumbs_down: Weight = -10
    dwell_minute: Weight = 0.1
    """For each minute of the longest visit, up to five."""


class CollectionSettings(Event):
    """How interactions are weighed, and what cleaning removes."""

    model_config = ConfigDict(extra="forbid")

    format_version: int = FORMAT_VERSION
    weights: Weights = Field(default_factory=Weights)
    bot_actions_a_minute: Annotated[int, Field(ge=1)] = 30
    """A reader with more in any one minute is a bot."""
    idle_days: Annotated[int, Field(ge=1, le=100_000)] = 730
    stale_days: Annotated[int, Field(ge=1, le=100_000)] = 730
    least_papers: Annotated[int, Field(ge=0)] = 5


PAPERS = RecordKind("Paper", Paper)
COLLECTIONS = RecordKind("Collection", Collection)
READERS = RecordKind("Reader", Reader)
INTERACTIONS = RecordKind("Interaction", Interaction)
SETTINGS = RecordKind("CollectionSettings", CollectionSettings)
