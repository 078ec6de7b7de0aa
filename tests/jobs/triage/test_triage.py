"""All papers here are made up."""

import random
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit, logit
from scipy.stats import beta, norm
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import precision_recall_curve
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import InvalidEventError, decode, encode, validate
from streamproc.jobs.triage import thresholds
from streamproc.jobs.triage.classifiers import fit
from streamproc.jobs.triage.events import Correction, LabelledPaper, Recipe, TriagedPaper, TriageSettings, labels_in
from streamproc.jobs.triage.model import TriageModel
from streamproc.jobs.triage.report import group_rows, trial_rows
from streamproc.jobs.triage.training import train
from streamproc.learning.thresholds import precision_at_recall

TOPICS = {
    "Heart": ["cardiac", "angina", "coronary", "ventricle", "statin", "infarction"],
    "Airways": ["asthma", "inhaler", "bronchial", "wheeze", "spirometry", "pulmonary"],
    "Eyes": ["retina", "glaucoma", "cornea", "cataract", "macular", "vision"],
    "": ["policy", "budget", "survey", "staffing", "training", "audit"],
}
FILLER = ["trial", "patients", "outcome", "random", "cohort", "hospital", "weeks", "placebo", "safety", "dose"]
QUICK = TriageSettings(folds=2, grid={"algorithm": "svm"})


def made_up(group, count, seed=0):
    draw = random.Random(f"{group}{seed}").choices
    return [
        LabelledPaper(
            paper=Paper(
                id=f"{group}{seed}-{n}",
                title=" ".join(draw(TOPICS[group], k=2)),
                abstract=" ".join(draw(TOPICS[group], k=4) + draw(FILLER, k=8)),
            ),
            labels=group,
        )
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def labelled():
    return made_up("Heart", 150) + made_up("Airways", 150) + made_up("Eyes", 6) + made_up("", 40)


@pytest.fixture(scope="module")
def model(labelled):
    return train(labelled)


def actions(model, paper):
    return {pair["group"]: pair["action"] for pair in model.score([paper]).pairs()}


def test_a_clear_paper_is_kept_by_its_group_and_a_small_group_only_considers(model):
    paper = Paper(title="Angina, coronary infarction", abstract=" ".join(TOPICS["Heart"]))
    assert actions(model, paper) == {"Heart": "keep", "Airways": "discard", "Eyes": "consider"}
    notes = {row["group"]: row["note"] for row in group_rows(model.report)}
    assert "too small" in notes["Eyes"]
    assert notes["Heart"] == ""


@pytest.mark.parametrize(
    "paper",
    [
        Paper(doi="10.1000/x"),
        Paper(title="心肌梗死 statin"),
        Paper(id="1", title="of the"),
        Paper(title="Infarctus du myocarde", abstract="Les patients reçoivent une dose de placebo dans notre hôpital."),
        Paper(title="[Coronary trial]", abstract="Patienten mit Asthma erhielten über zwei Wochen Placebo im Spital."),
    ],
)
def test_a_paper_that_the_model_cannot_read_is_never_discarded(model, paper):
    assert set(actions(model, paper).values()) == {"consider"}


def test_each_group_gets_its_best_trial(model):
    for group in model.groups:
        trials = [row for row in trial_rows(model.report) if row["group"] == group]
        assert [row["precision"] for row in trials if row["chosen"]] == [max(row["precision"] for row in trials)]


def test_a_stored_model_gives_the_same_verdicts(model):
    papers = [record.paper for record in made_up("Heart", 5, seed=1)]
    events = list(model.score(papers).events())
    assert list(TriageModel.from_bytes(model.to_bytes()).score(papers).events()) == events
    assert decode(TriagedPaper, encode(events[0])) == events[0]
    assert next(model.score(papers).table())["Airways action"] == "discard"
    assert list(model.score([]).pairs()) == []
    with pytest.raises(UserError, match="triage train"):
        TriageModel.from_bytes(model.to_bytes()[:-99])


@given(st.lists(st.tuples(st.text(), st.sampled_from(["", "asthma dose", "angina"])), min_size=1, max_size=4))
def test_the_batch_changes_no_score(model, texts):
    papers = [Paper(id="x", title=title, abstract=abstract) for title, abstract in texts]
    assert np.array_equal(model.score(papers).scores, np.vstack([model.score([paper]).scores for paper in papers]))


def test_order_and_repeats_change_nothing_and_progress_ends_complete(labelled):
    steps = []
    again = train(labelled[::-1] + labelled[:50], settings=QUICK, on_progress=lambda *step: steps.append(step))
    assert again.id == train(labelled, settings=QUICK).id
    assert steps[-1] == (len(steps), len(steps))


def test_corrections_teach_the_next_model_unless_undone(labelled):
    papers = [Paper(id=str(n), title=f"Stent restenosis {word}", abstract="stent") for n, word in enumerate(FILLER)]
    said = [Correction(paper=paper, group="heart", action="keep") for paper in papers]
    undone = [one.model_copy(update={"action": "undo"}) for one in said]
    unknown = Correction(paper="nowhere", group="Heart", action="keep")
    before, after = train(labelled, said + undone, QUICK), train(labelled, [*said, unknown], QUICK)
    heart = after.groups.index("Heart")
    assert before.score(papers).scores[0, heart] < 0.5 < after.score(papers).scores[0, heart]
    assert (after.report.corrections, after.report.corrections_without_text) == (10, 1)


def test_two_papers_train_and_everything_is_considered():
    papers = [Paper(title="angina trial"), Paper(title="asthma trial")]
    model = train([LabelledPaper(paper=papers[0], labels="Heart"), LabelledPaper(paper=papers[1])])
    assert actions(model, papers[0]) == {"Heart": "consider"}


def test_what_cannot_be_learnt_from_says_what_to_do(labelled):
    with pytest.raises(UserError, match="`labels` column"):
        train(made_up("", 5))
    with pytest.raises(UserError, match="`title`"):
        train([])
    with pytest.raises(UserError, match="spell it"):
        train(labelled, settings=TriageSettings(group_min_recall={"Hart": 0.9}))


@pytest.mark.parametrize("cell", ["A;B", "A | b", "A, B", "['A', 'B']", '["A","B"]', "[A, B]", ["A", "B"]])
def test_labels_are_read_however_they_are_listed(cell):
    labels = [labels_in({"Review Groups": cell}), ["B", "Pain, Palliative Care"]]
    records = [LabelledPaper(paper=Paper(title=f"trial {n}"), labels=own) for n, own in enumerate(labels)]
    assert train(records, settings=QUICK).groups == ["A", "B", "Pain, Palliative Care"]


def test_a_grid_comes_from_toml_and_a_misspelt_key_is_named():
    toml = '[[grid]]\nalgorithm = ["svm", "ridge"]\ncost = [0.1, 1]\n[[grid]]\nalgorithm = "logistic"'
    assert len(validate(TriageSettings, tomllib.loads(toml)).recipes()) == 5
    with pytest.raises(InvalidEventError, match="cots"):
        validate(TriageSettings, {"grid": {"cots": 1}})


@pytest.mark.parametrize(
    ("algorithm", "peer"),
    [
        ("svm", LinearSVC(C=0.5, fit_intercept=False)),
        ("logistic", LogisticRegression(alpha=2, fit_intercept=False)),
        ("ridge", Ridge(alpha=1, fit_intercept=False)),
    ],
)
def test_classifiers_agree_with_scikit_learn(algorithm, peer):
    vectors = normalize(np.random.default_rng(0).normal(size=(300, 20))).astype(np.float32)
    labels = np.where(vectors[:, 0] + vectors[:, 1] > 0.2, 1, -1).astype(np.int8)
    recipe = Recipe(algorithm=algorithm, cost=0.5, balance=0, scaling=0)
    ours = fit(csr_array(vectors), labels[:, None], [recipe], 0)
    theirs = peer.fit(np.c_[vectors, np.ones(300)], labels).coef_.ravel()
    assert np.linalg.norm(np.r_[ours.weights.ravel(), ours.intercepts] - theirs) < 0.1 * np.linalg.norm(theirs)


@given(st.integers(0, 999), st.floats(0.05, 1))
def test_precision_at_recall_agrees_with_scikit_learn(seed, recall):
    draw = np.random.default_rng(seed)
    belongs = np.r_[True, draw.random(60) < 0.3]
    scores = (belongs + draw.normal(size=61)).round(1)
    precisions, recalls, _ = precision_recall_curve(belongs, scores)
    assert precision_at_recall(scores, belongs, recall) == precisions[recalls >= recall - 1e-11][-1]


def test_thresholds_allow_for_sampling_error():
    draw, belongs = np.random.default_rng(0), np.arange(4_000) < 500
    scores = expit(3 * belongs + draw.normal(size=4_000))
    chosen = thresholds.choose(scores, belongs, TriageSettings(confidence=0.9))
    kept = belongs[scores >= chosen.keep_from]
    assert beta.ppf(0.1, kept.sum(), (~kept).sum() + 1) >= 0.95
    assert 0.99 < chosen.discard_recall < 1


def test_a_group_too_small_for_the_binomial_bound_still_meets_its_recall_on_average():
    draw, belongs = np.random.default_rng(0), np.arange(150) < 90
    cuts = [
        thresholds.choose(expit(draw.normal(size=150)), belongs, TriageSettings()).discard_below for _ in range(200)
    ]
    assert 0.002 < norm.cdf(logit(cuts)).mean() < 0.01


def test_a_group_that_holds_every_labelled_paper_keeps_and_discards_nothing():
    model = train(made_up("Heart", 150), settings=QUICK)
    assert actions(model, made_up("Eyes", 1)[0].paper) == {"Heart": "consider"}
    assert "add papers that are not" in model.report.groups[0].note
