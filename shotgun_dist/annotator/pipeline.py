"""The pipeline that every method goes through, whole or stage by stage."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator.tables import Choices, annotation_schema, annotation_table, document_table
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
from shotgun_dist.text.tagged import Tagged

_BATCH_CHARS = 300_000
_WARM_UP = "The bank lends money to small firms, and takes their interest rates up."

Segmentations = Sequence[Segmentation | None] | None  # beside the texts, for those that bring their own tokens


class Annotated(NamedTuple):
    annotations: pa.Table  # `document` is the text's index
    documents: pa.Table  # a row per text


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
        return pa.concat_tables(table for _, table in self._annotate_batches(texts, None))

    def annotate_documents(self, texts: Sequence[str], segmentations: Segmentations = None) -> Annotated:
        batches = [(table, document_table(words)) for words, table in self._annotate_batches(texts, segmentations)]
        return Annotated(*map(pa.concat_tables, zip(*batches, strict=True)))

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

    def _annotate_batches(self, texts: Sequence[str], segmentations: Segmentations) -> Iterator[tuple[Words, pa.Table]]:
        for first, stop in _batches(texts):
            choices = self.choose(self.read(texts[first:stop], segmentations and segmentations[first:stop]))
            yield choices.words, annotation_table(choices, self.settings.top_k, first)

    # The stages. Those that take a part can be spread over machines, with the same result.

    def read(self, texts: Sequence[str], segmentations: Segmentations = None) -> Words:
        if (longest := max(map(len, texts), default=0)) > MAX_DOCUMENT_CHARS:
            raise ShotgunError(f"a text has {longest:,} characters; the limit is {MAX_DOCUMENT_CHARS:,}. Split it.")
        return self.reader.read_texts(
            texts, segmentations, check_language=self.settings.check_language, overlapping=self.method.chooses_words
        )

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


def _batches(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """At least one, so that no texts still give a table."""
    first = size = 0
    for at, text in enumerate(texts):
        if size and size + len(text) > _BATCH_CHARS:
            yield first, at
            first, size = at, 0
        size += len(text)
    yield first, len(texts)
