"""Runs a pipeline over a test set."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from shotgun_dist.annotator import Pipeline
from shotgun_dist.annotator.learning import Observation, learn_frequencies, observe_words, without_examples
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.text import running_text
from shotgun_dist.text.tagged import as_written

_BATCH_WORDS = 20_000

_Answer = tuple[str | None, str, float | None]  # a word's id, its sense key and the confidence


class Answers(NamedTuple):
    """By instance id. `confidence` is empty for a method that cannot tell."""

    keys: dict[str, tuple[str, ...]]
    confidence: dict[str, float]


def answer(pipeline: Pipeline, documents: Sequence[GoldDocument], *, raw: bool = False) -> Answers:
    """Annotate documents with their own lemmas and parts of speech or, if `raw`, from running text alone."""
    answers = Answers({}, {})
    for batch in batches(documents):
        for name, key, confidence in (_from_text if raw else _from_tagged)(pipeline, batch):
            if name:
                answers.keys[name] = (key,)
                if confidence is not None:
                    answers.confidence[name] = confidence
    return answers


def with_learned_frequencies(pipeline: Pipeline, documents: Sequence[GoldDocument], *, raw: bool = False) -> Pipeline:
    """Learns from the documents as `answer` will read them, without their senses."""
    plain = without_examples(pipeline)

    def observe(batch: Sequence[GoldDocument]) -> Observation:
        if raw:
            return observe_words(plain, plain.read([text for text, _ in _as_text(batch)]))
        return observe_words(plain, plain.reader.read_tagged([document.sentences for document in batch])[0])

    return pipeline.with_frequencies(learn_frequencies(plain, list(map(observe, batches(documents)))))


def batches(documents: Sequence[GoldDocument]) -> Iterator[Sequence[GoldDocument]]:
    first = words = 0
    for stop, document in enumerate(documents, 1):
        words += sum(map(len, document.sentences))
        if words >= _BATCH_WORDS or stop == len(documents):
            yield documents[first:stop]
            first, words = stop, 0


def _from_tagged(pipeline: Pipeline, documents: Sequence[GoldDocument]) -> Iterator[_Answer]:
    choices, position = pipeline.choose_tagged([document.sentences for document in documents])
    names = [word.id for document in documents for word in document.words]
    keys = pipeline.lexicon.sense_keys.take(choices.senses).tolist()
    confidence = [None] * len(keys) if choices.confidence is None else choices.confidence.tolist()
    return zip([names[at] for at in position], keys, confidence, strict=True)


def _as_text(documents: Sequence[GoldDocument]) -> list[tuple[str, Any]]:
    """Each document's text, and where its words start."""
    return [running_text([word.text for word in words] for words in document.sentences) for document in documents]


def _from_text(pipeline: Pipeline, documents: Sequence[GoldDocument]) -> Iterator[_Answer]:
    """An instance's answer is the first annotation that overlaps it, so a wrongly joined multiword is a miss."""
    rebuilt = _as_text(documents)
    table = pipeline.annotate_texts([text for text, _ in rebuilt])
    for index, (document, (_, starts)) in enumerate(zip(documents, rebuilt, strict=True)):
        rows = table.filter(pc.equal(table["document"], index)).to_pydict()
        for word, start, row in zip(
            document.words, starts, np.searchsorted(rows["end_char"], starts, "right"), strict=True
        ):
            if row < len(rows["start_char"]) and rows["start_char"][row] < start + len(as_written(word.text)):
                yield word.id, rows["sense_key"][row], rows["confidence"][row]
