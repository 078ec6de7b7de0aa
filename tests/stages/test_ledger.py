"""The two properties on which recovery rests: the ledger is deterministic, and a repeat changes nothing."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.events.decision import Decision
from streamproc.events.inbox import Candidate, Decided, Hit, Revised, Score, Tally
from streamproc.events.model import Reasons
from streamproc.events.outputs import Recommendation
from streamproc.events.paper import Notice, Paper
from streamproc.events.review import Review
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import decode
from streamproc.runners.routing import messages
from streamproc.runners.runner import Observer
from streamproc.stages.ledger import enter
from streamproc.store.store import Store, entry_messages

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SCORE = Score(value=0.5, threshold=0.1, model_version=1, reasons=Reasons(nearest=[], terms=[]))
TITLES = ["Tai chi for older adults", "Glacier retreat seen from orbit", "Soil carbon under wheat"]

review_ids = st.sampled_from("ab")
papers = st.builds(
    lambda study, paper_id, abstract: Paper(
        id=paper_id, title=TITLES[study], doi=f"10.1000/{study}", abstract=abstract
    ),
    st.integers(0, 2),
    st.sampled_from(["1", "2", ""]),
    st.sampled_from(["", "An abstract."]),
)
items = st.lists(
    st.one_of(
        st.builds(lambda review, more: Review(id=review, more=more), review_ids, st.booleans()),
        st.builds(
            lambda paper, review: Candidate(paper=paper, hits=(Hit(review_id=review, score=SCORE),)), papers, review_ids
        ),
        st.builds(
            Decision, review_id=review_ids, paper=papers, decision=st.sampled_from(["include", "exclude", "undo"])
        ),
        st.builds(Notice, kind=st.just("retraction"), doi=st.just("10.1000/0")),
    ),
    max_size=25,
).map(lambda events: [stamped(event, offset) for offset, event in enumerate([*events, Review(id="a"), Review(id="b")])])


def stamped(event, offset):
    if isinstance(event, Review):
        return Revised(review=event, source="reviews/0", offset=offset, sent=offset)
    return (
        Decided(decision=event.model_copy(update={"id": str(offset), "time": NOW}))
        if isinstance(event, Decision)
        else event
    )


@pytest.fixture(scope="module")
def new_store(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("stores"), count()
    return lambda: Store(folder / f"{next(numbers)}.sqlite", durable=False)


def run(store, batch):
    with store.db.transaction():
        return enter(batch, store.partition(0), NOW)


def outputs(store, batch):
    """What the entry sends, as it travels."""
    return list(messages(run(store, batch).outputs, 1, Observer()))


def recommendations(store, batch):
    return [decode(Recommendation, one.value) for one in outputs(store, batch) if one.topic is Topic.RECOMMENDATIONS]


def state(store):
    return store.ledgers.reviews(), list(store.ledgers.listed())


def unscored(state):
    """A paper whose decision was undone awaits one again, and so takes a score that it had passed over."""
    reviews, listed = state
    return reviews, {(listing.model_dump_json(exclude={"score"}), paper.model_dump_json()) for listing, paper in listed}


@given(items)
def test_folding_the_entries_once_or_twice_rebuilds_the_books(new_store, items):
    writer, reader = new_store(), new_store()
    written = [
        message
        for offset, item in enumerate(items)
        for message in entry_messages(Record(Topic.INBOX, 0, offset, 0, b"", b""), run(writer, [item]).changes)
    ]
    with_a_zombie = [*written[: len(written) // 2], *written, *written]
    reader.fold([Record(Topic.ENTRIES, 0, n, 0, one.key, one.value) for n, one in enumerate(with_a_zombie)])

    assert state(reader) == state(writer)
    assert reader.ledgers.outcomes() == writer.ledgers.outcomes()


@given(items)
def test_batches_do_not_matter_and_a_redelivery_repeats_nothing(new_store, items):
    singly, together = new_store(), new_store()
    sent = [output for item in items for output in outputs(singly, [item])]

    assert sorted(outputs(together, items)) == sorted(sent)
    before = state(together)
    assert before == state(singly)
    assert outputs(together, items) == []
    assert unscored(state(together)) == unscored(before)


@given(items)
def test_every_study_is_listed_once_and_sent_at_most_once(new_store, items):
    store = new_store()
    sent = [(one.review_id, one.paper.doi) for one in recommendations(store, items)]
    arrived = {(item.hits[0].review_id, item.paper.doi) for item in items if isinstance(item, Candidate)}
    arrived |= {(item.decision.review_id, item.decision.paper.doi) for item in items if isinstance(item, Decided)}

    assert sorted((listing.review_id, paper.doi) for listing, paper in store.ledgers.listed()) == sorted(arrived)
    assert len(sent) == len(set(sent))


def test_records_that_are_scored_again_in_other_batches_are_counted_once(new_store):
    store = new_store()
    for offsets in ([0, 1], [1, 2], [0]):
        run(store, [Tally(source="papers/0", outcomes=tuple((offset, {"scored": 10}) for offset in offsets))])
    assert store.ledgers.outcomes() == {"papers_scored": 30}


@given(items, st.lists(papers, max_size=4))
def test_a_paper_for_several_reviews_is_listed_and_sent_as_if_it_came_for_each_alone(new_store, items, arriving):
    singly, together = new_store(), new_store()
    for store in singly, together:
        run(store, [*items, stamped(Review(id="c"), 0)])
    hits = tuple(Hit(name, replace(SCORE, value=value)) for name, value in zip("abc", (0.3, 0.5, 0.7), strict=True))

    one_by_one = recommendations(singly, [Candidate(paper=paper, hits=(hit,)) for paper in arriving for hit in hits])
    at_once = recommendations(together, [Candidate(paper=paper, hits=hits) for paper in arriving])

    assert sorted(at_once, key=str) == sorted(one_by_one, key=str)
    assert state(together) == state(singly)
    assert together.ledgers.outcomes() == singly.ledgers.outcomes()
    sent = {one.id: one for one in at_once if one.review_id == "c"}
    for listing, paper in together.ledgers.listed("c"):
        assert sent[listing.recommendation(paper).id].score == 0.7
