from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from streamproc.events.team import Team
from streamproc.review.agreement import agreement
from streamproc.review.team import difference, may_vote, votes_needed

PAIR = Team(reviewers=("Asha", "Ben"))
verdicts = st.sampled_from(["include", "exclude", "maybe"])


@given(st.lists(st.tuples(verdicts, verdicts), min_size=1))
def test_kappa_equals_scikit_learns_wherever_it_is_defined(pairs):
    if len({verdict for pair in pairs for verdict in pair}) == 1:
        assert agreement(Counter(pairs)).kappa is None
    else:
        assert agreement(Counter(pairs)).kappa == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))


def test_no_votes_give_no_kappa():
    assert agreement({}) == (0, 0, None)


def checked(team):
    return {key for key in range(10_000) if votes_needed(team, "falls", str(key)) == 2}


def test_a_tenth_is_checked_by_default_and_a_larger_share_keeps_them():
    assert 900 < len(checked(PAIR)) < 1_100
    assert checked(PAIR) < checked(PAIR.model_copy(update={"check_share": 0.2}))


def test_double_screening_needs_two_votes_even_before_the_second_reviewer_joins():
    assert len(checked(PAIR.model_copy(update={"screening": "double"}))) == 10_000
    assert len(checked(Team(reviewers=("Asha",), screening="double"))) == 10_000
    assert not checked(Team(reviewers=("Asha",)))


def test_anyone_with_a_name_may_vote_until_there_is_a_team():
    assert [may_vote(Team(), "Dev"), may_vote(Team(), ""), may_vote(PAIR, "Dev")] == [True, False, False]


@pytest.mark.parametrize(
    ("old", "new", "is_one_person"),
    [
        ("Ahsa Rao", "Asha Rao", True),
        ("zoe", "Zoë", True),
        ("Jon", "John", True),
        ("Ben", "Bea", False),
        ("Reviewer A", "Reviewer B", False),
        ("student1", "student2", False),
        ("Asha", "Carla", False),
    ],
)
def test_a_name_is_taken_as_corrected_only_if_it_is_spelt_almost_alike(old, new, is_one_person):
    change = difference("falls", Team(reviewers=("Dev", old)), Team(reviewers=("Dev", new)), "")
    assert (change.renamed, change.left, change.joined) == (
        ({old: new}, (), ()) if is_one_person else ({}, (old,), (new,))
    )
