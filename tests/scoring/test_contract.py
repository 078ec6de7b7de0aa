"""What every kind of model promises."""

import pytest

from streamproc.events.paper import Paper
from streamproc.scoring.model import Model
from streamproc.scoring.training import Background


@pytest.fixture(scope="module", params=["blend", "neighbours", "centroid", "multi-feature", "embeddings"])
def kind(request):
    if request.param == "embeddings":
        pytest.importorskip("onnxruntime", reason="needs the embeddings extra")
    return request.param


@pytest.fixture(scope="module")
def stream(made_up):
    return made_up("falls", 4, "new") + made_up("coral", 4) + made_up("tax", 4)


@pytest.fixture(scope="module")
def background(made_up):
    return Background([Paper(id=p.id, title=p.title) for p in made_up("malaria", 64)])


@pytest.fixture(scope="module")
def model(kind, learn, made_up, background):
    return learn(made_up("falls", 12), model=kind, background=background)


def test_papers_on_the_topic_are_sent_and_no_others(model, match, stream):
    assert [found.paper for found in match(model, stream)] == [0, 1, 2, 3]


def test_papers_without_an_abstract_are_sent_too(model, match, stream):
    assert [found.paper for found in match(model, [Paper(title=p.title) for p in stream])] == [0, 1, 2, 3]


def test_a_paper_with_no_words_is_scored_but_not_sent(model, scores):
    assert all(0 <= score < model.threshold for score in scores(model, [Paper(doi="10.1000/1"), Paper(title="Of 12")]))


def test_scores_do_not_depend_on_the_batch(model, scores, stream):
    together = scores(model, stream)
    assert all(0 <= score <= 1 for score in together)
    assert scores(model, stream[::-1])[::-1] == pytest.approx(together, abs=1e-6)
    assert [scores(model, [paper])[0] for paper in stream] == pytest.approx(together, abs=1e-6)


def test_no_shortcut_drops_a_pair_that_passes(model, match, scores, stream):
    papers = stream + [Paper(title=f"{a.title[:9]} {b.title}") for a, b in zip(stream[:4], stream[4:], strict=False)]
    every = scores(model, papers)
    for least in every:
        found = [m.paper for m in match(model, papers, min_score=least - 1e-6, reasons=False)]
        assert found == [row for row, score in enumerate(every) if score >= least - 1e-6]


def test_year_ids_and_unshared_fields_are_no_evidence(model, scores, stream):
    more = {"year": 1999, "pmid": "7", "authors": ("Nobody, A",), "journal": "Elsewhere", "topics": ("Other",)}
    assert scores(model, [paper.model_copy(update=more) for paper in stream]) == scores(model, stream)


def test_a_stored_model_is_the_same_model(model, match, stream):
    stored = Model.from_bytes(model.to_bytes())
    assert match(stored, stream, min_score=0) == match(model, stream, min_score=0)
    assert (stored.threshold, stored.outlook, stored.to_bytes()) == (model.threshold, model.outlook, model.to_bytes())


def test_the_order_of_the_evidence_changes_nothing(model, kind, learn, made_up, background):
    again = learn(made_up("falls", 12)[::-1], model=kind, background=Background(background.papers[::-1]))
    assert again.to_bytes() == model.to_bytes()


def test_reasons_name_the_nearest_includes_and_the_papers_own_words(model, match, made_up):
    twin = made_up("falls", 12)[7]
    reasons = match(model, [twin.model_copy(update={"id": "twin"})])[0].reasons
    first, second, third = reasons["nearest"]
    assert (first["id"], first["title"]) == (twin.id, twin.title)
    assert 1 >= first["similarity"] > second["similarity"] >= third["similarity"] > 0
    assert len(set(reasons["terms"])) == 5
    assert set(reasons["terms"]) <= set(f"{twin.title} {twin.abstract}".split())


def test_a_higher_target_lowers_the_threshold(kind, learn, made_up, background):
    models = [learn(made_up("falls", 5), model=kind, background=background, recall_target=t) for t in (0.5, 0.9, 0.99)]
    assert models[0].threshold > models[1].threshold > models[2].threshold


@pytest.mark.parametrize("includes", [0, 1, 2, 5])
def test_a_young_review_works_and_says_that_recall_is_unknown(
    kind, includes, learn, match, made_up, stream, background
):
    question = {"title": "Exercise against falls in older people", "criteria": "Balance, gait, strength or mobility"}
    model = learn(made_up("falls", includes), model=kind, background=background, **question)
    assert [found.paper for found in match(model, [Paper(title=p.title) for p in stream[4:]] + stream[:4])] == [
        8,
        9,
        10,
        11,
    ]
    assert model.outlook.recall is None
    assert "ecall cannot be told" in model.outlook.caveat


def test_there_is_no_model_without_a_word_to_learn_from(kind, learn, made_up):
    assert learn([Paper(doi="10.1000/1"), Paper(title="The 2")], excludes=made_up("tax", 3), model=kind) is None
