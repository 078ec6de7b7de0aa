import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.events.decision import Decision
from streamproc.events.paper import Paper
from streamproc.events.review import Review
from streamproc.events.wire import InvalidEventError, decode, encode
from streamproc.schemas import generate

SCHEMAS = Path(__file__).parents[2] / "schemas"

papers = st.builds(
    Paper,
    id=st.text(max_size=20),
    title=st.text(min_size=1).filter(str.strip),
    abstract=st.text(),
    authors=st.lists(st.text(), max_size=3).map(tuple),
    year=st.none() | st.integers(0, 9999),
)


def test_the_published_schemas_are_current():
    published = {path.name: path.read_bytes() for path in SCHEMAS.iterdir()}
    assert published == generate(), "run `make schemas`"


@given(papers)
def test_a_paper_survives_the_wire_and_fits_its_schema(paper):
    assert decode(Paper, encode(paper)) == paper
    jsonschema.validate(json.loads(encode(paper)), json.loads((SCHEMAS / "papers.schema.json").read_text()))


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ('{"id": 7, "title": "T", "abstract": null}', "7"),
        ('{"doi": "https://doi.org/10.1000/ABC"}', "doi:10.1000/abc"),
        ('{"pmid": 123, "unknown": [1]}', "pmid:123"),
    ],
)
def test_an_id_is_kept_or_derived(record, expected):
    assert decode(Paper, record).id == expected


@pytest.mark.parametrize(
    ("kind", "record", "cause"),
    [
        (Paper, "{", "not JSON"),
        (Paper, "[1]", "not a JSON object"),
        (Paper, '{"year": 2020}', "needs a title"),
        (Paper, '{"title": 5}', "title: Input should be a valid string"),
        (Paper, '{"title": "T", "format_version": 2}', "upgrade streamproc"),
        (Decision, '{"review_id": "r", "paper": "p", "decision": "perhaps"}', "decision: Input should be"),
        (Review, '{"id": "r", "includes": []}', "includes: Extra inputs"),
        (Review, '{"id": "r", "settings": {"recall_target": 95}}', "recall_target"),
        (Review, '{"id": "a/b"}', "id: "),
    ],
)
def test_a_bad_record_names_its_cause(kind, record, cause):
    with pytest.raises(InvalidEventError, match=cause):
        decode(kind, record)
