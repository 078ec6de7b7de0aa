"""The compiled paths against the same formulas in scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from streamproc.events.paper import Paper
from streamproc.scoring import svm
from streamproc.scoring.background import stand_ins
from streamproc.scoring.postings import Postings
from streamproc.scoring.stack import Stack
from streamproc.text.stop_words import STOP_WORDS
from streamproc.text.vectors import TextOptions, Vectors, vectorise

PLAIN_WORDS = {"word_forms": "words", "numbers": "keep"}


@pytest.fixture(scope="module")
def oracle(made_up):
    """The papers' products with each include, and the papers' vectors by term.

    The topic is one that no stand-in is near, so all of them count for the Idf.
    """

    def made_foreign(paper):
        return Paper(id=paper.id, title=paper.title.replace(" ", "q ") + "q", abstract=paper.abstract)

    includes = [made_foreign(paper) for paper in made_up("coral", 20)]
    papers = [made_foreign(paper) for paper in made_up("coral", 20, "new")] + made_up("tax", 9) + stand_ins()[:100]
    groups = [[f"{p.title} " * 3 + p.abstract for p in group] for group in (includes, papers, stand_ins())]
    counter = TfidfVectorizer(use_idf=False, sublinear_tf=True, stop_words=sorted(STOP_WORDS))
    counter.fit([text for group in groups for text in group])
    rows, vectors, background = (csr_array(counter.transform(group)) for group in groups)
    idf = 1 + np.log((background.shape[0] + 1) / ((background > 0).sum(axis=0) + 1))
    table = normalize(rows * idf) * idf
    table /= (table * rows).sum(axis=1).mean()
    terms = vectorise([("", word) for word in counter.get_feature_names_out()], TextOptions(False, True, "words")).terms
    return includes, papers, (vectors @ table.T).toarray(), vectors, terms


def score_of(level, model):
    return expit(2 * (level * model.formula.gain - 1.5))


@pytest.mark.parametrize(("kind", "k"), [("neighbours", 5), ("centroid", 20)])
def test_the_mean_of_the_nearest_agrees(kind, k, oracle, learn, scores):
    includes, papers, products, _, _ = oracle
    model = learn(includes, model=kind, **PLAIN_WORDS)
    level = (np.sort(products)[:, -k:].mean(axis=1) - model.formula.nearest_centre) / model.formula.nearest_unit
    assert scores(model, papers) == pytest.approx(score_of(level, model), abs=1e-4)


def test_the_blend_agrees(oracle, learn, scores):
    includes, papers, products, vectors, terms = oracle
    model = learn(includes, **PLAIN_WORDS)
    weights, formula = dict(zip(model.weights.terms, model.weights.values, strict=True)), model.formula
    first = (vectors @ [weights.get(term, 0) for term in terms] - formula.first_centre) / formula.first_unit
    second = (np.sort(products)[:, -2:].mean(axis=1) - formula.nearest_centre) / formula.nearest_unit
    level = 0.8 * first + 0.2 * np.minimum(second, first + 0.4)
    assert scores(model, papers) == pytest.approx(score_of(level, model), abs=1e-4)


def test_the_solver_agrees_with_liblinear():
    random = np.random.default_rng(0)
    matrix = random_array((80, 30), density=0.3, format="csr", dtype=np.float32, rng=random)
    labels, costs, scales = random.choice([-1, 1], 80), random.uniform(0.1, 1, 80), random.uniform(0.5, 2, 30)
    expected = LinearSVC(tol=1e-8).fit(matrix.toarray() * np.sqrt(scales), labels, sample_weight=costs).coef_[0]
    assert svm.fit(matrix, labels, [costs], scales, epochs=500)[0] == pytest.approx(
        expected * np.sqrt(scales), abs=1e-4
    )


@given(st.integers(0, 10_000), st.integers(1, 40), st.floats(0.02, 1), st.sampled_from([2**32, 500]))
def test_an_inverted_index_multiplies_as_scipy_does(seed, width, density, hash_range):
    random = np.random.default_rng(seed)
    terms = (2**32 - 1 - random.choice(hash_range, 60, replace=False)).astype(np.uint32)
    table = random_array((width, 60), density=density, format="csr", dtype=np.float32, rng=random).tocoo()
    papers = random_array((9, 60), density=0.2, format="csr", dtype=np.float32, rng=random)
    vectors = Vectors(papers.indptr.astype(np.int64), terms[papers.indices], papers.data)
    expected = (papers @ table.T).toarray()
    sparse, filled = (Postings.build(width, terms[table.col], table.row, table.data, fill=f) for f in (False, True))

    assert Stack([filled]).multiply(vectors) == pytest.approx(expected, abs=1e-4)
    best, _ = Stack([filled, sparse]).nearest(vectors, np.arange(9), 3, np.arange(9) % 2)
    assert best == pytest.approx(-np.sort(-np.pad(expected, ((0, 0), (0, 3))))[:, :3], abs=1e-4)
