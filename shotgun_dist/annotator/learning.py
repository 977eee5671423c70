"""A first pass over a sample, to learn its sense frequencies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from threadpoolctl import threadpool_limits

from shotgun_dist.annotator.loading import load_pipeline
from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.annotator.tables import document_table
from shotgun_dist.scoring.frequencies import Estimator, Frequencies, Usage
from shotgun_dist.text import Words

if TYPE_CHECKING:
    from shotgun_dist.methods.context import Block, Context

_MOST_CANDIDATES = 2.5  # a character, in what is kept for the second pass. Ordinary text has about one.


class Batch(NamedTuple):
    """Texts of a sample: whole documents, one section of a long document, or excerpts."""

    texts: Sequence[str]
    kind: Literal["documents", "section", "excerpts"]


class Encoded(NamedTuple):
    """Texts as the encoder leaves them, before frequencies play any part."""

    batch: Batch
    words: Words
    blocks: list["Block"]


class Observation(NamedTuple):
    """What the first pass found in some texts."""

    words: int
    usage: Usage | None  # None if no word has a sense
    encoded: Encoded | None = None


def without_examples(pipeline: Pipeline) -> Pipeline:
    """The one to learn with, so that teaching one word moves no other."""
    if "examples" not in pipeline.settings.paths:
        return pipeline
    return load_pipeline(replace(pipeline.settings, examples=None))


def observe_batch(pipeline: Pipeline, batch: Batch) -> Observation:
    words = pipeline.read(batch.texts)
    blocks = _encode(pipeline, words)
    candidates = sum(len(block.weighed.senses) for block in blocks)
    is_worth_keeping = batch.kind != "excerpts" and candidates <= _MOST_CANDIDATES * len(words.tokens.chars)
    return _observation(pipeline, words, blocks, Encoded(batch, words, blocks) if is_worth_keeping else None)


def observe_words(pipeline: Pipeline, words: Words) -> Observation:
    return _observation(pipeline, words, _encode(pipeline, words), None)


def _encode(pipeline: Pipeline, words: Words) -> list["Block"]:
    return list(context_of(pipeline).encode(words, 0, len(words)))


def _observation(pipeline: Pipeline, words: Words, blocks: list["Block"], kept: Encoded | None) -> Observation:
    count = int(document_table(words)["words"].to_numpy().sum())
    if not blocks:
        return Observation(count, None, kept)
    words, hopeful = context_of(pipeline).untaught(words, blocks)
    return Observation(count, Usage.of(words, hopeful) if len(words) else None, kept)


def learn_frequencies(pipeline: Pipeline, observations: Sequence[Observation]) -> Frequencies:
    usages = [observation.usage for observation in observations if observation.usage is not None]
    pipeline = without_examples(pipeline)
    method = context_of(pipeline)
    estimator = Estimator(pipeline.lexicon, method.model.table, method.prior, method.mix.passage["encoder"])
    with threadpool_limits(1):  # Sums could round differently on more threads.
        return estimator.estimate(usages, sum(observation.words for observation in observations))


def context_of(pipeline: Pipeline) -> "Context":
    """Other methods refuse --frequencies."""
    return cast("Context", pipeline.method)
