"""How alike two titles are."""

import re
from enum import IntEnum
from itertools import combinations, islice

from streamproc.identity.spelling import words
from streamproc.identity.title_notes import without_notes

_SUBTITLE = re.compile(r"[:.?(\[–—]| [-=/]+ |--|(?<=\w)- ")
_HEADING = re.compile(r"[A-Z#]{0,5}[-.]?\d[-.\dA-Z]{1,9} (?=[A-Z])|(?:[A-Z]{3,} ){2,}(?=[A-Z][a-z])")
"""A meeting's number for an abstract, or a journal's section: "P123 Early walking", "CLINICAL PRACTICE Gout"."""
_NUMERALS = {
    numeral: str(number)
    for series in ("i ii iii iv v vi vii viii ix x", "one two three four five six seven eight nine ten")
    for number, numeral in enumerate(series.split(), start=1)
}
_FILLERS = frozenset({"the", "an", "and", "of"})
_SEQUELS = frozenset(
    {"part", "reply", "replies", "response", "respond", "comment", "comments", "commentary", "re", "discussion"}
    | {"protocol", "follow", "update", "revisited", "reconsidered", "addendum"}
)
_SHORTEST_MISSPELT_WORD = 5
_PREFIX_LETTERS = 4
_SUFFIX_LETTERS = 3
_VOWELS = frozenset("aeiouy")
_SHORTEST_STEM_WORDS = 3
_SHORTEST_CUT_WORDS = 8
_SIMILAR_RATIO = 80
_MAX_SUBTITLES = 8
_SPELLINGS = (("ae", "e"), ("oe", "e"), ("our", "or"), ("z", "s"), ("leuc", "leuk"), ("lph", "lf"), ("mme", "m"))
_FORMS = frozenset(
    """editorial editorials editor editors s guest note notes letter letters to from a in this issue reply replies
    response responses author authors comment comments commentary discussion correspondence book books review reviews
    news brief briefs introduction preface foreword erratum errata correction corrigendum abstract abstracts case
    report reports summary highlights update updates president message obituary announcements index contents
    untitled no title not available special section conclusion conclusions invited""".split()  # noqa: SIM905
)
_FIRST_CJK = "\u2e80"


class TitleLikeness(IntEnum):
    DIFFERENT = 0
    SIBLING = 1
    """Alike but for a number or a word such as "reply": part I and part II."""
    SIMILAR = 2
    """Alike, but with a word replaced or inserted: "in men" and "in women", "diabetic" and "non-diabetic"."""
    LETTER_REPLACED = 3
    """A slip, or another word: "nitrate" and "nitrite"."""
    EXTENDED = 4
    """One only adds words before or after the other, such as a subtitle."""
    MISSPELT = 5
    """A letter is dropped or two are swapped, which is nearly always a slip. But "cystine" is not "cysteine"."""
    SAME = 6
    """Equal but for spelling."""


def title_words(title: str) -> list[str]:
    """The words of a title, without the notes that databases add to it."""
    return words(without_notes(title))


def names_no_subject(title: list[str]) -> bool:
    """As "Editorial", "Book reviews" and "The authors reply" do not."""
    return all(word in _FORMS or word in _FILLERS or word.isdigit() for word in title)


def telling_length(title: list[str]) -> int:
    """The length in words. Where a script leaves no spaces, two characters count as one."""
    return sum(1 if word[-1] < _FIRST_CJK else len(word) // 2 for word in title)


def adds_subtitle(one: str, other: str, *, or_heading: bool) -> bool:
    """Whether punctuation sets apart all that one title adds to the other, before it or after it."""
    main, whole = sorted((without_notes(one), without_notes(other)), key=len)
    cuts = [mark.start() for mark in islice(_SUBTITLE.finditer(whole), _MAX_SUBTITLES)]
    if or_heading and (heading := _HEADING.match(whole)):
        cuts = sorted({heading.end(), *cuts})
    parts = (whole[start:end] for start, end in combinations([0, *cuts, len(whole)], 2))
    main_words = words(main)
    return any(likeness(words(part), main_words) >= TitleLikeness.MISSPELT for part in parts)


def likeness(one: list[str], other: list[str]) -> TitleLikeness:
    if "".join(one) == "".join(other):
        return TitleLikeness.SAME
    from rapidfuzz import fuzz  # most records meet no other, or an equal one

    one, other = sorted((_telling(one), _telling(other)), key=lambda title: (len(title), title))
    if _ends_mid_word(one, other):
        return TitleLikeness.EXTENDED
    is_stem = len(one) >= _SHORTEST_STEM_WORDS and _american("".join(one)) in _american("".join(other))
    if not is_stem and fuzz.ratio(" ".join(one), " ".join(other)) < _SIMILAR_RATIO:
        return TitleLikeness.DIFFERENT
    changes = _changes(one, other)
    slips = [_slip("".join(removed), "".join(added)) for removed, added in changes]
    reworded = [change for change, slip in zip(changes, slips, strict=True) if slip is None]
    return min([_likeness_of_changes(reworded, is_stem), *filter(None, slips)])


def _ends_mid_word(start: list[str], whole: list[str]) -> bool:
    """Whether a long title was cut at a fixed width. A cut number could be another number."""
    last = len(start) - 1
    if not _SHORTEST_CUT_WORDS <= len(start) < len(whole) or start[:last] != whole[:last]:
        return False
    return whole[last].isalpha() and whole[last] != start[last] and whole[last].startswith(start[last])


def _telling(title: list[str]) -> list[str]:
    return [_NUMERALS.get(word, word) for word in title if word not in _FILLERS]


def _changes(one: list[str], other: list[str]) -> list[tuple[list[str], list[str]]]:
    """The runs of words that stand in each other's place, leaving out those that differ only in spelling."""
    from rapidfuzz.distance import Indel

    changes = []
    start = other_start = 0
    for block in Indel.opcodes(one, other).as_matching_blocks():
        removed, added = one[start : block.a], other[other_start : block.b]
        if not _is_respelling("".join(removed), "".join(added)):
            changes.append((removed, added))
        start, other_start = block.a + block.size, block.b + block.size
    return changes


def _is_respelling(one: str, other: str) -> bool:
    return _american(one) == _american(other) or {one, other} == {"a", ""}


def _slip(one: str, other: str) -> TitleLikeness | None:
    """At the start of a word, a letter is no slip: it makes "typical" into "atypical"."""
    from rapidfuzz.distance import OSA

    one, other = _american(one), _american(other)
    is_word = min(len(one), len(other)) >= _SHORTEST_MISSPELT_WORD and (one + other).isalpha() and one.isascii()
    if not is_word or one[0] != other[0] or OSA.distance(one, other) != 1:
        return None
    if len(one) != len(other) or sorted(one) == sorted(other):
        return TitleLikeness.MISSPELT
    # Words that differ by a letter do so near an end (macro-, micro-; -ate, -ite), or in a consonant.
    inner = zip(one[_PREFIX_LETTERS:-_SUFFIX_LETTERS], other[_PREFIX_LETTERS:-_SUFFIX_LETTERS], strict=True)
    is_inner_vowel = any(a != b and {a, b} <= _VOWELS for a, b in inner)
    return TitleLikeness.MISSPELT if is_inner_vowel else TitleLikeness.LETTER_REPLACED


def _american(word: str) -> str:
    for british, american in _SPELLINGS:
        word = word.replace(british, american)
    return word


def _likeness_of_changes(changes: list[tuple[list[str], list[str]]], is_stem: bool) -> TitleLikeness:
    if not changes:
        return TitleLikeness.SAME
    removed = [word for run, _ in changes for word in run]
    added = [word for _, run in changes for word in run]
    if any(_sequel_words(before) != _sequel_words(after) for before, after in changes):
        return TitleLikeness.SIBLING
    if not removed or not added:
        return TitleLikeness.EXTENDED if is_stem else TitleLikeness.SIMILAR
    return TitleLikeness.SIMILAR if _labels(removed) == _labels(added) else TitleLikeness.SIBLING


def _sequel_words(run: list[str]) -> frozenset[str]:
    """Deep in a subtitle, "response" is only a word."""
    return _SEQUELS.intersection(run[:4])


def _labels(run: list[str]) -> list[str]:
    """The numbers and lone letters, which tell "trial 1" from "trial 2" and "vitamin D" from "vitamin E"."""
    return re.findall(r"\d+|\b[b-rt-z]\b", " ".join(run))
