"""The papers that may be duplicates, side by side."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from streamproc.desk.doubts import Answer, pairs_of, rule_on, shown_pairs
from streamproc.web.permissions import needs
from streamproc.web.rendering import review_url
from streamproc.web.visit import Text, Visit, redirect

router = APIRouter(prefix="/reviews/{review_id}/duplicates")

_PAGE = 20
_Offset = Annotated[int, Query(ge=0, le=10**9)]


@router.get("")
def show(
    visit: Visit, review_id: str, settled: bool = False, offset: _Offset = 0, key: str = "", other: str = ""
) -> Response:
    """`key` and `other` name the pair that was just answered, so that it can be undone."""
    with visit.desk.runner() as runner:
        pairs, ledgers = pairs_of(runner, review_id), runner.store.ledgers
        chosen = [pair for pair in pairs if (pair.ruling != "open") == settled]
        last = [pair for pair in pairs if (pair.key, pair.other) == (key, other) and pair.ruling != "open"]
        open_pairs = sum(pair.ruling == "open" for pair in pairs)
        shown = chosen[offset : offset + _PAGE]
        listings = (ledgers.listing(review_id, one) for pair in (*shown, *last) for one in (pair.key, pair.other))
        context = {
            "pairs": shown_pairs(ledgers, review_id, shown),
            "notices": {listing.key: ledgers.notices_on(listing) for listing in listings if listing},
            "last": shown_pairs(ledgers, review_id, last),
            "counts": {False: open_pairs, True: len(pairs) - open_pairs},
            "following": offset + _PAGE if offset + _PAGE < len(chosen) else None,
        }
    return visit.page("duplicates.html", review=visit.desk.review(review_id), settled=settled, offset=offset, **context)


@router.post("")
@needs("reviewer")
def answer(
    visit: Visit, review_id: str, key: Text, other: Text, answer: Annotated[Answer, Form()], offset: _Offset = 0
) -> Response:
    with visit.desk.runner() as runner:
        rule_on(runner, review_id, key, other, answer)
    return redirect(review_url(review_id, "duplicates", offset=offset, key=key, other=other))
