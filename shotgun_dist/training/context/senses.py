"""The sense vectors as a PyTorch module: made of each synset's gloss as the encoder reads it, and of its relatives."""

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from shotgun_dist.lexicon import RELATIONS, Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.training.context.device import DEVICE, tensor
from shotgun_dist.training.context.network import Encoder

DIMENSIONS = 256
_MOST_PIECES = 40
_GLOSSES_AT_ONCE = 3000 if DEVICE.type == "cuda" else 60
_PARENTS = ("hypernyms", "instance_hypernyms")
_UPWARD = (*_PARENTS, "similar_tos", "pertainyms")
_SIDEWAYS = ("derivationally_related_forms", "verb_groups", "topic_domains", "also_sees", "attributes")


def as_passages(texts: list[str], pieces: Pieces) -> Ragged:
    """The beginning of each text."""
    tokens = tokenize(texts)
    offsets, ids = pieces.split(tokens)
    of_text = Ragged(offsets[tokens.doc_offsets], ids)
    return Ragged.from_lists(
        [[pieces.opening, *of_text.row(row)[:_MOST_PIECES].tolist(), pieces.closing] for row in range(len(texts))]
    )


@torch.no_grad()
def read_glosses(encoder: Encoder, glosses: Ragged) -> Tensor:
    """(glosses, width): the mean state of each."""
    count = len(glosses.lengths)
    blocks = np.array_split(np.arange(count), 1 + count // _GLOSSES_AT_ONCE)
    return torch.cat([encoder.means(glosses.take(rows)) for rows in tqdm(blocks, "glosses", disable=None, delay=10)])


def main_axes(vectors: Tensor) -> Tensor:
    """The directions in which they differ most, as rows."""
    return torch.linalg.eigh(vectors.T.cov().cpu()).eigenvectors.T.flip(0)[:DIMENSIONS].to(vectors.device)


class SenseVectors(nn.Module):
    """A synset's vector: a function of its gloss and its relatives' glosses, plus free vectors that relatives share.

    Sharing is what lets a sense that no corpus shows learn from those that one does.
    """

    def __init__(self, lexicon: Lexicon, glosses: Tensor) -> None:
        """It is given the mean state of each gloss, and starts as that state's main part."""
        super().__init__()
        self.centre = glosses.mean(0)
        self._glosses = functional.normalize(glosses - self.centre)
        self.axes = main_axes(self._glosses)
        own = self._glosses.numpy(force=True)
        upward, parents, sideways = (_links(lexicon, names) for names in (_UPWARD, _PARENTS, _SIDEWAYS))
        # Per synset: the mean gloss of all its relatives, and beside it that of those above it.
        self._relatives = tensor(np.hstack([_links(lexicon, RELATIONS) @ own, upward @ own]))
        # (synsets, synsets): how much of each one's free vector a synset takes.
        itself = sparse.identity(len(own), np.float32)
        kin = sparse.csr_array(itself + 0.7 * upward + 0.5 * parents @ parents + 0.7 * sideways)
        self._kin, self._shares = Ragged(kin.indptr, kin.indices.astype(np.int64)), Ragged(kin.indptr, kin.data)
        self._supersenses = tensor(lexicon.synset_supersense.astype(np.int64))

        def zeros(rows: int, sparse: bool = False) -> nn.Embedding:
            weights = torch.zeros(rows, len(self.axes), device=DEVICE)
            return nn.Embedding.from_pretrained(weights, freeze=False, sparse=sparse)

        self.project = nn.Parameter(torch.hstack([self.axes, 0.6 * self.axes, 0.2 * self.axes]))
        self.supersense, self.free = zeros(len(lexicon.supersenses)), zeros(len(own), sparse=True)

    def forward(self, synsets: np.ndarray, glosses: Tensor | None = None) -> Tensor:
        """Unit vectors. `glosses`, if given, are the synsets' own as the encoder reads them now."""
        rows, kin = tensor(synsets.astype(np.int64)), self._kin.take(synsets)
        own = self._glosses[rows] if glosses is None else functional.normalize(glosses - self.centre)
        distinct, which = np.unique(kin.values, return_inverse=True)
        shared = functional.embedding_bag(
            tensor(which),
            self.free(tensor(distinct)),
            tensor(kin.offsets[:-1]),
            mode="sum",
            per_sample_weights=tensor(self._shares.take(synsets).values),
        )
        read = torch.hstack([own, self._relatives[rows]]) @ self.project.T
        return functional.normalize(read + self.supersense(self._supersenses[rows]) + shared)


def _links(lexicon: Lexicon, relations: tuple[str, ...]) -> sparse.csr_array:
    """The matrix that takes a mean over each synset's relatives."""
    size = len(lexicon.synset_ids)
    matrices = [
        sparse.csr_array((np.ones(len(targets), np.float32), targets, offsets), shape=(size, size))
        for offsets, targets in (lexicon.related[name] for name in relations)
    ]
    return normalize(sum(matrices[1:], matrices[0]), norm="l1")
