"""The keys under which a paper is filed, so that its other copies can be found without a search."""

from xxhash import xxh3_64_intdigest

from streamproc.events.paper import Paper
from streamproc.identity.citation import Citation, other_titles
from streamproc.identity.identifiers import other_ids, plain_doi, plain_pmid
from streamproc.identity.places import first_number, first_page, volume_number
from streamproc.identity.spelling import words
from streamproc.identity.titles import title_words

BLOCK_LIMIT = 16
"""Only the first so many copies under one handle are looked up. A handle that more share, such as a row number or a
supplement's DOI or a common title, says little, and each paper has narrower handles beside it."""

_TITLE_LETTERS = 80
_TITLE_END_LETTERS = 16
_SHORT_TITLE_LETTERS = 20
_OPENING_CHARACTERS = 100
_OPENING_WORDS = 10


class Fingerprint(Citation):
    """A paper with its handles: 63-bit keys, of which two copies of one paper almost always share one.

    Handles are stored, so how they are made is part of the home folder's format.
    """

    def __init__(self, paper: Paper) -> None:
        super().__init__(paper)
        keys = _identifier_keys(self.doi, self.pmid) + self._content_keys()
        if self.given_id:
            keys.append(f"id {self.id}")
        if ids := other_ids(self.id, self.identifiers):
            keys += [f"other {scheme} {value}" for scheme, value in sorted(ids.items())]
        if not self.is_published and (numbers := self.registry_numbers):
            keys += [f"trial {registry} {number}" for registry, number in sorted(numbers)]
        self.handles = _hashed([*dict.fromkeys(keys), self.verbatim()])

    def _content_keys(self) -> list[str]:
        title = "".join(title_words(self.title) or words(self.opening))  # not kept: few records are ever compared
        author = self.first_surname
        volume, page = volume_number(self.volume), first_page(self.pages)
        keys = _title_keys([title, *map("".join, other_titles(self.title, self.identifiers))])
        if title:
            keys += self._narrower_keys(title[:_TITLE_LETTERS], author, volume, page)
        if author and title:
            keys += [f"start {author} {title[:_TITLE_END_LETTERS]}", f"end {author} {title[-_TITLE_END_LETTERS:]}"]
        if author and page:
            keys.append(f"page {author} {volume or self.year} {page}")
        return keys

    def _narrower_keys(self, title: str, author: str, volume: str, page: str) -> list[str]:
        """These find a copy among the many papers that share its title, such as a weekly column's."""
        keys = [f"dated {title} {self.year}"] if self.year and len(title) >= _SHORT_TITLE_LETTERS else []
        if page:
            keys.append(f"placed {title} {volume or self.year} {page}")
        if volume and self.issue:
            keys.append(f"issued {author or title} {volume} {first_number(self.issue)}")
        elif self.opening:
            keys.append(f"opening {title} {words(self.opening[:_OPENING_CHARACTERS])[:_OPENING_WORDS]}")
        return keys


def identifier_handles(doi: str = "", pmid: str = "") -> tuple[int, ...]:
    """The handles that every paper with this DOI or PubMed id has."""
    return _hashed(_identifier_keys(plain_doi(doi), plain_pmid(pmid)))


def title_handles(title: str) -> tuple[int, ...]:
    """The handle that every paper with this title has, unless the title is too short to tell papers apart."""
    return _hashed(_title_keys(["".join(title_words(title))]))


def _title_keys(titles: list[str]) -> list[str]:
    return [f"title {title[:_TITLE_LETTERS]}" for title in titles if len(title) >= _SHORT_TITLE_LETTERS]


def _identifier_keys(doi: str, pmid: str) -> list[str]:
    keys = [f"doi {doi}"] if doi else []
    return [*keys, f"pmid {pmid}"] if pmid else keys


def _hashed(keys: list[str]) -> tuple[int, ...]:
    return tuple([xxh3_64_intdigest(key.encode("utf-8", "replace")) >> 1 for key in keys])
