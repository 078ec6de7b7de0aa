"""Prints the receipts of an import."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamproc.cli.output import Format, say, show

if TYPE_CHECKING:
    from streamproc.formats.summary import FileSummary
    from streamproc.imports.receipts import Receipt

_SHOWN = 20
_MOST_DESCRIBED = 5  # the titles of more files would bury the notes


def show_receipts(format: Format, receipts: Sequence[Receipt], *, with_decisions: bool = False) -> None:
    columns = ["read", "new", "seen_before", "unreadable", *(["decisions"] if with_decisions else []), "source"]
    rows = (
        {name: getattr(receipt, name) for name in (*columns, "source_id", "notices", "notices_about_includes", "notes")}
        | {"problems": [one._asdict() for one in receipt.problems], "file": receipt.file}
        for receipt in receipts
    )
    show(format, rows, columns)
    if format is not Format.JSONL:
        _describe([(receipt.source, receipt.file) for receipt in receipts if receipt.file and receipt.file.papers])
    for receipt in receipts:
        for note in receipt.notes:
            say(f"note: {receipt.source}: {note}")
        for origin, cause in receipt.problems[:_SHOWN]:
            say(f"{origin}: {cause}")
        if receipt.unreadable > _SHOWN:
            say(f"{receipt.source}: {receipt.unreadable - _SHOWN:,} more. `streamproc dead-letters list` shows all.")


def _describe(files: Sequence[tuple[str, FileSummary]]) -> None:
    if len(files) > _MOST_DESCRIBED:
        formats = ", ".join(f"{name} ({count:,})" for name, count in Counter(it.format for _, it in files).items())
        say(f"{len(files):,} files were read as {formats}.")
        return
    for name, file in files:
        say(f"{name} was read as {file.description()}.")
        for title in file.titles:
            say(f"  {title:.100}")
