"""The registers of clinical trials, and the numbers that they give."""

import re
from typing import NamedTuple


class Register(NamedTuple):
    name: str
    number: str
    """A regular expression. Its one group is the number, without what the WHO's portal adds around it."""


REGISTERS = {
    "nct": Register("ClinicalTrials.gov", r"(NCT\d{8})"),
    "isrctn": Register("ISRCTN", r"(ISRCTN\d{8})"),
    "actrn": Register("ANZCTR", r"(ACTRN\d{14})P?"),
    "chictr": Register("ChiCTR", r"(CHICTR(?:-[A-Z]{2,4}-|M)?\d{8,10})"),
    "ctri": Register("CTRI", r"(CTRI/\d{4}/\d{2,3}/\d{6})"),
    "drks": Register("DRKS", r"(DRKS\d{8})"),
    "eudract": Register("EU Clinical Trials Register", r"(?:EUCTR)?(20\d\d-0\d{5}-\d\d)(?:-[A-Z0-9 /-]{2,20})?"),
    "ctis": Register("CTIS", r"(?:CTIS)?(20\d\d-5\d{5}-\d\d)(?:-\d\d)?"),
    "irct": Register("IRCT", r"(IRCT\d{8,16}N\d+)"),
    "umin": Register("UMIN-CTR", r"(?:JPRN-)?((?:UMIN|C)\d{9})"),
    "jrct": Register("jRCT", r"(?:JPRN-)?(JRCT[A-Z]?\d{9,10})"),
    "japic": Register("JapicCTI", r"(?:JPRN-)?(JAPICCTI-R?\d{6})"),
    "jmacct": Register("JMACCT", r"(?:JPRN-)?(JMA-IIA\d{5})"),
    "kct": Register("CRiS", r"(KCT\d{7})"),
    "ntr": Register("Netherlands Trial Register", r"(NTR\d{1,4}|NL\d{1,4})"),
    "omon": Register("OMON", r"(NL-OMON\d{5,6})"),
    "pactr": Register("PACTR", r"(PACTR\d{15,16})"),
    "rebec": Register("ReBEC", r"(RBR-[0-9A-Z]{6,8})"),
    "rpcec": Register("RPCEC", r"(RPCEC\d{8})"),
    "repec": Register("REPEC", r"(PER-\d{3}-\d\d(?:-[A-Z])?)"),
    "slctr": Register("SLCTR", r"(SLCTR/\d{4}/\d{3})"),
    "tctr": Register("TCTR", r"(TCTR\d{11})"),
    "lbctr": Register("LBCTR", r"(LBCTR\d{10})"),
    "itmctr": Register("ITMCTR", r"(ITMCTR\d{10})"),
    "ictrp": Register("WHO ICTRP", r"(?!)()"),  # a number of any other form, as the WHO's portal gives it
}
"""By scheme in `Paper.identifiers`. Only a registration has such an identifier, not an article that cites it."""

_SCHEMES = tuple(REGISTERS)
_NUMBER = re.compile("|".join(register.number for register in REGISTERS.values()))
_CITED = re.compile(rf"(?<!\w)(?:{_NUMBER.pattern})(?!\w)")
_SPACED = re.compile(r"\b(NCT|ISRCTN|ACTRN|DRKS|UMIN)[ :#]+(?=\d)")
_LIKE_OTHER_CODES = re.compile(r"C\d+|NL\d{1,3}|NTR\d")


def cited_numbers(text: str) -> set[tuple[str, str]]:
    """The scheme and number of each registration that running text names."""
    found = _CITED.finditer(_SPACED.sub(r"\1", text.upper()))
    numbers = {(_SCHEMES[one.lastindex - 1], one[one.lastindex]) for one in found if one.lastindex}
    return {(scheme, number) for scheme, number in numbers if not _LIKE_OTHER_CODES.fullmatch(number)}


def registration_number(text: str) -> tuple[str, str] | None:
    """The scheme and the number in upper case, if `text` is a register's number and nothing else."""
    found = _NUMBER.fullmatch(text.upper())
    return (_SCHEMES[found.lastindex - 1], found[found.lastindex]) if found and found.lastindex else None
