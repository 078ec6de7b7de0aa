"""How well the models recommend, beside the published one: `python -m benchmarks.recommending`.

It runs the `update` workload in memory. Each review is trained with a calibration that was fitted without it: in five
folds or, with `--by-family`, without its whole family. Figures come from the yardstick's own judge.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import get_args

import numpy as np

from benchmarks import calibrate, yardstick
from benchmarks.labelled_reviews import Cut, cut_reviews, sample, without_abstracts
from streamproc.events.model import ModelKind, ModelSettings
from streamproc.events.paper import Paper
from streamproc.events.wire import plain
from streamproc.scoring.calibration import Calibration
from streamproc.scoring.formula import Flags, Reals
from streamproc.scoring.index import Index, Match
from streamproc.scoring.model import Model
from streamproc.scoring.training import Background, ReviewEvidence, train

FOLDS = 5
BROAD_STREAM = 4000
CHANCE_BANDS = (0.03, 0.1, 0.25, 0.5)
TEXT_OPTIONS = (("stop_words", "keep"), ("numbers", "keep"), ("word_forms", "words"), ("word_forms", "lemmas"))

Sent = dict[tuple[str, str], Match]
"""By review and paper id."""


def cross_validated(trials: list[calibrate.Trial], cuts: list[Cut], by_family: bool) -> dict[str, Calibration]:
    groups = {cut.review_id: cut.family if by_family else place % FOLDS for place, cut in enumerate(cuts)}
    fitted = {group: calibrate.fit([t for t in trials if groups[t.review_id] != group]) for group in {*groups.values()}}
    return {review_id: fitted[group] for review_id, group in groups.items()}


def baseline_scores(workload: Path, stream: list[Paper], cuts: list[Cut]) -> Reals:
    from baseline import Baseline

    baseline = Baseline(workload)
    columns = [baseline.review_ids.index(cut.review_id) for cut in cuts]
    return baseline.score([plain(paper) for paper in stream])[:, columns]


class Bench:
    def __init__(self, workload: Path) -> None:
        self.cuts, self.stream = cut_reviews(0.65, calibrate.LEAST_INCLUDES)
        self.background = sample(self.stream)
        self.baseline = baseline_scores(workload, self.stream, self.cuts)
        self.truth = json.loads((workload / "truth.json").read_text())
        self.rows = {paper.id: row for row, paper in enumerate(self.stream)}
        self.included, self.excluded, self.screened = map(self._mask, ("included", "excluded", "history"))
        self.calibrations: dict[str, Calibration] = {}

    def _mask(self, kind: str) -> Flags:
        marked = [set(self.truth[cut.review_id][kind]) for cut in self.cuts]
        return np.array([[paper.id in ids for ids in marked] for paper in self.stream])

    def train(self, cuts: list[Cut], background: Background, **settings: object) -> dict[str, Model]:
        chosen = ModelSettings(**settings)
        return {cut.review_id: train(cut.past, background, chosen, self.calibrations[cut.review_id]) for cut in cuts}

    def send(self, models: dict[str, Model], papers: list[Paper], sent: Sent) -> Sent:
        """What is newly sent, with the audit sample as far as its share of the reading allows."""
        index, new = Index(), {}
        reading, audits = Counter(key[0] for key in sent), Counter(key[0] for key in sent if sent[key].drawn)
        history = {review_id: set(self.truth[review_id]["history"]) for review_id in models}
        for review_id, model in models.items():
            index.put(review_id, model)
        for match in index.match(papers, reasons=False, below=True):
            review, model, paper_id = match.review_id, models[match.review_id], papers[match.paper].id
            is_dealt = match.drawn and audits[review] + 1 <= model.settings.audit_share * (reading[review] + 1)
            is_known = (review, paper_id) in sent or paper_id in history[review]
            if (is_dealt or match.score >= model.threshold) and not is_known:
                new[review, paper_id] = match
                reading[review] += 1
                audits[review] += match.drawn
        return new

    def report(self, name: str, sent: Sent, baseline: Reals | None = None) -> None:
        from judge import compare_at_equal_recall

        ours, columns = np.full(self.included.shape, -np.inf), [cut.review_id for cut in self.cuts]
        for (review_id, paper_id), match in sent.items():
            ours[self.rows[paper_id], columns.index(review_id)] = match.score
        theirs = self.baseline if baseline is None else baseline
        result = compare_at_equal_recall(ours, theirs, self.included, self.excluded, ~self.screened)
        print(
            "| {name} | {recall:.3f} | {short_reviews} | {false_recommendations:,} | {false_from_own_search:,} "
            "| {times_fewer:.1f} | {audits} |".format(name=name, audits=sum(m.drawn for m in sent.values()), **result),
            flush=True,
        )

    def all_at_once(self, name: str, background: Background | None = None, **settings: object) -> dict[str, Model]:
        models = self.train(self.cuts, background or self.background, **settings)
        self.report(name, self.send(models, self.stream, {}))
        return models

    def precision(self, models: dict[str, Model]) -> None:
        from judge import published_precision

        scores = calibrate.all_scores(list(models.values()), self.stream)
        foreign = ~(self.screened | self.included | self.excluded)
        print(f"  Precision by the published protocol: {published_precision(scores, self.included, foreign)}")

    def live(self, cuts: list[Cut], papers: list[Paper], **settings: object) -> Sent:
        """As `living.py` runs the commands: each round's decisions are imported, and the new models look back."""
        from living import in_rounds

        searches = [self.truth[cut.review_id]["included"] + self.truth[cut.review_id]["excluded"] for cut in cuts]
        by_id, arrived, sent, undecided = {paper.id: paper for paper in papers}, [], {}, {}
        for arrivals in in_rounds({paper.id: plain(paper) for paper in papers}, searches):
            arrived += [by_id[record["id"]] for record in arrivals]
            models = self.train(cuts, sample(arrived), **settings)
            undecided = self.send(models, arrived, sent)
            sent |= undecided
            cuts = [
                self._decided(cut, [by_id[p] for review, p in undecided if review == cut.review_id]) for cut in cuts
            ]
        return sent

    def _decided(self, cut: Cut, papers: list[Paper]) -> Cut:
        wanted = set(self.truth[cut.review_id]["included"])
        includes, excludes = [p for p in papers if p.id in wanted], [p for p in papers if p.id not in wanted]
        past = replace(cut.past, includes=[*cut.past.includes, *includes], excludes=[*cut.past.excludes, *excludes])
        return replace(cut, past=past)

    def own_feed(self, cut: Cut) -> list[Paper]:
        """The review's later search results, and as many other papers."""
        search = {*self.truth[cut.review_id]["included"], *self.truth[cut.review_id]["excluded"]}
        others = [paper.id for paper in self.stream if paper.id not in search][: len(search)]
        return [self.stream[self.rows[paper_id]] for paper_id in sorted([*search, *others])]

    def living(self, **settings: object) -> None:
        self.report("living", self.live(self.cuts, self.stream, **settings))
        alone = (self.live([cut], self.own_feed(cut), **settings) for cut in self.cuts)
        self.report("living, alone", {key: match for sent in alone for key, match in sent.items()})

    def other_streams(self, models: dict[str, Model]) -> None:
        """Whether a review is sent the same of its own search results when the stream holds nothing else."""
        both = either = 0
        for cut in self.cuts:
            search = cut.later_includes + cut.later_excludes
            alone = self.train([cut], sample(search))
            one, other = (self.send({cut.review_id: m[cut.review_id]}, search, {}).keys() for m in (models, alone))
            both, either = both + len(one & other), either + len(one | other)
        print(
            f"  Of own search results sent in a broad stream or in a stream of those alone: {both / either:.0%} in both"
        )

    def five_includes(self) -> None:
        cuts = [cut.with_includes(5) for cut in self.cuts]
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "reviews").mkdir()
            for cut in cuts:
                lines = (json.dumps(plain(paper) | {"label": 1}) + "\n" for paper in cut.past.includes)
                (Path(folder) / "reviews" / f"{cut.review_id}.jsonl").write_text("".join(lines))
            baseline = baseline_scores(Path(folder), self.stream, cuts)
        self.report("five includes", self.send(self.train(cuts, self.background), self.stream, {}), baseline)

    def title_alone(self) -> None:
        cuts = [cut.with_includes(0) for cut in self.cuts if cut.has_real_title]
        models = self.train(cuts, self.background)
        recall = np.mean([recall_of(models[cut.review_id], cut.later_includes) for cut in cuts])
        load = np.mean([model.outlook.sent_per_thousand for model in models.values()])
        print(f"  From the title alone: recall {recall:.3f}, sending {load:.0f} papers in a thousand")

    def outlooks(self, models: dict[str, Model]) -> None:
        told = [
            (models[cut.review_id], cut.later_includes) for cut in self.cuts if models[cut.review_id].outlook.recall
        ]
        expected, found = np.array([(model.outlook.recall, recall_of(model, later)) for model, later in told]).T
        low, high = np.array([model.outlook.recall_interval for model, _ in told]).T
        print(f"  Expected recall: {expected.mean():.3f}, at least {expected.min():.3f}; found: {found.mean():.3f}")
        print(f"  The 90% intervals cover {np.sum((low <= found) & (found <= high))} of {len(told)}")
        titles = [recall_of(models[cut.review_id], without_abstracts(cut.later_includes)) for cut in self.cuts]
        print(f"  With the later includes' abstracts removed: recall {np.mean(titles):.3f}")

    def chances(self, models: dict[str, Model]) -> None:
        sent = self.send(models, self.stream, {})
        chances = np.array([match.chance for match in sent.values()])
        included = np.array([paper_id in self.truth[review_id]["included"] for review_id, paper_id in sent])
        bands = np.searchsorted(CHANCE_BANDS, chances)
        told = (f"{chances[bands == b].mean():.1%}: {included[bands == b].mean():.1%}" for b in np.unique(bands))
        print(f"  Chance told, and share included: {'; '.join(told)}")


def broad_reviews() -> None:
    """Each of OHSUMED's disease groups as one review, far broader than any that the calibration was fitted to."""
    with gzip.open(yardstick.SHARED / "data/topics/ohsumed.jsonl.gz") as lines:
        records = list(map(json.loads, lines))
    Random(0).shuffle(records)
    papers = [Paper(id=one["id"], title=one["title"], abstract=one["abstract"]) for one in records]
    stream, earlier = papers[:BROAD_STREAM], papers[BROAD_STREAM:]
    background, groups = sample(stream), sorted({label for one in records for label in one["labels"]})
    members = [np.array([group in one["labels"] for one in records]) for group in groups]
    for includes in (5, 20, 100):
        figures = []
        for later, past in (np.split(member, [BROAD_STREAM]) for member in members if member.sum() >= 2 * includes):
            known = [earlier[row] for row in np.flatnonzero(past)[:includes]]
            model = train(ReviewEvidence("", "", known, []), background, ModelSettings())
            sent = calibrate.all_scores([model], stream)[:, 0] >= model.threshold
            recall, outlook = sent[later].mean(), model.outlook
            figures.append({"recall": recall, "sent": sent.mean(), "expected load": outlook.sent_per_thousand / 1000})
            if outlook.recall:
                low, high = outlook.recall_interval
                figures[-1] |= {"expected recall": outlook.recall, "covered": low <= recall <= high}
        means = ", ".join(f"{name} {np.mean([one[name] for one in figures]):.2f}" for name in figures[0])
        print(f"  {len(figures)} broad reviews of {includes} includes: {means}")


def recall_of(model: Model, includes: list[Paper]) -> float:
    return float(np.mean(calibrate.all_scores([model], includes) >= model.threshold))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", type=Path, help="where it is, if it is built already")
    parser.add_argument("--models", nargs="+", default=["blend"], choices=get_args(ModelKind))
    parser.add_argument("--by-family", action="store_true", help="leave out CLEF, Cohen, SYNERGY or includes only")
    parser.add_argument("--text-options", action="store_true", help="compare those too, with the default's calibration")
    arguments = parser.parse_args()
    bench = Bench(arguments.workload or yardstick.workload("update"))
    print("| Case | Recall | Short reviews | False | From own search | Times fewer | Audit papers |")
    for kind in arguments.models:
        bench.calibrations = cross_validated(calibrate.run_trials(kind), bench.cuts, arguments.by_family)
        models = bench.all_at_once(kind, model=kind)
        bench.precision(models)
        if kind == "blend":
            for measure in (bench.outlooks, bench.chances, bench.other_streams):
                measure(models)
            bench.living()
            for target in (0.9, 0.99):
                bench.all_at_once(f"target {target}", recall_target=target)
            bench.all_at_once("before any paper has arrived", Background([]))
            bench.five_includes()
            bench.title_alone()
            broad_reviews()
            for name, value in TEXT_OPTIONS if arguments.text_options else ():
                bench.all_at_once(f"{name} {value}", **{name: value})


if __name__ == "__main__":
    main()
