"""What a person can do about a dead letter."""

from collections.abc import Iterator, Sequence

from streamproc.errors import UserError
from streamproc.events.outputs import DeadLetter
from streamproc.events.topics import Message, Topic
from streamproc.events.wire import MAX_RECORD_BYTES
from streamproc.runners.runner import Runner
from streamproc.stages.records import lines_in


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
    runner.publish(message for one in letters for message in _messages(one, corrected or one.value.encode()))
    dismiss(runner, letters)
    return letters


def _messages(letter: DeadLetter, value: bytes) -> Iterator[Message]:
    topic = Topic(letter.topic)
    # Lines that were set aside together go again one by one, so that only the one at fault comes back.
    for part in (line for _, line in lines_in(value)) if letter.crashed else [value]:
        yield Message(topic, part, letter.id.encode(), letter.partition if topic is Topic.INBOX else None)


def dismiss(runner: Runner, letters: Sequence[DeadLetter]) -> None:
    runner.publish(letter.model_copy(update={"closed": True}) for letter in letters)
