"""`streamproc demo`: the main job from start to end, on a made-up sample in a scratch home."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from streamproc.cli.files import readings
from streamproc.cli.output import show

if TYPE_CHECKING:
    from streamproc.runners.runner import Runner

commands = typer.Typer()

_REVIEWS = {
    "falls": "Exercise to prevent falls in older people",
    "malaria": "Insecticide-treated bed nets to prevent malaria",
}


@commands.command()
def demo() -> None:
    """Run the main job on a small made-up sample. Nothing is kept."""
    from streamproc.runners.opening import open_runner
    from streamproc.settings import Settings

    print("Every paper in this demo is made up.")
    with TemporaryDirectory() as home:
        settings = Settings.model_construct(home=Path(home), retrain_labels=5)  # whatever the environment says
        with closing(open_runner(settings)) as runner:
            _run(runner)
    print(
        "\nNext, with your own files:\n  streamproc review add ID --included includes.ris\n  streamproc ingest new.ris"
    )


def _run(runner: Runner) -> None:
    from streamproc.desk.papers import decide
    from streamproc.desk.reviews import describe_review
    from streamproc.desk.sample import SAMPLE
    from streamproc.desk.scores import scores
    from streamproc.imports.ingest import ingest
    from streamproc.imports.own_files import OwnFile
    from streamproc.imports.receipts import InputFile
    from streamproc.imports.sources import add_review

    def sample(name: str) -> InputFile:
        return InputFile.at(SAMPLE / f"made-up-{name}.csv", runner.observer)

    print("\n1. Two reviews bring the papers that they have already screened.")
    for review_id, title in _REVIEWS.items():
        (receipt,) = add_review(
            runner, describe_review(review_id, title=title), [OwnFile(sample(review_id), "decisions")]
        )
        print(f"   {review_id}: {title} ({receipt.decisions} decisions)")

    (receipt,) = ingest(runner, [sample("january")])
    print(f"\n2. January's {receipt.read} papers arrive, and each is scored against both.\n")
    _show_queues(runner)

    print("\n3. A reviewer of `falls` screens its queue.")
    labels = {one.paper.id: one.fields["falls"] for one in readings([SAMPLE / "made-up-january.csv"])}
    for _, paper in list(runner.store.ledgers.listed("falls", ["unscreened"])):
        decide(runner, "falls", paper.id, decision=labels[paper.id])
        print(f"   {labels[paper.id]}  {paper.title}")

    february = [one.paper for one in readings([SAMPLE / "made-up-february.csv"])]
    before = {one.paper.id: one for one in scores(runner.store, february, "falls", min_score=0)}
    runner.settle()
    after = list(scores(runner.store, february, "falls", min_score=0))
    old, new = (f"model {one.model_version}" for one in (before[after[0].paper.id], after[0]))
    print(f"\n4. Enough labels have gathered, so {new} replaces {old}. February's scores change most for:\n")
    after.sort(key=lambda one: before[one.paper.id].score - one.score)
    rows = ({old: before[one.paper.id].score, new: one.score, "title": one.paper.title} for one in after[:3])
    show("table", rows, [old, new, "title"])

    ingest(runner, [sample("february")])
    print("\n5. February's papers arrive. Nothing that `falls` has screened comes back.\n")
    _show_queues(runner, "falls")


def _show_queues(runner: Runner, review_id: str | None = None) -> None:
    runner.settle()
    offers = sorted(
        (listing.recommendation(paper) for listing, paper in runner.store.ledgers.listed(review_id, ["unscreened"])),
        key=lambda offer: offer.review_id,
    )
    rows = (
        {"review": it.review_id, "score": it.score, "model": it.model_version, "title": it.paper.title}
        | {"because of": ", ".join(it.reasons["terms"][:3])}
        for it in offers
    )
    show("table", rows, ["review", "score", "model", "because of", "title"])
