from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.errors import UserError
from streamproc.evaluation import replay
from streamproc.evaluation.cuts import Ages
from streamproc.events.paper import Paper
from tests.sites import filler


def stream(count):
    return [paper | {"year": 2012 + 6 * (number % 2)} for number, paper in enumerate(filler(count, seed="stream"))]


@pytest.fixture
def trained(monkeypatch):
    """Every paper that a backtest hands to the training of its first model."""
    papers, train = [], replay.train

    def watched(evidence, background, settings):
        if not papers:
            papers.extend([*evidence.includes, *evidence.excludes, *background.papers])
        return train(evidence, background, settings)

    monkeypatch.setattr(replay, "train", watched)
    return papers


def test_nothing_from_after_the_cut_reaches_the_first_model(laptop, made_up, trained):
    papers = [paper | {"cited_by": ["a later paper"]} for paper in made_up("a")]
    later_include = papers[9]
    misdated_copy = later_include | {"id": "copy", "year": 2012, "doi": "10.1000/a"}
    later_include["doi"] = "10.1000/a"
    undated = made_up("a-undated", includes=2, excludes=3, dated=False)
    laptop.run("review", "import", laptop.file(papers + undated, "a.jsonl"), laptop.file(made_up("b"), "b.jsonl"))
    given = laptop.file([*stream(100), misdated_copy])

    output = laptop.run("backtest", "a", "--before", "2016-07", "--stream", given)

    assert len(trained) == 30 + 50  # the review's own and the stream's, but none of another review's
    assert max(paper.year for paper in trained) == 2015
    assert later_include["title"] not in {paper.title for paper in trained}
    assert not any(paper.cited_by for paper in trained)
    assert "4 includes and 6 excludes could be on either side" in output
    assert "of 51 later or undated papers from the files given" in output


def test_a_backtest_finds_what_a_live_review_would_have_and_lists_the_rest(laptop, made_up, tmp_path):
    odd = {"id": "odd", "year": 2019, "label": 1, "title": "Quite another subject", "abstract": "Nothing in common."}
    papers = [*made_up("a"), odd, {"id": "textless", "doi": "10.1000/t", "year": 2019, "label": 1}]
    earlier = [paper for paper in papers if paper["year"] < 2016]
    later = [paper for paper in papers if paper["year"] >= 2016]
    laptop.run("ingest", laptop.file(paper for paper in stream(600) if paper["year"] < 2016))
    laptop.run("review", "import", laptop.file(earlier, "live.jsonl"), laptop.file(papers, "a.jsonl"))
    sent = {row["paper"]["id"] for row in laptop.rows("score", laptop.file(later), "--review", "live")}

    [row] = laptop.rows("backtest", "a", "--before", "2016", "--plot", tmp_path / "plot.svg")

    missed = {one["missed"] for one in row["missed_papers"]}
    assert missed == {paper["id"] for paper in later if paper["label"]} - sent == {"odd", "textless"}
    assert row["recall"] == 8 / 10
    assert row["excludes_sent"] == len(sent) - 8
    assert row["sent_per_thousand"] is None
    assert "found 8 of 10 includes" in (tmp_path / "plot.svg").read_text()


def test_later_rounds_learn_from_what_was_sent_and_never_from_a_miss(laptop, made_up, monkeypatch):
    learnt, train = [], replay.train
    monkeypatch.setattr(replay, "train", lambda evidence, *rest: learnt.append(evidence) or train(evidence, *rest))
    odd = [paper | {"id": f"odd{n}", "year": 2016 + n} for n, paper in enumerate(made_up("odd", 4, 0))]
    laptop.run("review", "import", laptop.file(made_up("a") + odd, "a.jsonl"))

    [row] = laptop.rows("backtest", "a", "--before", "2016")

    assert {miss["missed"] for miss in row["missed_papers"]} == {paper["id"] for paper in odd}
    assert len(learnt[0].includes) == 12 < len(learnt[-1].includes)
    assert [point["recall_target"] for point in row["curve"]] == [0.8, 0.9, 0.95, 0.98, 0.99]
    assert row["curve"][0]["reading"] <= row["curve"][-1]["reading"]


def test_includes_that_the_model_itself_had_found_are_counted_apart(laptop, made_up):
    papers = made_up("a")
    later = [paper for paper in papers if paper["year"] >= 2016 and paper["label"]]
    laptop.run("review", "import", laptop.file([paper for paper in papers if paper["year"] < 2016], "a.jsonl"))
    laptop.run("ingest", laptop.file({key: paper[key] for key in paper if key != "label"} for paper in later[:5]))
    laptop.run("review", "import", laptop.file(later, "a.jsonl"))

    output = " ".join(laptop.run("backtest", "a", "--before", "2016").split())

    assert "5 of these 8 includes are in the review because its model sent them" in output
    assert "3 of 3 that came another way" in output


def test_papers_that_the_stream_sent_and_people_screened_still_count_as_reading(laptop, made_up):
    papers = made_up("a")
    laptop.run("ingest", laptop.file([*stream(200), *(paper for paper in papers[:20] if paper["year"] >= 2016)]))
    laptop.run("review", "import", laptop.file(papers, "a.jsonl"))

    [row] = laptop.rows("backtest", "a", "--before", "2016")

    assert row["stream"] == 100 + 8
    assert row["sent_per_thousand"] >= 1000 * 8 / 108


def test_a_review_without_dates_is_cut_at_random_and_says_so(laptop, made_up):
    laptop.run("review", "import", laptop.file(made_up("a", dated=False), "a.jsonl"))

    output = laptop.run("backtest", "a")

    assert "at random" in output
    assert "of 8 later includes" in output
    assert "not measured" in output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--before", "2030"], "no include dated 2030-01-01 or later"),
        (["--before", "1990"], "no include before the cut"),
        (["--model", "best"], "model: Input should be"),
    ],
)
def test_a_backtest_that_cannot_run_says_why(laptop, made_up, options, cause):
    laptop.run("review", "import", laptop.file(made_up("a"), "a.jsonl"))
    with pytest.raises(UserError, match=cause):
        laptop.run("backtest", "a", *options)


days = st.dates(date(1990, 1, 1), date(2030, 1, 1))


@given(st.lists(st.tuples(days, st.sampled_from([0, 4, 7, 10])), min_size=1), days)
def test_however_vague_its_date_no_paper_lands_on_the_wrong_side(published, day):
    papers = [Paper(title=str(row), date=str(true)[:known]) for row, (true, known) in enumerate(published)]
    ages = Ages.of(papers)

    for cut in (ages.cut_at(day), chosen := ages.cut_among(np.arange(len(papers)))):
        for (true, known), before, after in zip(published, cut.before, cut.after, strict=True):
            if cut.day:
                assert not (after if true < cut.day else before)
                assert before or after or known < 10
    assert chosen.after.any()
