"""The labelled reviews beside the checkout, cut in time as the `update` workload cuts them."""

import json
import sys
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from benchmarks.yardstick import SHARED
from streamproc.events.paper import Paper
from streamproc.events.wire import validate
from streamproc.scoring.training import Background, ReviewEvidence
from streamproc.stages.background import lowest

FAMILIES = {"CLEF": "CLEF", "Chan": "CLEF", "Cohen": "Cohen"} | dict.fromkeys(
    ("CEE", "Campbell", "Cochrane"), "includes only"
)

sys.path.append(str(SHARED / "yardstick"))


@dataclass(frozen=True)
class Cut:
    """A review's past, and what its search found later."""

    review_id: str
    title: str
    past: ReviewEvidence
    later_includes: list[Paper]
    later_excludes: list[Paper]

    def with_includes(self, count: int, seed: float = 0) -> Cut:
        """Knowing only `count` random includes or, with none, its title."""
        includes = Random(f"{seed} {self.review_id}").sample(list(self.past.includes), count)
        return replace(self, past=ReviewEvidence("" if count else self.title, "", includes, []))

    @property
    def family(self) -> str:
        """Reviews of one family were gathered and labelled in much the same way."""
        return FAMILIES.get(self.review_id.partition("_")[0], "SYNERGY")

    @property
    def has_real_title(self) -> bool:
        """Some are known only by a Cochrane number."""
        return not self.title.startswith("Cochrane CD")


@cache
def _reviews() -> dict[str, list[tuple[Paper, bool]]]:
    from workloads import age_order, read_reviews

    return {
        review_id: [(validate(Paper, r), bool(r["label"])) for r in sorted(records.values(), key=age_order)]
        for review_id, records in read_reviews(SHARED / "data/reviews").items()
    }


def cut_reviews(share: float, least_includes: int) -> tuple[list[Cut], list[Paper]]:
    """Each large enough review, cut after `share` of its includes; and the stream of all that comes later."""
    catalogue = json.loads((SHARED / "data/catalogue.json").read_text(encoding="utf-8"))
    cuts, stream = [], {}
    for review_id, records in _reviews().items():
        includes, at = [row for row, (_, label) in enumerate(records) if label], 0
        if len(includes) >= least_includes:
            at = includes[int(len(includes) * share)]
            title = catalogue[f"reviews/{review_id}"]["title"]
            cuts.append(
                Cut(review_id, title, ReviewEvidence("", "", *_by_label(records[:at])), *_by_label(records[at:]))
            )
        stream |= {paper.id: paper for paper, _ in records[at:]}
    return cuts, [stream[paper_id] for paper_id in sorted(stream)]


def sample(stream: list[Paper]) -> Background:
    return Background(lowest(stream))


def without_abstracts(papers: list[Paper]) -> list[Paper]:
    return [Paper(id=paper.id, title=paper.title) for paper in papers]


def _by_label(records: list[tuple[Paper, bool]]) -> tuple[list[Paper], list[Paper]]:
    return [paper for paper, label in records if label], [paper for paper, label in records if not label]
