"""Grouping a review's papers into studies, for the command line, the pages and the API."""

from collections.abc import Iterable, Sequence

from streamproc.desk.papers import listed
from streamproc.errors import UserError
from streamproc.events.decision import Phase
from streamproc.events.entries import Stage
from streamproc.events.paper import Notice
from streamproc.events.study import StudyChanged, StudyLeft, StudyStatus
from streamproc.events.wire import Event, InvalidEventError, validate
from streamproc.operations.waiting import await_arrival
from streamproc.review.studies import Study, study_name, suggest
from streamproc.runners.runner import Runner
from streamproc.store.ledgers import Ledgers

MAX_PAPERS_AT_ONCE = 200


class StudyPaper(Event):
    key: str
    title: str
    year: int | None
    phase: Phase
    stage: Stage
    notices: list[Notice]


class ShownStudy(Event):
    name: str
    """As people gave it, or else the first author and year of its first paper."""
    status: StudyStatus
    papers: list[StudyPaper]


class SuggestedStudy(Event):
    why: str
    papers: list[StudyPaper]


def study_of(ledgers: Ledgers, review_id: str, key: str) -> ShownStudy:
    """The study of a paper that the review lists. Unless it has been linked, that is the paper alone."""
    return _shown(ledgers, review_id, ledgers.studies(review_id).of(key))


def list_studies(ledgers: Ledgers, review_id: str) -> list[ShownStudy]:
    """Those with a paper that is included or awaits its full text, by name."""
    kept = (listing.key for listing, _ in ledgers.kept(ledgers.review(review_id).id))
    shown = (_shown(ledgers, review_id, study) for study in ledgers.studies(review_id).among(kept))
    return sorted(shown, key=lambda study: study.name.casefold())


def suggested_studies(ledgers: Ledgers, review_id: str, key: str | None = None) -> list[SuggestedStudy]:
    """Among the papers that are included or await their full text: all groups, or those with this paper."""
    kept = list(ledgers.kept(ledgers.review(review_id).id))
    papers, related = {one.key: paper for one, paper in kept}, {one.key: one.related for one, _ in kept}
    return [
        SuggestedStudy(why=group.why, papers=_papers(ledgers, review_id, group.keys))
        for group in suggest(ledgers.studies(review_id), papers, related)
        if key is None or key in group.keys
    ]


def link(runner: Runner, review_id: str, names: Sequence[str], by: str = "") -> None:
    """Say that these papers, and all that are linked to them, report one study. Names are ids, DOIs or PubMed ids."""
    if len(names) > MAX_PAPERS_AT_ONCE:
        raise UserError(f"At most {MAX_PAPERS_AT_ONCE} papers can be linked at once.")
    keys = tuple(dict.fromkeys(listed(runner, review_id, name).listing.key for name in names))
    if len(keys) < 2:
        raise UserError("Name at least two different papers to link.")
    runner.publish([StudyChanged(review_id=review_id, keys=keys, by=by)])
    await_arrival(runner, lambda: len(runner.store.ledgers.studies(review_id).among(keys)) == 1)


def unlink(runner: Runner, review_id: str, name: str, by: str = "") -> None:
    """Make a paper a study of its own. It is suggested for no other study after that."""
    key = listed(runner, review_id, name).listing.key
    runner.publish([StudyLeft(review_id=review_id, key=key, by=by)])
    await_arrival(runner, lambda: any(one.apart for one in runner.store.ledgers.studies(review_id).links_of(key)))


def describe_study(
    runner: Runner, review_id: str, paper: str, by: str = "", *, name: str | None = None, status: str | None = None
) -> None:
    """Name the study that a paper reports, or set its status. What is None stays as it is."""
    key, ledgers = listed(runner, review_id, paper).listing.key, runner.store.ledgers
    try:
        change = validate(
            StudyChanged, {"review_id": review_id, "keys": [key], "by": by, "name": name, "status": status}
        )
    except InvalidEventError as error:
        raise UserError(str(error)) from None
    if change.status in ("ongoing", "awaiting") and not ledgers.review(review_id).full_text:
        raise UserError("A study is classified by its full text. Turn on the review's full-text phase first.")

    def has_arrived() -> bool:
        study = ledgers.studies(review_id).of(key)
        return change.name in (None, study.name) and change.status in (None, study.status)

    runner.publish([change])
    await_arrival(runner, has_arrived)


def _shown(ledgers: Ledgers, review_id: str, study: Study) -> ShownStudy:
    name = study_name(study, ledgers.papers_of(review_id, study.keys))
    return ShownStudy(name=name, status=study.status, papers=_papers(ledgers, review_id, study.keys))


def _papers(ledgers: Ledgers, review_id: str, keys: Iterable[str]) -> list[StudyPaper]:
    listings = filter(None, (ledgers.listing(review_id, key) for key in keys))
    return [
        StudyPaper(
            key=listing.key,
            title=paper.title,
            year=paper.year,
            phase=listing.phase,
            stage=listing.stage,
            notices=ledgers.notices_on(listing),
        )
        for listing, paper in ((listing, ledgers.paper(listing.text)) for listing in listings)
    ]
