"""Texts as unit vectors from a pretrained encoder. Every job loads its encoder here, so a process holds each once.

An encoder is a model's name on the Hugging Face hub, or a folder. One that has an ONNX file runs on onnxruntime, which
the `embeddings` extra installs. Any other needs the `transformers` extra, which brings PyTorch.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.errors import UserError
from streamproc.extras import needs_extra

Embeddings = NDArray[np.float32]

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
TOKENS = 160
"""How much of each text an ONNX encoder reads."""
REMEMBERED_BYTES = 500_000_000
"""Each encoder's latest vectors are kept in the hub's cache folder: about 230,000 of the default encoder's."""

_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENISER, _POOLING = "tokenizer.json", "1_Pooling/config.json"
_KNOWN_TEXT = "Exercise to prevent falls in older people"
_MOST_CHARACTERS = 10_000  # far more than any encoder reads, so that a huge text is not tokenised in vain


class Encoder:
    """Get one from `load_encoder`. Any thread may call it."""

    def __init__(self, encode: Callable[[list[str]], Embeddings]) -> None:
        from diskcache import Cache
        from huggingface_hub import cached_assets_path

        self._encode, self._lock = encode, Lock()
        # Its vectors tell an encoder from others, which its name does not: a folder may be given new weights.
        vector = encode([_KNOWN_TEXT])[0]
        self.width = len(vector)
        folder = partial(cached_assets_path, "streamproc", "vectors", _digest(vector.tobytes()).hex())
        self._cache: Callable[[], Any] = lambda: Cache(folder(), size_limit=REMEMBERED_BYTES)
        """Opened for each use, since its folder may be deleted at any time."""

    def embed(self, texts: Sequence[str]) -> Embeddings:
        """Of shape (texts, width), at unit length. A text that any process embedded lately is not embedded again."""
        cut = [text[:_MOST_CHARACTERS].encode(errors="replace") for text in texts]
        vectors: dict[bytes, bytes] = {}
        with _unless_cache_fails(), self._cache() as remembered:
            vectors = {text: vector for text in cut if (vector := remembered.get(_digest(text)))}
        if missing := list(dict.fromkeys(text for text in cut if text not in vectors)):
            with self._lock:
                encoded = self._encode([text.decode() for text in missing]).astype(np.float32)
            vectors.update(zip(missing, map(np.ndarray.tobytes, encoded), strict=True))
            with _unless_cache_fails(), self._cache() as remembered:
                for text in missing:
                    remembered.set(_digest(text), vectors[text])
        return np.frombuffer(b"".join(vectors[text] for text in cut), np.float32).reshape(-1, self.width)


def _unless_cache_fails() -> suppress:
    """A cache that is damaged, or on a full or read-only disk, only makes encoding slower."""
    return suppress(Exception)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


@cache
def load_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """A hub model is downloaded at first use. A missing extra or a bad name raises `UserError`."""
    try:
        with needs_extra("embeddings", "An encoder"):
            if found := _find_onnx(name):
                return Encoder(_OnnxModel(*found).encode)
    except UserError:
        raise
    except Exception as error:  # onnxruntime and tokenizers raise nothing more specific
        raise _cannot_load(name, error) from None
    model = load_transformer(name)
    return Encoder(lambda texts: model.encode(texts, normalize_embeddings=True, show_progress_bar=False))


def load_transformer(name: str) -> Any:
    """A new `SentenceTransformer`, which the caller may fine-tune."""
    with needs_extra("transformers", f"Running {name!r} on PyTorch"):
        from sentence_transformers import SentenceTransformer
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise _cannot_load(name, error) from None


class _OnnxModel:
    def __init__(self, folder: Path, file: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokeniser = Tokenizer.from_file(str(folder / _TOKENISER))
        self._tokeniser.no_padding()
        self._tokeniser.enable_truncation(TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # on one short text, further threads mostly wait for each other
        self._session = onnxruntime.InferenceSession(folder / file, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).exists() else {}
        self._first_token_only = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"

    def encode(self, texts: list[str]) -> Embeddings:
        """One text at a time: a quantised model scales a batch as a whole, so a vector would depend on its batch."""
        vectors = np.array([self._encode_one(text) for text in texts], np.float32)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12), np.float32)

    def _encode_one(self, text: str) -> Embeddings:
        tokens = self._tokeniser.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        by_token = self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0][0]
        by_token = np.atleast_2d(by_token)  # some files pool the tokens themselves
        return np.asarray(by_token[0] if self._first_token_only else by_token.mean(axis=0))


def _find_onnx(name: str) -> tuple[Path, str] | None:
    """The encoder's folder and the first of `_ONNX_FILES` that it has. Only that one is downloaded."""
    for file in _ONNX_FILES:
        folder = Path(name).expanduser()
        if not folder.is_dir():
            from huggingface_hub import snapshot_download

            folder = Path(snapshot_download(name, allow_patterns=[file, _TOKENISER, _POOLING]))
        if (folder / file).exists():
            return folder, file
    return None


def _cannot_load(name: str, error: Exception) -> UserError:
    cause = str(error).strip().partition("\n")[0]
    return UserError(f"encoder {name!r} cannot be loaded ({cause:.200}): check its name or folder")
