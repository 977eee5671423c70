"""What the sense vectors start from: each synset's gloss as the pretrained encoder reads it, and its relatives."""

import numpy as np
import torch
from scipy import sparse
from sklearn.preprocessing import normalize
from tqdm import tqdm

from shotgun_dist.lexicon import RELATIONS, Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.training.context.network import Encoder, Packed, SenseVectors
from shotgun_dist.training.lexicon import ordered_synsets

_MOST_PIECES = 48
_UPWARD = ("hypernyms", "instance_hypernyms", "similar_tos", "pertainyms")
_SIDEWAYS = ("derivationally_related_forms", "verb_groups", "topic_domains", "also_sees", "attributes")


def gloss_texts() -> list[str]:
    return [
        f"{', '.join(synset.lemma_names()[:4]).replace('_', ' ')}: {synset.definition()}"
        for synset in ordered_synsets()
    ]


@torch.inference_mode()
def embed_texts(texts: list[str], encoder: Encoder, pieces: Pieces) -> np.ndarray:
    """The mean state of each text's pieces, at unit length."""
    tokens = tokenize(texts)
    offsets, ids = pieces.split(tokens)
    of_text = Ragged(offsets[tokens.doc_offsets], ids)
    means = []
    for first in tqdm(range(0, len(texts), 40), "glosses", disable=None):
        rows = range(first, min(first + 40, len(texts)))
        batch = Ragged.from_lists([[pieces.opening, *of_text.row(row)[:_MOST_PIECES], pieces.closing] for row in rows])
        states = encoder.states(Packed.of(pieces.vectors(batch.values), batch.offsets))
        means.append(np.add.reduceat(states.numpy(), batch.offsets[:-1]))
    return normalize(np.concatenate(means))


def start_sense_vectors(glosses: np.ndarray, lexicon: Lexicon, dimensions: int) -> SenseVectors:
    glosses = normalize(glosses - glosses.mean(axis=0))
    upward, sideways = _links(lexicon, _UPWARD), _links(lexicon, _SIDEWAYS)
    features = np.hstack([glosses, _links(lexicon, RELATIONS) @ glosses, upward @ glosses])
    parents = _links(lexicon, _UPWARD[:2])
    kin = sparse.identity(len(glosses), np.float32) + 0.7 * upward + 0.5 * parents @ parents + 0.7 * sideways
    kin = sparse.csr_array(kin)
    return SenseVectors(features, lexicon.synset_supersense, Ragged(kin.indptr, kin.indices), kin.data, dimensions)


def main_axes(glosses: np.ndarray, dimensions: int) -> torch.Tensor:
    """The directions in which glosses differ most, as rows."""
    return torch.from_numpy(np.linalg.eigh(np.cov(glosses.T))[1][:, ::-1][:, :dimensions].T.astype(np.float32))


def _links(lexicon: Lexicon, relations: tuple[str, ...]) -> sparse.csr_array:
    """The matrix that takes a mean over each synset's relatives."""
    size = len(lexicon.synset_ids)
    matrices = [
        sparse.csr_array((np.ones(len(targets), np.float32), targets, offsets), shape=(size, size))
        for offsets, targets in (lexicon.related[name] for name in relations)
    ]
    return normalize(sum(matrices[1:], matrices[0]), norm="l1")
