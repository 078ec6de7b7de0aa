"""The papers that may be duplicates."""

from typing import Annotated

from fastapi import APIRouter, Query

from streamproc.desk.doubts import Answer, ShownPair, pairs_of, rule_on, shown_pairs
from streamproc.web.api.body import Body
from streamproc.web.permissions import needs
from streamproc.web.visit import Visit

router = APIRouter(prefix="/api/reviews/{review_id}/duplicates")


class PairAnswer(Body):
    key: str
    other: str
    answer: Answer


@router.get("")
def list_pairs(
    visit: Visit,
    review_id: str,
    settled: bool = False,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> list[ShownPair]:
    with visit.desk.runner() as runner:
        chosen = [pair for pair in pairs_of(runner, review_id) if (pair.ruling != "open") == settled]
        return shown_pairs(runner.store.ledgers, review_id, chosen[offset : offset + limit])


@router.post("", status_code=204)
@needs("reviewer")
def answer_pair(visit: Visit, review_id: str, given: PairAnswer) -> None:
    with visit.desk.runner() as runner:
        rule_on(runner, review_id, given.key, given.other, given.answer)
