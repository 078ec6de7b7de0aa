"""A transformer's embeddings of papers and grants, frozen or fine-tuned, for comparison with the linker."""

from collections.abc import Sequence

import numpy as np

from streamproc.events.paper import Paper
from streamproc.jobs.grants.events import Grant
from streamproc.learning.encoders import load_transformer
from streamproc.learning.sparse import Floats

TOKENS = 256
"""How much of each text is read."""
_BATCH = 32
_LEARNING_RATE = 5e-5
_SHARPNESS = 20


class Transformer:
    """Any encoder that sentence-transformers can load, by name or folder."""

    def __init__(self, name: str, tokens: int = TOKENS) -> None:
        self._model = load_transformer(name)
        self._model.max_seq_length = min(tokens, self._model.max_seq_length or tokens)

    def embed(self, records: Sequence[Paper] | Sequence[Grant]) -> Floats:
        """Unit rows."""
        vectors: Floats = self._model.encode(_texts(records), normalize_embeddings=True, show_progress_bar=False)
        return vectors

    def fine_tune(self, pairs: Sequence[tuple[Paper, Grant]], seed: int) -> None:
        """One pass, in which each paper must pick its grant from those of its batch."""
        import torch

        torch.manual_seed(seed)
        true_links = {(paper.id, grant.id) for paper, grant in pairs}
        optimiser = torch.optim.AdamW(self._model.parameters(), lr=_LEARNING_RATE)
        order = np.random.default_rng(seed).permutation(len(pairs))
        self._model.train()
        for start in range(0, len(order), _BATCH):
            papers, own = zip(*(pairs[at] for at in order[start : start + _BATCH]), strict=True)
            grants = list({grant.id: grant for grant in own}.values())
            embedded = []
            for records in (papers, grants):
                tokens = self._model.tokenizer(
                    _texts(records),
                    padding=True,
                    truncation=True,
                    max_length=self._model.max_seq_length,
                    return_tensors="pt",
                )
                output = self._model(dict(tokens.to(self._model.device)))
                embedded.append(torch.nn.functional.normalize(output["sentence_embedding"]))
            scores = _SHARPNESS * embedded[0] @ embedded[1].T
            right = scores.new_tensor([[(paper.id, grant.id) in true_links for grant in grants] for paper in papers])
            torch.nn.functional.cross_entropy(scores, right / right.sum(1, keepdim=True)).backward()
            optimiser.step()
            optimiser.zero_grad()


def _texts(records: Sequence[Paper] | Sequence[Grant]) -> list[str]:
    return [f"{record.title}. {record.abstract}" for record in records]
