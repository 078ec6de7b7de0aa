"""EndNote XML, which Zotero and Mendeley write too."""

from collections.abc import Iterable

from streamproc.formats.citation import reading_of
from streamproc.formats.elements import Element, whole_text
from streamproc.formats.field_names import Tags
from streamproc.formats.records import Item
from streamproc.formats.values import one_line
from streamproc.formats.vendors import ENDNOTE_XML

NAME = "EndNote XML"
ROOTS = ("xml", "records")
TAGS = ("record",)

_NAMES = tuple({path.partition("/")[2] for path in ENDNOTE_XML.names})


def items_in(record: Element) -> Iterable[Item]:
    texts: Tags = {}
    for element in record.iterdescendants(*_NAMES):
        parent = element.getparent()
        text = element.get("name") if element.tag == "ref-type" else one_line(whole_text(element))
        if parent is not None and text:
            texts.setdefault(f"{parent.tag!s}/{element.tag!s}", []).append(text)
    size = sum(map(len, map("".join, texts.values())))
    return [reading_of(ENDNOTE_XML.translate(texts), record.sourceline or 0, texts, size)]
