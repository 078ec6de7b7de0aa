from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import decode, encode
from streamproc.jobs.grants.events import Grant, GrantLink, LinkDecision
from streamproc.jobs.grants.labels import FundedPaper, funded_papers
from streamproc.jobs.grants.model import GrantModel
from streamproc.jobs.grants.training import train

STRANGER = Paper(id="s", title="Tides of the southern ocean", authors=("Nobody X",), year=2018)


def best(model, papers):
    return [link.grant_id for link in model.link(papers, top=1)]


def confidence(model, paper, grant_id):
    return next(link.confidence for link in model.link([paper], top=99) if link.grant_id == grant_id)


def test_new_papers_find_their_grant_with_or_without_its_holder(model, grants, new_papers):
    links = list(model.link(new_papers))
    assert [link.grant_id for link in links] == [grant.id for grant in grants]
    assert {link.holders for link in links} == {(), *(grant.holders for grant in grants)}
    assert decode(GrantLink, encode(links[0])) == links[0]


def test_a_stranger_is_linked_only_when_the_best_are_asked_for(model):
    assert not list(model.link([STRANGER, Paper(id="bare")]))
    scores = [link.confidence for link in model.link([STRANGER], top=3)]
    assert len(scores) == 3
    assert 0.5 > scores[0] >= scores[1] >= scores[2]


def test_a_cited_number_is_taken_as_given(model, new_papers):
    paper = new_papers[0].model_copy(update={"funding": "NIH R01 CA100007"})
    assert [(link.grant_id, link.confidence, link.basis) for link in model.link([paper])] == [("CA100007", 1, "number")]
    assert [link.grant_id for link in model.link([paper], top=2)] == ["CA100007", "CA100000"]
    assert model.is_funded_by(paper, ["National Cancer Institute"])
    assert not model.is_funded_by(new_papers[0], ["National Cancer Institute"])


@settings(max_examples=10)
@given(st.lists(st.integers(0, 11), max_size=5))
def test_order_and_batch_change_nothing(model, new_papers, places):
    batch = [new_papers[place] for place in places]
    alone = [link.confidence for paper in batch for link in model.link([paper], top=2)]
    assert [link.confidence for link in model.link(batch, top=2)] == pytest.approx(alone, abs=1e-5)


def test_a_stored_model_links_alike(model, new_papers):
    stored = GrantModel.from_bytes(model.to_bytes())
    assert stored.summary == model.summary
    assert best(stored, new_papers) == best(model, new_papers)
    expected = [link.confidence for link in model.link(new_papers, top=3)]
    assert [link.confidence for link in stored.link(new_papers, top=3)] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("length", [0, 3, 500])
def test_a_damaged_model_says_to_train_again(model, length):
    with pytest.raises(UserError, match="grants train"):
        GrantModel.from_bytes(model.to_bytes()[:length])


def test_the_order_of_the_files_changes_nothing(grants, papers):
    assert train(grants, papers[:20]).to_bytes() == train(grants[::-1], papers[19::-1]).to_bytes()


@pytest.mark.parametrize("count", [1, 2, 12])
def test_a_few_papers_give_a_useful_model_that_says_it_is_unsure(grants, papers, new_papers, count):
    model = train(grants, papers[:count])
    assert best(model, new_papers) == [grant.id for grant in grants]
    assert model.summary.precision is None
    assert "more papers" in model.summary.caveat


@pytest.mark.parametrize("fields", [{"title": "tides"}, {"holders": "Xia Nobody"}])
def test_one_bare_grant_is_enough(fields):
    paper = Paper(id="p", title="tides") if "title" in fields else Paper(id="p", authors=("Nobody X",))
    model = GrantModel.from_bytes(train([Grant(id="g", **fields)], [FundedPaper(paper, ("g",))]).to_bytes())
    assert best(model, [STRANGER]) == ["g"]


def test_a_grant_is_found_among_more_than_a_shortlist_holds(grants, papers, new_papers):
    others = [Grant(id=f"A{number}", title="ocean", holders=grants[number % 12].holders) for number in range(600)]
    model = train(grants + others, papers[:48])
    assert best(model, new_papers) == [grant.id for grant in grants]
    assert len({link.grant_id for link in model.link([STRANGER], top=300)}) == 300


def test_confirmations_teach_the_model_new_authors(grants, papers):
    said = [
        LinkDecision(paper=STRANGER.model_copy(update={"id": f"s{copy}"}), grant_id="CA100003", decision="confirm")
        for copy in range(3)
    ]
    model = train(grants, papers[:20], said)
    assert best(model, [STRANGER]) == ["CA100003"]
    assert [link.basis for link in model.link([said[0].paper])] == ["confirmed"]


def test_rejections_lower_confidence_and_are_not_proposed_again(grants, papers, new_papers):
    paper = new_papers[0]
    copies = [FundedPaper(paper.model_copy(update={"id": f"c{copy}"})) for copy in range(5)]
    said = [LinkDecision(paper=copy.paper.id, grant_id="CA100000", decision="reject") for copy in copies]
    before, after = train(grants, papers[:20]), train(grants, papers[:20] + copies, said)
    assert confidence(after, paper, "CA100000") < confidence(before, paper, "CA100000") - 0.1
    assert "CA100000" not in {link.grant_id for link in after.link([copies[0].paper], top=99)}


def test_the_latest_decision_stands(grants, papers):
    said = [
        LinkDecision(paper=STRANGER, grant_id="CA100003", decision=decision, time=datetime(year, 1, 1, tzinfo=UTC))
        for decision, year in (("undo", 2021), ("confirm", 2020))
    ]
    assert not list(train(grants, papers[:5], said).link([STRANGER]))


@pytest.mark.parametrize("row", [{"grants": ["a1", 22]}, {"Grant IDs": "a1; 22"}, {"grant_number": "a1,22,"}])
def test_a_papers_grants_are_read_as_tables_give_them(row):
    assert funded_papers([(STRANGER, row)])[0].grants == ("a1", "22")


def test_training_says_what_is_missing(grants, papers):
    with pytest.raises(UserError, match="grants import"):
        train([], papers)
    with pytest.raises(UserError, match="add a `grants` column"):
        train(grants, funded_papers([(STRANGER, {"funder": "x"})]))
    with pytest.raises(UserError, match="one names 'ZZ9'"):
        train(grants, [FundedPaper(STRANGER, ("ZZ9",))])


def test_a_team_with_a_new_grant_gets_no_sure_link_to_its_old_one(grants, papers, new_papers):
    paper = new_papers[0].model_copy(update={"year": 2022})
    old = [grant.model_copy(update={"end": "2025"}) for grant in grants]
    new = Grant(id="CA200000", title="The next step", holders=grants[0].holders, start="2021-06", end="2026")
    assert [link.grant_id for link in train(old, papers).link([paper])] == ["CA100000"]
    assert "CA100000" not in [link.grant_id for link in train([*old, new], papers).link([paper])]
