"""The two properties on which recovery rests: the ledger is deterministic, and a repeat changes nothing."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.events.decision import Decision
from streamproc.events.inbox import Candidate, Decided, EncodedCandidate, Hit, ReviewDeleted, Revised, Score, Tally
from streamproc.events.model import Reasons
from streamproc.events.outputs import Recommendation
from streamproc.events.paper import Notice, Paper
from streamproc.events.review import Review
from streamproc.events.topics import Record, Topic
from streamproc.events.wire import decode
from streamproc.review.streamed import encoded
from streamproc.runners.routing import messages
from streamproc.runners.runner import Observer
from streamproc.stages.ledger import enter
from streamproc.store.store import Store, entry_messages
from tests.sites import filler

NOW = datetime(2027, 1, 1, tzinfo=UTC)
SCORE = Score(value=0.5, threshold=0.1, model_version=1, reasons=Reasons(nearest=[], terms=[]))
LOW = replace(SCORE, value=0.09)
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
candidates = st.builds(
    lambda paper, review: Candidate(paper=paper, hits=(Hit(review_id=review, score=SCORE),)), papers, review_ids
)
items = st.lists(
    st.one_of(
        st.builds(lambda review, more: Review(id=review, more=more), review_ids, st.booleans()),
        candidates,
        candidates.map(encoded),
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
    offered = [item for item in items if isinstance(item, Candidate | EncodedCandidate)]
    arrived = {(item.hits[0].review_id, item.paper.doi) for item in offered}
    arrived |= {(item.decision.review_id, item.decision.paper.doi) for item in items if isinstance(item, Decided)}

    assert sorted((listing.review_id, paper.doi) for listing, paper in store.ledgers.listed()) == sorted(arrived)
    assert len(sent) == len(set(sent))


def test_records_that_are_scored_again_in_other_batches_are_counted_once(new_store):
    store = new_store()
    for offsets in ([0, 1], [1, 2], [0]):
        run(store, [Tally(source="papers/0", outcomes=tuple((offset, {"scored": 10}) for offset in offsets))])
    assert store.ledgers.outcomes() == {"papers_scored": 30}


def assert_taken_at_once_as_one_by_one(new_store, before, arriving):
    singly, together = new_store(), new_store()
    for store in singly, together:
        run(store, before)

    one_by_one = outputs(singly, [Candidate(paper=one.paper, hits=(hit,)) for one in arriving for hit in one.hits])
    at_once = outputs(together, list(map(encoded, arriving)))

    assert Counter(map(in_any_order, at_once)) == Counter(map(in_any_order, one_by_one))
    assert together.ledgers.outcomes() == singly.ledgers.outcomes()
    for name in "abc":
        assert rows(together, name) == rows(singly, name)
    return together


def in_any_order(message):
    return message._replace(value=orjson.dumps(orjson.loads(message.value), option=orjson.OPT_SORT_KEYS))


def rows(store, review_id):
    ledgers = store.ledgers
    listed = {one.listing.key: one for one in ledgers.listed(review_id)}
    return listed, set(ledgers.summaries(review_id)), ledgers.near_misses(review_id), ledgers.stage_counts(review_id)


scores_of_each_kind = st.sampled_from([(SCORE, ""), (LOW, "near"), (LOW, ""), (None, "")])
for_several = st.builds(
    lambda paper, hits: Candidate(paper=paper, hits=tuple(Hit(name, *hit) for name, hit in hits.items())),
    papers,
    st.dictionaries(st.sampled_from("abc"), scores_of_each_kind, min_size=1),
)


@given(items, st.lists(for_several, max_size=6), st.sampled_from([{}, {"follow": False}, {"more": True}]))
def test_papers_that_are_taken_at_once_end_as_if_each_hit_came_alone(new_store, items, arriving, fields):
    assert_taken_at_once_as_one_by_one(new_store, [*items, stamped(Review(id="c", **fields), 0)], arriving)


def test_the_audit_sample_keeps_to_its_share_among_papers_that_are_taken_at_once(new_store):
    hits = [Hit("a", LOW, "audit") if number % 2 else Hit("a", SCORE) for number in range(18)]
    arriving = [Candidate(paper=Paper(**paper), hits=(hit,)) for paper, hit in zip(filler(18), hits, strict=True)]
    review = Review(id="a", settings={"audit_share": 0.25})

    ledgers = assert_taken_at_once_as_one_by_one(new_store, [stamped(review, 0)], arriving).ledgers

    assert (sum(paper.is_audit for paper in ledgers.summaries("a")), len(ledgers.near_misses("a"))) == (3, 6)


def test_a_near_miss_keeps_its_paper_until_its_own_review_is_deleted(new_store):
    store, paper = new_store(), Paper(title=TITLES[0])
    both = Candidate(paper=paper, hits=(Hit("a", SCORE), Hit("b", LOW, "near")))
    run(store, [stamped(Review(id="a"), 0), stamped(Review(id="b"), 1), encoded(both), ReviewDeleted(review_id="a")])
    assert [near.paper for near in store.ledgers.near_misses("b")] == [paper]

    run(store, [ReviewDeleted(review_id="b")])
    assert store.db.value("SELECT count(*) FROM texts") == 0
