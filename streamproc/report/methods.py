"""A methods paragraph. Each sentence rests on the votes and counts of its period, not on what the settings intended."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain

from streamproc.events.decision import Phase
from streamproc.events.entries import DatedMethod, ReviewState
from streamproc.events.model import MeasuredRecall
from streamproc.events.source import OTHER, PROGRAM, STREAM
from streamproc.report.changes import model_name
from streamproc.review.batches import Batch
from streamproc.review.counts import Counts, SourceCount
from streamproc.review.periods import MethodPeriod, periods
from streamproc.review.searches import METHOD_NAMES, OF_DATABASES, is_search, search_name, searched_on
from streamproc.review.voting import VotingRecord, voting_record
from streamproc.stages.measuring import in_words
from streamproc.wording import counted, day, listed_in_words, percent


def recall_text(measured: MeasuredRecall | None, audited: int) -> str:
    """`audited` counts the papers of the audit sample, decided or not."""
    sample = f"{counted(audited, 'record')} drawn at random from below the threshold joined the queue. " * bool(audited)
    if measured is None or not (measured.audited or measured.other_included):  # the estimate would be no measurement
        return f"{sample}The model’s recall has not been measured."
    return f"{sample}We estimated the model’s recall from our decisions. {in_words(measured)}"


def methods_text(
    review: ReviewState,
    counts: Counts,
    sources: Sequence[SourceCount],
    methods: Sequence[DatedMethod],
    stopped: Sequence[Batch],
    since: datetime | None,
    recall: str,
) -> list[str]:
    """Its paragraphs: on the searches, the filtering, the abstracts and the full texts."""
    paragraphs = (
        chain(_imported(counts), _searching(sources), _other_routes(review, counts)),
        _filtering(counts, methods, since, recall),
        _abstracts(counts, stopped, methods, since),
        _full_texts(counts),
    )
    return list(filter(None, map(" ".join, paragraphs)))


def _imported(counts: Counts) -> Iterator[str]:
    if counts.previous:
        included = counts.previous_included
        yield (
            f"We imported {counted(counts.previous, 'record')} that had already been decided, of which {included:,} "
            f"{'is' if included == 1 else 'are'} included; the counts that follow leave them out."
        )


def _searching(sources: Sequence[SourceCount]) -> Iterator[str]:
    searches = [
        one for one in sources if one.source.kind in ("file", "feed") and (one.records or is_search(one.source))
    ]
    by_database: dict[str, list[SourceCount]] = {}
    for one in searches:
        if one.source.search.method in OF_DATABASES:
            by_database.setdefault(one.source.search.database.casefold(), []).append(one)
    unnamed = by_database.pop("", [])
    if by_database:
        yield f"We searched {listed_in_words([_database(group) for group in by_database.values()])}."
    if unnamed:
        yield f"We imported {_records(unnamed)} from {counted(len(unnamed), 'source')} with no database recorded."
    for method, name in METHOD_NAMES.items():
        if method not in OF_DATABASES and (group := [one for one in searches if one.source.search.method == method]):
            yield f"{name} gave {_records(group)}."


def _other_routes(review: ReviewState, counts: Counts) -> Iterator[str]:
    if counts.records[STREAM]:
        records = f"{'at least ' * review.stream_incomplete}{counted(counts.records[STREAM], 'record')}"
        yield f"We monitored a stream of new papers, which brought {records}."
    if counts.records[PROGRAM]:
        yield f"Other software sent {counted(counts.records[PROGRAM], 'record')}."
    if counts.records[OTHER]:
        yield f"We added {counted(counts.records[OTHER], 'record')} by other routes."
    if counts.duplicates:
        yield f"Of {counted(counts.identified, 'record')} in all, we removed {counted(counts.duplicates, 'duplicate')}."
    if carried := counts.carried_over.total():
        yield f"We took up {counted(carried, 'record')} that the previous version left open, or we reconsidered."


def _database(group: Sequence[SourceCount]) -> str:
    platforms = ", ".join(dict.fromkeys(filter(None, (one.source.search.platform for one in group))))
    latest = max((one.source for one in group), key=searched_on)
    when = f"{'last searched' if latest.search.searched else 'results last added'} on {day(searched_on(latest))}"
    return f"{search_name(group[0].source)} ({'; '.join(filter(None, (platforms, when, _records(group))))})"


def _records(group: Sequence[SourceCount]) -> str:
    return counted(sum(one.records for one in group), "record")


def _filtering(counts: Counts, methods: Sequence[DatedMethod], since: datetime | None, recall: str) -> Iterator[str]:
    if not (counts.filtered or counts.records[STREAM]):
        return
    yield (
        f"A machine-learning model (streamproc), retrained as decisions were made, kept "
        f"{counted(counts.filtered, 'record')} from the reviewers, unread."
    )
    models = _since(periods(methods, lambda method: (method.settings.model, method.settings.recall_target)), since)
    for period in models:
        settings = period.method.settings
        during = f" from {day(period.start)}{f' to {day(period.end)}' if period.end else ''}" if models[1:] else ""
        target = percent(settings.recall_target)
        yield f"The {model_name(settings.model)} model was set to aim for a recall of {target}{during}."
    yield f"What follows is of the whole review. {recall}" if since else recall


def _abstracts(
    counts: Counts, stopped: Sequence[Batch], methods: Sequence[DatedMethod], since: datetime | None
) -> Iterator[str]:
    if counts.screened:
        outcome = f"{counts.excluded:,} excluded and {counts.screened - counts.excluded:,} "
        outcome += "passed on to the full text" if counts.has_full_text else "included"
        yield f"We screened the titles and abstracts of {counted(counts.screened, 'record')} ({outcome})."
    yield from _voting(counts, "abstract")
    criteria = _since(periods(methods, lambda method: method.criteria), since)
    if days := list(dict.fromkeys(day(period.start) for period in criteria[1:])):
        yield f"The eligibility criteria were changed on {listed_in_words(days)}."
    for batch in stopped:
        yield f"Screening of {batch.name} was stopped early. {batch.stopping.methods}"
    if counts.set_aside:
        yield f"In all, {counted(counts.set_aside, 'record')} went unread after stopping."
    if counts.undecided:
        yield f"{counted(counts.undecided, 'record')} still awaited a decision."


def _full_texts(counts: Counts) -> Iterator[str]:
    if not counts.sought:
        return
    yield (
        f"We sought {counted(counts.sought, 'report')} in full, could not retrieve {counts.not_retrieved:,}, and "
        f"assessed {counts.assessed:,}."
    )
    yield from _voting(counts, "full-text")
    included = f"{counted(counts.included, 'report')} of {counted(counts.studies, 'study', 'studies')}"
    yield f"We excluded {counts.excluded_full_text:,}, and included {included}."
    if counts.ongoing:
        yield f"We listed {counted(counts.ongoing, 'report')} under ongoing studies."
    if counts.awaiting_classification:
        yield f"We listed {counted(counts.awaiting_classification, 'report')} under studies awaiting classification."
    if counts.undecided_full_text:
        yield f"{counted(counts.undecided_full_text, 'report')} still awaited assessment."


def _voting(counts: Counts, phase: Phase) -> Iterator[str]:
    record, noun = voting_record(counts, phase), "record" if phase == "abstract" else "report"
    ways = {
        "by two reviewers independently, the second blind to the first’s vote": record.independently,
        "by two or more reviewers, not known to be independent": record.openly,
        "by one reviewer alone": record.alone,
        "with no reviewer’s name recorded": record.unnamed,
        "in bulk, by one action on many records": record.in_bulk,
        "elsewhere, and imported": record.imported,
    }
    parts = [f"{count:,} {way}" for way, count in ways.items() if count]
    if len(parts) == 1:
        yield f"Each inclusion or exclusion was decided {max(ways, key=ways.__getitem__)}."
    elif parts:
        yield f"The {record.decided:,} inclusions and exclusions were decided as follows: {'; '.join(parts)}."
    if record.reviewers:
        names = [f"{name} ({counted(count, noun)})" for name, count in sorted(record.reviewers.items())]
        yield f"The {'reviewers were' if names[1:] else 'reviewer was'} {listed_in_words(names)}."
    yield from _disagreements(record, noun)


def _disagreements(record: VotingRecord, noun: str) -> Iterator[str]:
    papers, agreed, kappa = record.agreement
    if papers:
        measure = "" if kappa is None else f" (Cohen’s κ = {kappa:.2f})"
        yield f"Of {counted(papers, noun)} with two independent votes, the votes agreed on {agreed:,}{measure}."
    if record.settled_by_third:
        yield f"A third reviewer settled {counted(record.settled_by_third, 'disagreement')}."
    if record.settled_between_them:
        yield f"One of the two reviewers settled {counted(record.settled_between_them, 'disagreement')}."


def _since(every: Sequence[MethodPeriod], since: datetime | None) -> list[MethodPeriod]:
    return [period for period in every if since is None or period.end is None or period.end > since]
