"""Prints the receipts of an import."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from streamproc.cli.output import Format, say, show

if TYPE_CHECKING:
    from streamproc.imports.receipts import Receipt

_SHOWN = 20


def show_receipts(format: Format, receipts: Sequence["Receipt"], *, with_decisions: bool = False) -> None:
    columns = ["read", "new", "seen_before", "unreadable", *(["decisions"] if with_decisions else []), "source"]
    rows = (
        {name: getattr(receipt, name) for name in (*columns, "source_id", "notices", "notices_about_includes", "notes")}
        | {"problems": [one._asdict() for one in receipt.problems], "file": receipt.file}
        for receipt in receipts
    )
    show(format, rows, columns)
    for receipt in receipts:
        if receipt.file and receipt.file.papers and format is not Format.JSONL:
            say(f"{receipt.source} was read as {receipt.file.description()}.")
            for title in receipt.file.titles:
                say(f"  {title:.100}")
        for note in receipt.notes:
            say(f"note: {receipt.source}: {note}")
        for origin, cause in receipt.problems[:_SHOWN]:
            say(f"{origin}: {cause}")
        if receipt.unreadable > _SHOWN:
            say(f"{receipt.source}: {receipt.unreadable - _SHOWN:,} more. `streamproc dead-letters list` shows all.")
