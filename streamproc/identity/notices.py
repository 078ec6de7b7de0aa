"""Which paper a retraction or another notice is about."""

from streamproc.events.paper import Notice, Paper
from streamproc.identity.citation import Citation
from streamproc.identity.evidence import Evidence, agreement
from streamproc.identity.fingerprint import identifier_handles, title_handles
from streamproc.identity.titles import names_no_subject


def notice_handles(named: Notice | Paper) -> tuple[int, ...]:
    """A notice and its paper share one of these, and the paper is filed under it."""
    return (*identifier_handles(named.doi, named.pmid), *title_handles(named.title))


def names(notice: Notice, paper: Paper) -> bool:
    """By a DOI or PubMed id. Where the two have neither in common to compare, by the exact title and the authors."""
    named = Citation(Paper(id="notice", doi=notice.doi, pmid=notice.pmid, title=notice.title, authors=notice.authors))
    known = Citation(paper)
    by_ids = (agreement(named.doi, known.doi), agreement(named.pmid, known.pmid))
    if by_ids != (None, None):
        return True in by_ids
    same_title = "".join(named.title_words) == "".join(known.title_words) and not names_no_subject(named.title_words)
    return same_title and bool(Evidence(named, known).authors)
