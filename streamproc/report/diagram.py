"""Lays out a flow as the boxes of a PRISMA 2020 diagram (Page et al. 2021, BMJ 372:n71)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from unicodedata import east_asian_width

from streamproc.events.source import OTHER, STREAM
from streamproc.review.counts import NO_REASON, Counts

Phase = Literal["Identification", "Screening", "Included"]
Part = tuple[str, int]

LINE = 20
_PADDING = 11
_ARROW = 30
_STACKED = 10
_PHASE_HEIGHTS = {"Identification": 100, "Screening": 0, "Included": 66}  # room for its name, set on its side
_SHOWN_REASONS = 6
_REASON_WIDTH = 36


class Box(NamedTuple):
    heading: str
    total: int
    parts: Sequence[Part] = ()
    """They add up to the total."""
    style: Literal["plain", "machine", "result"] = "plain"

    @property
    def height(self) -> int:
        return 2 * _PADDING + LINE * (1 + len(self.parts))


class Step(NamedTuple):
    """A box on the main line, and those by which records leave it."""

    phase: Phase
    box: Box
    leaving: Sequence[Box] = ()


class Placed(NamedTuple):
    box: Box
    top: int
    height: int


class Diagram(NamedTuple):
    main: list[Placed]
    side: list[Placed]
    phases: dict[Phase, tuple[int, int]]
    """The top and bottom of each."""
    height: int


def diagram(flow: Counts, since: int | None = None) -> Diagram:
    """`since` is the version with which the flow starts, unless it is that of the whole review."""
    main, side, top = [], [], 1
    phases: dict[Phase, tuple[int, int]] = {}
    for phase, box, leaving in _steps(flow, since):
        bottom = top - _STACKED
        for other in leaving:
            side.append(Placed(other, bottom + _STACKED, other.height))
            bottom += _STACKED + other.height
        bottom = max(bottom, top + box.height, top + _PHASE_HEIGHTS[phase])
        main.append(Placed(box, top, bottom - top))
        phases[phase] = (phases.get(phase, (top,))[0], bottom)
        top = bottom + _ARROW
    return Diagram(main, side, phases, top - _ARROW + 1)


def _steps(flow: Counts, since: int | None) -> list[Step]:
    sources = _some(
        ("From searches and imported files", flow.identified - flow.records[OTHER] - flow.records[STREAM]),
        ("Added by other routes", flow.records[OTHER]),
        ("From the stream of new papers", flow.records[STREAM]),
    )
    removed = [Box("Duplicates removed", flow.duplicates)]
    if flow.filtered:
        removed.append(Box("Filtered by machine, unread", flow.filtered, style="machine"))
    queued = _some(
        ("New", flow.to_screen - flow.carried_over), (f"Carried over from version {since}", flow.carried_over)
    )
    stages = flow.stages.in_phase("abstract")
    undecided = _some(
        ("Not screened", stages["unscreened"]),
        ("Awaiting a second vote", stages["second_vote"]),
        ("Marked maybe", stages["maybe"]),
        ("In conflict", stages["conflict"]),
    )
    unread = [_sum("Not decided", undecided)]
    if flow.set_aside:
        unread.append(Box("Left unread after stopping", flow.set_aside, style="machine"))
    excluded = Box("Excluded by people", flow.excluded, _main_reasons(flow.tallied_reasons("abstract")))
    return [
        Step("Identification", Box("Records identified", flow.identified, sources), removed),
        Step("Screening", Box("Records to screen", flow.to_screen, queued if flow.carried_over else ()), unread),
        Step("Screening", Box("Records screened", flow.screened), [excluded]),
        *_full_text_steps(flow),
        *(Step("Included", box) for box in _included(flow, since)),
    ]


def _full_text_steps(flow: Counts) -> list[Step]:
    if not flow.has_full_text:
        return []
    unassessed = [Box("Reports not retrieved", flow.not_retrieved), Box("Not yet assessed", flow.undecided_full_text)]
    excluded = Box("Reports excluded", flow.excluded_full_text, _main_reasons(flow.tallied_reasons("full-text")))
    return [
        Step("Screening", Box("Reports sought for retrieval", flow.sought), unassessed),
        Step("Screening", Box("Reports assessed for eligibility", flow.assessed), [excluded]),
    ]


def _included(flow: Counts, since: int | None) -> list[Box]:
    if since is None and not flow.previous_included:
        return [Box("Records included", flow.included, style="result")]
    parts = _some(
        (f"Still included from version {since}", flow.included_unchanged),
        ("Imported as already included", flow.previous_included),
        ("Newly included", flow.included),
    )
    return [
        Box("Records newly included", flow.included),
        Box("Records included in all", flow.included_in_all, parts, "result"),
    ]


def _main_reasons(reasons: Sequence[Part]) -> list[Part]:
    given = [reason for reason in reasons if reason[0] != NO_REASON]
    if not given:
        return []
    return [
        *((_shortened(reason), count) for reason, count in given[:_SHOWN_REASONS]),
        *_some(("Other reasons", sum(count for _, count in given[_SHOWN_REASONS:]))),
        *reasons[len(given) :],
    ]


def _shortened(text: str) -> str:
    """SVG text does not wrap. The page lists each reason in full."""
    width = 0.0
    for length, letter in enumerate(text):
        width += 2 if east_asian_width(letter) in "WF" else 1.4 if letter.isupper() else 1
        if width > _REASON_WIDTH:
            return f"{text[:length].rstrip()}…"
    return text


def _sum(heading: str, parts: Sequence[Part]) -> Box:
    return Box(heading, sum(count for _, count in parts), parts)


def _some(*parts: Part) -> list[Part]:
    return [part for part in parts if part[1]]
