"""The pipeline that every method goes through, whole or stage by stage."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.annotator.tables import annotation_schema, annotation_table, document_table
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.lexicon import WORDNET_VERSION
from shotgun_dist.methods import Method, find_method, load_method
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.settings import Settings
from shotgun_dist.shotgun import Kept, Problem, choose, search_windows
from shotgun_dist.text import TaggedWord, Words, read_tagged, read_texts

MAX_DOCUMENT_CHARS = 20_000_000
_BATCH_CHARS = 300_000
_UNIVERSAL_TAGS = (
    "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PRT PUNCT SCONJ SPACE SYM VERB X .".split()
)
_WARM_UP = "The bank lends money to small firms, and takes their interest rates up."


class Annotated(NamedTuple):
    annotations: pa.Table  # `document` is the text's index
    documents: pa.Table  # a row per text


class Space(NamedTuple):
    """All that the search needs."""

    candidates: Candidates
    problem: Problem | None


class Annotator:
    """Gives the content words of English texts their WordNet senses.

    The options are those of the command line, such as `model`, `top_k` or `keep_rule`. One annotator can be used
    from several threads at once. It loads its model on first use, and pickles as its settings alone.
    """

    def __init__(self, method: str | None = None, **options: Any) -> None:
        self.settings = Settings(method=method, **options)
        find_method(self.settings)

    def annotate(self, texts: str | Iterable[str | None]) -> pa.Table:
        """A row per annotated word. `doc_id` is its text's index; a missing text has no rows."""
        if isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = texts.to_pylist()
        if hasattr(texts, "keys") and not hasattr(texts, "tolist"):  # Iterating would give the columns' names.
            raise UsageError(f"got a {type(texts).__name__}. Give its column of texts.")
        listed = [texts] if isinstance(texts, str) else [_as_text(text, at) for at, text in enumerate(texts)]
        return _with_ids(pa.concat_tables(table for _, table in self._annotate_batches(listed)))

    def annotate_tagged(self, documents: Iterable[Iterable[Iterable[Sequence[str | None]]]]) -> pa.Table:
        """Annotate documents of sentences of (text, lemma, universal tag), keeping the lemmas and tags as given.

        `sentence` and `token` count what was given. Offsets are into the text that `running_text` makes of it.
        """
        given = [[[_as_tagged(word) for word in sentence] for sentence in document] for document in documents]
        words, position = read_tagged(given)
        table = annotation_table(words, *self.choose(words), self.settings.top_k)
        places = [
            place
            for document in given
            for place in enumerate(number for number, sentence in enumerate(document) for _ in sentence)
        ]
        for name, column in zip(("token", "sentence"), np.array(places, np.int32).reshape(-1, 2).T, strict=True):
            table = table.set_column(table.schema.get_field_index(name), name, pa.array(column[position]))
        return _with_ids(table)

    def annotate_documents(self, texts: Sequence[str]) -> Annotated:
        """The annotations, and each text's counts and status."""
        batches = [(table, document_table(words)) for words, table in self._annotate_batches(texts)]
        return Annotated(*map(pa.concat_tables, zip(*batches, strict=True)))

    def _annotate_batches(self, texts: Sequence[str]) -> Iterator[tuple[Words, pa.Table]]:
        for first, stop in _batches(texts):
            words = self.read(texts[first:stop])
            yield words, annotation_table(words, *self.choose(words), self.settings.top_k, first)

    def choose(self, words: Words) -> tuple[Candidates, np.ndarray]:
        """The words' candidates, and which of them each word takes."""
        space = self.relate(words, [self.weigh(words)])
        return space.candidates, self._vote(space, [self.search(space)])

    # The stages. Those that take a part can be spread over machines, with the same result.

    def read(self, texts: Sequence[str]) -> Words:
        if (longest := max(map(len, texts), default=0)) > MAX_DOCUMENT_CHARS:
            raise ShotgunError(f"a text has {longest:,} characters; the limit is {MAX_DOCUMENT_CHARS:,}. Split it.")
        return read_texts(texts)

    def weigh(self, words: Words, part: int = 0, parts: int = 1) -> Candidates:
        start, stop = len(words) * part // parts, len(words) * (part + 1) // parts
        return self._method.weigh(words, start, stop) if start < stop else Candidates.empty()

    def relate(self, words: Words, evidence: Sequence[Candidates]) -> Space:
        if not len(words):
            return Space(Candidates.empty(), None)
        candidates, relatedness = self._method.relate(words, Candidates.concatenate(evidence))
        if relatedness is None:
            return Space(candidates, None)
        return Space(candidates, Problem(words.doc_offsets, candidates.offsets, candidates.evidence, relatedness))

    def search(self, space: Space, part: int = 0, parts: int = 1) -> Kept | None:
        search = self._method.search
        return None if space.problem is None or search is None else search_windows(space.problem, search, part, parts)

    def decide(self, words: Words, space: Space, kept: Sequence[Kept | None]) -> Annotated:
        table = annotation_table(words, space.candidates, self._vote(space, kept), self.settings.top_k)
        return Annotated(table, document_table(words))

    def _vote(self, space: Space, kept: Sequence[Kept | None]) -> np.ndarray:
        search = self._method.search
        if space.problem is None or search is None:
            return space.candidates.best()
        return choose(space.problem, search, [part for part in kept if part is not None])

    @property
    def _method(self) -> Method:
        return load_method(self.settings)

    @property
    def schema(self) -> pa.Schema:
        """Of `Annotated.annotations`."""
        return annotation_schema(self.settings.top_k)

    @property
    def words_per_second(self) -> float:
        """On one core, roughly."""
        return self._method.words_per_second

    def describe(self) -> dict[str, Any]:
        """All that decides the result, as JSON."""
        method = self._method
        search = asdict(method.search) if method.search else {}
        settings = {**search, "top_k": self.settings.top_k, **method.describe()}
        return {"method": self.settings.name, "settings": settings, "wordnet_version": WORDNET_VERSION}

    def warm_up(self) -> None:
        """Load the model and compile the kernels now, not on first use."""
        self.annotate(_WARM_UP)


def _batches(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """At least one, so that no texts still give a table."""
    first = size = 0
    for at, text in enumerate(texts):
        if size and size + len(text) > _BATCH_CHARS:
            yield first, at
            first, size = at, 0
        size += len(text)
    yield first, len(texts)


def _as_text(text: object, at: int) -> str:
    if isinstance(text, str):
        return text
    if text is None or str(text) in ("nan", "<NA>"):  # as pandas marks a missing value
        return ""
    raise UsageError(f"text {at} is of type {type(text).__name__}. Give a string or an iterable of strings.")


def _as_tagged(word: Sequence[Any]) -> TaggedWord:
    if isinstance(word, str) or len(word) != 3:
        raise UsageError(f"{word!r} is not a tagged word. Give documents of sentences of (text, lemma, tag).")
    if word[2] and word[2] not in _UNIVERSAL_TAGS:
        raise UsageError(f"{word[2]!r} is not a universal part-of-speech tag. Give tags such as NOUN or VERB.")
    return TaggedWord(*word)


def _with_ids(table: pa.Table) -> pa.Table:
    """The columns of a job's output, though these texts come from no file."""
    table = table.set_column(0, "doc_id", table["document"].cast(pa.string()))
    table = table.add_column(1, "source", pa.nulls(len(table), pa.string()))
    return table.add_column(2, "position", pa.nulls(len(table), pa.int64()))
