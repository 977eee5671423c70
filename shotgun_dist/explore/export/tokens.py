"""Every token of a batch, beside the annotations. A job stores only the latter, so the text is tokenized again."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import apply
from shotgun_dist.explore.quotes import one_line
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.text.tokenizer import tokenize


class Tokenized(NamedTuple):
    form: pa.Array  # per token, on one line
    glued: np.ndarray  # per token: the next one of its document follows without a space
    row: pa.Array  # per token: the annotation that begins at it, or null
    first: np.ndarray  # per annotation: its first token
    stop: np.ndarray  # per annotation: the token after its last
    sentence_offsets: np.ndarray  # each sentence's first token, then the total
    doc_sentences: np.ndarray  # each document's first sentence, then the total


def tokenized(batch: Batch) -> Tokenized:
    """Each annotation is made of whole tokens of one sentence, even if another release drew the lines otherwise."""
    tokens = tokenize([document.text for document in batch.input], [document.segmentation for document in batch.input])
    base = tokens.doc_chars[owners(batch.offsets)]
    row_start, row_end = (base + batch.rows[name].to_numpy() for name in ("start_char", "end_char"))
    start, end = _cut_at(tokens.start, tokens.end, row_start, row_end)
    first, stop = np.searchsorted(end, row_start, side="right"), np.searchsorted(start, row_end)
    doc_offsets = np.searchsorted(start, tokens.doc_chars)

    begins = np.zeros(len(start) + 1, np.bool_)
    begins[np.searchsorted(start, tokens.start[tokens.sentence_offsets[:-1]])] = True
    begins[ranges(first + 1, stop).values] = False
    begins[doc_offsets] = True
    sentence_offsets = np.flatnonzero(begins)

    glued = np.zeros(len(start) + 1, np.bool_)
    glued[1:-1] = start[1:] == end[:-1]
    glued[doc_offsets] = False
    row = np.full(len(start), -1)
    row[first] = np.arange(len(first))
    every = np.arange(len(start))
    form = apply(_form, replace(tokens, start=start, end=end).spell(every, every + 1))
    doc_sentences = np.searchsorted(sentence_offsets, doc_offsets)
    return Tokenized(form, glued[1:], pa.array(row, mask=row < 0), first, stop, sentence_offsets, doc_sentences)


def _cut_at(
    start: np.ndarray, end: np.ndarray, row_start: np.ndarray, row_end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split the tokens at the annotations' edges, and add a token for an annotation that touches none."""
    edges = np.union1d(row_start, row_end)
    inside = edges[np.searchsorted(start, edges) > np.searchsorted(end, edges, side="right")]
    apart = np.searchsorted(start, row_end) == np.searchsorted(end, row_start, side="right")
    starts, ends = np.concatenate([start, inside, row_start[apart]]), np.concatenate([end, inside, row_end[apart]])
    return np.sort(starts, stable=True), np.sort(ends, stable=True)


def _form(token: str) -> str:
    return one_line(token).strip() or "\ufffd"
