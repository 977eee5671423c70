"""CoNLL-U, with senses in the MISC column. A document that was CoNLL-U keeps its own lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.corpus.records import Document
from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import apply, figures, gather, join, optional, write_documents
from shotgun_dist.explore.export.tokens import Tokenized, tokenized
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.quotes import one_line
from shotgun_dist.ragged import owners

_OURS = ("Sense=", "SenseConfidence=", "SenseTokens=")
_DIGITS = 3


def write_conllu(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    for batch in batches:
        for was_conllu, run in groupby(enumerate(batch.input), lambda each: each[1].original is not None):
            listed = [at for at, _ in run]
            if was_conllu:
                for at in listed:
                    stream.write(_with_senses(batch.input[at], batch.cut(at, at + 1).rows).encode())
            else:
                _write_from_text(job, batch.cut(listed[0], listed[-1] + 1), stream)


def _write_from_text(job: Job, batch: Batch, stream: BinaryIO) -> None:
    """A document without tokens has no lines, as CoNLL-U has no empty sentence."""
    tokens = tokenized(batch)
    labels = [("newdoc id", "doc_id"), *((f"meta::{one_line(name)}", name) for name in job.kept_columns)]
    comments = (optional(f"# {label} = ", apply(one_line, batch.documents[name]), "\n") for label, name in labels)
    heads = pc.if_else(np.diff(tokens.doc_offsets) > 0, join(*comments), "")
    lines = partial(_lines, tokens, batch.rows, _sentence_comments(tokens, batch.first))
    write_documents(heads, tokens.doc_offsets, lines, b"", stream)


def _sentence_comments(tokens: Tokenized, documents_before: int) -> pa.Array:
    doc_sentences = np.searchsorted(tokens.sentence_offsets, tokens.doc_offsets)
    document = owners(doc_sentences)
    number = np.arange(len(document)) - doc_sentences[document] + 1
    text = gather(join(tokens.form, pc.if_else(tokens.glued, "", " ")), tokens.sentence_offsets)
    sent_id = join(figures(documents_before + document + 1), "-", figures(number))
    return join("# sent_id = ", sent_id, "\n# text = ", pc.utf8_rtrim(text, " "), "\n")


def _lines(tokens: Tokenized, rows: pa.RecordBatch, sentence_comments: pa.Array, part: slice) -> pa.Array:
    rows = rows.select(["lemma", "pos", "sense_key", "confidence"]).take(tokens.row[part])
    (number, is_last), length = tokens.places(part), tokens.length[part]
    misc = join(
        optional("|Sense=", apply(_escaped, rows["sense_key"])),
        optional("|SenseConfidence=", figures(rows["confidence"], _DIGITS)),
        optional("|SenseTokens=", figures(pa.array(length, mask=length < 2))),
        pc.if_else(tokens.glued[part], "|SpaceAfter=No", ""),
    )
    return join(
        sentence_comments.take(pa.array(tokens.sentence[part], mask=number > 1)).fill_null(""),
        figures(number),
        "\t",
        tokens.form[part],
        join("\t", apply(one_line, rows["lemma"]), "\t", rows["pos"]).fill_null("\t_\t_"),
        "\t_\t_\t_\t_\t_\t",
        pc.if_else(pc.equal(misc, ""), "_", pc.binary_replace_slice(misc, 0, 1, "")),
        pc.if_else(is_last, "\n\n", "\n"),
    )


def _with_senses(document: Document, rows: pa.RecordBatch) -> str:
    """Only MISC changes. A token can hold several words, as `search-engine` may, and then lists their senses."""
    assert document.original is not None and document.segmentation is not None
    starts = document.segmentation.starts
    first = np.searchsorted(starts, rows["start_char"].to_numpy(), side="right") - 1
    lengths = np.searchsorted(starts, rows["end_char"].to_numpy()) - first
    senses = defaultdict(list)
    for token, *sense in zip(
        first.tolist(), rows["sense_key"].to_pylist(), rows["confidence"].to_pylist(), lengths.tolist(), strict=True
    ):
        senses[token].append(sense)
    lines = document.original.split("\n")
    words = (at for at, line in enumerate(lines) if line.partition("\t")[0].isdigit())
    for token, at in enumerate(words):
        columns, _, misc = lines[at].rpartition("\t")
        if token in senses or "Sense=" in misc:
            others = [entry for entry in misc.split("|") if entry not in ("", "_") and not entry.startswith(_OURS)]
            lines[at] = f"{columns}\t{'|'.join(others + _attributes(senses[token])) or '_'}"
    return "\n".join(lines).rstrip("\n") + "\n\n"


def _attributes(senses: Sequence[Sequence]) -> list[str]:
    if not senses:
        return []
    keys, confidences, lengths = zip(*senses, strict=True)
    values = (
        map(_escaped, keys),
        () if None in confidences else (f"{round(confidence, _DIGITS):g}" for confidence in confidences),
        map(str, lengths) if max(lengths) > 1 else (),
    )
    return [name + joined for name, listed in zip(_OURS, values, strict=True) if (joined := ",".join(listed))]


def _escaped(key: str) -> str:
    """The user's own labels can hold anything. These are the escapes of Universal Dependencies' SpacesAfter."""
    return one_line(key).replace("\\", "\\\\").replace("|", "\\p").replace(" ", "\\s")
