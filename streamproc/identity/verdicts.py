"""The rules that say whether two records are one paper."""

from enum import IntEnum
from itertools import product
from typing import NamedTuple, Self

from streamproc.identity.citation import Citation, PublicationKind
from streamproc.identity.evidence import Evidence, agreement
from streamproc.identity.identifiers import isbns, names_a_work, registries_agree
from streamproc.identity.places import first_page, volume_number
from streamproc.identity.title_notes import is_foreign, is_marked_translated
from streamproc.identity.titles import TitleLikeness, adds_subtitle, likeness, names_no_subject, telling_length

_DISTINCTIVE_WORDS = 4
_UNMISTAKABLE_WORDS = 7
_LONGEST_COLUMN_TITLE_WORDS = 10


class Verdict(IntEnum):
    DIFFERENT = 0
    RELATED = 1
    """Another version of one work."""
    UNKNOWN = 2
    """Nothing ties the two, and nothing parts them."""
    DOUBTFUL = 3
    NAMED = 4
    """They share an identifier, and one has no title to check it by."""
    LIKELY = 5
    """One paper, unless another copy of it says otherwise."""
    PLACED = 6
    """One title, by one author, on one page. Only another copy's identifier outweighs that."""
    CERTAIN = 7
    REPEAT = 8


class _Links(NamedTuple):
    """Which identifiers two records share (True) or give differently (False)."""

    id: bool
    doi: bool | None
    pmid: bool | None
    other: bool
    work: bool
    """They share an id that its service gives to one work alone."""

    @classmethod
    def between(cls, one: Citation, other: Citation) -> Self:
        shared = [scheme for scheme, value in one.other_ids.items() if other.other_ids.get(scheme) == value]
        return cls(
            id=one.id == other.id and bool(one.given_id),
            doi=agreement(one.doi, other.doi),
            pmid=agreement(one.pmid, other.pmid),
            other=bool(shared),
            work=any(map(names_a_work, shared)),
        )

    @property
    def clash(self) -> bool:
        return self.doi is False or self.pmid is False


class _Titles(NamedTuple):
    likeness: TitleLikeness
    length: int
    """Of the shorter one, in words."""
    name_no_subject: bool
    in_two_languages: bool


def judge(one: Citation, other: Citation) -> Verdict:
    """Compare two records. The order does not matter."""
    if are_two_trials(one, other):
        return Verdict.DIFFERENT
    if one.id == other.id and one.verbatim() == other.verbatim():
        return Verdict.REPEAT
    links = _Links.between(one, other)
    if one.is_registration and other.is_registration:
        return _judge_registrations(one, other)
    if not one.title_words or not other.title_words:
        return _judge_untitled(links, Evidence(one, other), one.has_text and other.has_text)
    alike = _likeness(one, other)
    says_nothing = (
        alike is TitleLikeness.DIFFERENT or names_no_subject(one.title_words) or names_no_subject(other.title_words)
    )
    if says_nothing and not (any(links) or _may_share_a_place(one, other, alike)):
        return Verdict.DIFFERENT
    facts = Evidence(one, other)
    if links.pmid or (links.work and not links.clash):
        return _judge_one_work(alike, facts, links)
    titles = _weigh_titles(one, other, alike, facts, links)
    if links.clash or _are_versions(one, other, facts, links) or _are_editions(one, other, links):
        if _has_two_dois(one, other, titles, facts, links):
            return Verdict.LIKELY
        is_version = titles.likeness >= TitleLikeness.SIMILAR and (titles.length >= _DISTINCTIVE_WORDS or one.is_book)
        return Verdict.RELATED if is_version and facts.authors is not False else Verdict.DIFFERENT
    if titles.likeness < TitleLikeness.EXTENDED and _is_translation(one, other, titles, facts, links):
        return Verdict.LIKELY
    by_content = _judge_by_content(titles, facts)
    return max(by_content, _judge_linked(titles, facts, links)) if any(links) else by_content


def are_two_trials(one: Citation, other: Citation) -> bool:
    """Different numbers in one registry are never one paper, whatever else the records share."""
    return registries_agree(one.registry_numbers, other.registry_numbers) is False


def identifiers_clash(one: Citation, other: Citation) -> bool:
    return _Links.between(one, other).clash


def _likeness(one: Citation, other: Citation) -> TitleLikeness:
    if not one.other_titles and not other.other_titles:
        return likeness(one.title_words, other.title_words)
    pairs = product([one.title_words, *one.other_titles], [other.title_words, *other.other_titles])
    return max(likeness(*pair) for pair in pairs)


def _weigh_titles(one: Citation, other: Citation, alike: TitleLikeness, facts: Evidence, links: _Links) -> _Titles:
    """Decides whether a changed letter is a slip, and whether added words are a subtitle."""
    length = min(telling_length(one.title_words), telling_length(other.title_words))
    if alike is TitleLikeness.MISSPELT:
        alike = TitleLikeness.SIMILAR if facts.abstract is False else TitleLikeness.SAME
    elif alike is TitleLikeness.LETTER_REPLACED:
        # Two abstracts of one team share a page, a DOI and even their first sentences.
        is_slip = facts.abstract is not False and facts.full_length and (facts.abstract or links.doi)
        alike = TitleLikeness.SAME if is_slip else TitleLikeness.SIMILAR
    elif alike is TitleLikeness.EXTENDED:
        in_one_issue = facts.same_team and facts.same_issue and facts.full_length and _start_alike(one, other)
        cut_short = (links.id or in_one_issue) and length >= _UNMISTAKABLE_WORDS
        two_abstracts = facts.abstract is False and facts.both_brief
        set_apart = adds_subtitle(one.title, other.title, or_heading=facts.same_place or facts.same_issue)
        if two_abstracts or not (cut_short or set_apart):
            alike = TitleLikeness.SIMILAR
    name_no_subject = names_no_subject(one.title_words) or names_no_subject(other.title_words)
    in_two_languages = alike < TitleLikeness.EXTENDED and is_foreign(one.title_words) != is_foreign(other.title_words)
    return _Titles(alike, length, name_no_subject, in_two_languages)


def _start_alike(one: Citation, other: Citation) -> bool:
    return one.title_words[:_DISTINCTIVE_WORDS] == other.title_words[:_DISTINCTIVE_WORDS]


def _may_share_a_place(one: Citation, other: Citation, alike: TitleLikeness) -> bool:
    """A quick test, which spares most pairs of unlike titles and of editorials the full comparison."""
    same_page = agreement(first_page(one.pages), first_page(other.pages))
    same_volume = agreement(volume_number(one.volume), volume_number(other.volume))
    if alike is TitleLikeness.DIFFERENT:
        return bool(same_volume if same_page is None else same_page)
    return same_volume is not False or bool(same_page)


def _judge_registrations(one: Citation, other: Citation) -> Verdict:
    """A trial's registration changes its title, sponsor and dates. One in a second registry is a related record."""
    if registries_agree(one.registry_numbers, other.registry_numbers):
        return Verdict.CERTAIN
    is_alike = one.title_words and other.title_words and _likeness(one, other) >= TitleLikeness.EXTENDED
    return Verdict.RELATED if is_alike else Verdict.DIFFERENT


def _are_editions(one: Citation, other: Citation, links: _Links) -> bool:
    """The printed and the electronic form of one edition have different ISBNs, but one year."""
    if (same_edition := agreement(one.edition, other.edition)) is not None:
        return not same_edition
    if not (one.is_book or other.is_book) or links.doi:
        return False
    if isbns(one.identifiers.get("isbn", "")) & isbns(other.identifiers.get("isbn", "")):
        return False
    return bool(one.year and other.year and one.year != other.year)


def _has_two_dois(one: Citation, other: Citation, titles: _Titles, facts: Evidence, links: _Links) -> bool:
    """An archive such as JSTOR, or a journal's next publisher, registers an article again."""
    two_registrants = links.doi is False and one.doi.partition("/")[0] != other.doi.partition("/")[0]
    one_article = facts.authors and facts.volume and facts.journal and facts.whole_range and facts.own_page
    same_kind = one.version is other.version and links.pmid is None
    return bool(two_registrants and one_article and same_kind and titles.likeness is TitleLikeness.SAME)


def _is_translation(one: Citation, other: Citation, titles: _Titles, facts: Evidence, links: _Links) -> bool:
    """The titles cannot be compared, so the authors and the place must leave room for no second paper."""
    two_languages = titles.in_two_languages
    marked = is_marked_translated(one.title) or is_marked_translated(other.title)
    if (
        not (two_languages or marked)
        or titles.likeness is TitleLikeness.SIBLING
        or facts.other_place
        or facts.supplements
    ):
        return False
    if facts.authors is False or (facts.abstract is False and not two_languages and not facts.whole_range):
        return False
    if facts.authors is None:
        return bool(facts.same_article and facts.whole_range and facts.journal)
    if facts.both_brief and not (marked and facts.same_team):
        return False
    if facts.same_article or (links.doi and PublicationKind.MEETING_ABSTRACT not in (one.version, other.version)):
        return True
    return facts.same_issue and facts.same_team and bool(facts.abstract or (facts.whole_range and two_languages))


def _are_versions(one: Citation, other: Citation, facts: Evidence, links: _Links) -> bool:
    """Databases label versions unevenly, so a label on one side yields to a shared page or id."""
    if one.version is other.version:
        return False
    if PublicationKind.REGISTRATION in (one.version, other.version):
        return any(it.is_published or it.doi for it in (one, other) if it.version is not PublicationKind.REGISTRATION)
    if PublicationKind.ERRATUM in (one.version, other.version) and one.title != other.title:
        return not (facts.same_place and facts.both_brief and one.title_words == other.title_words)
    return not (facts.same_place or links.id or links.doi)


def _judge_untitled(links: _Links, facts: Evidence, both_have_text: bool) -> Verdict:
    if links.pmid or (links.work and not links.clash):
        return Verdict.NAMED
    if links.clash or facts.authors is False or facts.other_place or facts.abstract is False:
        return Verdict.DIFFERENT
    if facts.authors and facts.abstract:
        return Verdict.LIKELY
    # An id may be a row number, which returns in every file. Alone, it joins only a record with no text to lose.
    if links.doi or links.other or (links.id and (facts.abstract or not both_have_text)):
        return Verdict.NAMED
    return Verdict.DOUBTFUL if links.id or facts.abstract or facts.same_place else Verdict.UNKNOWN


def _judge_one_work(alike: TitleLikeness, facts: Evidence, links: _Links) -> Verdict:
    """Such an id names one paper even if its title was translated or revised, but exports do attach the wrong one."""
    if alike >= TitleLikeness.MISSPELT:
        return Verdict.CERTAIN
    revised = alike >= TitleLikeness.EXTENDED or (
        alike > TitleLikeness.DIFFERENT and facts.authors is not False and links.work
    )
    borne_out = revised or facts.abstract or (facts.authors and (links.work or not facts.other_place))
    return Verdict.CERTAIN if borne_out and not links.clash else Verdict.DOUBTFUL


def _judge_linked(titles: _Titles, facts: Evidence, links: _Links) -> Verdict:
    """Row numbers return in every file, and a whole supplement or page of letters can share a DOI."""
    opposed = facts.authors is False or facts.other_place
    if titles.likeness is TitleLikeness.SAME:
        if titles.length < _DISTINCTIVE_WORDS:
            if links.doi and facts.authors and not titles.name_no_subject:
                return Verdict.CERTAIN
            return Verdict.DIFFERENT if opposed or facts.abstract is False else Verdict.CERTAIN
        if facts.authors is False:
            return Verdict.DOUBTFUL
        other_issue = facts.volume is False or (facts.issue is False and not facts.same_place)
        return Verdict.CERTAIN if links.doi or not other_issue else Verdict.DIFFERENT
    if opposed or titles.likeness is TitleLikeness.SIBLING:
        return Verdict.DIFFERENT
    if titles.likeness is TitleLikeness.EXTENDED:
        return Verdict.DOUBTFUL if facts.abstract is False else Verdict.LIKELY
    is_one_article = links.doi and facts.authors and facts.full_length and not facts.supplements
    if titles.likeness is TitleLikeness.DIFFERENT:
        return Verdict.LIKELY if is_one_article and facts.abstract else Verdict.DIFFERENT
    if is_one_article and facts.abstract is not False:
        return Verdict.LIKELY
    return Verdict.LIKELY if facts.abstract and not links.doi else Verdict.DOUBTFUL


def _judge_by_content(titles: _Titles, facts: Evidence) -> Verdict:
    if titles.likeness < TitleLikeness.EXTENDED:
        return _judge_retitled(titles, facts)
    if titles.length < _DISTINCTIVE_WORDS or titles.name_no_subject:
        return _judge_short(titles, facts)
    if facts.authors is False:
        if facts.same_place and facts.whole_range and facts.own_page:
            return Verdict.LIKELY
        return Verdict.DOUBTFUL if facts.same_place or facts.abstract else Verdict.DIFFERENT
    if facts.other_place:
        return _judge_elsewhere(titles, facts)
    if facts.same_place:
        return (
            Verdict.PLACED
            if facts.authors and facts.own_page and titles.likeness is TitleLikeness.SAME
            else Verdict.LIKELY
        )
    return Verdict.LIKELY if _is_borne_out(titles, facts) else Verdict.DOUBTFUL


def _judge_elsewhere(titles: _Titles, facts: Evidence) -> Verdict:
    """One title in two places is two versions, unless one of the places is a mistake."""
    if facts.authors and facts.abstract is not False and _is_misplaced(titles, facts):
        return Verdict.LIKELY
    if facts.journal and facts.volume and facts.year and facts.issue:
        return Verdict.DOUBTFUL
    return Verdict.RELATED if facts.authors or facts.abstract else Verdict.DIFFERENT


def _is_misplaced(titles: _Titles, facts: Evidence) -> bool:
    """Whether the rest of the place agrees so well that what differs must be wrong."""
    if facts.paged_by_issue:
        return False
    if facts.own_page and facts.whole_range:
        return facts.year is not False or bool(facts.journal and facts.volume is not False)
    if titles.likeness is not TitleLikeness.SAME or not facts.year:
        return False
    if facts.own_page:
        return bool(facts.journal)
    if not (facts.journal and facts.volume) or facts.issue is False:
        return False
    is_no_column = facts.issue or facts.supplements == 2 or titles.length > _LONGEST_COLUMN_TITLE_WORDS
    if facts.both_brief and titles.length >= _UNMISTAKABLE_WORDS and is_no_column:
        return True  # a meeting's abstract book lists it twice
    is_one_article = facts.full_length and facts.supplements != 1 and not facts.consecutive
    return bool(facts.issue and facts.same_team and is_one_article)


def _is_borne_out(titles: _Titles, facts: Evidence) -> bool:
    """Whether enough else agrees, for a matching title whose page is not known."""
    if facts.abstract is False and not (facts.volume or (facts.journal and facts.year)):
        return False
    if facts.authors and not (facts.same_team or facts.year or facts.journal or facts.volume):
        return False  # a group takes one title to several meetings
    if titles.likeness is TitleLikeness.EXTENDED:
        by_journal = facts.journal and titles.length >= _UNMISTAKABLE_WORDS  # else it may name a series
        by_abstract = facts.abstract and (facts.same_team or facts.journal)
        placed = facts.same_issue or (facts.year and (facts.volume or by_journal or by_abstract))
        return bool(facts.authors and placed)
    if titles.length >= _UNMISTAKABLE_WORDS:
        return bool(facts.authors or facts.abstract or facts.same_issue or (facts.year and facts.journal))
    if facts.authors is None:
        return bool(facts.abstract or (facts.same_issue and facts.journal))
    return bool(facts.abstract or facts.year or facts.journal)


def _judge_short(titles: _Titles, facts: Evidence) -> Verdict:
    """A title such as "Editorial" or "Drug update" returns in every issue, by the same author."""
    if facts.authors is False or facts.other_place or facts.issue is False:
        return Verdict.DIFFERENT
    is_telling = titles.likeness is TitleLikeness.SAME and not titles.name_no_subject
    on_one_page = facts.same_place and (facts.own_page or facts.volume)
    if on_one_page and (facts.authors or (facts.journal and (facts.whole_range or is_telling))):
        return Verdict.LIKELY
    in_one_place = facts.same_issue or (facts.year and facts.same_large_team and not facts.supplements)
    if is_telling and facts.authors and in_one_place and facts.abstract is not False:
        return Verdict.LIKELY
    if titles.likeness is TitleLikeness.SAME and facts.abstract and (facts.year or (facts.authors and is_telling)):
        return Verdict.LIKELY
    return Verdict.DOUBTFUL if facts.authors and facts.year else Verdict.UNKNOWN


def _judge_retitled(titles: _Titles, facts: Evidence) -> Verdict:
    """A reworded title leaves only the authors and the place."""
    if not facts.authors or facts.other_place or facts.issue is False:
        return Verdict.DIFFERENT
    reworded = titles.likeness is TitleLikeness.SIMILAR and not facts.both_brief
    replaced = titles.likeness is TitleLikeness.DIFFERENT and facts.journal and facts.whole_range
    if (reworded or replaced) and (facts.same_article or (facts.same_place and facts.abstract)):
        return Verdict.LIKELY
    is_close = titles.likeness is TitleLikeness.SIMILAR or (facts.whole_range and facts.own_page)
    may_be_translated = facts.same_issue and facts.same_team and titles.in_two_languages
    return Verdict.DOUBTFUL if is_close or may_be_translated else Verdict.DIFFERENT
