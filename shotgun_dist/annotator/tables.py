"""Turns chosen senses into the output's columns."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.lexicon import POS_NAMES
from shotgun_dist.ragged import Ragged, offsets_of, owners
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.text import Tokens, Words

_STATUSES = ("annotated", "no_content_words", "not_english")
_ALTERNATIVE = pa.struct([("sense_key", pa.string()), ("probability", pa.float32())])
_NUMBERS = ("document", "sentence", "token", "start_char", "end_char", "sentence_start", "sentence_end")
_STRINGS = ("text", "lemma", "pos", "sense_key", "synset", "synset_name", "ili", "supersense")


class Annotated(NamedTuple):
    annotations: pa.Table  # `document` is the text's index
    documents: pa.Table  # a row per text

    @classmethod
    def concatenate(cls, parts: Iterable["Annotated"]) -> "Annotated":
        return cls(*map(pa.concat_tables, zip(*parts, strict=True)))


class Choices(NamedTuple):
    """The pipeline's result for a batch, before it becomes a table."""

    words: Words
    candidates: Candidates
    chosen: np.ndarray  # per word: which of all the candidates it takes

    @property
    def senses(self) -> np.ndarray:
        return self.candidates.senses[self.chosen]

    @property
    def confidence(self) -> np.ndarray | None:
        """Per word, from methods that can tell."""
        return None if self.candidates.probability is None else self.candidates.probability[self.chosen]


@cache
def annotation_schema(top_k: int | None) -> pa.Schema:
    return pa.schema(
        [(name, pa.int32()) for name in _NUMBERS]
        + [(name, pa.string()) for name in _STRINGS]
        + [("confidence", pa.float32())]
        + [("alternatives", pa.list_(_ALTERNATIVE))] * (top_k is not None)
    )


def annotation_table(choices: Choices, top_k: int | None, first_document: int = 0) -> pa.Table:
    words, sense, confidence = choices.words, choices.senses, choices.confidence
    lexicon, tokens = words.lexicon, words.tokens
    document = owners(words.doc_offsets)
    numbers = (
        first_document + document,
        *tokens.places(words.first),
        tokens.start[words.first] - tokens.doc_chars[document],
        tokens.end[words.stop - 1] - tokens.doc_chars[document],
        *tokens.sentence_spans(words.first),
    )
    entry, synset = lexicon.sense_entry[sense], lexicon.sense_synset[sense]
    columns = [
        *(column.astype(np.int32) for column in numbers),
        tokens.spell(words.first, words.stop),
        lexicon.lemmas.take(entry),
        pa.array(POS_NAMES).take(lexicon.entry_pos[entry]),
        lexicon.sense_keys.take(sense),
        lexicon.synset_ids.take(synset),
        lexicon.synset_names.take(synset),
        pc.binary_replace_slice(pa.array(synset + 1, mask=lexicon.is_own(sense)).cast(pa.string()), 0, 0, "i"),
        lexicon.supersenses.take(lexicon.synset_supersense[synset]),
        pa.nulls(len(words), pa.float32()) if confidence is None else confidence,
    ]
    if top_k is not None:
        columns.append(_alternatives(choices, top_k))
    return pa.table(columns, schema=annotation_schema(top_k))


def _alternatives(choices: Choices, top_k: int) -> pa.Array:
    """Each word's likeliest senses in order. If the search chose a less likely one, that takes the last place."""
    candidates = choices.candidates.unpruned or choices.candidates
    assert candidates.probability is not None
    word = owners(candidates.offsets)
    ranked = np.lexsort((-candidates.probability, word))
    rank = np.arange(len(word)) - candidates.offsets[word]  # beside `ranked`, as is the next
    is_chosen = candidates.senses[ranked] == choices.senses[word]
    chosen_is_outside = rank[is_chosen] >= top_k  # per word
    offsets, kept = Ragged(candidates.offsets, ranked).where(is_chosen | (rank < top_k - chosen_is_outside[word]))
    fields = [choices.words.lexicon.sense_keys.take(candidates.senses[kept]), pa.array(candidates.probability[kept])]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), pa.StructArray.from_arrays(fields, fields=_ALTERNATIVE))


def shifted(annotations: pa.Table, **steps: int) -> pa.Table:
    """With a number added to each of the named columns."""
    for name, step in steps.items():
        column = pc.add(annotations[name], pa.scalar(step, pa.int32()))
        annotations = annotations.set_column(annotations.schema.get_field_index(name), name, column)
    return annotations


def document_table(words: Words) -> pa.Table:
    return outcome_table(count_words(words.tokens), np.diff(words.doc_offsets), words.english)


def outcome_table(words: np.ndarray, annotations: np.ndarray, english: np.ndarray) -> pa.Table:
    """Each array has a value per document."""
    status = pa.array(_STATUSES).take(np.where(english, annotations == 0, 2))
    return pa.table({"words": words, "annotations": annotations, "status": status})


def count_words(tokens: Tokens) -> np.ndarray:
    """Per document: its runs of tokens with no space between them."""
    after_space = np.ones(len(tokens) + 1, np.bool_)
    after_space[1:-1] = tokens.start[1:] > tokens.end[:-1]
    after_space[tokens.doc_offsets] = True
    return np.diff(offsets_of(after_space)[tokens.doc_offsets])
