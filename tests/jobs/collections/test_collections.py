"""All readers and papers here are made up."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix, random_array
from sklearn.linear_model import Ridge

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import InvalidEventError, decode, encode, validate
from streamproc.jobs.collections.cleaning import CleaningCounts, merge_rows
from streamproc.jobs.collections.evaluation import evaluate
from streamproc.jobs.collections.events import Collection, Interaction, Reader
from streamproc.jobs.collections.factors import FactorSettings, ItemFactors
from streamproc.jobs.collections.library import build
from streamproc.jobs.collections.model import CollectionsModel
from streamproc.jobs.collections.recommending import ItemRecommender
from streamproc.jobs.collections.ridge import LocalRidge
from streamproc.jobs.collections.titles import titles
from streamproc.jobs.collections.training import train

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)
FIELDS = {"heart": "Myocardial Infarction", "lung": "Asthma", "eye": "Glaucoma"}
COLLECTIONS = [
    Collection(id=f"{field}-c{n}", papers=[f"{field}-{n * 5 + at}" for at in range(10)], mesh=[term, "Humans"])
    for field, term in FIELDS.items()
    for n in range(7)
]
READERS = [Reader(id=f"{field}-u{n}", specialty=field) for field in FIELDS for n in range(30)]
SAVES = [
    Interaction(user=reader.id, paper=f"{reader.specialty}-{n}")
    for reader in READERS
    for n in random.Random(reader.id).sample(range(40), 10)
]


@pytest.fixture(scope="module")
def model():
    return CollectionsModel.from_bytes(train(build(COLLECTIONS, READERS, SAVES, NOW)).to_bytes())


def offered(model, target, user, top=3, collections=(), readers=(), interactions=(), papers=()):
    library = build([*COLLECTIONS, *collections], [*READERS, *readers], [*SAVES, *interactions], NOW, papers=papers)
    suggestions = ItemRecommender(model.targets[target], library, target).recommend([user], top)
    return [one.collection or one.paper.id for one in suggestions]


@pytest.mark.parametrize("target", ["papers", "collections"])
def test_readers_old_and_new_get_their_own_field(model, target):
    for user, more in [
        ("lung-u0", {}),
        ("new", {"readers": [Reader(id="new", specialty="Lung")]}),
        ("new", {"interactions": [Interaction(user="new", paper=f"lung-{n}") for n in (3, 20)]}),
    ]:
        assert [id_[:4] for id_ in offered(model, target, user, **more)] == ["lung"] * 3


def test_new_papers_and_collections_reach_the_right_readers_without_training(model):
    paper = Paper(id="new", title="Asthma in children")
    collection = Collection(id="new", papers=list("abcde"), mesh="Asthma")
    assert "new" in offered(model, "papers", "lung-u0", 40, papers=[paper])
    assert "new" not in offered(model, "papers", "eye-u0", 20, papers=[paper])
    assert "new" in offered(model, "collections", "lung-u0", 8, collections=[collection])


def test_what_a_reader_has_or_dislikes_is_never_offered(model):
    more = [
        Interaction(user="eye-u0", paper="lung-1", kind="thumbs down"),
        Interaction(user="eye-u0", collection="eye-c1"),
    ]
    had = {one.paper for one in SAVES + more if one.user == "eye-u0"}
    everything = {paper.id for collection in COLLECTIONS for paper in collection.papers}
    assert set(offered(model, "papers", "eye-u0", 500, interactions=more)) == everything - had
    owned = [Collection(id="eye-c2", owner="eye-u0")]
    assert not {"eye-c1", "eye-c2"} & set(offered(model, "collections", "eye-u0", 99, owned, interactions=more))


@pytest.mark.parametrize("target", ["papers", "collections"])
def test_the_blend_finds_more_than_popularity(target):
    recalls = {row.method: row.recall for row in evaluate(build(COLLECTIONS, READERS, SAVES, NOW), target, 5)}
    assert recalls["blend"] > 1.5 * recalls["popularity"]


@given(
    st.lists(st.tuples(st.sampled_from("uvw"), st.sampled_from("abcd"), st.sampled_from(["save", "down"])), min_size=1)
)
def test_tiny_data_trains_and_offers_all_that_is_left(rows):
    library = build([], [], [Interaction(user=user, paper=paper, kind=kind) for user, paper, kind in rows], NOW)
    suggestions = list(ItemRecommender(train(library).targets["papers"], library, "papers").recommend())
    left = {(user, paper) for user, _, _ in rows for _, paper, _ in rows} - {row[:2] for row in rows}
    assert {(one.user, one.paper.id) for one in suggestions} == left
    assert all(0 <= one.score <= 1 for one in suggestions)


def test_collections_alone_are_enough_to_answer_by_specialty():
    library = build(COLLECTIONS, [Reader(id="u", specialty="glaucoma")], [], NOW)
    (first,) = ItemRecommender(train(library).targets["collections"], library, "collections").recommend(top=1)
    assert (first.collection[:3], first.basis) == ("eye", "content")


def test_what_cannot_be_done_says_what_to_do(model):
    with pytest.raises(UserError, match="collections import"):
        train(build([], [], [], NOW))
    with pytest.raises(UserError, match="collections readers"):
        offered(model, "papers", "nobody")
    with pytest.raises(UserError, match="collections interactions"):
        evaluate(build(COLLECTIONS, [], [], NOW), "papers")
    with pytest.raises(UserError, match="collections train"):
        CollectionsModel.from_bytes(b"not a model")


def test_cleaning_removes_and_counts_but_keeps_undated_rows():
    old = NOW - timedelta(days=800)
    interactions = [
        *(Interaction(user="bot", paper=n, time=NOW - timedelta(seconds=n)) for n in range(40)),
        *(Interaction(user="days only", paper=n, time="2025-05-01") for n in range(40)),
        Interaction(user="undated", paper="1"),
    ]
    collections = [
        COLLECTIONS[0],
        Collection(id="small", papers="1;2"),
        Collection(id="old", papers="1,2,3,4,5", updated=old),
    ]
    library = build(collections, [Reader(id="idle", last_login=old)], interactions, NOW)
    assert library.counts == CleaningCounts(4, 1, 1, 81, 40, 1, 3, 1, 1)
    assert library.active_users == ["days only", "undated"]


@pytest.mark.parametrize("milliseconds", [0, 7, 300])
@pytest.mark.parametrize(("kind", "bots"), [("save", 0), ("abstract", 1)])
def test_a_bulk_import_of_saves_is_no_bot_but_reading_as_fast_is(kind, bots, milliseconds):
    start = NOW - timedelta(hours=5, minutes=7)
    times = [start + timedelta(milliseconds=n * milliseconds) for n in range(500)]
    interactions = [Interaction(user="u", paper=n, kind=kind, time=time) for n, time in enumerate(times)]
    assert build([], [], interactions, NOW).counts.bots == bots


def test_each_kind_weighs_once_and_the_latest_thumb_stands():
    kinds = [("save", None), ("save", None), ("up", NOW), ("down", NOW - timedelta(days=1))]
    library = build(
        [], [], [Interaction(user="u", paper="p", kind=kind, time=at, dwell=120) for kind, at in kinds], NOW
    )
    assert library.reading[0, 0] == pytest.approx(2.2)


def test_table_rows_are_read_under_their_usual_headings():
    row = {"User ID": 7.0, "PMID": 12, "Action": "Full text read", "Dwell time": "", "Date": "3 March 2024 10:30"}
    read = validate(Interaction, row)
    assert read == Interaction(user="7", paper="12", kind="full_text", time="2024-03-03T10:30:00Z")
    with pytest.raises(InvalidEventError, match="YYYY-MM-DD"):
        validate(Interaction, row | {"Date": "01/02/2024"})
    (merged,) = merge_rows(
        validate(Collection, {"collection_id": 1, "pmid": n, "MeSH": "Heart, Left; B"}) for n in (5, 6)
    )
    assert ([paper.id for paper in merged.papers], merged.mesh[0]) == (["5", "6"], "Heart, Left")
    for event in (read, merged, READERS[0]):
        assert decode(type(event), encode(event)) == event


@pytest.mark.parametrize("time", ["10:30", "2024-01-02 10:00 +9900"])
def test_an_unclear_time_is_refused(time):
    with pytest.raises(InvalidEventError, match="YYYY-MM-DD"):
        validate(Interaction, {"user": "u", "paper": "p", "time": time})


def test_a_record_joins_the_paper_that_interactions_name_by_pubmed_id():
    library = build([], [], [Interaction(user="u", paper="12")], NOW, papers=[Paper(pmid="12", title="Asthma")])
    assert (library.papers, library.paper_terms.nnz) == (["12"], 1)


def test_titles_prefer_terms_that_set_a_collection_apart():
    collections = [
        Collection(id="a", mesh="Humans; Therapy; *Asthma/drug therapy"),
        Collection(id="b", papers=[{"id": "1", "mesh": ["Therapy", "Uveitis"]}]),
        Collection(id="c", title="Mine"),
    ]
    assert titles(collections) == {"a": "Asthma; Therapy", "b": "Uveitis; Therapy", "c": "Mine"}


def test_the_local_ridge_agrees_with_scikit_learn():
    interest = random_array((40, 9), density=0.4, rng=0, dtype=np.float32, format="csr")
    items, known, weights = np.array([7, 2, 4, 0]), np.array([1.0, 0, 2, 0]), np.linspace(0, 1, 40, dtype=np.float32)
    ours = LocalRidge(interest, interest.T.tocsr()).predict(items, known, weights, np.full(4, 3.0))
    table = interest.toarray()[:, items]
    for at in range(4):
        peer = Ridge(alpha=3, fit_intercept=False).fit(np.delete(table, at, 1), table[:, at], weights)
        assert ours[at] == pytest.approx(peer.coef_ @ np.delete(known, at), abs=1e-5)


@pytest.mark.filterwarnings("ignore:OpenBLAS")
def test_readers_factors_agree_with_implicit():
    interest = random_array((30, 20), density=0.3, rng=0, dtype=np.float32, format="csr")
    als = AlternatingLeastSquares(4, 3, 10, random_state=0)
    als.fit(csr_matrix(interest), show_progress=False)
    ours = ItemFactors(als.item_factors, FactorSettings(4, 10, 3)).readers(interest)
    assert ours == pytest.approx(als.recalculate_user(np.arange(30), csr_matrix(interest)), abs=1e-3)
