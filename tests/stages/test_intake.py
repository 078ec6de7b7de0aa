from datetime import timedelta

import pytest

from streamproc.events.inbox import Decided
from streamproc.events.outputs import DeadLetter
from streamproc.events.topics import Topic
from streamproc.stages.intake import intake
from tests.stages.records import LIKELY, NOW, UNLIKELY, record

VOTE = {"review_id": "falls", "paper": "p1", "decision": "include"}


def decisions(*records):
    return [item.decision for item in intake(records) if isinstance(item, Decided)]


def test_a_redelivered_decision_has_its_id_again_and_a_repeated_one_has_another():
    first, again = record(Topic.DECISIONS, VOTE, VOTE), record(Topic.DECISIONS, VOTE, offset=1)
    assert decisions(first) == decisions(first)
    assert len({one.id for one in decisions(first, again)}) == 3
    assert decisions(record(Topic.DECISIONS, VOTE | {"id": 7}))[0].id == "7"


@pytest.mark.parametrize(("days", "counted_as"), [(None, 0), (-3, -3), (300_000, 0)])
def test_a_decision_is_never_later_than_its_record(days, counted_as):
    time = days and (NOW + timedelta(days)).isoformat()
    assert decisions(record(Topic.DECISIONS, VOTE | {"time": time}))[0].time == NOW + timedelta(counted_as)


def test_a_bad_line_costs_only_itself():
    items = list(intake([record(Topic.DECISIONS, VOTE, b"{broken", VOTE | {"decision": "perhaps"}, VOTE)]))
    letters = [item.origin for item in items if isinstance(item, DeadLetter)]
    assert (letters, len(items)) == (["decisions/0 offset 0 line 2", "decisions/0 offset 0 line 3"], 4)


def test_a_history_comes_between_the_opening_and_the_closing_of_an_import():
    history = {"id": "falls", "title": "Falls", "included": [LIKELY], "excluded": [UNLIKELY]}
    opening, *votes, closing = intake([record(Topic.REVIEWS, history)])
    assert (opening.review.more, closing.review.more, closing.review.title) == (True, False, "Falls")
    assert [(one.decision.paper.id, one.decision.decision, one.history) for one in votes] == [
        ("unlikely", "exclude", True),
        ("likely", "include", True),
    ]
    sent_again = decisions(record(Topic.REVIEWS, history, offset=9))
    assert [one.id for one in sent_again] == [one.decision.id for one in votes]


def test_a_history_cannot_vote_in_another_review():
    *items, letter = intake([record(Topic.REVIEWS, {"id": "malaria", "decisions": [VOTE]})])
    assert "it is for review 'falls'" in letter.cause
    assert {item.review_id for item in items} == {"malaria"}


def test_a_misspelt_field_refuses_the_whole_review():
    (letter,) = intake([record(Topic.REVIEWS, {"id": "falls", "includes": [LIKELY]})])
    assert "includes" in letter.cause
