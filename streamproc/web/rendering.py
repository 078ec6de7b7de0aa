"""The templates, and what they may call. All that they print is escaped."""

from functools import cache
from pathlib import Path
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from streamproc.events.entries import ReviewState
from streamproc.events.feed import SERVICE_NAMES
from streamproc.events.mark import BULK, is_web_address
from streamproc.events.wire import digest
from streamproc.web.accounts import MIN_PASSWORD
from streamproc.web.highlighting import paragraphs
from streamproc.wording import NOTICE_NAMES, counted

STATIC = Path(__file__).with_name("static")

STAGE_NAMES = {
    "included": "Included",
    "excluded": "Excluded",
    "maybe": "Maybe",
    "conflict": "Conflict",
    "second_vote": "Awaiting second vote",
    "unscreened": "Unscreened",
    "set_aside": "Set aside",
    "not_retrieved": "Not retrieved",
    "filtered": "Filtered",
}


STUDY_STATUSES = {"assessed": "As its papers are decided", "ongoing": "Ongoing", "awaiting": "Awaiting classification"}


def review_url(review_id: str, page: str = "", /, **query: object) -> str:
    path = "/".join(filter(None, ("/reviews", quote(review_id, safe=""), page)))
    return f"{path}?{urlencode(query)}" if query else path


def place_url(review: ReviewState | None, page: str, /, **query: object) -> str:
    """Of a page that a review has, and the site as a whole has too."""
    return review_url(review.id, page, **query) if review else f"/{page}?{urlencode(query)}".removesuffix("?")


@cache
def _static_url(name: str) -> str:
    """It changes with the content, so a browser may keep the file for good."""
    return f"/static/{name}?v={digest((STATIC / name).read_text(encoding='utf-8'))}"


_templates = Environment(
    loader=ChoiceLoader([PackageLoader("streamproc.web"), PackageLoader("streamproc", "jobs")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"review_url": review_url, "static_url": _static_url, "stage_names": STAGE_NAMES}
_templates.globals["service_names"] = SERVICE_NAMES
_templates.globals |= {"study_statuses": STUDY_STATUSES, "notice_names": NOTICE_NAMES}
_templates.tests |= {"web_address": is_web_address, "in_bulk": lambda vote: vote.id.startswith(BULK)}
_templates.globals |= {"place_url": place_url, "min_password": MIN_PASSWORD}
_templates.filters |= {
    "n": "{:,}".format,
    "day": "{0.day} {0:%b %Y}".format,
    "counted": counted,
    "paragraphs": paragraphs,
    "paired": lambda values, names=None: zip(values, values if names is None else names, strict=True),
}


def render(template: str, /, **context: object) -> str:
    return _templates.get_template(template).render(context)
