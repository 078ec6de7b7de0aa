"""A review's studies: how people group papers into them, and which groups are worth suggesting."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import MAXYEAR
from itertools import pairwise, takewhile
from textwrap import shorten
from typing import NamedTuple

from streamproc.events.entries import Listing
from streamproc.events.paper import Paper
from streamproc.events.registers import cited_numbers
from streamproc.events.study import StudyChanged, StudyLeft, StudyLink, StudyStatus
from streamproc.events.wire import digest
from streamproc.identity.identifiers import registry_numbers
from streamproc.review.entry import Entry
from streamproc.review.finding import Incoming, find
from streamproc.review.state import PaperLookup

_INITIALS = re.compile(r"(?:[A-ZÀ-Þ]\.?-?){1,3}")


class Study(NamedTuple):
    keys: tuple[str, ...]
    """Its papers. The first stands for the study."""
    name: str = ""
    """As people gave it, or empty."""
    status: StudyStatus = "assessed"
    links: tuple[StudyLink, ...] = ()
    """With those of papers that the review does not hold now."""


class StudySuggestion(NamedTuple):
    keys: tuple[str, ...]
    why: str


class Studies:
    """A paper that nobody has linked is a study of its own."""

    def __init__(self, links: Sequence[StudyLink] = (), keys: Mapping[str, str] | None = None) -> None:
        """`keys` gives, by each link's id, the key of the paper that it is about, if the review holds that."""
        self._keys = keys or {}
        self._studies: dict[str, Study] = {}
        # Two studies are one while a merged paper belongs to both.
        by_paper, by_study = defaultdict[str, list[str]](list), defaultdict[str, list[StudyLink]](list)
        for link in links:
            by_paper[self._keys.get(link.id, link.id)].append(link.study)
            by_study[link.study].append(link)
        for group in _joined(by_paper.values()):
            study = self._study([link for name in group for link in by_study[name]])
            self._studies |= dict.fromkeys(study.keys, study)

    def __bool__(self) -> bool:
        return bool(self._studies)

    def of(self, key: str) -> Study:
        return self._studies.get(key) or Study((key,))

    def among(self, keys: Iterable[str]) -> list[Study]:
        """The different studies that these papers report."""
        return list({study.keys: study for study in map(self.of, keys)}.values())

    def links_of(self, key: str) -> list[StudyLink]:
        return [link for link in self.of(key).links if self._keys.get(link.id) == key]

    def _study(self, links: Sequence[StudyLink]) -> Study:
        keys = dict.fromkeys(self._keys[link.id] for link in links if link.id in self._keys)
        return Study(tuple(keys), *_name_and_status(sorted(links, key=lambda link: link.time)[::-1]), tuple(links))


def find_studies(papers: PaperLookup, links: Sequence[StudyLink]) -> Studies:
    found = {link.id: find(papers, link.review_id, Incoming(link.paper)).listing for link in links}
    return Studies(links, {name: listing.key for name, listing in found.items() if listing})


def change_study(entry: Entry, item: StudyChanged) -> None:
    """Where studies are joined, the name and status of the first that has one stand."""
    studies, keys = _as_stored(entry, item.review_id), dict.fromkeys(item.keys)
    listings = list(filter(None, (entry.listing(item.review_id, key) for key in keys)))
    joined = studies.among(listing.key for listing in listings)
    links = [link for study in joined for link in study.links]
    links += (_new_link(entry, listing) for listing in listings if not studies.links_of(listing.key))
    name, status = _name_and_status(joined)
    fields = {
        "study": digest(*(link.id for link in links)),
        "name": name if item.name is None else item.name,
        "status": item.status or status,
        "time": entry.now,
        "by": item.by,
    }
    for link in links:
        entry.put(link.model_copy(update=fields | {"apart": link.apart and len(joined) == 1}))


def leave_study(entry: Entry, item: StudyLeft) -> None:
    studies = _as_stored(entry, item.review_id)
    if (listing := entry.listing(item.review_id, item.key)) is None:
        return
    links = studies.links_of(item.key) or [_new_link(entry, listing)]
    fields = {"study": digest("apart", links[0].id), "apart": True, "time": entry.now, "by": item.by}
    if len(studies.of(item.key).keys) > 1:
        fields |= {"name": "", "status": "assessed"}
    for link in links:
        entry.put(link.model_copy(update=fields))


def suggest(
    studies: Studies, papers: Mapping[str, Paper], related: Mapping[str, Sequence[str]]
) -> list[StudySuggestion]:
    """Groups of these papers, by their keys, that seem to report one study and are not yet linked."""
    open_keys = dict.fromkeys(key for key in papers if not any(link.apart for link in studies.links_of(key)))
    by_number: defaultdict[str, list[str]] = defaultdict(list)
    for key in open_keys:
        for number in trial_numbers(papers[key]):
            by_number[number].append(key)
    versions = ([key, *(other for other in related.get(key, ()) if other in open_keys)] for key in open_keys)
    groups = [
        StudySuggestion(tuple(keys), f"They give the registry number {number}.") for number, keys in by_number.items()
    ]
    groups += (StudySuggestion(tuple(keys), "They seem to be versions of one paper.") for keys in _joined(versions))
    different = {frozenset(group.keys): group for group in reversed(groups)}
    return [group for group in reversed(different.values()) if len(studies.among(group.keys)) > 1]


def study_name(study: Study, papers: Sequence[Paper]) -> str:
    """As people gave it, or else the first author and year of the earliest of its papers that has an author."""
    if study.name:
        return study.name
    if signed := [paper for paper in papers if paper.authors]:
        first = min(signed, key=lambda paper: paper.year or MAXYEAR)
        return f"{_surname(first.authors[0])} {first.year or '(no date)'}"
    return next(iter(trial_numbers(papers[0])), None) or shorten(papers[0].title, 60, placeholder="…") or papers[0].id


def trial_numbers(paper: Paper) -> list[str]:
    """A registration's own numbers, or else those of the one trial that the paper's text cites.

    A paper that cites two numbers of one register reports on several trials, and would join them all into one.
    """
    if own := registry_numbers(paper.identifiers, [paper.id], paper.url):
        return sorted(number for _, number in own)
    cited = cited_numbers(f"{paper.title} {paper.abstract} {paper.funding} {' '.join(paper.keywords)}")
    is_of_one_trial = len(cited) == len({register for register, _ in cited})
    return sorted(number for _, number in cited) if is_of_one_trial else []


def _surname(author: str) -> str:
    """Of "Lee, Ann", "Lee AB" or "Ann Lee"."""
    if "," in author or len(words := author.split()) < 2:
        return author.partition(",")[0].strip()
    before_initials = list(takewhile(lambda word: not _INITIALS.fullmatch(word), words))
    return (
        " ".join(before_initials)
        if 0 < len(before_initials) < len(words) and _INITIALS.fullmatch(words[-1])
        else words[-1]
    )


def _as_stored(entry: Entry, review_id: str) -> Studies:
    entry.flush()
    return find_studies(entry, entry.state.study_links(review_id))


def _new_link(entry: Entry, listing: Listing) -> StudyLink:
    text = next((copy.text for copy in listing.copies if copy.role != "detail"), listing.text)
    return StudyLink(review_id=listing.review_id, id=text, paper=entry.paper(text), study=text, time=entry.now)


def _name_and_status(givers: Sequence[Study] | Sequence[StudyLink]) -> tuple[str, StudyStatus]:
    name = next((one.name for one in givers if one.name), "")
    return name, next((one.status for one in givers if one.status != "assessed"), "assessed")


def _joined(groups: Iterable[Sequence[str]]) -> list[list[str]]:
    """The groups, with any that share a member made one. Members keep the order in which they first came."""
    joined: dict[str, list[str]] = {}
    for group in groups:
        for member in group:
            joined.setdefault(member, [member])
        for one, other in pairwise(group):
            if (kept := joined[one]) is not (added := joined[other]):
                kept += added
                joined |= dict.fromkeys(added, kept)
    return list({id(group): group for group in joined.values()}.values())
