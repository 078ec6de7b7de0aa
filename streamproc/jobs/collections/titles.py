"""Names collections after their most telling MeSH terms."""

from collections import Counter
from collections.abc import Sequence
from math import log

from streamproc.jobs.collections.events import Collection

_TERMS = 3
_CHECK_TAGS = frozenset({"humans", "animals", "male", "female", "adult", "middle aged", "aged", "young adult"})


def titles(collections: Sequence[Collection]) -> dict[str, str]:
    """Each collection's top terms by Tf-Idf, by id. One without any keeps its own title."""
    counts = [Counter(_terms(collection)) for collection in collections]
    holders = Counter(term for own in counts for term in own)
    named = {}
    for collection, own in zip(collections, counts, strict=True):
        ranked = sorted((-count * log((len(counts) + 1) / holders[term]), term) for term, count in own.items())
        named[collection.id] = "; ".join(term for _, term in ranked[:_TERMS]) or collection.title
    return named


def _terms(collection: Collection) -> list[str]:
    """MEDLINE marks a major topic with a star, and puts qualifiers after a slash."""
    listed = [*collection.mesh, *(term for paper in collection.papers for term in paper.topics or paper.keywords)]
    headings = (term.partition("/")[0].strip("* ") for term in listed)
    return [term for term in headings if term and term.casefold() not in _CHECK_TAGS]
