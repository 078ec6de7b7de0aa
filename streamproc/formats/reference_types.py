"""The kinds of reference that reference managers tell apart."""

from collections.abc import Iterable
from functools import lru_cache

from streamproc.cells.values import heading

ARTICLE = "JOUR"

# RIS's code, the publication type that we give it, and what RIS, BibTeX, CSL, EndNote and the databases call it.
# Of several that a paper has, the first here counts.
_TYPES = {
    "CHAP": ("Book Chapter", "chap echap chapter bookchapter booksection bookpart incollection inbook"),
    "THES": ("Thesis", "thes thesis dissertation dissertationabstract academicdissertation phdthesis mastersthesis"),
    ARTICLE: ("", "journalarticle"),
    "CONF": (
        "Conference Paper",
        "conf cpaper conference conferencepaper conferenceproceedings conferenceproceeding conferenceabstract "
        "meetingabstract proceedingspaper proceedingsarticle paperconference inproceedings",
    ),
    "BOOK": ("Book", "book ebook edbook editedbook authoredbook electronicbook wholebook monograph referencebook"),
    "RPRT": ("Report", "rprt report techreport govdoc governmentdocument"),
    "UNPB": ("Unpublished Work", "unpb unpublished unpublishedwork manuscript preprint postedcontent"),
    "DATA": ("Dataset", "data dataset"),
    "PAT": ("Patent", "pat patent"),
    "NEWS": ("Newspaper Article", "newspaperarticle articlenewspaper"),
    "ELEC": ("Web Page", "elec web webpage online trialregistration"),
}
_CODES = {name: code for code, (_, names) in _TYPES.items() for name in names.split()}


def ris_type(publication_types: Iterable[str]) -> str:
    codes = {_CODES.get(heading(name)) for name in publication_types}
    return next((code for code in _TYPES if code in codes), ARTICLE)


@lru_cache(maxsize=256)
def publication_type(reference_type: str) -> str:
    """Our name for a format's kind of reference, or "" for an article and for a kind that is not known."""
    code = reference_type if reference_type in _TYPES else _CODES.get(heading(reference_type))
    return _TYPES[code][0] if code else ""
