import sys

import numpy as np
import pytest

from benchmarks.grants import load
from streamproc.errors import UserError
from streamproc.jobs.grants.encoders import Transformer
from streamproc.jobs.grants.evaluation import above_threshold, evaluate, split
from streamproc.jobs.grants.labels import FundedPaper
from streamproc.jobs.grants.training import train

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_the_test_papers_are_the_latest(grants, papers):
    earlier, later = split(grants, papers[::-1])
    assert [known.paper.id for known in (*earlier, *later)] == [funded.paper.id for funded in papers]
    assert len(earlier) == 84


def test_figures_are_broken_down_by_columns_of_papers_and_of_grants(grants, papers):
    evaluation = evaluate(grants, papers[:40], by=["grant_age", "country", "Scheme"])
    assert {(row.by, row.group): row.papers for row in evaluation.figures if row.method == "supervised"} == {
        ("", "all"): 12,
        ("grant_age", "0 to 2 years"): 12,
        ("country", "A"): 6,
        ("country", "B"): 6,
        ("Scheme", "centre"): 4,
        ("Scheme", "fellowship"): 8,
    }
    assert [check.orphan_share for check in evaluation.above_threshold] == [0, 0.25]


def test_funding_text_does_not_give_the_answer_away(grants, papers):
    wrongly = [FundedPaper(funded.paper, (grants[(at + 5) % 12].id,)) for at, funded in enumerate(papers[28:40], 28)]
    cited = [FundedPaper(one.paper.model_copy(update={"funding": one.grants[0]}), one.grants) for one in wrongly]
    assert {row.matching_at_1 for row in evaluate(grants, papers[:28] + cited).figures} == {0}


def test_evaluation_says_what_is_missing(grants, papers, monkeypatch):
    with pytest.raises(UserError, match=r"column 'sex': choose from .*scheme"):
        evaluate(grants, papers, by=["sex"])
    with pytest.raises(UserError, match="add more papers"):
        evaluate(grants, papers[:1])
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(UserError, match=r"pip install '\.\[transformers\]'"):
        evaluate(grants, papers, encoder=SMALL_ENCODER)


def test_fine_tuning_draws_papers_to_their_grants(grants, papers):
    pytest.importorskip("sentence_transformers")
    try:
        encoder = Transformer(SMALL_ENCODER, tokens=12)
    except UserError as error:
        pytest.skip(str(error))
    own = [funded.paper for funded in papers[:12]]

    def margin():
        cosines = encoder.embed(own) @ encoder.embed(grants).T
        return np.diag(cosines).mean() - cosines.mean()

    frozen = margin()
    encoder.fine_tune(list(zip(own, grants, strict=True)) * 4, seed=0)
    assert margin() > frozen


def test_real_links_keep_their_precision_in_the_years_when_teams_moved_to_new_grants(shared):
    grants, papers = load(shared / "data" / "grants")
    earlier, later = split(grants, split(grants, papers)[0])
    assert above_threshold(train(grants, earlier), later).precision >= 0.95


def test_real_grants_are_linked_far_better_than_by_the_baselines(shared):
    evaluation = evaluate(*load(shared / "data" / "grants"), by=())
    _, holders_first, supervised = evaluation.figures
    assert supervised.matching_at_1 > holders_first.matching_at_1 + 0.08
    assert supervised.auc_nearest >= 0.96
    assert all(check.precision >= 0.93 for check in evaluation.above_threshold)
