"""What databases add to a title: notes, the title in a second language, and the sign that it was translated."""

import re

from streamproc.identity.spelling import words

_LANGUAGE = r"""(?:\w+(?:ese|ish|ian|ean)|french|german|dutch|czech|greek|hebrew|arabic|slovak|slovene|thai|farsi
                |afrikaans|icelandic|catalan|hindi|urdu|multiple\ languages)"""
_LANGUAGES = rf"(?:article\ )?(?:in\ )?{_LANGUAGE}(?:[,;]\ ?{_LANGUAGE})*(?:\ -\ [\w ]+)?"
_KIND = r"""
    (?: \d+\ refs | references | review(?:\ article)? | letters?(?:\ to\ the\ editor)? | editorial | news | comment
      | (?:(?:structured|provisional|meeting|conference|poster)\ )?abstracts?(?:\ only|\ (?:no\.?:?\ ?)?[\w-]*\d[\w-]*)?
      | (?:miscellaneous\ )?article | report | proceedings | poster | thesis | dissertation | corrected | added
      | (?:cochrane\ )review | brief\ record | multiple\ letters | in\ process\ citation | epub\ ahead\ of\ print
      | with\ consumer\ summary | author'?s\ transl | translated\ title | classical\ article | electronic\ resource
      | (?:nct|isrctn|actrn)\ ?\d+ )
"""
_NOTE = re.compile(
    rf"""
      (?<=.)\[(?:erratum|published\ erratum|retraction|retracted|corrected\ and|comment\ (?:in|on)|see\ comment
                |republished|reprint|update\ (?:in|of)|summary\ for\ patients).*
    | \((?:vol\.?\ \d+,\ (?:pg|art)|retracted\ article|retraction\ of|reprinted\ from|withdrawn\ publication).*
    | \([^()]*\(\d{{4}}\)\ \d+\ \(\d.*
    | \[(?:\d{{1,3}}|{_KIND}(?:[,;]\ ?{_KIND})*|{_LANGUAGES})\.?\]
    | \((?:{_KIND}|in\ {_LANGUAGE})\)
    | \.{{3,}}\ ?(?:including\ commentar|originally\ published|reprinted|[a-z .]{{3,60}}\d{{4}}[\w ]{{0,12}};\ ?\d).*
    | ^(?:retracted(?:\ article)?|withdrawn):
    """,
    re.I | re.X,
)
_TRANSLATED = re.compile(rf"^\[(?!\d)[^\]]{{12}}|\[(?!english\]){_LANGUAGES}\]|author'?s\ transl", re.I | re.X)
_TWO_LANGUAGES = re.compile(r"(.{15,}?)\s*(?:\[(.{15,})\]\W*|\ [=/]\ (.{15,}))")
_ENGLISH = frozenset({"the", "of", "and", "with", "for", "from", "on", "to", "by", "at", "after", "among", "is", "are"})
_NOT_ENGLISH = frozenset(
    """der die das und bei nach mit von zur zum im eine einer des du le la les et dans chez une sur pour au aux
    el los las del de en con por para una em da dos na di della dei delle nel nei il sul het van een bij
    och og hos ved av pri przy po dla ve ile""".split()  # noqa: SIM905
)
_LAST_LATIN = "\u024f"
_MAX_CHARACTERS = 1000


def without_notes(title: str) -> str:
    title = title[:_MAX_CHARACTERS].replace("horizontal ellipsis", "")  # how Web of Science spells "…"
    if (
        "[" in title
        or "(" in title
        or "..." in title
        or title.startswith(("RETRACTED", "Retracted", "WITHDRAWN", "Withdrawn"))
    ):
        return _NOTE.sub("", title) or title
    return title


def in_each_language(title: str) -> tuple[str, ...]:
    """The two titles of "Early walking [Frühes Gehen]", as Scopus writes it, or of "Frühes Gehen = Early walking"."""
    if "[" not in title and " = " not in title and " / " not in title:
        return ()
    found = _TWO_LANGUAGES.fullmatch(without_notes(title).strip())
    if not found:
        return ()
    first, second = found[1], found[2] or found[3]
    return (first, second) if is_foreign(words(first)) != is_foreign(words(second)) else ()


def is_marked_translated(title: str) -> bool:
    """MEDLINE puts a translated title in square brackets, and Ovid names the language after it."""
    return bool(_TRANSLATED.search(title[:_MAX_CHARACTERS]))


def is_foreign(title: list[str]) -> bool:
    """Whether the words are plainly not English."""
    foreign = sum(word in _NOT_ENGLISH or word[0] > _LAST_LATIN for word in title)
    return foreign > 0 and _ENGLISH.isdisjoint(title)
