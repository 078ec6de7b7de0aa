"""The decisions that screening tools leave in their exports, and those that we leave in ours."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from streamproc.events.decision import Verdict, Vote
from streamproc.events.entries import Stage
from streamproc.events.paper import NEEDS_CONTENT, Paper
from streamproc.events.wire import InvalidEventError, digest, plain, validate
from streamproc.formats.records import Reading, Unreadable, check, check_size, excerpt
from streamproc.review.votes import deciding, outcome

LABEL_COLUMNS = (
    *("asreview_label", "final_included", "included_final", "label_included", "included_label", "included_flag"),
    *("included", "include", "is_included", "relevant", "label", "final_decision", "screening_decision"),
    *("label_abstract_screening", "decision"),
)
"""Of several that are filled in, the first counts. Ours is last: another tool's word was added after it."""
SUMMARY_COLUMNS = ("decision", "reviewer", "reason", "note")

_VOTE_COLUMNS = frozenset((*LABEL_COLUMNS, "votes"))

_WORDS: dict[Verdict | None, str] = {
    "include": "1,true,t,yes,y,include,included,inclusion,in,relevant,accept,accepted,eligible,wahr,vrai,ja,oui",
    "exclude": "0,false,f,no,n,exclude,excluded,exclusion,out,irrelevant,not relevant,not included,reject,rejected,"
    "ineligible,falsch,faux,nein,non",
    "maybe": "maybe,unsure,unclear,uncertain,?",
    "undo": "undo",
    None: ",na,n/a,#n/a,nan,nil,null,none,-,not seen,unseen,unlabeled,unlabelled,unscreened,undecided,pending,"
    "conflict,not-retrieved",
}
_VERDICTS = {word: verdict for verdict, words in _WORDS.items() for word in words.split(",")}
_ABSTRACKR = {"1": "include", "0": "maybe", "-1": "exclude", "o": "", "x": ""}  # o: no consensus yet; x: a conflict
_ZERO_DECIMALS = re.compile(r"[.,]0+$")
_ASREVIEW_NOTE = re.compile(r"ASReview_((?:ir)?relevant)")
_RAYYAN_VOTES = re.compile(r"RAYYAN-INCLUSION: *\{?([^{}|\n]*)")
_RAYYAN_VOTE = re.compile(r'"([^"]*)"{1,2} *(?:=>|=&gt;|:) *(?:"{1,2}([^"]*)"|(true|false|nil|null)\b)')
_RAYYAN_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS: *([^|\n]*)")
_RAYYAN_NOTES = re.compile(r"USER-NOTES: *([^|\n]*)")
_COVIDENCE_REASON = re.compile(r"Exclusion reason: *([^;\n]*)")
_ASREVIEW_WORDS = {"include": "ASReview_relevant", "exclude": "ASReview_irrelevant"}


def reading(
    paper: Paper, line: int, raw: Mapping[str, Any], size: int, labels: Mapping[str, Any], notes: str = ""
) -> Reading | Unreadable:
    """A paper with the decisions in `labels` and `notes`. Raises InvalidEventError if it is too large."""
    try:
        votes = votes_in(labels, notes)
    except InvalidEventError as error:
        check(paper, size)
        return Unreadable(line, str(error), excerpt(paper.title or paper.id), paper)
    if not votes and not paper.title and paper.is_bare:
        return Unreadable(line, NEEDS_CONTENT, excerpt({name: value for name, value in raw.items() if value}), paper)
    check_size(paper, size)
    return Reading(paper, line, votes, raw)


def votes_in(fields: Mapping[str, Any], notes: str = "") -> tuple[Vote, ...]:
    """A record's decisions. Raises InvalidEventError for one that is not understood."""
    if "consensus" in fields and "internal_id" in fields:
        return _abstrackr_votes(fields)
    if not _has_label(fields) and not ("ASReview_" in notes or "RAYYAN-" in notes or "Exclusion reason:" in notes):
        return ()
    ours = _own_votes(fields.get("votes"))
    noted = _rayyan_votes(notes) or _covidence_vote(notes) if notes else ()
    # Beside Rayyan's or Covidence's word, an ASReview note is the one that went out with the record.
    labelled = _labelled_vote(fields) or (() if noted else _asreview_vote(notes))
    if ours and (not labelled or _repeats(labelled[0], ours, fields.get("phase"))):
        labelled = ours
    elif ours:  # edited since we exported it: a new decision, even if the same one was imported before
        edited = labelled[0].model_copy(update={"id": digest(str(ours), str(labelled))})
        labelled = (*(vote for vote in ours if (vote.phase, edited.phase) == ("abstract", "full-text")), edited)
    elif labelled and labelled[0].phase == "full-text" and "paper" not in fields:  # its abstract was included, then
        labelled = (Vote(decision="include"), *labelled)
    return labelled + noted


def _has_label(fields: Mapping[str, Any]) -> bool:
    labels = _VOTE_COLUMNS.intersection(fields)
    return bool(labels) and [*map(fields.get, labels)].count("") < len(labels)


def outcome_of(votes: Sequence[Vote]) -> Stage:
    """What one record's votes come to."""
    return outcome(_deciding(votes))


def _deciding(votes: Sequence[Vote], phase: object = None) -> Sequence[Vote]:
    """Among each reviewer's last vote in this phase, which by default is the last that has any."""
    phase = phase or ("full-text" if any(vote.phase == "full-text" for vote in votes) else "abstract")
    latest = {vote.reviewer: vote for vote in votes if vote.phase == phase}
    return deciding([vote for vote in latest.values() if vote.decision != "undo"])


def summary(votes: Sequence[Vote], phase: object = None) -> dict[str, str]:
    """What the votes come to in the phase that their paper is in, as cells that a person can read and change."""
    standing = _deciding(votes, phase)
    return {
        "decision": "conflict" if outcome(standing) == "conflict" else standing[0].decision if standing else "",
        "reviewer": standing[0].reviewer if len(standing) == 1 else "",
        "reason": next((vote.reason for vote in standing if vote.reason), ""),
        "note": next((vote.note for vote in standing if vote.note), ""),
    }


def written(votes: Sequence[Vote]) -> list[dict[str, Any]]:
    """The votes in full, for a `votes` field."""
    return [{name: value for name, value in plain(vote).items() if name != "id"} for vote in votes]


def asreview_note(votes: Sequence[Vote], phase: object) -> str:
    return _ASREVIEW_WORDS.get(summary(votes, phase)["decision"], "")


def _repeats(label: Vote, votes: Sequence[Vote], phase: object) -> bool:
    """Whether the label is still the summary that we wrote, and not a person's change to it."""
    said = summary(votes, phase if phase == label.phase else None)  # another tool's label names no phase
    return all(getattr(label, name) in ("", said[name].strip().replace("\r\n", "\n")) for name in SUMMARY_COLUMNS)


def _own_votes(given: object) -> tuple[Vote, ...]:
    if isinstance(given, str) and given.startswith("[{"):
        try:
            given = orjson.loads(given)
        except orjson.JSONDecodeError:
            raise InvalidEventError("votes: not JSON") from None
    if not isinstance(given, list):
        return ()
    return tuple(validate(Vote, vote).model_copy(update={"id": ""}) for vote in given)


def _word(label: object) -> str:
    return "" if label is None else _ZERO_DECIMALS.sub("", str(label).strip().lower().replace("−", "-"))


def _verdict(label: object, where: str) -> Verdict | None:
    word = _word(label).replace("_", " ")
    if word not in _VERDICTS:
        raise InvalidEventError(f"{where}: {excerpt(label)!r:.40} is not a decision: write include, exclude or maybe")
    return _VERDICTS[word]


def _vote(label: object, where: str, **details: object) -> tuple[Vote, ...]:
    verdict = _verdict(label, where)
    given = {name: value for name, value in details.items() if value}
    return (validate(Vote, {"decision": verdict, **given}),) if verdict else ()


def _first(fields: Mapping[str, Any], *names: str) -> str:
    return next((str(fields[name]).strip() for name in names if fields.get(name)), "")


def _labelled_vote(fields: Mapping[str, Any]) -> tuple[Vote, ...]:
    for column in LABEL_COLUMNS:
        if fields.get(column, "") == "" or _is_asreview_unseen(column, fields):
            continue
        if vote := _vote(
            fields[column],
            column,
            reviewer=_first(fields, "asreview_user_name", "reviewer", "screener"),
            reason=_first(fields, "reason", "exclusion_reason", "reason_for_exclusion"),
            note=_first(fields, "asreview_note", "exported_notes_1", "note"),
            phase="full-text" if column == "decision" and fields.get("phase") == "full-text" else "",
            **({name: fields.get(name) for name in ("time", "settles")} if "paper" in fields else {}),
        ):
            return vote
    return ()


def _is_asreview_unseen(column: str, fields: Mapping[str, Any]) -> bool:
    """-1 means "not seen" to ASReview but "exclude" to others, so it is understood in ASReview's columns alone."""
    is_theirs = "included" in column or column == "asreview_label" or "asreview_ranking" in fields
    return is_theirs and _word(fields[column]) == "-1"


def _asreview_vote(notes: str) -> tuple[Vote, ...]:
    labels = _ASREVIEW_NOTE.findall(notes)
    return _vote(labels[-1], "ASReview's note") if labels else ()


def _rayyan_votes(notes: str) -> tuple[Vote, ...]:
    if not (found := _RAYYAN_VOTES.findall(notes)):
        return ()
    labels = [(reviewer, word or flag) for reviewer, word, flag in _RAYYAN_VOTE.findall(found[-1])]
    if found[-1].strip() and not labels:
        raise InvalidEventError(f"RAYYAN-INCLUSION: {excerpt(found[-1])!r:.40} is not understood: export it again")
    reason, note = ("; ".join(map(str.strip, part.findall(notes))) for part in (_RAYYAN_REASONS, _RAYYAN_NOTES))
    votes: tuple[Vote, ...] = ()
    for reviewer, label in labels:
        why = reason if _verdict(label, "RAYYAN-INCLUSION") == "exclude" else ""
        votes += _vote(label, "RAYYAN-INCLUSION", reviewer=reviewer, reason=why, note=note)
    return votes


def _covidence_vote(notes: str) -> tuple[Vote, ...]:
    found = _COVIDENCE_REASON.search(notes)
    return _vote("exclude", "notes", reason=found[1].strip()) if found else ()


def _abstrackr_votes(row: Mapping[str, Any]) -> tuple[Vote, ...]:
    """Each reviewer has a column after `consensus`, between columns of times and notes."""
    columns = list(row)
    votes: tuple[Vote, ...] = ()
    for column in [*columns[columns.index("consensus") + 1 :], "consensus"]:
        if column.startswith("labeled_at") or "_notes_" in column:
            continue
        label = _ABSTRACKR.get(_word(row[column]), row[column])
        if column != "consensus":
            note = "; ".join(str(row[name]) for name in columns if name.endswith(f"_notes_{column}") and row[name])
            votes += _vote(label, column, reviewer=column, note=note)
        elif label != summary(votes)["decision"]:
            votes += _vote(label, column, reviewer=column, settles=True)
    return votes
