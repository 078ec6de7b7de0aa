"""Ovid's XML, in which each field is an `F` element with its label in `L`."""

from collections.abc import Iterable

from streamproc.formats import ovid
from streamproc.formats.citation import reading_of
from streamproc.formats.elements import Element, text_of
from streamproc.formats.records import Item
from streamproc.formats.vendors import OVID

NAME = "Ovid XML"
ROOTS = ("ovidresults",)
TAGS = ("record",)


def items_in(record: Element) -> Iterable[Item]:
    tags = {}
    for field in record.iterchildren("F"):
        if texts := list(filter(None, map(text_of, field.findall("D") or [field]))):
            tags[field.get("L") or field.get("C") or ""] = texts
    fields = OVID.translate(tags)
    ovid.mend(fields)
    return [reading_of(fields, record.sourceline or 0, tags, sum(map(len, map("".join, tags.values()))))]
