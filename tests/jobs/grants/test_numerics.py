import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.metrics import log_loss, precision_score

from streamproc.jobs.grants.confidence import UNCALIBRATED, calibrate, confidences, threshold
from streamproc.jobs.grants.ranker import Shortlists, loss
from streamproc.learning.selection import best_columns, pair_products


def drawn(count, overconfidence=1):
    """Scores, and outcomes drawn from their softmax. The last column of the probabilities is "none"."""
    rng = np.random.default_rng(0)
    scores = rng.normal(-2, 4, (count, 5))
    probabilities = softmax(np.c_[scores, np.zeros(count)], axis=1)
    outcomes = rng.multinomial(1, probabilities).astype(bool)
    right = outcomes[:, :-1]
    examples = Shortlists(None, right, ~right, np.ones(right.shape), np.ones(count), None)
    return scores * overconfidence, examples, probabilities, outcomes


@given(st.integers(0, 1000), st.integers(1, 9))
def test_sparse_kernels_agree_with_dense_arithmetic(seed, count):
    left, right = np.random.default_rng(seed).choice(np.float32([0, 0, 1, 2]), (2, 9, 9))
    partners = best_columns(csr_array(left), count)
    assert (partners == np.sort(np.argsort(-left, axis=1, kind="stable")[:, :count], axis=1)).all()
    sums, peaks = pair_products(csr_array(left), csr_array(right), partners)
    products = left[:, None] * right[partners]
    assert (sums == products.sum(axis=2)).all()
    assert (peaks == products.max(axis=2)).all()


def test_the_loss_is_cross_entropy_and_its_slope_is_right():
    scores, examples, probabilities, outcomes = drawn(12)
    value, slopes = loss(scores, examples)
    assert value == pytest.approx(log_loss(outcomes, probabilities, normalize=False))
    numeric = approx_fprime(scores.ravel(), lambda flat: loss(flat.reshape(scores.shape), examples)[0])
    assert slopes.ravel() == pytest.approx(numeric, abs=1e-5)


def test_calibration_undoes_overconfidence():
    scores, examples, probabilities, _ = drawn(3000, overconfidence=3)
    before, after = (
        np.abs(confidences(scores, calibration) - probabilities[:, :-1]).mean()
        for calibration in (UNCALIBRATED, calibrate(scores, examples))
    )
    assert after < before / 4


def test_the_threshold_gives_its_precision():
    scores, examples, *_ = drawn(3000)
    cut = threshold(scores, examples, UNCALIBRATED, 0.95)
    made = confidences(scores, UNCALIBRATED) >= cut.confidence
    assert precision_score(examples.right.ravel(), made.ravel()) == pytest.approx(cut.precision)
    assert 0.95 <= cut.precision < 0.955


def test_without_enough_sure_links_the_threshold_is_above_every_mistake():
    scores, examples, *_ = drawn(100)
    cut = threshold(-scores, examples, UNCALIBRATED, 0.95)
    assert cut.precision is None
    assert cut.confidence > confidences(-scores, UNCALIBRATED)[examples.wrong].max()
