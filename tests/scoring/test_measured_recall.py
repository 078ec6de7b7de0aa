import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.measured_recall import covers, simulated
from streamproc.scoring import audit
from streamproc.scoring.measured_recall import DecidedPaper, measure_recall


def decided(route, included, excluded=0, *, passed=True, chance=0.2):
    return [DecidedPaper(route, row < included, passed, chance, 0.05) for row in range(included + excluded)]


def test_the_interval_covers_the_true_recall_about_nine_times_in_ten():
    random = np.random.default_rng(0)
    assert 0.84 <= np.mean([covers(*simulated(random)) for _ in range(100)]) <= 0.97


def test_includes_in_the_audit_sample_put_the_target_in_doubt():
    sent = decided("sent", 60, 340)
    clean, bad = (measure_recall(sent + decided("audit", n, 20 - n, passed=False, chance=0.03), 0.95) for n in (0, 5))
    assert (clean.in_doubt, bad.in_doubt) == (False, True)
    assert clean.miss_factor == 1 < 1.5 < bad.miss_factor
    assert bad.interval[1] < 0.95 < clean.recall
    assert bad.missed_interval[0] <= bad.missed <= bad.missed_interval[1]


def test_includes_from_the_teams_own_search_count_as_the_model_would_have_sent_them():
    measured = measure_recall(decided("other", 68) + decided("other", 28, passed=False), 0.95)
    assert (measured.recall, measured.missed, measured.in_doubt) == (pytest.approx(68 / 96, abs=0.001), 0, True)


@pytest.mark.parametrize(("passed", "below"), [(0, 1), (1, 0), (1, 7), (68, 28)])
def test_includes_from_the_teams_own_search_have_the_interval_of_a_sample(passed, below):
    measured = measure_recall(decided("other", passed) + decided("other", below, passed=False), 0.95)
    assert measured.interval == pytest.approx(tuple(binomtest(passed, passed + below).proportion_ci(0.9)), abs=0.001)


def test_includes_picked_from_the_near_misses_are_misses_but_no_longer_missing():
    measured = measure_recall(decided("sent", 20, 80), 0.95, known=4)
    assert measured.interval[1] <= 20 / 24 + 0.001
    assert measured.missed_interval[0] == 0
    assert measure_recall(decided("sent", 68, 80), 0.95, known=28).in_doubt


def test_nothing_is_measured_before_an_include():
    assert measure_recall([], 0.95) is measure_recall(decided("sent", 0, 30), 0.95) is None


def test_draws_are_even_and_differ_between_reviews():
    papers = audit.lots(map(str, range(20_000)))
    first, second = (audit.draws(np.repeat(lot, len(papers)), papers) for lot in audit.lots("ab"))
    assert np.histogram(first, 10, (0, 1))[0] == pytest.approx([2000] * 10, rel=0.08)
    assert np.mean((first < 0.1) & (second < 0.1)) == pytest.approx(0.01, rel=0.25)
