from datetime import timedelta

import pytest

from streamproc.events.paper import Paper
from streamproc.stages.retrain import MAX_AGE, NOTHING_TO_LEARN, Policy, carried_over
from tests.stages.records import FALLS, NOW, review, trained

HOUR = timedelta(hours=1)
POLICY = Policy(labels=10, share=0.02, wait=HOUR)


@pytest.fixture(scope="module")
def first():
    return trained()[0]


@pytest.mark.parametrize(
    ("state", "card", "situation", "cause"),
    [
        ({}, {}, {}, None),
        ({"revision": 2}, {}, {}, "revised"),
        ({"revision": 2, "importing": True}, {}, {}, None),
        ({"revision": 2, "archived": True}, {}, {}, "revised"),
        ({"label_changes": 99, "archived": True}, {}, {"now": NOW + MAX_AGE}, None),
        ({"label_changes": 9}, {}, {}, None),
        ({"label_changes": 10}, {}, {}, "labels"),
        ({"label_changes": 19}, {"includes": 100, "excludes": 900}, {}, None),
        ({"label_changes": 20}, {"includes": 100, "excludes": 900}, {}, "labels"),
        ({"label_changes": 1}, {"threshold": None}, {}, "labels"),
        ({"label_changes": 1}, {}, {"first_new_label": NOW - HOUR / 2}, None),
        ({"label_changes": 1}, {}, {"first_new_label": NOW - HOUR}, "waited"),
        ({}, {}, {"background": 49}, None),
        ({}, {}, {"background": 50}, "background"),
        ({}, {"background": 100}, {"background": 199}, None),
        ({}, {"background": 100}, {"background": 200}, "background"),
        ({}, {}, {"now": NOW + MAX_AGE - HOUR}, None),
        ({}, {}, {"now": NOW + MAX_AGE}, "age"),
    ],
)
def test_when_a_model_is_rebuilt(first, state, card, situation, cause):
    situation = {"first_new_label": None, "background": 0, "now": NOW} | situation
    assert POLICY.cause(review(**state), first.card.model_copy(update=card), **situation) == cause


def test_a_new_review_is_trained_at_once_and_says_if_it_has_nothing_to_learn():
    assert POLICY.cause(review(), None, None, 0, NOW) == "revised"
    release, alerts = trained(includes=[])
    assert (release.card.threshold, release.card.outlook.caveat, alerts) == (None, NOTHING_TO_LEARN, [])


def test_the_same_labels_give_the_same_release(first):
    assert trained() == (first, [])


@pytest.mark.parametrize(
    ("state", "includes", "looks_back"),
    [({"label_changes": 10}, FALLS, False), ({"revision": 2}, FALLS, True), ({}, [*FALLS, Paper(id="bare")], True)],
)
def test_a_successor_looks_back_only_if_papers_may_have_been_missed(first, state, includes, looks_back):
    card = trained(review(**state), includes, first)[0].card
    assert (card.version, card.look_back) == (2, 2 if looks_back else 1)


def test_after_a_crash_the_last_model_stays_and_is_not_rebuilt_at_once(first):
    state = review(revision=2, label_changes=50)
    release, _ = carried_over(state, first, 0, NOW, "a made-up bug")
    assert (release.model, release.card.version) == (first.model, 2)
    assert POLICY.cause(state, release.card, None, 0, NOW) is None
