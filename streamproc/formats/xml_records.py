"""Streams the records of an XML file to the reader for its kind. No entity is expanded and nothing is fetched."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from lxml import etree

from streamproc.formats import arxiv, endnote_xml, ictrp, ovid_xml, pubmed
from streamproc.formats.content import FileContent
from streamproc.formats.elements import Element
from streamproc.formats.records import FormatError, Item, error_reply

MAX_ELEMENT_BYTES = 10_000_000

_SAFELY: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
}
_CONTROL_CHARACTERS = bytes(set(range(32)) - set(b"\t\n\r"))
_READERS = {root: reader for reader in (pubmed, endnote_xml, arxiv, ictrp, ovid_xml) for root in reader.ROOTS}


def read_xml(content: FileContent) -> Iterator[Item]:
    # Text pasted from a PDF leaves characters in EndNote that XML forbids.
    blocks = (text.encode().translate(None, _CONTROL_CHARACTERS) for text in content.text())
    head = next(blocks).lstrip()
    root = _root_name(head, content.preview)
    if root not in _READERS:
        raise FormatError(
            f"XML that starts <{root:.40}> is not from PubMed, EndNote, Ovid, arXiv or the ICTRP: export it as RIS"
        )
    reader = _READERS[root]
    content.summary.format = reader.NAME
    for element in _elements(chain([head], blocks), reader.TAGS):
        yield from reader.items_in(element)
        element.clear()
        if (parent := element.getparent()) is not None:
            del parent[: parent.index(element)]


def _root_name(head: bytes, preview: str) -> str:
    if "<!ENTITY" in preview:
        raise FormatError("the XML declares entities, which no export needs and which can exhaust memory: remove them")
    if preview.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
        raise error_reply("a web site", " ".join(etree.HTML(head).itertext()) if b">" in head else "")
    parser = etree.XMLPullParser(events=("start",), recover=True, **_SAFELY)
    parser.feed(head)
    for _, root in parser.read_events():
        return str(root.tag).rpartition("}")[2]
    raise FormatError("the XML is cut off or damaged at its start: fetch the file again")


def _elements(blocks: Iterable[bytes], tags: tuple[str, ...]) -> Iterator[Element]:
    parser = etree.XMLPullParser(events=("end",), tag=tags, **_SAFELY)
    held = 0
    try:
        for block in blocks:
            parser.feed(block)
            held += len(block)
            for _, element in parser.read_events():
                held = 0
                yield element
            if held > MAX_ELEMENT_BYTES:
                raise FormatError(f"{MAX_ELEMENT_BYTES // 1_000_000} MB of XML hold no whole record: export it again")
        parser.close()
    except etree.XMLSyntaxError as error:
        # The parser now ends every open element. Only one that something follows is known to be whole.
        yield from (element for _, element in parser.read_events() if element.tail or element.getnext() is not None)
        raise FormatError(f"the XML is cut off or damaged at line {error.lineno}: fetch the file again") from None
    yield from (element for _, element in parser.read_events())
