import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from streamproc.errors import UserError
from streamproc.learning.encoders import DEFAULT_ENCODER, Encoder, load_encoder, load_transformer

TEXTS = ["Exercise to prevent falls in older people", "Balance training for the elderly", "Bed nets against malaria"]


@pytest.fixture(scope="module")
def encoder():
    pytest.importorskip("onnxruntime", reason="needs the embeddings extra")
    return load_encoder()


def test_vectors_agree_with_sentence_transformers(encoder):
    pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
    theirs = load_encoder("sentence-transformers/all-MiniLM-L6-v2").embed(TEXTS)
    reference = load_transformer("sentence-transformers/all-MiniLM-L6-v2").encode(TEXTS, normalize_embeddings=True)
    for ours in (encoder.embed(TEXTS), theirs):
        assert (np.sum(ours * reference, axis=1) > 0.97).all()


def test_a_folder_gives_the_same_vectors_in_any_batch(encoder, tmp_path):
    from huggingface_hub import hf_hub_download

    for file in ("onnx/model_quantized.onnx", "tokenizer.json"):
        shutil.copy(hf_hub_download(DEFAULT_ENCODER, file), tmp_path / Path(file).name)
    from_folder = load_encoder(str(tmp_path))
    one_by_one = np.vstack([from_folder.embed([text]) for text in TEXTS])
    # With a final space they read the same, but are not remembered.
    assert np.array_equal(one_by_one, encoder.embed([f"{text} " for text in TEXTS]))


def test_odd_texts_get_unit_vectors(encoder):
    vectors = encoder.embed(["", "\ud800 broken", "跌倒", "word " * 1_000_000])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert encoder.embed([]).shape == (0, encoder.width)


def test_a_text_is_encoded_once_even_after_a_restart_but_again_by_other_weights():
    encoded = []

    def with_weight(weight):
        def encode(texts):
            encoded.extend(text for text in texts if len(text) < 4)
            return np.array([[weight * len(text)] for text in texts], np.float32)

        return Encoder(encode)

    assert with_weight(1).embed(["a", "bb", "a"]).tolist() == [[1], [2], [1]]
    assert with_weight(1).embed(["bb", "ccc"]).tolist() == [[2], [3]]
    assert with_weight(2).embed(["bb"]).tolist() == [[4]]
    assert encoded == ["a", "bb", "ccc", "bb"]


def test_a_cache_that_is_deleted_or_damaged_changes_no_vector():
    from huggingface_hub import cached_assets_path

    encoder = Encoder(lambda texts: np.array([[3 * len(text)] for text in texts], np.float32))
    assert encoder.embed(["a"]).tolist() == [[3]]
    shutil.rmtree(folder := cached_assets_path("streamproc", "vectors").parent)
    assert encoder.embed(["a"]).tolist() == [[3]]
    (database,) = folder.rglob("cache.db")
    database.write_text("damaged" * 1000)
    assert encoder.embed(["a", "bb"]).tolist() == [[3], [6]]


def test_a_broken_file_is_named_without_a_traceback(encoder, tmp_path):
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(UserError, match="cannot be loaded"):
        load_encoder(str(tmp_path))


@pytest.mark.parametrize(
    ("file", "module", "extra"),
    [("model.onnx", "onnxruntime", "embeddings"), ("model.safetensors", "sentence_transformers", "transformers")],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, file, module, extra):
    (tmp_path / file).touch()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=rf"pip install '\.\[{extra}\]'"):
        load_encoder(str(tmp_path))
