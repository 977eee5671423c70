"""A first pass over a sample, to learn its sense frequencies. Its texts need not go through the encoder again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from shotgun_dist.annotator.loading import load_pipeline
from shotgun_dist.annotator.pipeline import Annotated, Pipeline, Segmentations
from shotgun_dist.annotator.tables import document_table
from shotgun_dist.ragged import offsets_of, ranges
from shotgun_dist.scoring.frequencies import Estimator, Frequencies, Usage
from shotgun_dist.text import Words

if TYPE_CHECKING:
    from shotgun_dist.methods.context import Block, Context


class Encoded(NamedTuple):
    """Texts as the encoder leaves them, before frequencies play any part."""

    texts: Sequence[str]
    words: Words
    blocks: list["Block"]


@dataclass(frozen=True)
class Observation:
    """What the first pass found in some texts."""

    words: int
    usage: Usage | None  # None if no word has a sense
    encoded: Encoded | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """What was encoded is large, and stays in the process that made it."""
        return Observation, (self.words, self.usage)


def without_examples(pipeline: Pipeline) -> Pipeline:
    """The one to learn with, so that teaching one word moves no other."""
    if "examples" not in pipeline.settings.paths:
        return pipeline
    return load_pipeline(replace(pipeline.settings, examples=None))


def observe_texts(pipeline: Pipeline, texts: Sequence[str]) -> Observation:
    return observe_words(pipeline, pipeline.read(texts), texts)


def observe_words(pipeline: Pipeline, words: Words, texts: Sequence[str] = ()) -> Observation:
    method, count = _context(pipeline), int(document_table(words)["words"].to_numpy().sum())
    blocks = list(method.encode(words, 0, len(words)))
    encoded = Encoded(texts, words, blocks) if texts else None
    if not blocks:
        return Observation(count, None, encoded)
    words, hopeful = method.untaught(words, blocks)
    return Observation(count, Usage.of(words, hopeful) if len(words) else None, encoded)


def learn_frequencies(pipeline: Pipeline, observations: Sequence[Observation]) -> Frequencies:
    usages = [observation.usage for observation in observations if observation.usage is not None]
    pipeline = without_examples(pipeline)
    method = _context(pipeline)
    estimator = Estimator(pipeline.lexicon, method.model.table, method.prior, method.mix.passage["encoder"])
    with threadpool_limits(1):  # Sums could round differently on more threads.
        return estimator.estimate(usages, sum(observation.words for observation in observations))


def recalling(pipeline: Pipeline, observations: Sequence[Observation]) -> Pipeline:
    """The same pipeline, quicker on the observed texts. It must differ from the observing one only in frequencies."""
    if not (encoded := [observation.encoded for observation in observations if observation.encoded]):
        return pipeline
    return _Recalling(**{each.name: getattr(pipeline, each.name) for each in fields(pipeline)}, encoded=encoded)


@dataclass(frozen=True)
class _Recalling(Pipeline):
    encoded: list[Encoded] = field(default_factory=list)  # Emptied as it is used.

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Each observed text's number in `_finished`."""
        return {text: number for number, text in enumerate(text for each in self.encoded for text in each.texts)}

    @cached_property
    def _finished(self) -> Annotated:
        method, batches = _context(self), []
        while self.encoded:
            _, words, blocks = self.encoded.pop(0)
            words, space = self.relate(words, [method.finish(words, blocks)] if blocks else [])
            batches.append(self.decide(words, space, [self.search(space)]))
        return Annotated(*(pa.concat_tables(tables).combine_chunks() for tables in zip(*batches, strict=True)))

    def annotate_documents(self, texts: Sequence[str], segmentations: Segmentations = None) -> Annotated:
        numbers = np.array([self._numbers.get(text, -1) for text in texts], np.int64)
        is_new = numbers < 0
        if is_new.all() or any(each is not None for each in segmentations or ()):
            return super().annotate_documents(texts, segmentations)
        found = _take(self._finished, numbers[~is_new])
        if not is_new.any():
            return found
        fresh = super().annotate_documents([texts[at] for at in np.flatnonzero(is_new)])
        joined = Annotated(*map(pa.concat_tables, zip(found, fresh, strict=True)))
        return _take(joined, np.argsort(np.argsort(is_new, kind="stable")))


def _take(annotated: Annotated, documents: np.ndarray) -> Annotated:
    offsets = offsets_of(annotated.documents["annotations"].to_numpy())
    rows = ranges(offsets[documents], offsets[documents + 1])
    numbers = pa.array(np.arange(len(documents), dtype=np.int32).repeat(rows.lengths))
    annotations = annotated.annotations.take(rows.values).set_column(0, "document", numbers)
    return Annotated(annotations, annotated.documents.take(documents))


def _context(pipeline: Pipeline) -> "Context":
    """Other methods refuse --frequencies."""
    return cast("Context", pipeline.method)
