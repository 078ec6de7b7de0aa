"""Papers and studies, as a report names them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from streamproc.events.entries import Listing
from streamproc.events.paper import Paper
from streamproc.review.studies import Studies, study_name
from streamproc.store.ledgers import Ledgers
from streamproc.wording import notice_names

_AUTHORS = 3


class Reference(NamedTuple):
    key: str
    citation: str
    doi: str
    notices: list[str]


class NamedStudy(NamedTuple):
    name: str
    reports: list[Reference]


class References:
    def __init__(self, ledgers: Ledgers, listings: Mapping[str, Listing], studies: Studies) -> None:
        self._ledgers = ledgers
        self._listings = listings
        self._studies = studies

    def of(self, key: str) -> Reference:
        listing, paper = self._listings[key], self._paper(key)
        notices = notice_names(self._ledgers.notices_on(listing))
        return Reference(key, citation(paper), paper.doi, notices)

    def name_of(self, key: str) -> str:
        """Of the paper's study."""
        study = self._studies.of(key)
        return study_name(study, [self._paper(key) for key in study.keys])

    def grouped(self, keys: Iterable[str]) -> list[NamedStudy]:
        """By name. Studies that would share one are told apart by a number, in order of arrival."""
        groups: dict[str, list[str]] = {}
        for key in keys:
            groups.setdefault(self._studies.of(key).keys[0], []).append(key)
        names = {study: self.name_of(study) for study in groups}
        uses, seen, named = Counter(names.values()), Counter[str](), []
        for study, name in names.items():
            seen[name] += 1
            named.append(
                NamedStudy(f"{name} ({seen[name]})" if uses[name] > 1 else name, [*map(self.of, groups[study])])
            )
        return sorted(named, key=lambda study: study.name.casefold())

    def _paper(self, key: str) -> Paper:
        return self._ledgers.paper(self._listings[key].text)


def citation(paper: Paper) -> str:
    authors = "; ".join(paper.authors[:_AUTHORS]) + (" et al" if paper.authors[_AUTHORS:] else "")
    place = f"{paper.volume}{f'({paper.issue})' if paper.issue else ''}{f':{paper.pages}' if paper.pages else ''}"
    source = " ".join(filter(None, (paper.journal, ";".join(filter(None, (str(paper.year or ""), place.lstrip(":")))))))
    pmid = f"PMID {paper.pmid}" if paper.pmid and not paper.doi else ""
    parts = filter(None, (part.strip() for part in (authors, paper.title or paper.id, source, pmid)))
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in parts)
