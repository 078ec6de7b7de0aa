"""Each kind of alert, raised by its cause. A new kind fails here until it is given one."""

from datetime import timedelta
from functools import partial
from typing import get_args

import pytest

from streamproc.events.decision import Decision
from streamproc.events.entries import Listing
from streamproc.events.feed import Feed, FeedHealth, FeedProgress, Pause
from streamproc.events.inbox import Decided, Revised, Score, Tally
from streamproc.events.model import ModelSettings
from streamproc.events.outputs import Alert
from streamproc.events.paper import Notice, Paper
from streamproc.events.review import Review
from streamproc.events.topics import Topic
from streamproc.feeds.alerts import alerts_owed
from streamproc.runners.crashes import CrashGuard
from streamproc.stages.ledger import enter
from streamproc.stages.retrain import carried_over
from tests.stages.records import FALLS, LIKELY, NOW, record, review, trained
from tests.web.test_words import JARGON

DOI = "10.5555/likely"


def entered(runner, *items):
    with runner.store.db.transaction():
        return enter(items, runner.store.partition(0), NOW).alerts


def a_notice_about_an_include(kind, runner):
    include = Decision(review_id="falls", paper=Paper(**LIKELY, doi=DOI), decision="include", id="1", time=NOW)
    notice = Notice(kind=kind, doi=DOI)
    return entered(runner, Revised(review=Review(id="falls")), Decided(decision=include), notice, notice)


def papers_that_expired_unread(runner):
    return entered(runner, *[Tally(source="papers/0", outcomes=(), expired_before=3)] * 2)


def settings_that_drop_all_that_the_includes_share(_):
    includes = [Paper(title=f"9071 w{number}x") for number in range(12)]
    previous, _ = trained(review(settings=ModelSettings(numbers="keep")), includes)
    return trained(review(), includes, previous)[1]


def a_predecessor_that_expected_half_the_recall(_):
    includes = [Paper(title=f"{paper.title} in trial {name}") for paper in FALLS for name in "ABCD"]
    previous, _ = trained(includes=includes)
    card = previous.card.model_copy(update={"outlook": previous.card.outlook.model_copy(update={"recall": 0.45})})
    return trained(review(), includes, previous._replace(card=card))[1]


def includes_that_the_model_would_have_missed(_):
    low = Score(0.01, 0.5, 1, {"nearest": [], "terms": []}, chance=0.001, expected_miss=0.05)
    fields = {"review_id": "falls", "text": "", "copies": (), "added": NOW, "route": "history", "label": "included"}
    scored = [Listing(key=str(number), score=low, **fields) for number in range(12)]
    release, alerts = trained(scored=scored)
    return alerts + trained(previous=release, scored=scored)[1]


def a_training_that_crashed(_):
    return carried_over(review(), None, 0, NOW, "a made-up bug")[1]


def a_feed(progress, _):
    feed = Feed(id="acne", service="pubmed", since=NOW.date(), every_hours=24, silent_days=30, added=NOW)
    feeds = [FeedHealth.of(feed, progress, now := NOW + timedelta(days=2), Pause())]
    alerts = list(alerts_owed(feeds, [], now))
    return [*alerts, *alerts_owed(feeds, alerts, now)]


def a_record_that_crashes_its_stage(runner):
    def stage(records):
        return [1 / 0 for one in records if b"likely" in one.value]

    guarded = CrashGuard(runner, "score", stage).run([record(Topic.PAPERS, LIKELY)])
    return [one for one in guarded.set_aside if isinstance(one, Alert)]


def a_decision_for_no_review(runner):
    runner.publish([Decision(review_id="mistyped", paper=Paper(id="p"), decision="include")])
    runner.settle()
    tomorrow = runner.clock() + timedelta(hours=25)
    runner.clock = lambda: tomorrow
    runner.settle()
    return runner.store.alerts()


CAUSES = {
    "retraction": (partial(a_notice_about_an_include, "retraction"), "An included paper was retracted: Yoga"),
    "concern": (partial(a_notice_about_an_include, "concern"), "is under an expression of concern"),
    "correction": (partial(a_notice_about_an_include, "correction"), "was corrected"),
    "deletion": (partial(a_notice_about_an_include, "deletion"), "was deleted from its database"),
    "worse_model": (settings_that_drop_all_that_the_includes_share, "finds 0 of 12 held-out includes"),
    "outlook_changed": (a_predecessor_that_expected_half_the_recall, "The expected recall went from 45%"),
    "recall_in_doubt": (includes_that_the_model_would_have_missed, "Of 12 includes that came another way, 12 were"),
    "training_failed": (a_training_that_crashed, "nothing is recommended yet: a made-up bug"),
    "feed_failed": (partial(a_feed, FeedProgress(tried=NOW, failures=1, error="No answer")), "failing: No answer"),
    "feed_silent": (partial(a_feed, FeedProgress()), "has not run since 2027-01-01"),
    "set_aside": (a_record_that_crashes_its_stage, "were set aside, since streamproc crashed on them"),
    "expired": (papers_that_expired_unread, "Up to 3 record(s)"),
    "parked": (a_decision_for_no_review, "1 decision(s) for 'mistyped'"),
}


@pytest.mark.parametrize("kind", get_args(Alert.model_fields["kind"].annotation))
def test_its_cause_raises_one_alert_that_says_what_happened(laptop, kind):
    cause, words = CAUSES[kind]
    with laptop.runner() as runner:
        (alert,) = cause(runner)
    assert alert.kind == kind
    assert words in alert.message
    assert not JARGON.search(alert.message), "alerts are shown on pages"
