import pandas as pd
import pytest

from streamproc.library import Home, Recommender, UserError, backtest, dedupe, rank, read, simulate, stopping_test
from tests.evaluation.conftest import made_up_review
from tests.sites import FALLS, JANUARY


def test_lists_and_data_frames_get_the_scores_that_the_commands_give(laptop):
    laptop.run("ingest", JANUARY)
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    history, stream = pd.DataFrame(read(FALLS)), read(JANUARY)

    recommender = Recommender(background=stream)
    recommender.add_review("falls", history[history.label == 1], history[history.label == 0])
    found = recommender.recommend(pd.read_csv(JANUARY).rename(columns=str.title))

    assert found == recommender.recommend(stream)
    expected = {paper: offer["score"] for paper, offer in laptop.queue("falls").items()}
    assert {pair["paper_id"]: pair["score"] for pair in found} == pytest.approx(expected)
    assert {pair["paper_id"]: pair["score"] for pair in recommender.score(stream)} == pytest.approx(expected)


@pytest.mark.parametrize("typed", [lambda table: table, pd.DataFrame.convert_dtypes])
def test_gaps_and_numbers_in_a_table_are_read_as_people_mean_them(typed):
    table = pd.DataFrame(
        {
            "title": ["A trial of tai chi", "Glaciers", "A trial of Tai Chi."],
            "pmid": [11, None, 11],
            "authors": ["Okafor, A; Lind, P", None, None],
            "date": pd.to_datetime(["2020-01-02", None, None]),
        }
    )
    assert dedupe(typed(table)) == [0, 1, 0]


def test_ranking_puts_papers_like_the_include_first():
    order = rank(read(JANUARY), {0: True, 16: False})
    assert sorted(order) == [*range(1, 16), 17, 18, 19]
    assert set(order[:3]) <= {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dedupe("papers.ris"), "`read` makes one of a file"),
        (lambda: dedupe(["A title"]), "Paper 0 is a str"),
        (lambda: dedupe([{"title": "T"}, {"year": 2020}]), "Paper 1: a paper needs"),
        (lambda: Recommender().add_review("r"), "needs a title"),
        (lambda: Recommender().add_review("r", title="T", recall=0.9), "recall"),
        (lambda: rank([{"title": "T"}], {1: True}), "from 0 to 0"),
        (lambda: rank([{"title": "T"}], ["perhaps"]), "Paper 0: .* is not a decision"),
        (lambda: dedupe(pd.DataFrame([["T", "U"]], columns=["title", "title"])), "the same name"),
    ],
)
def test_a_mistake_says_what_to_do(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_a_review_is_not_offered_what_it_has_screened_under_any_id():
    history = read(FALLS)
    recommender = Recommender()
    recommender.add_review("falls", history[:6], history[6:])
    copies = [paper | {"id": f"again-{row}"} for row, paper in enumerate(history)]
    assert [pair["paper_id"] for pair in recommender.recommend(copies + read(JANUARY)[:1])] == ["j1"]
    assert [pair["row"] for pair in recommender.score(copies, min_score=0)] == list(range(8))


def test_columns_may_have_the_names_that_a_file_may():
    recommender, table = Recommender(), pd.read_csv(JANUARY)
    recommender.add_review("falls", read(FALLS)[:6])
    zotero = table.rename(columns={"title": "Article Title", "abstract": "Abstract Note"}).assign(year="n.d.")
    assert recommender.recommend(zotero) == recommender.recommend(table) != []
    with pytest.warns(UserWarning, match="1 of the papers have no title"):
        recommender.recommend([{"doi": "10.1000/a", "Heading": "Falls"}])


@pytest.mark.parametrize(
    "labels",
    [
        {0: "Include", 16: "exclude", 3: "maybe", 4: None},
        pd.Series({0: 1, 16: 0}).reindex(range(20)).set_axis(range(100, 120)),
        pd.Series({0: "1", 16: "0"}, dtype="string").reindex(range(20)).to_dict(),
    ],
)
def test_labels_mean_the_same_however_they_are_held(labels):
    assert rank(read(JANUARY), labels) == rank(read(JANUARY), {0: True, 16: False})


def test_a_home_gives_what_the_commands_show_and_sees_later_changes(laptop):
    laptop.run("ingest", JANUARY)
    laptop.run("review", "add", "falls", "--decisions", FALLS)
    history = pd.DataFrame(read(FALLS))
    outlook = Recommender(read(JANUARY)).add_review("falls", history[history.label == 1], history[history.label == 0])

    with Home(laptop.settings.home) as home:
        assert home.reviews() == ["falls"]
        assert home.review("falls")["outlook"]["threshold"] == pytest.approx(outlook.threshold)
        waiting = home.papers("falls", "awaiting")
        assert [paper["id"] for paper in waiting] == list(laptop.queue("falls"))
        laptop.run("decide", "falls", waiting[0]["id"], "include")
        assert home.review("falls")["counts"]["included"] == 1
        assert next(p["label"] for p in home.papers("falls") if p["id"] == waiting[0]["id"]) == 1
        assert all(paper["score"] < paper["threshold"] for paper in home.near_misses("falls"))
        for call in (lambda: home.papers("falls", "best"), lambda: home.papers("trips")):
            with pytest.raises(UserError, match="There is no"):
                call()


def test_a_mistyped_home_is_not_created(tmp_path):
    with pytest.raises(UserError, match="no home"):
        Home(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_the_backtest_and_the_simulation_agree_with_the_commands(laptop):
    papers = made_up_review("a")
    file, labels = laptop.file(papers, "a.jsonl"), [paper["label"] for paper in papers]
    laptop.run("review", "import", file)

    [expected] = laptop.rows("backtest", "a", "--before", "2016")
    with Home(laptop.settings.home) as home:
        assert home.backtest("a", before=2016) == expected
    assert backtest(papers[:20], papers[20:], before="2016")["curve"] == expected["curve"]
    order = [papers[row]["id"] for row in simulate(papers, labels)["order"]]
    assert order == [row["id"] for row in laptop.rows("simulate", file)]


def test_the_stopping_test_takes_labels_in_any_form_and_refuses_a_gap():
    labels = ["include"] * 40 + [0] * 800
    assert stopping_test(labels, pool=1000)["may_stop"]
    assert stopping_test(labels[:100], pool=1000)["excludes_needed"] > 0
    with pytest.raises(UserError, match="Paper 1 is neither"):
        stopping_test([1, None], pool=10)
