"""A trial's registration as a paper, whichever register or file it came from."""

from collections.abc import Mapping
from typing import Any

from streamproc.cells.dates import find_date, find_year
from streamproc.cells.lists import split_terms
from streamproc.events.registers import REGISTERS, registration_number
from streamproc.formats.values import without_markup

PUBLICATION_TYPE = "Trial registration"

_SECTIONS = {
    "conditions": "Conditions",
    "interventions": "Interventions",
    "outcomes": "Primary outcomes",
    "design": "Design",
}


def registration_fields(trial: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a paper. Its abstract holds the scientific title, the summary and what the trial studies.

    `trial` may have `number`, `title`, `scientific_title`, `summary`, `conditions`, `interventions`, `outcomes`,
    `design`, `sponsor`, `date`, `keywords` and `url`.
    """
    texts = {name: without_markup(text) for name, text in trial.items() if name != "url"}
    given = texts.get("number", "")
    scheme, number = registration_number(given) or ("ictrp", given.upper())
    title = texts.get("title") or texts.get("scientific_title", "")
    parts = [texts.get("scientific_title"), texts.get("summary")]
    parts += [f"{label}: {_listed(texts[name])}" for name, label in _SECTIONS.items() if texts.get(name)]
    date = find_date(texts.get("date", ""))
    identifiers = {scheme: number, "other_title": parts[0] != title and parts[0]}
    return {
        "id": f"{scheme}:{number}" if number else "",
        "title": title,
        "abstract": " ".join(_sentence(part) for part in parts if part and part != title),
        "authors": [texts["sponsor"]] if texts.get("sponsor") else [],
        "year": find_year(date),
        "date": date,
        "journal": REGISTERS[scheme].name,
        "identifiers": {name: value for name, value in identifiers.items() if value},
        "url": trial.get("url") or (f"https://clinicaltrials.gov/study/{number}" if scheme == "nct" else ""),
        "publication_types": [PUBLICATION_TYPE],
        "keywords": split_terms(texts.get("keywords", "")),
    }


def _listed(text: str) -> str:
    """ClinicalTrials.gov puts bars between the items of a cell."""
    return text.replace("|", "; ")


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text.rstrip('; ')}."
