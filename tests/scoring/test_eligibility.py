from random import Random

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from streamproc.events.paper import Paper
from streamproc.scoring.eligibility import fit_ridge
from streamproc.scoring.model import Model

TRIAL, COMMENT = "randomised allocation placebo blinded trial", "editorial opinion narrative commentary viewpoint"


@pytest.fixture(scope="module")
def of_kind(made_up):
    def papers(kind, count, batch):
        random, made = Random(batch), made_up("falls", count, batch)
        return [
            p.model_copy(update={"abstract": " ".join([p.abstract, *random.sample(kind.split(), 4)])}) for p in made
        ]

    return papers


@pytest.fixture(scope="module", params=["blend", "embeddings"])
def model(request, learn, of_kind):
    if request.param == "embeddings":
        pytest.importorskip("onnxruntime", reason="needs the embeddings extra")
    return learn(of_kind(TRIAL, 20, "in"), excludes=of_kind(COMMENT, 60, "out"), model=request.param)


def test_papers_on_the_topic_that_are_like_the_excludes_are_no_longer_sent(model, learn, match, of_kind):
    stream = of_kind(TRIAL, 20, "new") + of_kind(COMMENT, 20, "newer")
    assert len(match(learn(of_kind(TRIAL, 20, "in")), stream)) >= 38
    sent = [found.paper for found in match(model, stream)]
    assert len(sent) >= 19
    assert max(sent) < 20


def test_a_paper_without_its_abstract_is_not_refused_for_lacking_the_words_of_one(model, match, of_kind):
    assert len(match(model, [Paper(title=paper.title) for paper in of_kind(TRIAL, 20, "new")])) >= 18


def test_the_chance_follows_the_score_and_survives_storing(model, match, of_kind):
    stream = of_kind(TRIAL, 5, "new") + of_kind(COMMENT, 5, "newer")
    matches = match(Model.from_bytes(model.to_bytes()), stream, min_score=0)
    assert matches == match(model, stream, min_score=0)
    chances = [found.chance for found in sorted(matches, key=lambda found: found.score)]
    assert chances == sorted(chances)
    assert 0 < chances[0] < 0.01 < 0.1 < chances[-1] < 1


def test_the_ridge_and_its_left_out_fits_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    features, targets, costs = random.normal(size=(12, 5)), random.integers(2, size=12), random.uniform(0.1, 3, 12)
    kernel = features @ features.T

    def expected(rows):
        fitted = KernelRidge(kernel="precomputed").fit(kernel[rows][:, rows] + 1, targets[rows], costs[rows])
        return fitted.dual_coef_

    duals, held_out = fit_ridge(kernel, targets, costs)
    assert duals == pytest.approx(expected(np.arange(12)))
    for row in range(12):
        assert held_out[row] == pytest.approx(np.insert(expected(np.delete(np.arange(12), row)), row, 0))
