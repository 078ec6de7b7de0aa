"""The pairs of papers that may be one, and those that a person has ruled on."""

from typing import Literal, NamedTuple

from streamproc.store.database import Database

Ruling = Literal["open", "merged", "distinct"]

# Few listings have links, and a search of the bytes passes over the rest without parsing them.
_LINKS = """
    SELECT one.id, one.key, one.stage, other.id, link.value, other.stage, EXISTS (
        SELECT 1 FROM json_each(CAST(one.body AS TEXT), '$.copies')
        WHERE json_extract(value, '$.merged_from') = link.value
    )
    FROM listings AS one
    CROSS JOIN json_each(CAST(one.body AS TEXT), :path) AS link
    LEFT JOIN listings AS other ON other.review = one.review AND other.key = link.value
    WHERE one.review = :review AND instr(CAST(one.body AS BLOB), :mark)
    ORDER BY one.id
"""


class DoubtfulPair(NamedTuple):
    key: str
    other: str
    """The later of the two; or, if they were merged, the one that is now a copy of the first."""
    ruling: Ruling


def doubtful_pairs(database: Database, review_id: str) -> list[DoubtfulPair]:
    """In order of arrival. Two papers that were both filtered out are nobody's concern."""
    pairs: dict[tuple[str, str], Ruling] = {}
    fields: dict[str, Ruling] = {"doubtful": "open", "distinct": "distinct"}
    for field, ruling in fields.items():
        asked = {"review": review_id, "path": f"$.{field}", "mark": f'"{field}":["'.encode()}
        for place, key, stage, other_place, other, other_stage, is_merged in database.execute(_LINKS, asked):
            if other_place is None and is_merged:
                pairs[key, other] = "merged"
            elif other_place is not None and (stage, other_stage) != ("filtered", "filtered"):
                pairs[(key, other) if place < other_place else (other, key)] = ruling
    return [DoubtfulPair(*keys, ruling) for keys, ruling in pairs.items()]
