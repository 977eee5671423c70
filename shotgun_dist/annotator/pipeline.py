"""The pipeline that every method goes through, whole or stage by stage."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator.joining import Survey, join_sections
from shotgun_dist.annotator.tables import (
    Annotated,
    Choices,
    annotation_schema,
    annotation_table,
    document_table,
    shifted,
)
from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import WORDNET_VERSION, Lexicon
from shotgun_dist.methods import Method, find_method
from shotgun_dist.options import options_of
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.frequencies import Frequencies
from shotgun_dist.settings import BUILTIN, MAX_DOCUMENT_CHARS, Settings
from shotgun_dist.shotgun import Kept, Problem, choose, search_windows
from shotgun_dist.stored import code_digest
from shotgun_dist.text import Reader, Segmentation, TaggedWord, Words
from shotgun_dist.text.sections import Section, cut_sections
from shotgun_dist.text.tagged import Tagged

_BATCH_CHARS = 300_000
_WARM_UP = "The bank lends money to small firms, and takes their interest rates up."

Segmentations = Sequence[Segmentation | None] | None  # beside the texts, for those that bring their own tokens


class Space(NamedTuple):
    """The sense space: all that the search needs."""

    candidates: Candidates
    problem: Problem | None  # None for a method without a search


@dataclass(frozen=True)
class Pipeline:
    """A loaded method. It never changes, so threads and annotators can share it."""

    settings: Settings
    reader: Reader
    method: Method
    frequencies: Frequencies | None = None  # None stands for the built-in ones.
    _described: dict[str, Any] = field(default_factory=dict, compare=False)  # the method's, which copies share

    @classmethod
    def load(cls, settings: Settings, lexicon: Lexicon) -> Self:
        reader, method = Reader.load(lexicon), find_method(settings)
        if settings.examples is None:
            pipeline = cls(settings, reader, method(settings, lexicon))
        else:
            from shotgun_dist.teaching.learning import teach  # It brings the readers of tables with it.

            pipeline = cls(settings, *teach(settings, reader))
        if settings.paths:
            _ = pipeline._method_description  # Taken now, as a user's files may be written again.
        return pipeline

    def with_frequencies(self, frequencies: Frequencies | None) -> Self:
        """A pipeline that shares this one's model. None leaves it as it is."""
        if frequencies is None:
            return self
        return replace(self, method=self.method.with_frequencies(frequencies), frequencies=frequencies)

    @property
    def lexicon(self) -> Lexicon:
        return self.reader.lexicon

    @property
    def schema(self) -> pa.Schema:
        """Of `Annotated.annotations`."""
        return annotation_schema(self.settings.top_k)

    @property
    def words_per_second(self) -> float:
        """On one core, roughly."""
        return self.method.words_per_second

    def describe(self) -> dict[str, Any]:
        """All that decides the rows, as JSON. Files count by their content, wherever they lie."""
        options = {
            option.name: getattr(self.settings, option.name)
            for option in options_of(Settings)
            if self.method.takes(option.name) and option.name != "method" and option.kind != "path"
        }
        if self.method.takes("frequencies"):
            options["frequencies"] = self.frequencies.digest if self.frequencies else BUILTIN
        search = asdict(self.method.search) if self.method.search else {}
        return {
            "method": self.settings.name,
            "settings": options | search | self._method_description,
            "wordnet_version": WORDNET_VERSION,
            "digests": {
                "lexicon": self.lexicon.content_digest,
                "text_model": self.reader.digest,
                "code": code_digest(),
            },
        }

    @property
    def _method_description(self) -> dict[str, Any]:
        if not self._described:
            self._described.update(self.method.describe())
        return self._described

    def warm_up(self) -> None:
        """Compile the kernels now, not on first use."""
        self.annotate_texts([_WARM_UP])

    # All stages at once.

    def annotate_texts(self, texts: Sequence[str]) -> pa.Table:
        return self.annotate_documents(texts).annotations

    def annotate_documents(self, texts: Sequence[str], segmentations: Segmentations = None) -> Annotated:
        return Annotated.concatenate(self._annotate_batches(texts, segmentations))

    def annotate_sections(self, text: str, segmentation: Segmentation | None) -> Iterator[Annotated]:
        """The tables of `annotate_documents` for one text, in pieces that are made as they are taken."""
        sections = self.cut(text, segmentation)
        tables = (annotation_table(self.choose(self.read_section(each)), self.settings.top_k) for each in sections)
        yield from self.join(sections, segmentation, list(map(self.survey, sections)), tables)

    def annotate_tagged(self, documents: Sequence[Sequence[Sequence[TaggedWord]]]) -> pa.Table:
        """`sentence` and `token` count the given items."""
        choices, position = self.choose_tagged(documents)
        table = annotation_table(choices, self.settings.top_k)
        places = [
            place
            for document in documents
            for place in enumerate(number for number, sentence in enumerate(document) for _ in sentence)
        ]
        for name, column in zip(("token", "sentence"), np.array(places, np.int32).reshape(-1, 2).T, strict=True):
            table = table.set_column(table.schema.get_field_index(name), name, pa.array(column[position]))
        return table

    def choose(self, words: Words) -> Choices:
        """Every stage after `read`, with the result still as arrays."""
        words, space = self.relate(words, [self.weigh(words)])
        return self._vote(words, space, [self.search(space)])

    def choose_tagged(self, documents: Sequence[Sequence[Sequence[Tagged]]]) -> tuple[Choices, np.ndarray]:
        """The choices, and each of their words' position among all the given items."""
        given, position = self.reader.read_tagged(documents)
        choices = self.choose(given)
        return choices, position[np.searchsorted(given.first, choices.words.first)]

    def _annotate_batches(self, texts: Sequence[str], segmentations: Segmentations) -> Iterator[Annotated]:
        for first, stop in _batches(texts, min(_BATCH_CHARS, self.method.section_chars)):
            batch, own = texts[first:stop], segmentations and segmentations[first:stop]
            if batch and self.is_long(batch[0]):
                for annotations, documents in self.annotate_sections(batch[0], own[0] if own else None):
                    yield Annotated(shifted(annotations, document=first), documents)
            else:
                choices = self.choose(self.read(batch, own))
                yield Annotated(annotation_table(choices, self.settings.top_k, first), document_table(choices.words))

    # A long document goes through the stages a section at a time, so that its length does not decide the memory.

    def is_long(self, text: str) -> bool:
        return len(text) > self.method.section_chars

    def cut(self, text: str, segmentation: Segmentation | None = None) -> list[Section]:
        _require_allowed([text])
        return cut_sections(text, segmentation, self.method.section_chars)

    def survey(self, section: Section) -> Survey:
        return Survey.of(section, self.reader)

    def read_section(self, section: Section) -> Words:
        return self.read([section.text], [section.segmentation], taken_for_english=True)

    def join(
        self,
        sections: Sequence[Section],
        segmentation: Segmentation | None,
        surveys: Sequence[Survey],
        tables: Iterable[pa.Table],
    ) -> Iterator[Annotated]:
        return join_sections(sections, segmentation, surveys, tables, self.schema, self.settings.check_language)

    # The stages. Those that take a part can be spread over machines, with the same result.

    def read(self, texts: Sequence[str], segmentations: Segmentations = None, taken_for_english: bool = False) -> Words:
        _require_allowed(texts)
        check_language = self.settings.check_language and not taken_for_english
        return self.reader.read_texts(texts, segmentations, check_language, overlapping=self.method.chooses_words)

    def weigh(self, words: Words, part: int = 0, parts: int = 1) -> Candidates:
        start, stop = len(words) * part // parts, len(words) * (part + 1) // parts
        return self.method.weigh(words, start, stop) if start < stop else Candidates.empty()

    def relate(self, words: Words, evidence: Sequence[Candidates]) -> tuple[Words, Space]:
        """The words that get a row, which may be fewer than were read, and their sense space."""
        if len(words):
            weighed = Candidates.concatenate([part for part in evidence if len(part.senses)])
            words, candidates = self.method.choose_words(words, weighed)
        if not len(words):
            return words, Space(Candidates.empty(), None)
        candidates, relatedness = self.method.relate(words, candidates)
        if relatedness is None:
            return words, Space(candidates, None)
        problem = Problem(words.doc_offsets, candidates.offsets, candidates.evidence, relatedness)
        return words, Space(candidates, problem)

    def search(self, space: Space, part: int = 0, parts: int = 1) -> Kept | None:
        search = self.method.search
        return None if space.problem is None or search is None else search_windows(space.problem, search, part, parts)

    def decide(self, words: Words, space: Space, kept: Sequence[Kept | None]) -> Annotated:
        return Annotated(annotation_table(self._vote(words, space, kept), self.settings.top_k), document_table(words))

    def _vote(self, words: Words, space: Space, kept: Sequence[Kept | None]) -> Choices:
        search = self.method.search
        if space.problem is None or search is None:
            return Choices(words, space.candidates, space.candidates.best())
        chosen = choose(space.problem, search, [part for part in kept if part is not None])
        return Choices(words, space.candidates, chosen)


def _require_allowed(texts: Sequence[str]) -> None:
    if (longest := max(map(len, texts), default=0)) > MAX_DOCUMENT_CHARS:
        raise ShotgunError(f"a text has {longest:,} characters; the limit is {MAX_DOCUMENT_CHARS:,}. Split it.")


def _batches(texts: Sequence[str], most: int) -> Iterator[tuple[int, int]]:
    """At least one, so that no texts still give a table. A text of more than `most` characters is alone in its own."""
    first = size = 0
    for at, text in enumerate(texts):
        if at > first and size + len(text) > most:
            yield first, at
            first, size = at, 0
        size += len(text)
    yield first, len(texts)
