"""Finds OpenAlex's and PubMed's copies of papers that are already known."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from streamproc.events.paper import Paper
from streamproc.feeds import openalex, pubmed
from streamproc.feeds.client import Client
from streamproc.formats.records import Item, Reading
from streamproc.identity.fingerprint import Fingerprint
from streamproc.identity.matching import resolve
from streamproc.identity.titles import TitleLikeness, likeness, title_words

Papers = Mapping[str, Paper]
"""By any key. The copies that are found come back under the same keys."""

LOT = 40
"""How many papers to look up at once: that many DOIs fit in the 4 KB that OpenAlex allows an address."""
MAX_CITING = 1_000

_FILTER_SYNTAX = re.compile(r"[,|+!<>\s]")
_OPENALEX_ID = re.compile(r"(?:openalex:|https://openalex\.org/)?(W\d{4,})")


def openalex_id(paper: Paper) -> str:
    found = _OPENALEX_ID.fullmatch(paper.identifiers.get("openalex") or paper.id)
    return found[1] if found else ""


_SCHEMES: dict[str, Callable[[Paper], str]] = {
    "openalex": openalex_id,
    "doi": lambda paper: paper.doi,
    "pmid": lambda paper: paper.pmid,
}


def has_id(paper: Paper) -> bool:
    return any(id_of(paper) for id_of in _SCHEMES.values())


def in_openalex(client: Client, papers: Papers) -> dict[str, Paper]:
    """By each id in turn, so that a paper whose id was merged away or withdrawn is found by the next."""
    found: dict[str, Paper] = {}
    for scheme, id_of in _SCHEMES.items():
        wanted = {key: id_of(paper) for key, paper in papers.items() if key not in found and id_of(paper)}
        listable = sorted({name for name in wanted.values() if not _FILTER_SYNTAX.search(name)})
        listed = _papers(openalex.works(client, f"{scheme}:{'|'.join(listable)}")) if listable else []
        for key, name in wanted.items():
            copies = [copy for copy in listed if id_of(copy) == name]
            if not copies and (scheme == "openalex" or name not in listable):  # only a single request is redirected
                copies = _papers(openalex.work(client, name if scheme == "openalex" else f"{scheme}:{name}"))
            if fitting := [copy for copy in copies if _fits(papers[key], copy)]:
                found[key] = max(fitting, key=lambda copy: len(copy.abstract))
    return found


def by_title(client: Client, paper: Paper) -> Paper | None:
    """Only a work that the duplicate rules take for the same paper."""
    words = " ".join(re.findall(r"\w+", paper.title.lower())[:40])
    copies = _papers(openalex.first_works(client, f"title.search:{words}")) if words else []
    return next((copy for copy in copies if is_same(paper, copy)), None)


def in_pubmed(client: Client, papers: Papers) -> dict[str, Paper]:
    """By PMID, and by DOI for a paper that still has no abstract."""
    pmids = {paper.pmid for paper in papers.values() if paper.pmid.isdigit()}
    dois = [paper.doi for paper in papers.values() if paper.doi and not (paper.pmid or paper.abstract)]
    pmids.update(pubmed.with_dois(client, dois))
    copies = _papers(pubmed.records(client, sorted(pmids))) if pmids else []
    return {
        key: copy
        for key, paper in papers.items()
        for copy in copies
        if (copy.pmid == paper.pmid if paper.pmid else paper.doi and copy.doi == paper.doi) and _fits(paper, copy)
    }


def citing(client: Client, work: Paper) -> tuple[str, ...]:
    """The latest papers that cite an OpenAlex work."""
    works = openalex.works(client, f"cites:{openalex_id(work)}", select="id", sort="publication_date:desc")
    return tuple(f"openalex:{openalex_id(paper)}" for paper in _papers(islice(works, MAX_CITING)))


def is_same(one: Paper, other: Paper) -> bool:
    return resolve(Fingerprint(one), [(0, Fingerprint(other))]).same is not None


def _fits(paper: Paper, copy: Paper) -> bool:
    """Exports hold wrong ids, and a supplement's abstracts share one DOI. Another paper's text must not get in."""
    own, other = title_words(paper.title), title_words(copy.title)
    return not own or not other or likeness(own, other) is not TitleLikeness.DIFFERENT or is_same(paper, copy)


def _papers(items: Iterable[Item]) -> list[Paper]:
    return [item.paper for item in items if isinstance(item, Reading)]
