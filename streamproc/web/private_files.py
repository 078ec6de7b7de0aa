"""Small files in the home folder that only its owner may read."""

from pathlib import Path


def write_privately(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, and never a part. One writer at a time."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_bytes(content)
    draft.replace(path)
