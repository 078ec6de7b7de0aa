"""The commands that replay past screening, to show what a model or a ranking would have done."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from streamproc.cli.files import readings
from streamproc.cli.opening import reading
from streamproc.cli.output import Encoding, Format, FormatOption, say, show, show_fields
from streamproc.cli.review import ModelName, Target
from streamproc.errors import UserError

if TYPE_CHECKING:
    from streamproc.desk.backtest import Comparison
    from streamproc.evaluation.corpus import Screened
    from streamproc.evaluation.replay import Replay
    from streamproc.events.paper import Paper

commands = typer.Typer()

_BAR_WIDTH = 40


def _day(text: str) -> date:
    from streamproc.evaluation.cuts import period

    try:
        return period(text)[0]
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no date. Write 2020, 2020-06 or 2020-06-30.") from None


def _picture(name: str) -> Path:
    """Checked before the work, which may take minutes."""
    path = Path(name)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise typer.BadParameter("The name must end in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise typer.BadParameter(f"There is no folder {path.parent}.")
    import_module("streamproc.evaluation.plots")  # so that a missing extra is reported before the long run
    return path


Before = Annotated[
    date | None,
    typer.Option(parser=_day, metavar="DATE", help="Train on what was published before. [default: 60% of includes]"),
]
Plot = Annotated[Path | None, typer.Option(parser=_picture, metavar="FILE", help="Draw a .png, .svg or .pdf.")]
Stream = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Papers to measure the reading cost on.")]


@commands.command()
def simulate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Papers labelled 1 or 0.")],
    batch: Annotated[int, typer.Option(help="Learn again after this many decisions.")] = 10,
    seed: Annotated[int, typer.Option(help="Chooses the include and the exclude to start from.")] = 0,
    ranker: Annotated[Literal["default", "nice"], typer.Option(help="nice is NICE's logistic regression.")] = "default",
    plot: Plot = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Replay a screened file through priority screening, to see how much reading it saves."""
    from streamproc.screening import simulation

    review = _labelled(file, encoding)
    papers = [*review.includes, *review.excludes]
    result = simulation.simulate(
        papers, [row < len(review.includes) for row in range(len(papers))], batch, seed, ranker
    )
    measures = {"loss": result.loss, "WSS@95": result.wss95}
    ranked = result.labels[2:]
    if format is Format.TABLE:
        pool = f"{sum(ranked):,} includes among {len(ranked):,} papers, after one include and one exclude to start"
        show_fields({"to find": pool} | measures)
        print()
        show(format, _recall_bars(ranked), ["screened", "papers", "found", "recall"])
    else:
        order = zip(result.order, result.labels, strict=True)
        show(format, ({"id": papers[row].id, "label": int(label)} for row, label in order), ["id", "label"])
        say(", ".join(f"{name} {value:.3f}" for name, value in measures.items()))
    if plot:
        from streamproc.evaluation.plots import simulation_plot

        simulation_plot(review.id, ranked).savefig(plot)


@commands.command()
def backtest(
    context: typer.Context,
    review_id: Annotated[str, typer.Argument(metavar="REVIEW")],
    before: Before = None,
    model: ModelName = None,
    recall_target: Target = None,
    stream: Stream = None,
    plot: Plot = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Replay a review's later papers in rounds: what would it have found, missed and cost to read?"""
    from streamproc.desk import backtest
    from streamproc.evaluation.account import account, backtest_row, curve_rows, figures, missed_rows

    [changes] = backtest.variants(
        model=None if model is None else [model], recall_target=None if recall_target is None else [recall_target]
    )
    with reading(context) as runner:
        result = backtest.backtest(runner, review_id, before, changes, _papers(stream, encoding))
        notices = backtest.notices_on_missed(runner.store, result)
    if format is Format.TABLE:
        show_fields(account(result))
        for rows in filter(None, (curve_rows(result), missed_rows(result.chosen, notices))):
            print()
            show(format, rows, list(rows[0]))
    else:
        show(format, [figures(result, notices)], list(backtest_row(result)))
    if plot:
        from streamproc.evaluation.plots import backtest_plot

        backtest_plot(result).savefig(plot)


@commands.command()
def evaluate(
    context: typer.Context,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="One review a file. [default: the home's]")
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="blend, neighbours, centroid, multi-feature or embeddings.")
    ] = None,
    stop_words: Annotated[list[str] | None, typer.Option(help="drop or keep.")] = None,
    numbers: Annotated[list[str] | None, typer.Option(help="drop or keep.")] = None,
    word_forms: Annotated[list[str] | None, typer.Option(help="words, stems or lemmas.")] = None,
    encoder: Annotated[list[str] | None, typer.Option(help="For embeddings: a model's name or folder.")] = None,
    recall_target: Annotated[list[float] | None, typer.Option("--recall-target", "--target")] = None,
    before: Before = None,
    stream: Stream = None,
    by_review: Annotated[bool, typer.Option("--by-review", help="One row for each review.")] = False,
    plot: Plot = None,
    format: FormatOption = Format.TABLE,
    encoding: Encoding = None,
) -> None:
    """Backtest many reviews. Repeat a model or text option to compare every combination."""
    from streamproc.cli.progress import ProgressBars
    from streamproc.desk.backtest import compare, screened, variants
    from streamproc.evaluation.measures import summary

    text = {"stop_words": stop_words, "numbers": numbers, "word_forms": word_forms}
    compared = variants(model=model, encoder=encoder, recall_target=recall_target, **text)
    if files:
        reviews = _one_review_each(files, encoding)
    else:
        with reading(context) as runner:
            reviews = [screened(runner.store, review) for review in runner.store.ledgers.reviews()]
    with closing(ProgressBars()) as bars:
        comparison = compare(reviews, before, compared, _papers(stream, encoding), bars)
    if by_review:
        rows = [{"settings": name} | _row(one) for name, replays in comparison.replays.items() for one in replays]
    else:
        rows = [{"settings": name, "reviews": len(some), **summary(some)} for name, some in comparison.replays.items()]
    show(format, rows, list(rows[0]))
    for note in _notes(comparison, "the files given with --stream" if stream else "the other reviews' papers"):
        say(f"note: {note}")
    if plot:
        from streamproc.evaluation.plots import comparison_plot

        comparison_plot(comparison.replays).savefig(plot)


def _labelled(path: Path, encoding: str | None) -> Screened:
    from streamproc.evaluation.corpus import Screened
    from streamproc.formats.votes import outcome_of

    papers = [(outcome_of(one.votes), one.paper) for one in readings([path], encoding)]
    includes, excludes = ([paper for status, paper in papers if status == kind] for kind in ("included", "excluded"))
    if not includes and not excludes:
        raise UserError(f"{path.name} has no labels. Give each paper a `label` of 1 (included) or 0.")
    if undecided := len(papers) - len(includes) - len(excludes):
        say(f"note: {undecided:,} papers in {path.name} are neither included nor excluded, and are left out.")
    return Screened(Path(path.name.removesuffix(".gz")).stem, includes, excludes)


def _one_review_each(paths: Sequence[Path], encoding: str | None) -> list[Screened]:
    reviews: dict[str, Screened] = {}
    for path in paths:
        review = _labelled(path, encoding)
        if reviews.setdefault(review.id, review) is not review:
            raise UserError(f"Two files would both be the review {review.id!r}. Rename {path}, or leave it out.")
    return list(reviews.values())


def _papers(paths: Sequence[Path] | None, encoding: str | None) -> list[Paper]:
    return [one.paper for one in readings(paths or (), encoding)]


def _row(replay: Replay) -> dict[str, object]:
    from streamproc.evaluation.account import trial_row
    from streamproc.evaluation.measures import summary

    return {**trial_row(replay.trial), **summary([replay]), "stream": len(replay.stream)}


def _notes(comparison: Comparison, stream: str) -> Iterator[str]:
    trials, left_out = comparison.trials, comparison.left_out
    yield f"sent_per_thousand is measured on {stream}, from after each cut or undated."
    if at_random := sum(trial.cut.day is None for trial in trials):
        yield f"no date parts the includes of {at_random:,} of the {len(trials):,} reviews: they were cut at random."
    if unplaced := sum(sum(trial.unplaced) for trial in trials):
        yield f"{unplaced:,} screened papers could be on either side of their cut, so were neither learnt nor replayed."
    if left_out:
        yield f"left out, {len(left_out):,} in all: {' '.join(left_out[:3])}"


def _recall_bars(labels: Sequence[bool]) -> Iterator[dict[str, object]]:
    """The curve of includes found, until it has them all."""
    found = list(accumulate(labels, initial=0))
    for percent in (1, 2, 5, 10, 15, *range(20, 101, 10)):
        papers = len(labels) * percent // 100
        recall = found[papers] / found[-1]
        bar = f"{recall:4.0%} {'#' * round(recall * _BAR_WIDTH)}"
        yield {"screened": f"{percent}%", "papers": papers, "found": found[papers], "recall": bar}
        if recall == 1:
            return
