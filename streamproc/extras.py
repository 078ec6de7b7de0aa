"""Says how to install an optional library that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from streamproc.errors import UserError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put it around the imports of what an extra in `pyproject.toml` installs. `purpose` starts the message."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{purpose} needs the {extra} extra, and {error.name} is not installed. "
            f"In the folder that holds streamproc's source, run: pip install '.[{extra}]'"
        ) from None
