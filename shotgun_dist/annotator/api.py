"""`Annotator`, the handle that programs use. It checks their arguments and leaves the work to its pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from shotgun_dist.annotator.loading import load_pipeline
from shotgun_dist.annotator.pipeline import Annotated, Pipeline
from shotgun_dist.errors import UsageError
from shotgun_dist.methods import find_method
from shotgun_dist.options import method_taking, python_names
from shotgun_dist.settings import Settings
from shotgun_dist.text import TaggedWord

_UNIVERSAL_TAGS = (
    "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PRT PUNCT SCONJ SPACE SYM VERB X .".split()
)
_GIVE_TEXTS = "Give a string or an iterable of strings."
_GIVE_TAGGED = "Give documents of sentences of (text, lemma, tag)."


class Annotator:
    """Gives the content words of English texts their WordNet senses.

    The options are those of the command line, such as `model`, `top_k` or `keep_rule`. One annotator can be used
    from several threads at once. It loads its model on first use and keeps it, and pickles as its settings alone.
    """

    @method_taking(Settings)
    def __init__(self, settings: Settings) -> None:
        find_method(settings)  # Refuses options that do not apply.
        self._settings = settings

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "pipeline"}

    @property
    def settings(self) -> Settings:
        return self._settings

    @cached_property
    def pipeline(self) -> Pipeline:
        with python_names(Settings):
            return load_pipeline(self._settings)

    def annotate(self, texts: str | Iterable[str | None]) -> pa.Table:
        """A row per annotated word. `doc_id` is its text's index; a missing text has no rows."""
        listed = _as_texts(texts)
        return _with_ids(self.pipeline.annotate_texts(listed))

    def annotate_documents(self, texts: str | Iterable[str | None]) -> Annotated:
        """The annotations, and each text's counts and status."""
        listed = _as_texts(texts)
        return self.pipeline.annotate_documents(listed)

    def annotate_tagged(self, documents: Iterable[Iterable[Iterable[Sequence[str | None]]]]) -> pa.Table:
        """Annotate documents of sentences of (text, lemma, universal tag), keeping the lemmas and tags as given.

        `sentence` and `token` count what was given. Offsets are into the text that `running_text` makes of it.
        """
        given = [
            [list(map(_as_tagged, _items(sentence, _GIVE_TAGGED))) for sentence in _items(document, _GIVE_TAGGED)]
            for document in _items(documents, _GIVE_TAGGED)
        ]
        return _with_ids(self.pipeline.annotate_tagged(given))

    def warm_up(self) -> None:
        """Load the model and compile the kernels now, not on first use."""
        self.pipeline.warm_up()


def _items(collection: Any, remedy: str) -> Iterator[Any]:
    try:
        if not isinstance(collection, str | bytes):
            return iter(collection)
    except TypeError:
        pass
    raise UsageError(f"got a value of type {type(collection).__name__}. {remedy}")


def _as_texts(texts: Any) -> list[str]:
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        texts = texts.to_pylist()
    if hasattr(texts, "keys") and not hasattr(texts, "tolist"):  # Iterating would give the columns' names.
        raise UsageError(f"got a {type(texts).__name__}. Give its column of texts.")
    return [_as_text(text, at) for at, text in enumerate(_items(texts, _GIVE_TEXTS))]


def _as_text(text: object, at: int) -> str:
    if isinstance(text, str):
        return text
    if text is None or str(text) in ("nan", "<NA>"):  # as pandas marks a missing value
        return ""
    raise UsageError(f"text {at} is of type {type(text).__name__}. {_GIVE_TEXTS}")


def _as_tagged(word: Any) -> TaggedWord:
    match tuple(word) if isinstance(word, Iterable) and not isinstance(word, str) else None:
        case str(text), (str() | None) as lemma, (str() | None) as tag:
            if tag and tag not in _UNIVERSAL_TAGS:
                raise UsageError(f"{tag!r} is not a universal part-of-speech tag. Give tags such as NOUN or VERB.")
            return TaggedWord(text, lemma, tag)
    raise UsageError(f"{word!r} is not a tagged word. {_GIVE_TAGGED}")


def _with_ids(table: pa.Table) -> pa.Table:
    """The columns of a job's output, though these texts come from no file."""
    table = table.set_column(0, "doc_id", table["document"].cast(pa.string()))
    table = table.add_column(1, "source", pa.nulls(len(table), pa.string()))
    return table.add_column(2, "position", pa.nulls(len(table), pa.int64()))
