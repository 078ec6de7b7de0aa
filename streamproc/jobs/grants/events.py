"""Grants, their links to papers on `grant-links`, and what people say of those links."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from streamproc.cells.dates import require_date
from streamproc.cells.lists import full_name, split_names
from streamproc.cells.rows import values_by_field
from streamproc.cells.values import cell, heading, identifier, items_of
from streamproc.events.jobs import RecordKind
from streamproc.events.paper import Paper
from streamproc.events.wire import Event
from streamproc.jobs.feedback import Feedback

# Headings without case or punctuation, from NIH RePORTER, 360Giving, Europe PMC, UKRI, NSF, CORDIS and Dimensions.
_NUMBER_HEADINGS = (
    "numbers grantnumber grantno grantreference grantref awardnumber coreprojectnumber coreprojectnum projectnumber "
    "fullprojectnum projectnum projectreference internalid reference number"
)
_HEADINGS = {
    "id": f"id grantid awardid {_NUMBER_HEADINGS} projectid identifier grant",
    "numbers": _NUMBER_HEADINGS,
    "title": "title granttitle projecttitle awardtitle titletranslated grantname",
    "abstract": "abstract abstracttext grantabstract projectabstract description summary synopsis objective",
    "holders": (
        "holders holder grantholders grantholder investigators investigator principalinvestigators "
        "principalinvestigator pi pis piname pinames contactpiprojectleader otherpiorprojectleaders copinames "
        "coinvestigators leadapplicant otherapplicants applicants applicant researchers"
    ),
    "institution": (
        "institution institutions organisation organization organisationname organizationname orgname leadroname "
        "recipientorgname hostinstitution researchorganization"
    ),
    "start": "start startdate startyear projectstart projectstartdate planneddatesstartdate awarddate",
    "end": "end enddate endyear projectend projectenddate planneddatesenddate expirationdate",
    "given_name": "pifirstname firstname givenname initials",
    "surname": "pisurname pilastname surname lastname familyname",
}
_READ = frozenset(" ".join([*_HEADINGS.values(), "formatversion"]).split())
_AND = re.compile(" and | & ")
_DEGREE = re.compile(r",? (?:Ph\.? ?D|D\.?Phil|Jr|Sr)\b\.?")


def _names(value: Any) -> list[str]:
    value = items_of(value)
    if isinstance(value, list | tuple):
        return [name for name in map(cell, value) if name]
    return [name for text in _AND.split(_DEGREE.sub("", cell(value))) for name in split_names(text)]


GrantId = Annotated[str, Field(min_length=1, max_length=200), BeforeValidator(identifier)]
PartialDate = Annotated[str, BeforeValidator(require_date)]


class Grant(Event):
    """One award. It needs an id, and a title, an abstract or a holder. Funders' usual column names are accepted."""

    id: GrantId
    numbers: tuple[str, ...] = ()
    """Other numbers by which papers cite it."""
    title: str = ""
    abstract: str = ""
    holders: Annotated[tuple[str, ...], Field(max_length=1_000)] = ()
    """The lead holder first."""
    institution: str = ""
    start: PartialDate = ""
    """As much of YYYY-MM-DD as is known."""
    end: PartialDate = ""
    columns: dict[str, str] = Field(default_factory=dict)
    """The table's other columns, by which an evaluation can be broken down."""

    @model_validator(mode="before")
    @classmethod
    def _accept_table_row(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        values = values_by_field(row, _HEADINGS)
        fields: dict[str, Any] = {field: cell(found[:1]) for field, found in values.items()}
        if not fields["id"]:
            raise ValueError("a grant needs an id: name that column `id` or `grant number`")
        numbers = cell(values["numbers"]).split("; ")
        fields["numbers"] = [number for number in dict.fromkeys(numbers) if number not in ("", fields["id"])]
        holders = [name for value in values["holders"] for name in _names(value)]
        if fields["surname"]:
            holders.insert(0, full_name(fields["surname"], fields["given_name"]))
        fields["holders"] = list(dict.fromkeys(holders))
        others = {str(name): cell(value) for name, value in row.items() if heading(str(name)) not in _READ}
        fields["columns"] = row["columns"] if isinstance(row.get("columns"), dict) else others
        return fields

    @model_validator(mode="after")
    def _ensure_content(self) -> Self:
        if not (self.title or self.abstract or self.holders):
            raise ValueError("a grant needs a `title`, an `abstract` or `holders`")
        return self


class KnownGrants(Event):
    """A paper to train on, with the ids or numbers of its grants."""

    paper: Paper
    grants: tuple[str, ...] = ()


class GrantLink(Event):
    """A grant that may have funded a paper."""

    id: str
    """Depends on the paper's id and the grant's alone, so a repeat has the same one."""
    paper: Paper
    grant_id: GrantId
    confidence: Annotated[float, Field(ge=0, le=1)]
    """The probability that the link is right."""
    basis: Literal["number", "confirmed", "model"]
    """Whether the paper cites the grant's number, a person confirmed the link, or the model found it."""
    holders: tuple[str, ...] = ()
    """The grant's holders who are among the paper's authors."""


class LinkDecision(Feedback):
    """A person confirms or rejects a link. The latest on a paper and a grant stands; `undo` withdraws it."""

    grant_id: GrantId
    decision: Literal["confirm", "reject", "undo"]

    def answer(self) -> tuple[str, bool | None]:
        return self.grant_id, None if self.decision == "undo" else self.decision == "confirm"


GRANTS = RecordKind("Grant", Grant)
KNOWN_GRANTS = RecordKind("KnownGrants", KnownGrants)
LINK_DECISIONS = RecordKind("LinkDecision", LinkDecision)
