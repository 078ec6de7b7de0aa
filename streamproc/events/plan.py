"""How a living review is to be kept up to date."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from streamproc.events.wire import Event

Months = Annotated[int, Field(ge=1, le=120)]


class LivingPlan(Event):
    """What is None has not been planned. A new version is due when either of its triggers is reached."""

    model_config = ConfigDict(extra="forbid", defer_build=False)  # FastAPI warns of a deferred body

    search_months: Months | None = None
    """How often the searches that people run are to be repeated. Each feed has its own interval."""
    republish_studies: Annotated[int, Field(ge=1, le=100_000)] | None = None
    republish_months: Months | None = None
    retirement: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2_000)] = ""
    """When the review will cease to be kept up to date."""


class PlanChanged(Event):
    review_id: str
    plan: LivingPlan
    by: str = ""
