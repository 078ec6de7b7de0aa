"""PubMed XML: articles, books, deletions and the ids of a search."""

from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree

from streamproc.cells.dates import find_date, find_year
from streamproc.cells.lists import full_name
from streamproc.events.paper import Notice, Paper
from streamproc.formats.elements import Element, children, element_reading, text_of
from streamproc.formats.records import Item, error_reply, notice_about, paper_of
from streamproc.formats.values import cited_doi, funding_text, page_range

NAME = "PubMed XML"
ROOTS = ("PubmedArticleSet", "PubmedBookArticleSet", "PubmedArticle", "eFetchResult", "eSearchResult")
TAGS = ("PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument", "IdList", "ERROR")

_ABOUT_THIS = {"RetractionIn": "retraction", "ExpressionOfConcernIn": "concern", "ErratumIn": "correction"}
_ABOUT_ANOTHER = {"RetractionOf": "retraction", "ExpressionOfConcernFor": "concern", "ErratumFor": "correction"}
_CITED_IDS = etree.XPath(
    "ReferenceList//Reference/ArticleIdList/ArticleId[@IdType='pubmed' or @IdType='doi']/text()", smart_strings=False
)


def items_in(element: Element) -> Iterable[Item]:
    if element.tag == "ERROR":
        raise error_reply("PubMed", text_of(element))
    if element.tag == "IdList":
        return [element_reading(lambda pmid: paper_of({"pmid": text_of(pmid)}), pmid) for pmid in element]
    if element.tag in ("DeleteCitation", "DeleteDocument"):
        return [Notice(kind="deletion", pmid=text_of(pmid)) for pmid in element]
    return [element_reading(to_paper, element)]


def to_paper(record: Element) -> Paper:
    """A `PubmedArticle` or `PubmedBookArticle`. Only direct children are read: ids deeper down are other papers'."""
    top = children(record)
    citation = children(top.get("MedlineCitation", top.get("BookDocument")))
    article = children(citation.get("Article")) or citation
    venue = children(article.get("Journal", article.get("Book")))
    issue = children(venue.get("JournalIssue")) or venue
    data = top.get("PubmedData", top.get("BookDocument"))
    ids = {it.get("IdType"): text_of(it) for it in _under(children(data).get("ArticleIdList"), "ArticleId")}
    title = text_of(article.get("ArticleTitle"))
    if title in ("", "[Not Available]."):
        title = text_of(article.get("VernacularTitle")) or text_of(venue.get("BookTitle")) or title
    published = " ".join(map(text_of, _under(issue.get("PubDate"), "*")))
    pages = children(article.get("Pagination"))
    grants = map(children, _under(article.get("GrantList"), "Grant"))
    fields: dict[str, Any] = {
        "title": title,
        "abstract": _abstract(article.get("Abstract")) or _abstract(citation.get("OtherAbstract")),
        "authors": list(filter(None, map(_name, _under(article.get("AuthorList", venue.get("AuthorList")), "Author")))),
        "year": find_year(published),
        "date": find_date(published.replace(" ", "-") if published.replace(" ", "").isdigit() else published),
        "journal": text_of(venue.get("Title", venue.get("BookTitle"))),
        "volume": text_of(issue.get("Volume")),
        "issue": text_of(issue.get("Issue")),
        "pages": text_of(pages.get("MedlinePgn"))
        or page_range(text_of(pages.get("StartPage")), text_of(pages.get("EndPage"))),
        "doi": ids.get("doi") or _located_doi(citation.get("Article", citation.get("Book"))),
        "pmid": text_of(citation.get("PMID")),
        "identifiers": {"pmcid": ids["pmc"]} if ids.get("pmc") else {},
        "language": text_of(article.get("Language")),
        "publication_types": _texts(article.get("PublicationTypeList", top.get("BookDocument")), "PublicationType"),
        "keywords": _texts(top.get("MedlineCitation", data), "Keyword") if "KeywordList" in citation else [],
        "topics": _texts(citation.get("MeshHeadingList"), "DescriptorName"),
        "references": _references(data),
        "funding": funding_text((text_of(grant.get("Agency")), text_of(grant.get("GrantID"))) for grant in grants),
    }
    fields["notices"] = _notices(citation.get("CommentsCorrectionsList"), fields)
    return paper_of(fields)


def _under(element: Element | None, tag: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterdescendants(tag)


def _texts(element: Element | None, tag: str) -> list[str]:
    return list(filter(None, map(text_of, _under(element, tag))))


def _abstract(abstract: Element | None) -> str:
    sections = ((part.get("Label"), text_of(part)) for part in _under(abstract, "AbstractText"))
    return " ".join(f"{label}: {text}" if label and label != "UNLABELLED" else text for label, text in sections if text)


def _name(author: Element) -> str:
    parts = children(author)
    name = full_name(text_of(parts.get("LastName")), text_of(parts.get("ForeName", parts.get("Initials"))))
    return name or text_of(parts.get("CollectiveName"))


def _located_doi(article: Element | None) -> str:
    places = _under(article, "ELocationID")
    return next((text_of(it) for it in places if it.get("EIdType") == "doi" and it.get("ValidYN") != "N"), "")


def _references(data: Element | None) -> list[str]:
    """A cited paper is listed under each id that it has, since other databases know it by one or the other."""
    cited = () if data is None else map(str.strip, _CITED_IDS(data))
    return [f"pmid:{text}" if text.isdigit() else f"doi:{text.lower()}" for text in cited if text]


def _notices(links: Element | None, own: dict[str, Any]) -> list[dict[str, str]]:
    notices = []
    for link in _under(links, "CommentsCorrections"):
        relation = link.get("RefType")
        if relation in _ABOUT_THIS:
            notices += notice_about(_ABOUT_THIS[relation], own, find_date(text_of(link.find("RefSource"))))
        elif relation in _ABOUT_ANOTHER:
            other = {"pmid": text_of(link.find("PMID")), "doi": cited_doi(text_of(link.find("RefSource")))}
            notices += notice_about(_ABOUT_ANOTHER[relation], other, own["date"])
    return notices
