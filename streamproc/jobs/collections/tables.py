"""Two more shapes of table: a row that lists a reader's papers, and papers that are only tagged."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from streamproc.errors import UserError
from streamproc.events.paper import Paper
from streamproc.events.wire import validate
from streamproc.jobs.collections.events import Collection, Interaction

DERIVED_SIZES = range(20, 201)
_LISTS = ("papers", "items", "articles", "paper_ids", "pmids")


def interactions_in(row: Mapping[str, Any]) -> list[Interaction]:
    """One for most rows. A row with a list of papers gives one for each, and its `id` may be the reader's."""
    name = next((name for name in _LISTS if name in row), None)
    if name is None:
        return [validate(Interaction, row)]
    papers = validate(Collection, {"id": name, "papers": row[name]}).papers
    shared = {"reader_id": row.get("id")} | {key: value for key, value in row.items() if key != name}
    return [validate(Interaction, shared | {"paper": paper.id}) for paper in papers]


def derived(papers: Iterable[Collection]) -> list[Collection]:
    """A collection for each term, from rows that each give a paper's id and terms. Nobody curated them."""
    tagged: defaultdict[str, dict[str, Paper]] = defaultdict(dict)
    for row in papers:
        for term in row.mesh:
            tagged[term][row.id] = Paper(id=row.id)
    collections = [
        Collection(id=f"derived: {term:.400}", mesh=(term,), papers=tuple(own.values()))
        for term, own in tagged.items()
        if len(own) in DERIVED_SIZES
    ]
    if not collections:
        raise UserError(
            f"no term has {DERIVED_SIZES[0]} to {DERIVED_SIZES[-1]} papers: give each an `id`, and `mesh` or `tags`"
        )
    return collections
