"""The shared stream's papers, counted once each however often they arrive.

Each arrival is kept as two hashes of eight bytes: of the paper's DOI, if it has one, and of its title and year.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from streamproc.events.inbox import Arrived
from streamproc.events.paper import Paper, letters_of

Period = tuple[float, float | None]

_NO_DOI = bytes(8)
_DOI_TITLE_LETTERS = 12  # a supplement's abstracts share one DOI
_SHORT_TITLE_LETTERS = 30
_PAPERS_AN_ITEM = 10_000


class SharedStream(NamedTuple):
    """What one review's counts need to know of the stream."""

    arrived: Sequence[Arrived]
    held: Callable[[], Sequence[str]]
    """Gives the names, in hexadecimal, of the review's copies from other sources. It reads them all."""


def stream_name(paper: Paper) -> bytes:
    title = letters_of(paper.title)
    # A short title, such as "Editorial", does not tell one paper from another.
    rest = () if len(title) >= _SHORT_TITLE_LETTERS else (paper.abstract[:200], *paper.authors[:1], paper.pages)
    by_title = _hashed(title, str(paper.year), *rest) if paper.has_text else _hashed(paper.derived_id())
    return (_hashed(paper.doi, title[:_DOI_TITLE_LETTERS]) if paper.doi else _NO_DOI) + by_title


def arrivals(papers: Sequence[Paper], source: str, timestamp: float) -> Iterator[Arrived]:
    for start in range(0, len(papers), _PAPERS_AN_ITEM):
        names = b"".join(map(stream_name, papers[start : start + _PAPERS_AN_ITEM]))
        yield Arrived(source=source, timestamp=timestamp, hashes=b64encode(names).decode())


def count_unlisted(arrived: Iterable[Arrived], periods: Sequence[Period], listed: Iterable[str]) -> int:
    """How many different papers arrived in these periods, other than those with the `listed` names, in hexadecimal."""
    import numpy as np

    def columns(names: bytes) -> tuple[np.ndarray, np.ndarray]:
        dois, titles = np.frombuffer(names, np.int64).reshape(-1, 2).T
        return dois, titles

    wanted = (one for one in arrived if any(_is_within(one.timestamp, period) for period in periods))
    dois, titles = columns(b"".join(b64decode(one.hashes) for one in wanted))
    listed_dois, listed_titles = columns(bytes.fromhex("".join(listed)))
    has_doi = dois != 0
    is_listed = np.isin(dois, listed_dois) | np.isin(titles, listed_titles[listed_dois == 0])
    titles_alone = np.setdiff1d(titles[~has_doi], np.concatenate([titles[has_doi], listed_titles]))
    return len(np.unique(dois[has_doi & ~is_listed])) + len(titles_alone)


def _is_within(timestamp: float, period: Period) -> bool:
    start, end = period
    return start <= timestamp and (end is None or timestamp <= end)


def _hashed(*parts: str) -> bytes:
    return blake2b("\x1f".join(parts).encode(errors="replace"), digest_size=8).digest()
