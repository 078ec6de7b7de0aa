"""Random histories of two reviews, through the commands: what must hold however they go."""

import random
from collections import Counter
from itertools import count

import pytest

from streamproc.errors import UserError
from tests.report.test_report import flows
from tests.sites import Site, filler
from tests.web.desks import client_at

PAPERS = [paper | {"doi": f"10.5555/{paper['id']}"} for paper in filler(14)]
NAMES = ["Asha", "Ben", "Carla"]
STEPS = 22


def history(seed):
    """Each step is a review, or None for the shared stream, and what happens there."""
    rng, files = random.Random(seed), count()
    added, holding = {"a": [], "b": []}, {}
    for _ in range(STEPS):
        review, some = rng.choice("aab"), rng.sample(PAPERS, rng.randint(2, 4))
        match rng.choices(["add", "remove", "restore", "vote", "merge", "team", "stream"], [6, 3, 1, 7, 2, 2, 1])[0]:
            case "add":
                number, holds = next(files), rng.choice(["search", "search", "included", "excluded", "decisions"])
                replaces = rng.choice(added[review]) if added[review] and rng.random() < 0.35 else None
                holds = holding[number] = holding.get(replaces, holds)
                labels = [{"label": rng.choice([0, 1, ""])} if holds == "decisions" else {} for _ in some]
                rows = [
                    one | label | {"url": f"https://example.org/{number}"}
                    for one, label in zip(some, labels, strict=True)
                ]
                added[review].append(number)
                yield review, ("add", number, holds, rows + rows[:1] * rng.randint(0, 1), replaces)
            case "remove" | "restore" as change if added[review]:
                yield review, (change, rng.choice(added[review]))
            case "vote":
                verdict = rng.choice(["include", "exclude", "exclude", "maybe", "undo"])
                yield review, ("vote", some[0]["id"], verdict, rng.choice(NAMES))
            case "merge":
                yield review, (rng.choice(["merge", "unmerge"]), some[0]["id"], some[1]["id"])
            case "team":
                yield review, ("team", rng.choice(["single", "double"]), rng.choice(NAMES))
            case "stream":
                yield None, ("stream", some)


class Replay:
    def __init__(self, folder, steps):
        folder.mkdir()
        self.site, self.sources, self.removed, self.touched = Site(folder), {}, set(), set()
        self.site.run("review", "add", "a", "--no-follow")
        self.site.run("review", "add", "b")
        for review, (kind, *details) in steps:
            getattr(self, kind)(review, *details)

    def papers(self, review):
        return {row["id"]: row for row in self.site.rows("export", review)}

    def add(self, review, number, holds, rows, replaces=None):
        file = self.site.file(rows, f"{number}.jsonl")
        command = (
            ("ingest", "--review", review, file) if holds == "search" else ("review", "add", review, f"--{holds}", file)
        )
        if replaces is not None and replaces not in self.removed:
            command = ("source", "replace", review, self.sources[replaces], file)
        self.sources[number] = self.site.rows(*command)[0]["source_id"]
        self._note_removed(review)

    def remove(self, review, number):
        self.site.run("source", "remove", review, self.sources[number])
        self._note_removed(review)

    def restore(self, review, number):
        self.site.run("source", "restore", review, self.sources[number])
        self._note_removed(review)

    def _note_removed(self, review):
        """A replacement removes one file, and so does its undoing."""
        removed = {row["id"]: row["removed"] for row in self.site.rows("source", "list", review)}
        for number, source in self.sources.items():
            if source in removed:
                (self.removed.add if removed[source] else self.removed.discard)(number)

    def vote(self, review, paper, verdict, reviewer):
        self.touched.add((review, paper))
        if paper in self.papers(review):
            self.site.run("decide", review, paper, verdict, "--reviewer", reviewer)

    def merge(self, review, paper, other):
        self.touched |= {(review, paper), (review, other)}
        if {paper, other} <= self.papers(review).keys():
            self.site.run("merge", review, paper, other)

    def unmerge(self, review, paper, _):
        self.touched.add((review, paper))
        try:
            self.site.run("unmerge", review, paper)
        except UserError as error:
            assert "lists no paper" in str(error) or "cannot be parted" in str(error)  # noqa: PT017

    def team(self, review, screening, name):
        self.site.run("review", "team", review, "--screening", screening, "--add", name)

    def stream(self, _, papers):
        self.site.run("ingest", self.site.file(papers))

    def seen(self, review, without=()):
        """What a team sees of its review, less the times of day."""
        papers = {
            row["doi"]: (row["stage"], row.get("decision"), row.get("url"))
            for key, row in self.papers(review).items()
            if row["doi"].partition("/")[2] not in without
        }
        return papers, None if without else self.site.counts(review)


def assert_adds_up(site, review):
    counts, listed = site.counts(review), site.review(review)
    assert not site.rows("dead-letters", "list")
    assert min(counts.values()) >= 0
    open_or_decided = counts["screened"] + counts["undecided"] + counts["set_aside"]
    assert counts["identified"] - counts["duplicates"] - counts["filtered"] == open_or_decided
    assert counts["screened"] == counts["included"] + counts["excluded"]
    assert counts["included_in_all"] == counts["included"] + counts["previous_included"] == listed["included"]

    exported = Counter(row["stage"] for row in site.rows("export", review))
    assert exported.total() == open_or_decided + counts["previous"]
    assert {stage: listed[stage] for stage in exported} == exported
    assert len(site.queue(review)) == listed["awaiting"] == exported["unscreened"] + exported["second_vote"]
    assert flows(site.run("report", review))[0]["Records identified"] == counts["identified"]
    with client_at(site) as desk:
        shown = desk.ok("GET", f"/api/reviews/{review}")["counts"]
        assert {stage: number for stage, number in shown.items() if number and stage != "filtered"} == exported
        assert desk.ok("GET", f"/api/reviews/{review}/counts") == counts


@pytest.mark.parametrize("seed", range(4))
def test_counts_add_up_reviews_stay_apart_and_a_removed_source_never_came(tmp_path, seed):
    steps = list(history(seed))
    both = Replay(tmp_path / "both", steps)
    for review in "ab":
        assert_adds_up(both.site, review)

    for review, other in ("ab", "ba"):
        alone = Replay(tmp_path / review, [step for step in steps if step[0] != other])
        assert alone.seen(review) == both.seen(review)

    def without_removed(some):
        for review, (kind, *details) in some:
            if kind == "add" and details[0] not in both.removed:
                yield review, (kind, *details[:3])
            elif kind not in ("add", "remove", "restore"):
                yield review, (kind, *details)

    without = Replay(tmp_path / "without", without_removed(step for step in steps if step[0] == "a"))
    touched = {paper for review, paper in both.touched if review == "a"} | {"none"}
    assert without.seen("a", touched) == both.seen("a", touched)

    untouched = [step for step in steps if step[0] == "a" and step[1][0] in ("add", "remove", "restore")]
    kept = without_removed(untouched)
    assert Replay(tmp_path / "kept", kept).seen("a") == Replay(tmp_path / "all", untouched).seen("a")
