"""What a person can do about a dead letter."""

from collections.abc import Sequence

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import MAX_RECORD_BYTES
from streamproc.runners.runner import Runner


def chosen(runner: Runner, ids: Sequence[str]) -> list[DeadLetter]:
    """The open letters with these ids, or all of them if there are no ids."""
    letters = {letter.id: letter for letter in runner.store.dead_letters()}
    if unknown := [letter_id for letter_id in ids if letter_id not in letters]:
        raise UserError(f"There is no open dead letter {unknown[0]!r}. `streamproc dead-letters list` shows them.")
    return [letters[letter_id] for letter_id in ids or letters]


def retry(runner: Runner, letters: Sequence[DeadLetter], corrected: bytes | None = None) -> list[DeadLetter]:
    """Send letters to their topics again, and return those that were. A record that is still bad comes back.

    A letter that holds only an excerpt needs a `corrected` record. One from a file is left: only importing the file
    again brings back all that the import meant, such as its review.
    """
    if corrected is not None and (len(letters) != 1 or not 0 < len(corrected) <= MAX_RECORD_BYTES):
        raise UserError(f"A corrected record replaces one letter, and holds 1 to {MAX_RECORD_BYTES:,} bytes.")
    letters = [one for one in letters if one.from_topic and (corrected or (one.whole and one.value))]
    runner.publish(Message(Topic(one.topic), corrected or one.value.encode(), one.id.encode()) for one in letters)
    dismiss(runner, letters)
    return letters


def dismiss(runner: Runner, letters: Sequence[DeadLetter]) -> None:
    runner.publish(letter.model_copy(update={"closed": True}) for letter in letters)
