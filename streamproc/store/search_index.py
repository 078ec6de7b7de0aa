"""The words of one review's papers, in SQLite's FTS5.

Each review's index is a file of its own, which only a search writes to. So an import never waits for it, and a deleted
review's words go with the file. It holds no vote, and can be deleted at any time.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from streamproc.events.entries import ReviewState
from streamproc.events.paper import Paper, find_doi
from streamproc.events.wire import digest
from streamproc.identity.spelling import words
from streamproc.store.database import Database

_FOLDER = "search"
_FORMAT = "1"
"""Part of each file's name. Change it with the schema or with how words are spelt, and indexes are made anew."""
_AT_ONCE = 10_000
_BUFFER_BYTES = 32_000_000
"""How much FTS5 gathers before it writes. At its default of 1 MB, much of the time goes on merging what it wrote."""

# `words` keeps no text, so its rows cannot be deleted. One that is outdated is left without its row in `papers`.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS papers (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, text TEXT NOT NULL, year INTEGER
    );
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, authors, ids, rest, content='', tokenize='ascii');
"""
_ALL = "SELECT key, year FROM papers ORDER BY id"
_MATCHING = "SELECT key, year FROM words JOIN papers ON id = words.rowid WHERE words MATCH ?"
_BEST_FIRST = "ORDER BY bm25(words, 8, 4, 8, 1), id"

_TERM = re.compile(r'(-?)(?:"([^"]*)"|(\S+))')
_CURLY_QUOTES = str.maketrans("“”„", '"""')
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
"""A letter of a script that puts no space between words. Each counts as a word, so any run of them can be found."""
_OTHER_SPELLINGS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "'": "", "’": ""})


class SearchIndex:
    def __init__(self, home: Path, review: ReviewState) -> None:
        self._db = Database(home / _FOLDER / _name_of(review), durable=False)
        self.close = self._db.close
        for statement in _SCHEMA.split(";"):
            self._db.execute(statement)

    @property
    def is_empty(self) -> bool:
        return not self._db.value("SELECT 1 FROM papers")

    def bring_up_to_date(self, texts: Mapping[str, str], paper: Callable[[str], Paper]) -> None:
        """`texts` has the digest of each paper that the review holds, by its key. Only what has changed is read."""
        indexed = dict(self._db.execute("SELECT key, text FROM papers"))
        with self._db.transaction():
            self._db.execute("INSERT INTO words (words, rank) VALUES ('hashsize', ?)", (_BUFFER_BYTES,))
            outdated = ((key,) for key, text in indexed.items() if texts.get(key) != text)
            self._db.executemany("DELETE FROM papers WHERE key = ?", outdated)
        missing = ((key, text) for key, text in texts.items() if indexed.get(key) != text)
        while some := list(islice(missing, _AT_ONCE)):
            with self._db.transaction():
                for key, text in some:
                    self._add(key, text, paper(text))

    def find(self, sought: str) -> list[tuple[str, int | None]]:
        """The key and year of each paper with these words, best first. Without any, of all papers."""
        terms = list(_terms(sought))
        wanted, unwanted = ([phrase for phrase, is_wanted in terms if is_wanted == sign] for sign in (True, False))
        if sought and not terms:
            return []
        query, values = (f"{_MATCHING} {_BEST_FIRST}", [" ".join(wanted)]) if wanted else (_ALL, [])
        left_out = dict(self._db.execute(_MATCHING, [" OR ".join(unwanted)])) if unwanted else {}
        return [(key, year) for key, year in self._db.execute(query, values) if key not in left_out]

    def _add(self, key: str, text: str, paper: Paper) -> None:
        row = self._db.execute("REPLACE INTO papers (key, text, year) VALUES (?, ?, ?)", (key, text, paper.year))
        authors = " ".join(paper.authors).casefold()
        ids = {"doi": paper.doi, "pmid": paper.pmid, **paper.identifiers}
        columns = (
            [paper.title],
            dict.fromkeys([authors, authors.translate(_OTHER_SPELLINGS)]),
            [key, *(f"{scheme} {value}" for scheme, value in ids.items() if value)],
            [paper.abstract, paper.journal, str(paper.year or ""), *paper.keywords, *paper.topics],
        )
        self._db.execute(
            "INSERT INTO words (rowid, title, authors, ids, rest) VALUES (?, ?, ?, ?, ?)",
            (row.lastrowid, *(_spelt(" ".join(column)) for column in columns)),
        )


def drop_other_indexes(home: Path, reviews: Callable[[], Iterable[ReviewState]]) -> None:
    """Delete the files of all but these reviews. They are asked for last, so a new review's file is never taken."""
    if files := list((home / _FOLDER).glob("*")):
        kept = tuple(map(_name_of, reviews()))
        for file in files:
            if not file.name.startswith(kept):
                file.unlink(missing_ok=True)


def _name_of(review: ReviewState) -> str:
    return f"{digest(_FORMAT, review.id, review.created.isoformat())}.sqlite"


def _spelt(text: str) -> str:
    spelt = " ".join(words(text))
    return spelt if spelt.isascii() else _UNSPACED.sub(r" \g<0> ", spelt)


def _terms(sought: str) -> Iterator[tuple[str, bool]]:
    """Each as an FTS5 phrase of letters and digits alone, and whether it is wanted. "Self-care" is a phrase too."""
    for minus, quoted, bare in _TERM.findall(sought.translate(_CURLY_QUOTES)):
        term = quoted or find_doi(bare) or bare
        if (phrase := _spelt(term)) and bare not in ("AND", "&"):
            yield f'"{phrase}"{"*" * term.endswith("*")}', not minus
