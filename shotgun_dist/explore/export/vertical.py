"""The vertical format of the Corpus Workbench and Sketch Engine: a token to a line, between XML-like tags."""

import html
import re
from collections.abc import Iterable
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.corpus.parts import free_names
from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import apply, figures, join, optional, write_documents
from shotgun_dist.explore.export.tokens import Tokenized, tokenized
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.quotes import one_line

_AFTER_THE_WORD = ("lemma", "pos", "sense_key", "synset_name", "supersense")  # and then the confidence
_DIGITS = 3


def write_vertical(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    names = free_names((re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII) for name in job.kept_columns), ["id"])
    attributes = dict(zip(["id", *names], ["doc_id", *job.kept_columns], strict=True))
    for batch in batches:
        tokens = tokenized(batch)
        values = (
            optional(f' {name}="', apply(_attribute, batch.documents[column]), '"')
            for name, column in attributes.items()
        )
        several = np.flatnonzero(tokens.length > 1)
        lines = partial(_lines, tokens, batch.rows, several + tokens.length[several] - 1)
        write_documents(join("<doc", *values, ">\n"), tokens.doc_offsets, lines, b"</doc>\n", stream)


def _lines(tokens: Tokenized, rows: pa.RecordBatch, multiword_ends: np.ndarray, part: slice) -> pa.Array:
    """A multiword's values stand at its first token, so that a query for a sense finds each use once."""
    rows = rows.select([*_AFTER_THE_WORD, "confidence"]).take(tokens.row[part])
    values = [*(apply(_text, rows[name]) for name in _AFTER_THE_WORD), figures(rows["confidence"], _DIGITS)]
    number, is_last = tokens.places(part)
    return join(
        pc.if_else(number == 1, "<s>\n", ""),
        pc.if_else(tokens.length[part] > 1, "<mwe>\n", ""),
        pc.binary_join_element_wise(apply(_text, tokens.form[part]), *(each.fill_null("_") for each in values), "\t"),
        pc.if_else(np.isin(np.arange(part.start, part.stop), multiword_ends), "\n</mwe>\n", "\n"),
        pc.if_else(tokens.glued[part], "<g/>\n", ""),
        pc.if_else(is_last, "</s>\n", ""),
    )


def _text(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def _attribute(text: str) -> str:
    return _text(text).replace('"', "&quot;")
