import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from streamproc.learning.fitting import logistic_loss, minimise
from streamproc.learning.terms import TermWeights, count_words
from streamproc.learning.thresholds import fewest_needed, threshold_for_precision, threshold_for_recall


def test_tf_idf_agrees_with_scikit_learn_and_leaves_out_unknown_words():
    weights = TermWeights.learn(count_words([("", "apple pear"), ("", "apple plum"), ("", "")]))
    rows = weights.rows(count_words([("", "apple pear quince"), ("", "quince")])).toarray()
    expected = TfidfTransformer().fit([[1, 1, 0], [1, 0, 1], [0, 0, 0]]).transform([[1, 1, 0], [0, 0, 0]]).toarray()
    assert np.sort(rows) == pytest.approx(np.sort(expected))


def test_a_penalised_logistic_fit_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    signals, row_weights = random.normal(size=(200, 3)), random.random(200)
    outcomes = (signals[:, 0] + random.normal(size=200) > 0).astype(float)
    theirs = LogisticRegression(alpha=2, fit_intercept=False, tol=1e-8).fit(signals, outcomes, row_weights).coef_[0]
    assert minimise(logistic_loss(signals, outcomes, row_weights), np.zeros(3), 2) == pytest.approx(theirs, abs=1e-3)


@given(st.integers(0, 999))
def test_the_precision_threshold_is_the_lowest_that_passes_a_binomial_test(seed):
    random = np.random.default_rng(seed)
    is_right = random.random(40) < 0.5
    scores = (2 * is_right + random.normal(size=40)).round(1)
    passing = [
        score
        for score in set(scores[is_right])
        if binomtest(is_right[scores >= score].sum(), (scores >= score).sum(), 0.7, "greater").pvalue <= 0.2
    ]
    assert threshold_for_precision(scores, is_right, 0.7, 0.8) == min(passing, default=None)


def test_the_recall_threshold_meets_its_target_as_often_as_its_confidence_says():
    samples = np.random.default_rng(0).random((1_000, 200))
    assert np.mean([threshold_for_recall(one, 0.95, 0.8) <= 0.05 for one in samples]) == pytest.approx(0.8, abs=0.04)
    needed = fewest_needed(0.95, 0.8)
    assert threshold_for_recall(samples[0, : needed - 1], 0.95, 0.8) is None
    assert threshold_for_recall(samples[0, :needed], 0.95, 0.8) is not None
