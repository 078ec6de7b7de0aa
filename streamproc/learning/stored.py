"""A model's stored form: a head of JSON and named arrays, in one compressed file that holds no pickle."""

import zlib
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
import orjson

from streamproc.errors import UserError


def pack(version: int, head: object, arrays: dict[str, Any]) -> bytes:
    stored = BytesIO()
    np.savez_compressed(stored, version=version, head=np.frombuffer(orjson.dumps(head), np.uint8), **arrays)
    return stored.getvalue()


def unpack(stored: bytes, version: int, job: str) -> tuple[Any, dict[str, Any]]:
    """The head and the arrays."""
    try:
        arrays = dict(np.load(BytesIO(stored), allow_pickle=False))
        if arrays["version"] == version:
            return orjson.loads(arrays["head"].tobytes()), arrays
    except BadZipFile, EOFError, zlib.error, KeyError, ValueError:
        pass
    raise UserError(f"the {job} model is damaged or from another release: run `streamproc {job} train`")
