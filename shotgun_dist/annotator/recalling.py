"""What the first pass encoded, kept so that the second need not encode it again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator.learning import Encoded, context_of
from shotgun_dist.annotator.pipeline import Annotated, Pipeline, Segmentations
from shotgun_dist.ragged import offsets_of, ranges
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.text import Words
from shotgun_dist.text.sections import Section


class Recalled(NamedTuple):
    """Documents whose rows are already known. It can travel to any worker."""

    numbers: dict[str, int]  # by text: its number in the tables
    annotated: Annotated

    @classmethod
    def of(cls, pipeline: Pipeline, encoded: Encoded) -> Self:
        """The pipeline must differ from the one that encoded the documents only in frequencies."""
        batch, words, blocks = encoded
        words, space = pipeline.relate(words, [context_of(pipeline).finish(words, blocks)] if blocks else [])
        numbers = {text: number for number, text in enumerate(batch.texts)}
        return cls(numbers, pipeline.decide(words, space, [pipeline.search(space)]))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        firsts = offsets_of([len(part.annotated.documents) for part in parts]).tolist()
        numbers = {
            text: first + number
            for first, part in zip(firsts, parts, strict=False)
            for text, number in part.numbers.items()
        }
        tables = Annotated.concatenate(part.annotated for part in parts)
        return cls(numbers, Annotated(*(table.combine_chunks() for table in tables)))

    def annotate(self, pipeline: Pipeline, texts: Sequence[str], segmentations: Segmentations = None) -> Annotated:
        """As `pipeline.annotate_documents`."""
        numbers = np.array([self.numbers.get(text, -1) for text in texts], np.int64)
        is_new = numbers < 0
        if is_new.all() or any(each is not None for each in segmentations or ()):
            return pipeline.annotate_documents(texts, segmentations)
        found = _take(self.annotated, numbers[~is_new])
        if not is_new.any():
            return found
        fresh = pipeline.annotate_documents([texts[at] for at in np.flatnonzero(is_new).tolist()])
        return _take(Annotated.concatenate([found, fresh]), np.argsort(np.argsort(is_new, kind="stable")))


def _take(annotated: Annotated, documents: np.ndarray) -> Annotated:
    offsets = offsets_of(annotated.documents["annotations"].to_numpy())
    rows = ranges(offsets[documents], offsets[documents + 1])
    numbers = pa.array(np.arange(len(documents), dtype=np.int32).repeat(rows.lengths))
    annotations = annotated.annotations.take(rows.values).set_column(0, "document", numbers)
    return Annotated(annotations, annotated.documents.take(documents))


def recalling_sections(pipeline: Pipeline, sections: Sequence[Encoded]) -> Pipeline:
    """The same pipeline, quicker on these sections of long documents, in this process alone."""
    # A section is read as English, whatever it looks like.
    by_text = {each.batch.texts[0]: each for each in sections if each.words.english.all()}
    return _RecallingSections(**{each.name: getattr(pipeline, each.name) for each in fields(pipeline)}, known=by_text)


@dataclass(frozen=True)
class _RecallingSections(Pipeline):
    known: dict[str, Encoded] = field(default_factory=dict)

    def read_section(self, section: Section) -> Words:
        known = self.known.get(section.text) if section.segmentation is None else None
        return known.words if known else super().read_section(section)

    def weigh(self, words: Words, part: int = 0, parts: int = 1) -> Candidates:
        for _, known, blocks in self.known.values():
            if known is words and blocks and parts == 1:
                return context_of(self).finish(words, blocks)
        return super().weigh(words, part, parts)
