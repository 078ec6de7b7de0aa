"""Collections: what is imported, the library that it adds up to, and what readers are offered."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate

from streamproc.events.paper import Paper
from streamproc.events.topics import Record, Topic
from streamproc.jobs import models, records
from streamproc.jobs.collections.cleaning import CleaningCounts, merge_rows
from streamproc.jobs.collections.events import (
    COLLECTIONS,
    INTERACTIONS,
    PAPERS,
    READERS,
    SETTINGS,
    Collection,
    CollectionSettings,
    Interaction,
    Reader,
    Suggestion,
    Target,
)
from streamproc.jobs.collections.library import Library, build
from streamproc.jobs.collections.model import CollectionsModel
from streamproc.jobs.collections.recommending import ItemRecommender
from streamproc.jobs.collections.titles import titles
from streamproc.runners.runner import Runner
from streamproc.stages.records import is_scorable, papers_in

STREAMED_BYTES = 20_000_000
"""How much of the stream's end is offered to readers: about 10,000 papers."""


def import_collections(runner: Runner, rows: Iterable[Collection], *, replace: bool) -> records.Changes:
    """The rows of one file. Papers are kept apart, since they are shared and would not fit in one record."""
    collections = merge_rows(rows)
    papers = (paper for one in collections for paper in one.papers if paper != Paper(id=paper.id))
    records.save(runner, PAPERS, (PAPERS.record(paper.id, paper) for paper in papers))
    listed = (one.model_copy(update={"papers": tuple(Paper(id=it.id) for it in one.papers)}) for one in collections)
    return records.save(runner, COLLECTIONS, (COLLECTIONS.record(one.id, one) for one in listed), replace=replace)


def import_readers(runner: Runner, readers: Iterable[Reader], *, replace: bool) -> records.Changes:
    return records.save(runner, READERS, (READERS.record(reader.id, reader) for reader in readers), replace=replace)


def import_interactions(runner: Runner, interactions: Iterable[Interaction], *, replace: bool) -> records.Changes:
    return records.save(runner, INTERACTIONS, map(INTERACTIONS.by_content, interactions), replace=replace)


def imported(runner: Runner) -> list[Collection]:
    """With their papers in full."""
    stored = records.records_of(runner)
    papers = dict(stored.items(PAPERS))
    return [
        one.model_copy(update={"papers": tuple(papers.get(paper.id, paper) for paper in one.papers)})
        for one in stored.all(COLLECTIONS)
    ]


def library_of(runner: Runner, settings: CollectionSettings | None = None) -> Library:
    return _library(runner, imported(runner), settings, ())


def train(runner: Runner, settings: CollectionSettings | None) -> tuple[CleaningCounts, CollectionsModel]:
    """`settings` replace the last that were given."""
    card, library = models.next_card(runner, "collections", INTERACTIONS), library_of(runner, settings)
    model = _fit(runner, library)
    if settings:
        records.save(runner, SETTINGS, [SETTINGS.record("", settings)])
    models.publish_model(runner, card, model.to_bytes())
    return library.counts, model


def refit(runner: Runner) -> bytes:
    return _fit(runner, library_of(runner)).to_bytes()


def _fit(runner: Runner, library: Library) -> CollectionsModel:
    from streamproc.jobs.collections import training

    return training.train(library, partial(runner.observer.progressed, "Training"))


class Suggestions:
    """The last model, with the readers, collections, interactions and streamed papers as they are now."""

    def __init__(self, runner: Runner) -> None:
        model = models.model_of(runner, "collections", CollectionsModel.from_bytes)
        collections, streamed = imported(runner), _latest_streamed(runner)
        self.collections = {one.id: one for one in collections}
        self.library = library = _library(runner, collections, None, streamed)
        held = (paper for one in collections for paper in one.papers)
        self._papers = {paper.id: Paper(id=paper.id, title=paper.title) for paper in (*held, *streamed) if paper.title}
        self._recommender = cache(lambda target: ItemRecommender(model.targets[target], library, target))

    @cached_property
    def titles(self) -> dict[str, str]:
        return titles(list(self.collections.values()))

    def suggest(self, target: Target, users: Sequence[str], top: int) -> Iterator[Suggestion]:
        for one in self._recommender(target).recommend(users, top):
            titled = one.paper and self._papers.get(one.paper.id)
            yield one.model_copy(update={"paper": titled}) if titled else one


def _library(
    runner: Runner, collections: list[Collection], settings: CollectionSettings | None, papers: Sequence[Paper]
) -> Library:
    stored = records.records_of(runner)
    interactions = records.with_progress(runner, "Loading", stored.items(INTERACTIONS), stored.count(INTERACTIONS))
    settings = settings or stored.get(SETTINGS, "")
    return build(collections, stored.all(READERS), (one for _, one in interactions), runner.clock(), settings, papers)


def _latest_streamed(runner: Runner) -> list[Paper]:
    latest: list[Record] = []
    for batch in runner.replay(Topic.PAPERS, "Reading the stream"):
        latest = sorted([*latest, *batch], key=lambda record: -record.timestamp)
        sizes = accumulate(len(record.value) for record in latest)
        latest = [record for record, size in zip(latest, sizes, strict=True) if size <= STREAMED_BYTES]
    return list(filter(is_scorable, papers_in(reversed(latest))))
