"""Which grants are worth ranking for a paper, and the evidence for each."""

import numpy as np
from numpy.typing import NDArray

from streamproc.jobs.grants.catalogue import Catalogue, Described
from streamproc.jobs.grants.history import GrantHistory
from streamproc.learning.selection import best_columns, pair_products, strongest
from streamproc.learning.sparse import Floats, Indices, Matrix, matrix

SHORTLIST = 200
_TERMS_A_SEARCH = 40
_FIRST_PAPER_YEARS = 0.3
"""How soon after its start a grant can have a paper."""
_TOO_NEW_YEARS = 0.7
"""Until this long after its start, a grant's lack of papers says little."""
_NAME_WEIGHT = 0.3
"""In narrowing, a name counts as much as a very close topic."""

FEATURES = {
    "namesake": 2.0,
    "holder": 2.0,
    "holder_count": 0.0,
    "lead_holder": 0.0,
    "senior_holder": 0.0,
    "last_holder": 0.0,
    "sole_grant": 0.0,
    "team_size": 0.0,
    "before_start": -1.0,
    "just_started": 0.0,
    "after_end": -1.0,
    "topic": 1.0,
    "topic_with_papers": 5.0,
    "topic_of_papers": 0.0,
    "breadth": 0.0,
    "past_authors": 1.0,
    "past_authors_no_holder": 1.0,
    "past_last_author": 0.0,
    "closest_past_author": 0.0,
    "recent_papers": 0.0,
    "has_papers": 0.0,
    "papers": 0.0,
    "same_institution": 0.0,
    "same_team": 0.0,
    "rivals": 0.0,
}
"""Each with the rough weight that it has before there is data to learn from."""


def shortlist(catalogue: Catalogue, history: GrantHistory, papers: Described, size: int = SHORTLIST) -> Indices:
    """For each paper, the rows of the grants that its authors and its weightiest terms lead to, given its date."""
    terms = strongest(papers.text, _TERMS_A_SEARCH)
    by_name = papers.authors @ catalogue.by_holder + papers.authors @ history.by_author
    leads = terms @ catalogue.by_term + terms @ history.by_term / 2 + _NAME_WEIGHT * by_name
    times = np.repeat(papers.times, np.diff(leads.indptr))
    early, late = _years(catalogue.starts[leads.indices] - times), _years(times - catalogue.ends[leads.indices])
    leads.data /= 1 + 2 * early + late / 2
    return best_columns(leads, min(size, len(catalogue.grants)))


def evidence(catalogue: Catalogue, history: GrantHistory, papers: Described, grants: Indices) -> dict[str, Floats]:
    """The features that each pair has by itself, each shaped as `grants`."""
    found = _holders(catalogue, papers, grants) | _topic(catalogue, history, papers, grants)
    times = papers.times[:, None]
    found["before_start"] = _years(catalogue.starts[grants] - times, 3)
    found["just_started"] = _years(catalogue.starts[grants] + 1.5 - times, 2)
    found["after_end"] = _years(times - catalogue.ends[grants], 4)

    shares, closest = pair_products(papers.authors, history.authors, grants)
    found["past_authors"] = np.log1p(shares)
    found["past_authors_no_holder"] = np.log1p(shares) * (1 - found["holder"])
    found["past_last_author"] = pair_products(papers.last_author, history.authors, grants)[0]
    found["closest_past_author"] = closest
    found["recent_papers"] = np.log1p(history.counts[grants]) * np.exp(-_years(times - history.latest[grants]) / 3)
    found["has_papers"] = np.minimum(history.counts[grants], 1)
    found["papers"] = np.log1p(history.counts[grants])
    return found


def in_context(catalogue: Catalogue, grants: Indices, found: dict[str, Floats], present: Floats | int = 1) -> Floats:
    """All `FEATURES`, shaped (papers, shortlist, features). Some depend on which other grants are `present`."""
    held = found["holder"] * present
    ties = np.maximum(found["closest_past_author"] * present, held)
    found = found | {
        "same_institution": _through_other_grants(catalogue.institutions, ties, grants),
        "same_team": _through_other_grants(catalogue.teams, ties, grants),
        "rivals": np.log1p(held.sum(axis=1, keepdims=True) - held),
    }
    return np.stack([found[name] for name in FEATURES], axis=-1, dtype=np.float32)


def may_have_moved(
    catalogue: Catalogue, history: GrantHistory, papers: Described, grants: Indices, found: dict[str, Floats]
) -> NDArray[np.bool_]:
    """The pairs in which the authors hold a later grant, which began too lately for training to have its papers."""
    starts = catalogue.starts[grants]
    is_too_new = (history.end - starts < _TOO_NEW_YEARS) & (papers.times[:, None] - starts > _FIRST_PAPER_YEARS)
    newest = np.where(is_too_new & (found["holder"] > 0), starts, 0).max(axis=1, keepdims=True)
    moved: NDArray[np.bool_] = (starts < newest) & (found["past_authors"] > 0)
    return moved


def _years(span: Floats, most: float = 50) -> Floats:
    """A span of time, or zero if it is negative or unknown."""
    years: Floats = np.minimum(np.fmax(span, 0), most)
    return years


def _holders(catalogue: Catalogue, papers: Described, grants: Indices) -> dict[str, Floats]:
    namesake = pair_products(papers.authors, catalogue.holders, grants)[1]
    count, lead, senior, last, sole = np.zeros((5, *grants.shape), np.float32)
    for paper, slot in np.argwhere(namesake).tolist():
        authors, pair = papers.people[paper], (paper, slot)
        if matches := catalogue.holders_among(authors, grants[pair]):
            ranks, places = zip(*matches, strict=True)
            count[pair], lead[pair], last[pair] = len(set(ranks)), 0 in ranks, len(authors) - 1 in places
            senior[pair] = 0 in places or max(places) >= len(authors) - 3
            sole[pair] = 1 / min(catalogue.grants_held[catalogue.names[authors[place].key]] for place in places)
    return {
        "namesake": namesake,
        "holder": np.minimum(count, 1),
        "holder_count": np.minimum(count, 4),
        "lead_holder": lead,
        "senior_holder": senior,
        "last_holder": last,
        "sole_grant": sole,
        "team_size": np.log(np.maximum(catalogue.holder_counts[grants], 1)),
    }


def _topic(catalogue: Catalogue, history: GrantHistory, papers: Described, grants: Indices) -> dict[str, Floats]:
    own = pair_products(papers.text, catalogue.text, grants)[0]
    past = pair_products(papers.text, history.text, grants)[0]
    length_of_both = np.sqrt(1 + np.minimum(history.counts[grants], 1) + 2 * history.overlap[grants])
    return {
        "topic": np.log(own + 0.02),
        "topic_with_papers": (own + past) / length_of_both,
        "topic_of_papers": past,
        "breadth": history.breadth[grants],
    }


def _through_other_grants(traits: Matrix, ties: Floats, grants: Indices) -> Floats:
    """How much each grant shares its `traits` with the other grants that the authors have `ties` to."""
    tied = matrix(ties.ravel(), grants.ravel(), np.arange(len(grants) + 1) * grants.shape[1], traits.shape[0])
    tied.eliminate_zeros()
    own_part = ties * (traits.indptr[grants + 1] > traits.indptr[grants])
    shared: Floats = np.clip(pair_products(tied @ traits, traits, grants)[0] - own_part, 0, 1)
    return shared
