"""CoNLL-U, with senses in the MISC column. A document that was CoNLL-U keeps its own lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.corpus.records import Document
from shotgun_dist.explore.export.batches import Batch
from shotgun_dist.explore.export.strings import apply, figures, gather, join, optional, write_all
from shotgun_dist.explore.export.tokens import tokenized
from shotgun_dist.explore.job import Job
from shotgun_dist.explore.quotes import one_line
from shotgun_dist.ragged import owners

_OURS = ("Sense=", "SenseConfidence=", "SenseTokens=")
_DIGITS = 3


def write_conllu(job: Job, batches: Iterable[Batch], stream: BinaryIO) -> None:
    for batch in batches:
        own = [
            None if document.original is None else _with_senses(document, batch.rows[start:stop])
            for document, start, stop in zip(batch.input, batch.offsets, batch.offsets[1:], strict=False)
        ]
        documents = pa.array(own, pa.string())
        write_all(pc.coalesce(documents, _from_text(job, batch)) if None in own else documents, stream)


def _from_text(job: Job, batch: Batch) -> pa.Array:
    """Each document's lines. One without tokens has none, as CoNLL-U has no empty sentence."""
    tokens, rows = tokenized(batch), batch.rows
    length = tokens.stop - tokens.first
    senses = join(
        join("|Sense=", apply(_escaped, rows["sense_key"])),
        optional("|SenseConfidence=", figures(rows["confidence"], _DIGITS)),
        optional("|SenseTokens=", figures(pa.array(length, mask=length == 1))),
    )
    misc = join(senses.take(tokens.row).fill_null(""), pc.if_else(tokens.glued, "|SpaceAfter=No", ""))
    lines = join(
        figures(np.arange(len(tokens.form)) - tokens.sentence_offsets[owners(tokens.sentence_offsets)] + 1),
        "\t",
        tokens.form,
        join("\t", apply(one_line, rows["lemma"]), "\t", rows["pos"]).take(tokens.row).fill_null("\t_\t_"),
        "\t_\t_\t_\t_\t_\t",
        pc.if_else(pc.equal(misc, ""), "_", pc.binary_replace_slice(misc, 0, 1, "")),
        "\n",
    )
    document = owners(tokens.doc_sentences)
    number = np.arange(len(document)) - tokens.doc_sentences[document] + 1
    text = gather(join(tokens.form, pc.if_else(tokens.glued, "", " ")), tokens.sentence_offsets)
    sentences = join(
        join("# sent_id = ", figures(batch.first + document + 1), "-", figures(number), "\n"),
        join("# text = ", pc.utf8_rtrim(text, " "), "\n"),
        gather(lines, tokens.sentence_offsets),
        "\n",
    )
    comments = [("newdoc id", "doc_id"), *((f"meta::{one_line(name)}", name) for name in job.kept_columns)]
    headers = (optional(f"# {label} = ", apply(one_line, batch.documents[name]), "\n") for label, name in comments)
    return pc.if_else(np.diff(tokens.doc_sentences) > 0, join(*headers, gather(sentences, tokens.doc_sentences)), "")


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
