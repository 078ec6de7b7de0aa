"""The journal, volume, issue, pages and date in a line that gives them all, as Ovid's `SO` does."""

import re

_YEAR = r"(?:1[89]|20)\d\d"
_MONTHS = r"(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Spring|Summer|Fall|Autumn|Winter)[a-z]*[ /-]?){1,3}"
_VOLUME = r"(?P<volume>\d[\w/-]{0,12}(?: (?:Suppl|Pt|Spec No)\.?(?: \w+)?)?)"
_ISSUE = r"(?: ?\((?!pp |no pag)(?P<issue>[^()]{1,40})\))?"
_PAGES = r"(?P<pages>[\w.]{1,30}(?:-[\w.]{1,30})?)"

_LAYOUTS = tuple(
    re.compile(rf"(?P<journal>.+?){layout}")
    for layout in (
        # Ovid Embase: Lancet. 12 (3) (pp 101-108), 2020.
        rf"\. +(?:{_VOLUME})?{_ISSUE} ?\((?:pp {_PAGES}[^()]*|no pagination)\), (?P<date>{_YEAR})",
        # Ovid PsycInfo: Lancet. Vol.12(3), Mar 2020, pp. 101-108.
        rf"[.,] +[Vv]ol\. ?{_VOLUME}{_ISSUE}(?:, no\. (?P<number>[\w-]+))?,? (?P<date>.{{0,20}}?{_YEAR})"
        rf"(?:, (?:pp?\.|ArtID) {_PAGES})?",
        # PubMed: Lancet. 2020 Mar;12(3):101-8. Journals@Ovid: Lancet March 2020;12(3):101-108
        rf"\.? +(?P<date>(?:{_MONTHS}(?:\d\d?, )?)?{_YEAR}[\w -]{{0,20}}); ?(?:{_VOLUME})?{_ISSUE}(?:: ?{_PAGES})?",
        # Ovid MEDLINE: Lancet. 12(3):101-8, 2020 Mar.
        rf"\. +(?:Vol\.)?(?:{_VOLUME})?{_ISSUE}(?::(?:{_PAGES}[^,]{{0,40}})?(?:, \w?\d+(?:-\w+)?)*?)?, "
        rf"(?P<date>(?:{_MONTHS}(?:\d\d?, )?)?{_YEAR}\b[\w -]{{0,12}})",
        # Embase.com: Lancet (2020) 12:3 (101-108).
        rf" \((?P<date>{_YEAR})\)(?: {_VOLUME})?(?::(?P<issue>[\w -]{{1,20}}?)(?= \(|\.| Art|$))?(?: \({_PAGES}\))?",
        # Ovid's CAB and Global Health: Lancet; 2020. 12(3):101-108.
        rf"; (?P<date>{_YEAR})\.(?: {_VOLUME}{_ISSUE}(?:: ?{_PAGES})?)?",
        # Ahead of print: Lancet. 2020 Mar 14. Ovid PsycInfo: Lancet. Mar 2020, pp. No Pagination Specified.
        rf"\. +(?P<date>(?:{_MONTHS})?{_YEAR}(?: [A-Z][a-z]{{2}}(?: \d\d?)?)?)(?:[.,:]|$)",
    )
)
_ARTICLE_NUMBER = re.compile(r"Article Number: (\S+?)\.?(?: |$)")
_PUBLISHED = re.compile(r"Date of Publication: ([\w /-]+)")
_LONGEST = 1000


def source_fields(line: str) -> dict[str, str]:
    """Those of `journal`, `volume`, `issue`, `pages` and `date` that the line gives. None, if its layout is unknown."""
    line = " ".join(line[:_LONGEST].split())
    found = next(filter(None, (layout.match(line) for layout in _LAYOUTS)), None)
    if not found:
        return {}
    fields = {name: text.strip(". ") for name, text in found.groupdict().items() if text}
    fields["journal"] = fields["journal"].partition(". Conference:")[0]
    if "number" in fields:
        fields["issue"] = fields.pop("number")
    if fields.get("pages") == "No":  # "No Pagination Specified"
        del fields["pages"]
    if "pages" in fields and fields["pages"][-2:-1].isdigit():  # Ovid's CENTRAL writes 101-108p
        fields["pages"] = fields["pages"].removesuffix("p")
    if number := _ARTICLE_NUMBER.search(line):
        fields.setdefault("pages", number[1])
    if (published := _PUBLISHED.search(line)) and fields["date"] in published[1]:
        fields["date"] = published[1]
    return fields
