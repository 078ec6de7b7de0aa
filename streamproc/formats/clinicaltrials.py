"""ClinicalTrials.gov studies as JSON, from its API or its Download button."""

from collections.abc import Mapping
from typing import Any

from streamproc.events.paper import Paper
from streamproc.formats.records import paper_of
from streamproc.formats.trials import registration_fields

REPLY_KEYS = frozenset(("studies",))
RECORD_KEYS = frozenset(("protocolSection",))


def records_in(reply: Mapping[str, Any]) -> list[Any]:
    return list(reply["studies"])


def to_paper(study: Mapping[str, Any]) -> Paper:
    """Any module may be missing: a download holds only the fields that were asked for."""
    fields = {name: value for module in study["protocolSection"].values() for name, value in module.items()}
    dates = (fields.get(name, {}).get("date") for name in ("studyFirstPostDateStruct", "startDateStruct"))
    trial = {
        "number": fields.get("nctId", ""),
        "title": fields.get("briefTitle", ""),
        "scientific_title": fields.get("officialTitle", ""),
        "summary": fields.get("briefSummary") or fields.get("detailedDescription", ""),
        "conditions": "|".join(fields.get("conditions", ())),
        "interventions": "|".join(map(_intervention, fields.get("interventions", ()))),
        "outcomes": "|".join(outcome.get("measure", "") for outcome in fields.get("primaryOutcomes", ())),
        "sponsor": fields.get("leadSponsor", {}).get("name", ""),
        "date": next(filter(None, dates), ""),
        "keywords": "|".join(fields.get("keywords", ())),
    }
    return paper_of(registration_fields(trial))


def _intervention(given: Mapping[str, str]) -> str:
    """As the register's CSV has it: "DRUG: Aspirin"."""
    return ": ".join(filter(None, (given.get("type"), given.get("name"))))
