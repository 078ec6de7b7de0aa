"""Pairs of records. All of them are made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.events.paper import Paper
from streamproc.identity.clusters import Deduplicator
from streamproc.identity.matching import fuller

TITLE = "Early walking after hip fracture in older adults with anaemia"
ABSTRACT = "We assigned 240 patients on six wards to walk on the first or the third day, and followed them for a year."
OTHER_ABSTRACT = "Rats were fed copper for twelve weeks, after which their livers were weighed, stained and then read."
ARTICLE = {
    "title": TITLE,
    "authors": ("de Vries, Anna", "Müller, Jörg"),
    "year": 2019,
    "journal": "Journal of Bone Care",
    "volume": "12",
    "issue": "3",
    "pages": "1201-1209",
}
UNPLACED = ARTICLE | {"volume": "", "issue": "", "pages": ""}
SUPPLEMENT = ARTICLE | {"doi": "10.1000/supplement", "pages": "S12"}
BOOK = {"title": "A handbook of hip fracture care", "authors": ("de Vries, Anna",), "year": 2019}
TRIAL = {"title": TITLE, "abstract": ABSTRACT, "authors": ("Marsh Hospital",), "year": 2019}
GERMAN = "Frühes Gehen nach Hüftfraktur bei älteren Menschen"
ONLINE = ARTICLE | {"pages": "1-9", "issue": "1"}
CHINESE = {"title": "针灸治疗脑卒中后认知障碍的临床观察"}

SAME = {
    "case, markup and punctuation": (ARTICLE, ARTICLE | {"title": f"<i>{TITLE.upper()}</i>."}),
    "a database's notes": (ARTICLE, ARTICLE | {"title": f"[{TITLE}]. [Review] [88 refs] [German]"}),
    "American spelling": (UNPLACED, UNPLACED | {"title": TITLE.replace("anaemia", "anemia")}),
    "a slip at the start": (UNPLACED, UNPLACED | {"title": TITLE.replace("walking", "walkng")}),
    "MEDLINE's style": (
        ARTICLE,
        ARTICLE | {"authors": ("de Vries A", "Muller J"), "journal": "J Bone Care", "pages": "1201-9"},
    ),
    "swapped names": (UNPLACED, UNPLACED | {"authors": ("Anna, de Vries",)}),
    "a subtitle": (ARTICLE, ARTICLE | {"title": f"{TITLE}: a randomised trial"}),
    "a translated title": (ARTICLE, ARTICLE | {"title": "Frühes Gehen nach Hüftfraktur"}),
    "online before print": (ARTICLE, UNPLACED | {"year": 2018}),
    "an article number": (ARTICLE | {"pages": "1-9"}, ARTICLE | {"pages": "e104233"}),
    "fields slipped to the right": (ARTICLE, ARTICLE | {"volume": "", "issue": "12", "pages": "3"}),
    "an abstract that comes later": ({"title": TITLE, "pmid": "7"}, {"title": TITLE, "pmid": "7", "abstract": "A."}),
    "an id alone": ({"id": "x"}, ARTICLE | {"id": "x"}),
    "a DOI alone": ({"doi": "https://doi.org/10.1000/A."}, ARTICLE | {"doi": "10.1000/a"}),
    "a derived id alone": ({"id": "pmid:7"}, ARTICLE | {"pmid": "7"}),
    "another database's id alone": ({"identifiers": {"wos": "1"}}, ARTICLE | {"identifiers": {"wos": "1"}}),
    "one id, and a subtitle": ({"id": "1", "title": TITLE}, {"id": "1", "title": f"{TITLE}: a trial"}),
    "one id, and a title cut short": ({"id": "1", "title": TITLE}, {"id": "1", "title": TITLE[:-11]}),
    "an exact repeat": ({"id": "1", "title": "Editorial"}, {"id": "1", "title": "Editorial"}),
    "one editorial": (ARTICLE | {"title": "Editorial"}, ARTICLE | {"title": "EDITORIAL."}),
    "a Chinese title with its authors": (UNPLACED | CHINESE, ARTICLE | CHINESE),
    **{
        f"pages given as {pages}": (ARTICLE, ARTICLE | {"pages": pages}) for pages in ("t-9", "Suppl-09", "1,201-1,209")
    },
    **{
        f"pages made the date {date}": (ARTICLE | {"pages": pages, "issue": ""}, ARTICLE | {"pages": date})
        for pages, date in [
            ("3-8", "03-Aug"),
            ("3-8", "08-Mar"),
            ("11-9", "09-Nov"),
            ("12-34", "Dec-34"),
            ("3-8", "08/03/2021"),
            ("3-8", "2021-03-08 00:00:00"),
        ]
    },
    "an issue made a date": (ARTICLE | {"issue": "3-4"}, ARTICLE | {"issue": "04-Mar", "pages": ""}),
    "a wrong page in one issue": (ARTICLE, ARTICLE | {"pages": "201-207"}),
    "a wrong volume": (ARTICLE, ARTICLE | {"volume": "21"}),
    "a short title, once without pages": (
        ARTICLE | {"title": "Hip fracture"},
        ARTICLE | {"title": "Hip fracture", "pages": ""},
    ),
    "an article number and printed pages": (ARTICLE | {"issue": ""}, ARTICLE | {"pages": "104233"}),
    "an article number as the issue": (ARTICLE | {"pages": "f2810"}, ARTICLE | {"issue": "f2810", "pages": ""}),
    "online first": (ARTICLE | {"doi": "10.1000/a"}, UNPLACED | {"year": 2018, "pages": "1-9"}),
    "online first, for years": (ARTICLE, UNPLACED | {"year": 2016, "pages": "1-9"}),
    **{
        f"the note {note}": (UNPLACED | {"title": f"{TITLE} [Review]"}, UNPLACED | {"title": f"{TITLE}{note}"})
        for note in (" [letter; comment]", " (Structured abstract)", "... including commentary by Okafor C", " [Thai]")
    },
    "a retracted paper": (UNPLACED, UNPLACED | {"title": f"RETRACTED: {TITLE}"}),
    "a meeting's number": (SUPPLEMENT, SUPPLEMENT | {"title": f"P123 {TITLE}"}),
    "a translated title and journal": (ARTICLE, ARTICLE | {"title": GERMAN, "journal": "Knochenheilkunde"}),
    "two translations of a letter": (
        ARTICLE | {"title": f"[{TITLE}]", "pages": "1201-2"},
        ARTICLE
        | {"title": "Mobilising elderly patients soon after a broken femoral neck. [German]", "pages": "1201-2"},
    ),
    "a title in both languages": (UNPLACED | {"title": f"{TITLE} [{GERMAN}]"}, UNPLACED | {"title": GERMAN}),
    "a translated title under one DOI": (
        UNPLACED | {"doi": "10.1000/a"},
        UNPLACED | {"doi": "10.1000/a", "title": GERMAN},
    ),
    "a DOI with a doubled slash": (UNPLACED | {"doi": "10.1037//0022-006x.1"}, {"doi": "10.1037/0022-006X.1"}),
    "an archive's second DOI": (ARTICLE | {"doi": "10.2307/1"}, ARTICLE | {"doi": "10.1000/a"}),
    "a work's id with a revised title": (
        {"id": "W4200000001", "title": TITLE},
        {"id": "https://openalex.org/W4200000001", "title": TITLE.replace("older", "240 frail")},
    ),
    "a work's id with a new title": (
        UNPLACED | {"identifiers": {"openalex": "W1"}},
        UNPLACED | {"identifiers": {"openalex": "W1"}, "title": "A trial of getting up sooner"},
    ),
    "a trial under its two titles": (
        TRIAL | {"identifiers": {"nct": "NCT09000001"}},
        {"title": "Up and about", "authors": ("NCT09000001,",), "year": 2021},
    ),
    "a trial known by its link": (
        TRIAL | {"id": "nct:NCT09000001"},
        {"title": "Up", "url": "https://clinicaltrials.gov/show/NCT09000001"},
    ),
    "a book in print and online": (
        BOOK | {"identifiers": {"isbn": "978-0-00-000001-9"}},
        BOOK | {"identifiers": {"isbn": "978-0-00-000002-6"}},
    ),
    "a group and its members": (
        ARTICLE | {"pages": "S4"},
        ARTICLE | {"pages": "S4", "authors": ("The HIP Study Group",)},
    ),
}
RELATED = {
    "two editions": (BOOK | {"identifiers": {"edition": "1"}}, BOOK | {"identifiers": {"edition": "Second"}}),
    "a book that returns with a new ISBN": (
        BOOK | {"identifiers": {"isbn": "978-0-00-000001-9"}},
        BOOK | {"identifiers": {"isbn": "978-0-00-000002-6"}, "year": 2020},
    ),
    "a trial in two registries": (TRIAL | {"id": "NCT09000001"}, TRIAL | {"id": "ISRCTN09000001"}),
    "a trial and its report": (
        TRIAL | {"id": "NCT09000001"},
        ARTICLE | TRIAL | {"identifiers": {"nct": "NCT09000001"}},
    ),
    "online first, and its meeting abstract": (UNPLACED | {"pages": "1-9"}, ARTICLE | {"pages": "1446"}),
    "a column, two years before": (
        ARTICLE | {"title": "Gateways to clinical trials"},
        UNPLACED | {"title": "Gateways to clinical trials", "year": 2017, "pages": "1-9"},
    ),
    "a preprint": (ARTICLE, UNPLACED | {"journal": "", "doi": "10.1101/2019.01.01.123456"}),
    "a labelled meeting abstract": (ARTICLE, UNPLACED | {"publication_types": ("Conference Abstract",)}),
    "an abstract in the same volume": (ARTICLE, ARTICLE | {"issue": "Suppl 1", "pages": "S44"}),
    "an erratum": (ARTICLE, ARTICLE | {"title": f"Erratum: {TITLE}"}),
    "an erratum in Web of Science": (ARTICLE, UNPLACED | {"title": f"{TITLE} (vol 12, pg 1201, 2019)"}),
    "an erratum in Embase": (ARTICLE, UNPLACED | {"title": f"Erratum: {TITLE} (J Bone Care (2019) 12 (1201-9))"}),
    "an update with its own DOI": (UNPLACED | {"doi": "10.1000/a.pub2"}, UNPLACED | {"doi": "10.1000/a.pub3"}),
}
DOUBTFUL = {
    **{
        f"{one} and {other} on one page": tuple(SUPPLEMENT | {"title": f"{TITLE} and {word}"} for word in (one, other))
        for one, other in [("nitrate", "nitrite"), ("microalbuminuria", "macroalbuminuria"), ("dysphagia", "dysphasia")]
    },
    "a letter dropped, and another abstract": (
        SUPPLEMENT | {"title": f"{TITLE} and cysteine", "abstract": ABSTRACT},
        SUPPLEMENT | {"title": f"{TITLE} and cystine", "abstract": OTHER_ABSTRACT},
    ),
    "a word replaced, in a journal that numbers each paper from 1": (
        ONLINE,
        ONLINE | {"title": TITLE.replace("older", "young")},
    ),
    "one title on consecutive pages": (ARTICLE, ARTICLE | {"pages": "1210-1219"}),
    "two languages in one issue, once without pages": (ARTICLE, ARTICLE | {"title": GERMAN, "pages": ""}),
    "a title alone": ({"title": TITLE}, {"title": TITLE}),
    "another abstract, a year later": (
        UNPLACED | {"abstract": ABSTRACT},
        UNPLACED | {"abstract": OTHER_ABSTRACT, "year": 2020},
    ),
    "another team, a year later": (
        UNPLACED | {"journal": ""},
        UNPLACED | {"authors": ("de Vries A", "Okafor C"), "year": 2020},
    ),
    "a word inserted, in a supplement": (SUPPLEMENT, SUPPLEMENT | {"title": TITLE.replace("older", "non-older")}),
    "words put in front, in a supplement": (SUPPLEMENT, SUPPLEMENT | {"title": f"Cost of {TITLE}"}),
    "one PubMed id on two DOIs": (
        UNPLACED | {"pmid": "7", "doi": "10.1000/a", "title": "Cardiovascular outcomes of hormone therapy"},
        UNPLACED | {"pmid": "7", "doi": "10.1000/b", "title": "Noncardiovascular outcomes of hormone therapy"},
    ),
}
APART = {
    "two editions by their titles": tuple(BOOK | {"title": f"{BOOK['title']} ({nth} ed.)"} for nth in ("2nd", "3rd")),
    "two numbers in one registry": tuple(
        TRIAL | {"id": "1", "pmid": "7", "identifiers": {"trial": number}} for number in ("NCT09000001", "NCT09000002")
    ),
    "two reports of one trial": tuple(
        ARTICLE | {"title": title, "pages": pages, "identifiers": {"nct": "NCT09000001"}}
        for title, pages in ((TITLE, "20-29"), ("Costs of a ward for broken hips", "40-49"))
    ),
    "two papers of nine pages in an online journal": (ONLINE, ONLINE | {"title": "Copper in the livers of rats"}),
    "two chapters of one book": tuple(
        {"title": title, "identifiers": {"isbn": "9780000000019"}} for title in (TITLE, "")
    ),
    "one team's abstracts in two languages": (SUPPLEMENT, SUPPLEMENT | {"title": "Kupfer in der Leber von Ratten"}),
    "a supplement's DOI": (SUPPLEMENT, SUPPLEMENT | {"title": "Copper in the livers of rats"}),
    "two editorials": ({"title": "Editorial", "year": 2019}, {"title": "Editorial", "year": 2019}),
    "one editor, two issues": (ARTICLE | {"title": "Editorial"}, ARTICLE | {"title": "Editorial", "issue": "4"}),
    "a Chinese title alone": (CHINESE, CHINESE),
    "two Russian titles": (UNPLACED | {"title": "Лечение инсульта у детей"}, UNPLACED | {"title": "Астма у взрослых"}),
    "two parts": (ARTICLE | {"title": f"{TITLE}. Part I"}, ARTICLE | {"title": f"{TITLE}. Part II"}),
    "a reply": (SUPPLEMENT, SUPPLEMENT | {"title": f"{TITLE}: reply"}),
    "other authors": (UNPLACED, UNPLACED | {"authors": ("Okafor, C.",)}),
    "two PubMed ids": (ARTICLE | {"pmid": "7"}, ARTICLE | {"pmid": "8"}),
    "two ids alone": ({"id": "1"}, {"id": "2"}),
}


def outcomes(pair):
    """What the second record is to the first, in both orders."""
    papers = [Paper(**{"id": name} | fields) for name, fields in zip("ab", pair, strict=True)]
    return {outcome(*papers), outcome(*reversed(papers))}


def outcome(first, second):
    deduplicator = Deduplicator()
    deduplicator.add(first)
    found = deduplicator.add(second)
    return "same" if found.same == 0 else "related" if found.related else "doubtful" if found.doubtful else "apart"


@pytest.mark.parametrize("case", SAME)
def test_copies_of_one_paper_merge(case):
    assert outcomes(SAME[case]) == {"same"}


@pytest.mark.parametrize("case", RELATED)
def test_versions_of_one_work_are_linked(case):
    assert outcomes(RELATED[case]) == {"related"}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_doubtful_pairs_are_flagged(case):
    assert outcomes(DOUBTFUL[case]) == {"doubtful"}


@pytest.mark.parametrize("case", APART)
def test_different_papers_never_merge(case):
    assert "same" not in outcomes(APART[case])


@pytest.mark.parametrize(
    "titles",
    [
        ("Trial 1", "Trial 2"),
        ("Results of trial 1", "Results of trial 12"),
        (f"{TITLE} I", f"{TITLE} II"),
        (f"{TITLE} 1", f"{TITLE} 12"),
        (f"{TITLE} in men", f"{TITLE} in women"),
        ("Vitamin A for the common cold", "Vitamin D for the common cold"),
        ("Salt intake and hypertension in adults", "Salt intake and hypotension in adults"),
        ("Typical antipsychotics in the elderly", "Atypical antipsychotics in the elderly"),
        (TITLE, "Copper in the livers of rats"),
    ],
)
def test_a_row_number_that_returns_with_another_title_is_another_paper(titles):
    assert "same" not in outcomes([{"id": "1", "title": title} for title in titles])


papers = st.builds(
    Paper,
    id=st.sampled_from(["1", "2", "doi:10.1000/a"]),
    title=st.sampled_from(["", "Editorial", TITLE, f"{TITLE}: a trial", f"Erratum: {TITLE}"]) | st.text(max_size=20),
    abstract=st.sampled_from(["", " ", ABSTRACT, OTHER_ABSTRACT]),
    authors=st.lists(st.just("de Vries A") | st.text(max_size=8), max_size=2),
    year=st.sampled_from([None, 2018, 2019]),
    journal=st.text(max_size=8),
    volume=st.sampled_from(["", "12", "13"]),
    pages=st.sampled_from(["1201-9", "1-9", "t-9", "09-Jan", "e104233", "S12"]) | st.text(max_size=8),
    pmid=st.sampled_from(["", "7", "8"]),
    identifiers=st.sampled_from([{}, {"nct": "NCT09000001"}, {"nct": "NCT09000002"}, {"openalex": "W1"}]),
    keywords=st.lists(st.sampled_from("abc")),
)


@given(papers, papers)
def test_the_order_of_two_records_does_not_matter(one, other):
    assert outcome(one, other) == outcome(other, one)


@given(papers)
def test_any_exact_repeat_is_the_same_paper(paper):
    assert outcome(paper, paper) == "same"


@given(papers, papers)
def test_merging_loses_nothing_and_settles_at_once(kept, copy):
    merged = fuller(kept, copy)
    assert merged.id == kept.id
    assert len(merged.abstract.strip()) == max(len(kept.abstract.strip()), len(copy.abstract.strip()))
    assert set(merged.keywords) == {*kept.keywords, *copy.keywords}
    assert fuller(merged, copy) == fuller(merged, kept) == merged


def test_an_emptier_copy_changes_nothing():
    kept = Paper(**ARTICLE, abstract=ABSTRACT)
    assert fuller(kept, Paper(title=f"{TITLE}. [Review]", authors=("de Vries A",), year=2018)) == kept


def test_a_fuller_copy_completes_the_title_and_adds_identifiers():
    kept = Paper(id="1", title=f"{TITLE[:30]}...", identifiers={"wos": "1"})
    merged = fuller(kept, Paper(title=TITLE, pmid="7", identifiers={"wos": "2", "pmcid": "PMC3"}))
    assert merged == Paper(id="1", title=TITLE, pmid="7", identifiers={"wos": "1", "pmcid": "PMC3"})
