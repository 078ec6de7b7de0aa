"""Runs of records. Those written here are made up."""

import tracemalloc

import pytest

from benchmarks.damage import KINDS, damaged
from benchmarks.duplicates import accuracy, read, run_streamproc
from streamproc.events.paper import Paper
from streamproc.identity.clusters import Deduplicator
from streamproc.identity.fingerprint import BLOCK_LIMIT, Fingerprint, identifier_handles
from streamproc.identity.matching import resolve

WORK = {"title": "Early walking after hip fracture in older adults", "authors": ("de Vries, A.",), "year": 2019}


def matches(papers, window=None):
    deduplicator = Deduplicator(window)
    return [deduplicator.add(paper).same for paper in papers]


def test_a_sparse_copy_does_not_join_an_abstract_to_its_article():
    papers = [Paper(**WORK), Paper(**WORK, volume="3", pages="S4"), Paper(**WORK, volume="12", pages="20-29")]
    assert matches(papers) == [None, 0, None]


@pytest.mark.parametrize("other", ["Aspirin for stroke in women", "Copper in rats"])
def test_a_doi_alone_does_not_join_the_abstracts_of_a_supplement(other):
    titles = ["", "Aspirin for stroke in men", other]
    assert matches(Paper(doi="10.1000/supplement", title=title) for title in titles) == [None, 0, None]


def test_repeats_are_found_among_more_namesakes_than_a_block_holds():
    count = 5 * BLOCK_LIMIT
    papers = [Paper(id="1", title="Editorial", volume=str(volume + 1)) for volume in range(count)]
    assert matches(papers * 2) == [None] * count + list(range(count))


@pytest.mark.parametrize(
    ("place", "copy"),
    [
        (lambda n: {"year": 2019, "volume": "3", "pages": str(10 * n + 10)}, {"authors": ()}),
        (lambda n: {"year": 2019, "volume": "3", "issue": str(n + 1), "pages": "2-9"}, {"pages": ""}),
        (lambda n: {"year": 1900 + 2 * n, "volume": str(n + 1), "pages": "2-9"}, {"volume": "", "pages": ""}),
    ],
)
def test_copies_are_found_among_more_namesakes_than_a_block_holds(place, copy):
    count = 3 * BLOCK_LIMIT
    column = [WORK | {"journal": "Bone Care"} | place(n) for n in range(count)]
    papers = [Paper(**fields) for fields in column] + [Paper(**fields | copy) for fields in column]
    assert matches(papers) == [None] * count + list(range(count))


def test_a_copy_without_a_number_does_not_join_two_trials():
    numbers = [{"nct": "NCT09000001"}, {}, {"nct": "NCT09000002"}]
    assert matches(Paper(id="1", identifiers=number, **WORK) for number in numbers) == [None, 0, None]


def test_generic_titles_share_no_handle():
    handles = [handle for row in range(100) for handle in Fingerprint(Paper(id=str(row), title="Editorial")).handles]
    assert len(set(handles)) == len(handles)


def test_a_window_forgets_the_oldest_record():
    assert matches((Paper(pmid=pmid) for pmid in "122131"), window=2) == [None, None, 1, 0, None, None]


def test_a_window_keeps_no_abstracts():
    deduplicator = Deduplicator(window=100)
    tracemalloc.start()
    for row in range(2000):
        deduplicator.add(Paper(id=str(row), title=f"Trial {row}", abstract=f"{row:050000}"))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_000_000


def test_stored_handles_keep_their_values():
    paper = Paper(id="1", doi="10.1000/a", pmid="7", pages="20-29", **WORK)
    assert Fingerprint(paper).handles == (
        8659926172975635953,
        8129139510699003440,
        5595557224503732390,
        5671564973207830690,
        663511994329614485,
        4074147094434322729,
        7588740996765820247,
        6609107040208932496,
        1603984778370138280,
        2484670816528826553,
    )


def test_a_notice_finds_a_paper_by_either_identifier():
    handles = identifier_handles(doi="10.1000/A", pmid="7")
    assert len(handles) == 2
    assert set(handles) < set(Fingerprint(Paper(id="doi:10.1000/a", pmid="7", **WORK)).handles)
    assert identifier_handles() == ()


def test_comparing_with_every_known_paper_finds_no_more_than_handles_do(shared):
    papers = [Paper(**record) for record in read(shared / "data/duplicates/stroke.jsonl.gz")[:200]]
    known, found = [], []
    for ordinal, new in enumerate(map(Fingerprint, papers)):
        same = resolve(new, known).same
        found.append(same)
        known.append((ordinal if same is None else same, new))
    assert found == matches(papers)


@pytest.mark.parametrize("step", [1, -1])
def test_labelled_searches_have_no_false_merge_and_few_misses(shared, step):
    sets = [read(path)[::step] for path in sorted((shared / "data/duplicates").glob("*.jsonl.gz"))]
    sensitivities, false_merges = zip(*(accuracy(s, run_streamproc(s).clusters) for s in sets), strict=True)
    assert not any(false_merges)
    assert sum(sensitivities) / len(sets) >= 0.96


@pytest.mark.parametrize("kind", KINDS)
def test_most_damaged_copies_are_still_found(shared, kind):
    records = damaged(read(shared / "data/duplicates/stroke.jsonl.gz"), kind)
    sensitivity, false_merges = accuracy(records, run_streamproc(records).clusters)
    assert sensitivity >= (0.94 if kind == "online first" else 0.98)
    assert false_merges <= (kind == "no pages")  # a thesis and its entry in Dissertation Abstracts, labelled as two
