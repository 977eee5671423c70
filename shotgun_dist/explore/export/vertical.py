"""The vertical format of the Corpus Workbench and Sketch Engine: a token to a line, between XML-like tags."""

import html
import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import apply, figures, gather, join, optional, write_all
from shotgun_dist.explore.export.tokens import Tokenized, tokenized
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.quotes import one_line
from shotgun_dist.explore.targets import free_names

_AFTER_THE_WORD = ("lemma", "pos", "sense_key", "synset_name", "supersense")  # and then the confidence
_DIGITS = 3


def write_vertical(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    names = free_names((re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII) for name in job.kept_columns), ["id"])
    attributes = dict(zip(["id", *names], ["doc_id", *job.kept_columns], strict=True))
    for batch in batches:
        tokens = tokenized(batch)
        sentences = join("<s>\n", gather(_lines(tokens, batch.rows), tokens.sentence_offsets), "</s>\n")
        header = (
            optional(f' {name}="', apply(_attribute, batch.documents[column]), '"')
            for name, column in attributes.items()
        )
        write_all(join("<doc", *header, ">\n", gather(sentences, tokens.doc_sentences), "</doc>\n"), stream)


def _lines(tokens: Tokenized, rows: pa.RecordBatch) -> pa.Array:
    """A multiword's values stand at its first token, so that a query for a sense finds each use once."""
    values = [*(apply(_text, rows[name]) for name in _AFTER_THE_WORD), figures(rows["confidence"], _DIGITS)]
    annotated = pc.binary_join_element_wise(*(column.fill_null("_") for column in values), "\t")
    opens, closes = np.zeros((2, len(tokens.form)), np.bool_)
    several = tokens.stop - tokens.first > 1
    opens[tokens.first[several]] = closes[tokens.stop[several] - 1] = True
    return join(
        pc.if_else(opens, "<mwe>\n", ""),
        apply(_text, tokens.form),
        "\t",
        annotated.take(tokens.row).fill_null("\t".join("_" * len(values))),
        pc.if_else(closes, "\n</mwe>\n", "\n"),
        pc.if_else(tokens.glued, "<g/>\n", ""),
    )


def _text(text: str) -> str:
    return html.escape(one_line(text), quote=False)


def _attribute(text: str) -> str:
    return _text(text).replace('"', "&quot;")
