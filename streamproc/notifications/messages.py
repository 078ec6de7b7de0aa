"""What each person is told. It is drawn from what the desk would show them, so roles and blindness hold.

Subjects hold no text that a user or a paper gave.
"""

from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple
from urllib.parse import quote

from streamproc.desk.desk import Desk
from streamproc.desk.overview import ReviewSummary
from streamproc.events.entries import ReviewState
from streamproc.notifications.recipients import Recipient
from streamproc.review.roles import Role, covers
from streamproc.wording import counted

_URGENT: dict[str, tuple[Role, str]] = {
    "retraction": ("viewer", "an included paper was retracted"),
    "concern": ("viewer", "an included paper is under an expression of concern"),
    "feed_failed": ("owner", "a feed is failing"),
}
"""For each kind of alert that cannot wait, the least role that hears of it, and its words in a subject."""

_MOST_LINES = 20


class Notification(NamedTuple):
    subject: str
    body: str
    alert_ids: Sequence[str] = ()


def urgent_news(desk: Desk, recipient: Recipient, told: Set[str]) -> Notification | None:
    """One message for all the open alerts that cannot wait, but for those whose ids are in `told`."""
    with desk.runner() as runner:
        places = {
            alert.review_id
            for alert in runner.store.alerts()
            if alert.kind in _URGENT and not alert.closed and alert.id not in told
        }
    paragraphs, news = [], []
    for review, role in _places_of(desk, recipient):
        if (review_id := review.id if review else None) not in places:
            continue
        alerts = [one for one in desk.alerts(review_id, recipient.name) if one.is_open and one.id not in told]
        if alerts := [one for one in alerts if one.kind in _URGENT and covers(role, _URGENT[one.kind][0])]:
            name = review.title or review.id if review else "This site"
            paragraphs.append(_paragraph(name, [one.message for one in alerts], _link(desk, review_id, "/alerts")))
            news += alerts
    if not news:
        return None
    subject = ", and ".join(words for kind, (_, words) in _URGENT.items() if any(one.kind == kind for one in news))
    return Notification(f"streamproc: {subject}", "\n\n".join(paragraphs), [one.id for one in news])


def weekly_digest(desk: Desk, recipient: Recipient) -> Notification | None:
    """None if nothing waits."""
    reviews = [review for review, _ in _places_of(desk, recipient) if review and not review.archived]
    paragraphs = [
        _paragraph(summary.name, list(_what_waits(summary)), _link(desk, summary.id))
        for summary in desk.summaries(reviews, recipient.name)
        if summary.backlog or summary.alerts
    ]
    if recipient.is_admin and (alerts := [one for one in desk.alerts(None, recipient.name) if one.is_open]):
        paragraphs.append(_paragraph("This site", [one.message for one in alerts], _link(desk, None, "/alerts")))
    return Notification("streamproc: what waits this week", "\n\n".join(paragraphs)) if paragraphs else None


def _places_of(desk: Desk, recipient: Recipient) -> Iterator[tuple[ReviewState | None, Role]]:
    """Each review that they may see, and for an administrator None, which stands for the site."""
    with desk.runner() as runner:
        reviews = runner.store.ledgers.reviews()
    yield from ((review, role) for review in reviews if (role := recipient.role_in(review)))
    if recipient.is_admin:
        yield None, "owner"


def _what_waits(summary: ReviewSummary) -> Iterator[str]:
    if since := summary.backlog_since:
        yield f"To screen or settle: {counted(summary.backlog, 'paper')}, the oldest from {since.day} {since:%b %Y}."
    if summary.second_votes:
        yield f"You can cast {counted(summary.second_votes, 'second vote')}."
    if summary.conflicts:
        yield f"You can settle {counted(summary.conflicts, 'conflict')}."
    if summary.version and summary.new_includes:
        yield f"{counted(summary.new_includes, 'new include')} since version {summary.version}."
    yield from (alert.message for alert in summary.alerts)


def _paragraph(heading: str, lines: Sequence[str], link: str) -> str:
    if len(lines) > _MOST_LINES:
        lines = [*lines[:_MOST_LINES], f"And {len(lines) - _MOST_LINES:,} more at the desk."]
    return "\n".join(filter(None, (heading, *(f"- {line}" for line in lines), link)))


def _link(desk: Desk, review_id: str | None, page: str = "") -> str:
    review = f"/reviews/{quote(review_id, safe='')}" if review_id else ""
    return f"{desk.settings.desk_url}{review}{page}" if desk.settings.desk_url else ""
