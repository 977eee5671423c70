"""A first pass over a sample, to learn its sense frequencies. Its texts need not go through the encoder again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from shotgun_dist.annotator.loading import load_pipeline
from shotgun_dist.annotator.pipeline import Annotated, Pipeline, Segmentations
from shotgun_dist.annotator.tables import document_table
from shotgun_dist.ragged import offsets_of, ranges
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.frequencies import Estimator, Frequencies, Usage
from shotgun_dist.text import Words
from shotgun_dist.text.sections import Section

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


def observe_batch(pipeline: Pipeline, batch: Batch) -> Observation:
    words = pipeline.read(batch.texts)
    blocks = _encode(pipeline, words)
    candidates = sum(len(block.weighed.senses) for block in blocks)
    is_worth_keeping = batch.kind != "excerpts" and candidates <= _MOST_CANDIDATES * len(words.tokens.chars)
    return _observation(pipeline, words, blocks, Encoded(batch, words, blocks) if is_worth_keeping else None)


def observe_words(pipeline: Pipeline, words: Words) -> Observation:
    return _observation(pipeline, words, _encode(pipeline, words), None)


def _encode(pipeline: Pipeline, words: Words) -> list["Block"]:
    return list(_context(pipeline).encode(words, 0, len(words)))


def _observation(pipeline: Pipeline, words: Words, blocks: list["Block"], kept: Encoded | None) -> Observation:
    count = int(document_table(words)["words"].to_numpy().sum())
    if not blocks:
        return Observation(count, None, kept)
    words, hopeful = _context(pipeline).untaught(words, blocks)
    return Observation(count, Usage.of(words, hopeful) if len(words) else None, kept)


def learn_frequencies(pipeline: Pipeline, observations: Sequence[Observation]) -> Frequencies:
    usages = [observation.usage for observation in observations if observation.usage is not None]
    pipeline = without_examples(pipeline)
    method = _context(pipeline)
    estimator = Estimator(pipeline.lexicon, method.model.table, method.prior, method.mix.passage["encoder"])
    with threadpool_limits(1):  # Sums could round differently on more threads.
        return estimator.estimate(usages, sum(observation.words for observation in observations))


def recalling(pipeline: Pipeline, observations: Sequence[Observation]) -> Pipeline:
    """The same pipeline, quicker on the observed texts. It must differ from the observing one only in frequencies."""
    kept = [observation.encoded for observation in observations if observation.encoded]
    # A section is read as English, whatever it looks like.
    sections = {each.batch.texts[0]: each for each in kept if each.batch.kind == "section" and each.words.english.all()}
    documents = [each for each in kept if each.batch.kind == "documents"]
    own = {each.name: getattr(pipeline, each.name) for each in fields(pipeline)}
    return _Recalling(**own, documents=documents, sections=sections)


@dataclass(frozen=True)
class _Recalling(Pipeline):
    documents: list[Encoded] = field(default_factory=list)  # Emptied as it is used.
    sections: dict[str, Encoded] = field(default_factory=dict)  # by text

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """Each observed document's number in `_finished`."""
        texts = (text for each in self.documents for text in each.batch.texts)
        return {text: number for number, text in enumerate(texts)}

    @cached_property
    def _finished(self) -> Annotated:
        method, batches = _context(self), []
        while self.documents:
            _, words, blocks = self.documents.pop(0)
            words, space = self.relate(words, [method.finish(words, blocks)] if blocks else [])
            batches.append(self.decide(words, space, [self.search(space)]))
        return Annotated(*(pa.concat_tables(tables).combine_chunks() for tables in zip(*batches, strict=True)))

    def read_section(self, section: Section) -> Words:
        known = self.sections.get(section.text) if section.segmentation is None else None
        return known.words if known else super().read_section(section)

    def weigh(self, words: Words, part: int = 0, parts: int = 1) -> Candidates:
        for _, known, blocks in self.sections.values():
            if known is words and blocks and parts == 1:
                return _context(self).finish(words, blocks)
        return super().weigh(words, part, parts)

    def annotate_documents(self, texts: Sequence[str], segmentations: Segmentations = None) -> Annotated:
        numbers = np.array([self._numbers.get(text, -1) for text in texts], np.int64)
        is_new = numbers < 0
        if is_new.all() or any(each is not None for each in segmentations or ()):
            return super().annotate_documents(texts, segmentations)
        found = _take(self._finished, numbers[~is_new])
        if not is_new.any():
            return found
        fresh = super().annotate_documents([texts[at] for at in np.flatnonzero(is_new).tolist()])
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
