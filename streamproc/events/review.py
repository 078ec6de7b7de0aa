"""A new review, or a change to one, as it travels on `reviews`."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator, model_validator

from streamproc.events.decision import Decision
from streamproc.events.model import ModelSettings
from streamproc.events.paper import Paper, ReviewId
from streamproc.events.wire import FORMAT_VERSION, Event, as_programs_mean, validate


class Review(Event):
    """Creates a review, or extends it. A field that is left out stays as it was."""

    # A misspelt field would otherwise lose a review's history without a word.
    model_config = ConfigDict(extra="forbid")

    id: ReviewId
    title: Annotated[str, Field(max_length=2_000)] | None = None
    criteria: Annotated[str, Field(max_length=50_000)] | None = None
    settings: dict[str, Any] = Field(default_factory=dict)
    """The model settings to change."""
    archived: bool | None = None
    """An archived review keeps its ledger and gets no recommendations."""
    follow: bool | None = None
    """Whether the shared stream reaches it. A new review follows it unless this is false."""
    full_text: bool | None = None
    """Whether papers that are included on their abstract go on to a full-text phase. By default they do not."""
    changed_by: Annotated[str, Field(max_length=200)] = ""
    """Who made the change, for the review's history."""
    included: tuple[Paper, ...] = ()
    excluded: tuple[Paper, ...] = ()
    decisions: tuple[Decision, ...] = ()
    """History that needs more than `included` and `excluded` can say: reviewers, times, reasons."""
    look_back: bool = False
    """Asks for a new model, and for the retained papers to be scored with it."""
    more: bool = False
    """More history follows. Nothing is trained or recommended for the review until a record without it."""
    format_version: int = FORMAT_VERSION

    @model_validator(mode="before")
    @classmethod
    def _accept_nulls_and_numbers(cls, fields: Any) -> Any:
        return as_programs_mean(fields, ("id",))

    @field_validator("settings", mode="before", json_schema_input_type=ModelSettings)
    @classmethod
    def _check_settings(cls, settings: Any) -> dict[str, Any]:
        return validate(ModelSettings, settings).model_dump(exclude_unset=True)
