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

_SPELLED = 2**18  # tokens at once, as spelling takes memory for each of their characters


class Tokenized(NamedTuple):
    """The first five have a value for each token."""

    form: pa.Array  # on one line
    glued: np.ndarray  # The next token of its document follows without a space.
    row: pa.Array  # the annotation that begins at it, or null
    length: np.ndarray  # how many tokens that annotation has, or 0
    sentence: np.ndarray
    sentence_offsets: np.ndarray  # each sentence's first token, then the total
    doc_offsets: np.ndarray  # each document's first token, then the total

    def places(self, part: slice) -> tuple[np.ndarray, np.ndarray]:
        """Each of these tokens' number in its sentence, from 1, and whether it is the last."""
        following, sentence = np.arange(part.start, part.stop) + 1, self.sentence[part]
        return following - self.sentence_offsets[sentence], following == self.sentence_offsets[sentence + 1]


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
    row, length = np.zeros((2, len(start)), np.int32)
    row[first], length[first] = np.arange(len(first)), stop - first
    cut, parts = (
        replace(tokens, start=start, end=end),
        np.array_split(np.arange(len(start)), len(start) // _SPELLED + 1),
    )
    form = apply(_form, pa.concat_arrays([cut.spell(part, part + 1) for part in parts]))
    rows = pa.array(row, mask=length == 0)
    return Tokenized(form, glued[1:], rows, length, owners(sentence_offsets), sentence_offsets, doc_offsets)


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
