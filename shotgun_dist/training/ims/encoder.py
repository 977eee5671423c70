"""The stock pretrained encoder, as the context of an IMS model. Needs the `train` extra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.scoring.ims.context import ENCODER_FILE
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.training.context.export import export_encoder
from shotgun_dist.training.context.pretrained import DEFAULT_ENCODER, load_pretrained
from shotgun_dist.training.ims.material import sample_tokens

_DEFAULT_LAYERS = 5  # of its six: the last costs a sixth of the time, and adds little
_SAMPLE_SENTENCES = 500  # from which the int8 scales are taken
_SAMPLE_PASSAGES = 32  # at a time


def save_encoder(folder: Path, name: str | None, corpus: Sequence[GoldDocument]) -> None:
    """An encoder that the user names is kept whole."""
    pretrained = load_pretrained(name or DEFAULT_ENCODER)
    if not name:
        del pretrained.encoder.layers[_DEFAULT_LAYERS:], pretrained.encoder.stack[_DEFAULT_LAYERS:]
    pretrained.save_pieces(folder)
    pieces = Pieces(folder)
    tokens = sample_tokens(corpus, _SAMPLE_SENTENCES)
    passages = cut_passages(tokens, np.arange(len(tokens)), np.arange(len(tokens)) + 1, pieces)
    rows = np.arange(len(passages.pieces.lengths))
    batches = map(passages.take, np.array_split(rows, 1 + len(rows) // _SAMPLE_PASSAGES))
    export_encoder(pretrained.encoder, ((ids, spans) for ids, _, spans in batches), folder / ENCODER_FILE)
