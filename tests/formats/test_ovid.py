"""Ovid's layouts. Every record is made up."""

import pytest

SOURCE = "Marsh Medicine. 12(3):101-8, 2020 Mar."
LAYOUTS = {
    "tagged": f"<1. >\nVN  - Ovid Technologies\nDB  - Ovid MEDLINE(R)\nUI  - 31200001\n"
    f"TI  - Heron counts.\nSO  - {SOURCE}\n"
    "AU  - Avel B\nAU  - Corm D\nMH  - *Birds/ph [Physiology]\nMH  - Wetlands\nAB  - We counted\n      herons.\n\n",
    "reprint": "Database: Ovid MEDLINE(R) ALL <1946 to May 01, 2024>\nSearch Strategy:\n-----\n1  herons.mp. (9)\n\n"
    "<1>\nUI  - 31200001\nTI  - Heron counts.\nAU  - Avel B\nAU  - Corm D\nMH  - *Birds/ph [Physiology]\n"
    f"MH  - Wetlands\nAB  - We counted herons.\nSO  - {SOURCE}\n\n",
    "brs": f"<1>\nDB Ovid MEDLINE(R)\nUI 31200001\nTI Heron counts.\nSO {SOURCE}\nAU Avel B  Corm D\n"
    "MH *Birds/ph [Physiology]\nMH Wetlands\nAB We counted herons.\n\n",
    "labels": "<1>\nUnique Identifier\n  31200001\nTitle\n  Heron\n  counts.\nSource\n  Marsh Medicine. 12(3):101-8,\n"
    "  2020 Mar.\nAuthors\n  Avel B; Corm\n  D\nMeSH Subject Headings\n    *Birds/ph [Physiology]\n    Wetlands\n"
    "Abstract\n  We counted herons.\nLink to the Ovid Full Text or citation\nhttps://example.org/1\n\n",
    "codes in CSV": f'ORN,DB,UI,TI,SO,AU,MH,AB\n1,Ovid MEDLINE(R),31200001,Heron counts.,"{SOURCE}",'
    '"Avel B\n\nCorm D","*Birds/ph [Physiology]\n\nWetlands",We counted herons.\n',
    "labels in CSV": "Unique Identifier,Title,Source,Authors,MeSH Subject Headings,Abstract\n"
    f'31200001,Heron counts.,"{SOURCE}",Avel B; Corm D,*Birds/ph [Physiology]; Wetlands,We counted herons.\n',
    "xml": '<ovidresults><records><record><F L="Unique Identifier"><D>31200001</D></F><F L="Title"><D>Heron counts.</D>'
    f'</F><F L="Source"><D>{SOURCE}</D></F><F L="Authors"><D>Avel B</D><D>Corm D</D></F><F L="Abstract"><D>We counted '
    'herons.</D></F><F L="MeSH Subject Headings"><D>*Birds/ph</D><D>Wetlands</D></F></record></records></ovidresults>',
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_paper(papers, layout):
    copies = 1 if layout == "xml" else 2
    expected = {
        "id": "pmid:31200001",
        "pmid": "31200001",
        "title": "Heron counts.",
        "abstract": "We counted herons.",
        "authors": ("Avel B", "Corm D"),
        "topics": ("Birds", "Wetlands"),
        "journal": "Marsh Medicine",
        "year": 2020,
        "date": "2020-03",
        "volume": "12",
        "issue": "3",
        "pages": "101-8",
    }
    assert [paper.model_dump(exclude_defaults=True) for paper in papers(LAYOUTS[layout] * copies)] == [
        expected
    ] * copies


@pytest.mark.parametrize(("old", "new"), [("\n", "\n\n"), (" ", "\xa0"), ("  - ", "  – "), ("\n", "\n ")])
def test_tagged_text_may_have_been_through_a_word_processor(papers, old, new):
    assert papers((LAYOUTS["tagged"] * 2).replace(old, new)) == papers(LAYOUTS["tagged"] * 2)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("J. of Marshes. 12(3 Suppl 1):S1-S9, 2020 03 14.", "J. of Marshes|12|3 Suppl 1|S1-S9|2020"),
        ("Marsh. 12 Suppl 2:e101, 2020.", "Marsh|12 Suppl 2||e101|2020"),
        ("Marsh. (3):CD000001, 2020 Mar 14.", "Marsh||3|CD000001|2020-03-14"),
        ("Marsh. 12(3):101-8; discussion 108-9, 2020 Mar-Apr.", "Marsh|12|3|101-8|2020-03"),
        ("Marsh. Vol.12(3):101-108p, 2020.", "Marsh|12|3|101-108|2020"),
        ("Marsh. 12(3), 2020 Mar 14.", "Marsh|12|3||2020-03-14"),
        ("Marsh. :1-9, 2020 Mar 14", "Marsh|||1-9|2020-03-14"),
        ("Marsh. 2020 Mar 14.", "Marsh||||2020-03-14"),
        ("Marsh. 201(2-3):327-334, November 15, 2004.", "Marsh|201|2-3|327-334|2004-11-15"),
        ("Marsh. 6 (7) (no pagination), 2016. Article Number: e01. Date of Publication: 01 Jul 2016.",
         "Marsh|6|7|e01|2016-07-01"),
        ("Marsh. Conference: 2nd Meeting. Spain. 12 (Supplement 3) (pp S4), 2018.", "Marsh|12|Supplement 3|S4|2018"),
        ("Marsh. (no pagination), 2020. Date of Publication: 2020.", "Marsh||||2020"),
        ("Marsh. Vol.43(5), Sep 2015, pp. 623-634.", "Marsh|43|5|623-634|2015-09"),
        ("Marsh. Vol.13 2021, ArtID 46.", "Marsh|13||46|2021"),
        ("Marsh. 2020, pp. No Pagination Specified.", "Marsh||||2020"),
        ("Marsh Medicine December 2011;33(8):845-849", "Marsh Medicine|33|8|845-849|2011-12"),
        ("Marsh; 2020. 12(3):101-108. 30 ref.", "Marsh|12|3|101-108|2020"),
        ("Marsh (2024) 40:3 (307-356). Date of Publication: 1 Jun 2024", "Marsh|40|3|307-356|2024-06-01"),
        ("Marsh Medicine", "Marsh Medicine||||"),
    ],
)  # fmt: skip
def test_a_source_line_gives_its_parts(papers, source, expected):
    (it,) = papers(f"<1. >\nVN  - Ovid Technologies\nTI  - Herons\nSO  - {source}\n")
    assert "|".join((it.journal, it.volume, it.issue, it.pages, it.date)) == expected


def test_an_embase_number_is_no_pubmed_id(papers):
    (paper,) = papers("<1. >\nDB  - Embase\nUI  - 26000001\nTI  - Herons\nPT  - Conference Abstract\n")
    assert (paper.pmid, paper.identifiers) == ("", {"embase": "L26000001"})
    assert paper.publication_types == ("Conference Abstract",)


def test_names_lose_their_roles_and_footnotes(papers):
    names = ["Avel, B. [Author; E-mail: b@example.org]", "Corm, Di MD, PhD *", "Enno, F. 2", "Fenn MD"]
    (paper,) = papers("<1. >\nTI  - Herons\n" + "".join(f"AU  - {name}\n" for name in names))
    assert paper.authors == ("Avel, B.", "Corm, Di", "Enno, F.", "Fenn MD")
