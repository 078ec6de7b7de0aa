"""Damages labelled records in the ways that databases and spreadsheets do, to see which copies are then missed.

Each kind takes a record and returns the fields that it changes, or nothing if it does not apply.
"""

import calendar
import codecs
import random
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

Record = dict[str, Any]

_RANGE = re.compile(r"(\d+)-+(\d+)")
_NOTES = (
    "{} [Review] [45 refs]",
    "{}. [Spanish, English]",
    "{} (Structured abstract)",
    "{} [letter; comment]",
    "{} [with consumer summary]",
    "{}.[Erratum appears in Lancet. 2011 Mar 5;377(9768):812]",
    "{} [abstract no: 1234]",
    "{}... including commentary by Okafor C",
    "RETRACTED: {}",
    "{} [Miscellaneous Article]",
)


def lost_first_page(record: Record, chance: random.Random) -> Record:
    found = _RANGE.fullmatch(record.get("pages", ""))
    return {"pages": chance.choice((f"t-{found[2][-1]}", f"Suppl-{found[2][-2:]}"))} if found else {}


def pages_as_date(record: Record, chance: random.Random) -> Record:
    found = _RANGE.fullmatch(record.get("pages", ""))
    if not found or not 1 <= int(found[1]) <= 12 or int(found[2]) > 99:
        return {}
    first, last = int(found[1]), int(found[2])
    forms = [f"{calendar.month_abbr[first]}-{last:02}"]
    if 1 <= last <= 12:
        forms += [f"{first:02}-{calendar.month_abbr[last]}", f"{first:02}/{last:02}/2021"]
    return {"pages": chance.choice(forms)}


def no_pages(record: Record, chance: random.Random) -> Record:
    return {"pages": ""} if record.get("pages") else {}


def article_number(record: Record, chance: random.Random) -> Record:
    is_article = (found := _RANGE.fullmatch(record.get("pages", ""))) and found[1] != found[2]
    return {"pages": f"{chance.choice(('', 'e'))}{100_000 + record['cluster_number']}"} if is_article else {}


def translated(record: Record, chance: random.Random) -> Record:
    """The other language is made up: each word is enciphered, and a German one is put among them."""
    if not record.get("title") or not record.get("authors") or not _RANGE.fullmatch(record.get("pages", "")):
        return {}
    foreign = "Die " + codecs.encode(record["title"], "rot13")
    return {"title": chance.choice((foreign, f"{record['title']} [{foreign}]")), "abstract": ""}


def database_note(record: Record, chance: random.Random) -> Record:
    return {"title": chance.choice(_NOTES).format(record["title"])} if record.get("title") else {}


def online_first(record: Record, chance: random.Random) -> Record:
    found = _RANGE.fullmatch(record.get("pages", ""))
    if not found or int(found[2]) - int(found[1]) < 2 or not (record.get("volume") and record.get("journal")):
        return {}
    pages = f"1-{int(found[2]) - int(found[1]) + 1}"
    return {"volume": "", "issue": "", "pages": pages, "year": record["year"] - chance.choice((0, 1, 1, 2))}


def doubled_slash(record: Record, chance: random.Random) -> Record:
    return {"doi": record["doi"].replace("/", "//", 1)} if record.get("doi") else {}


KINDS: dict[str, Callable[[Record, random.Random], Record]] = {
    "first page lost": lost_first_page,
    "pages made a date": pages_as_date,
    "no pages": no_pages,
    "an article number": article_number,
    "a translated title": translated,
    "a database's note": database_note,
    "online first": online_first,
    "a doubled slash in the DOI": doubled_slash,
}


def damaged(records: list[Record], kind: str) -> list[Record]:
    """Every second copy of a paper is damaged, and half of the papers that have one copy, to tempt false merges.

    DOIs are dropped unless they are what is damaged, since they would make the other fields needless.
    """
    chance = random.Random(0)
    numbers = {cluster: number for number, cluster in enumerate(dict.fromkeys(it["cluster"] for it in records))}
    turns = Counter({cluster: chance.randrange(2) for cluster in numbers})
    result = []
    for record in records:
        turns[record["cluster"]] += 1
        copy = (
            record
            | {"cluster_number": numbers[record["cluster"]]}
            | ({} if KINDS[kind] is doubled_slash else {"doi": ""})
        )
        result.append(copy | KINDS[kind](copy, chance) if turns[record["cluster"]] % 2 else copy)
    return result
