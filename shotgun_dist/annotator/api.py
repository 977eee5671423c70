"""`Annotator`, the handle that programs use. It checks their arguments and leaves the work to its pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import pyarrow as pa

from shotgun_dist.annotator.loading import load_pipeline, refuse_learning
from shotgun_dist.annotator.pipeline import Annotated, Pipeline
from shotgun_dist.annotator.ranking import Ranking, rank_senses
from shotgun_dist.errors import UsageError
from shotgun_dist.methods import find_method
from shotgun_dist.options import method_taking, python_names
from shotgun_dist.settings import Settings
from shotgun_dist.text import TaggedWord

_UNIVERSAL_TAGS = (
    "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PRT PUNCT SCONJ SPACE SYM VERB X .".split()
)
_CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV")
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
        refuse_learning(settings)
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
        _require_lemmas([word for document in given for sentence in document for word in sentence])
        return _with_ids(self.pipeline.annotate_tagged(given))

    def disambiguate(self, text: str, word: str, pos: str | None = None, *, occurrence: int | None = None) -> Ranking:
        """All senses of one word of the text, best first, even if `annotate` would give it no row of its own.

        `word` may be a multiword, or the lemma of a word in the text. `pos`, such as "NOUN" or "n", keeps only those
        senses. `occurrence` counts the word's uses from 1; by default it is the first that is spelled as given.
        """
        for name, value in (("text", text), ("word", word)):
            if not isinstance(value, str):
                raise UsageError(f"the {name} is of type {type(value).__name__}. Give a string.")
        if occurrence is not None and not isinstance(occurrence, Integral):
            raise UsageError(f"occurrence is {occurrence!r}. Give a whole number of at least 1.")
        return rank_senses(self.pipeline, text, word, pos, occurrence)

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
    is_mapping = hasattr(texts, "keys") and not hasattr(texts, "tolist")  # A pandas Series has both.
    if is_mapping or hasattr(texts, "column_names"):  # Iterating would give columns, their names, or rows.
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


def _require_lemmas(words: Sequence[TaggedWord]) -> None:
    """Some words may lack their lemma or tag, to stay context. If all do, a tagger or lemmatiser was left out."""
    content = [word for word in words if word.pos in _CONTENT_TAGS]
    if content and not any(word.lemma for word in content):
        lacking = "no content word has a lemma"
    elif not any(word.pos for word in words) and any(word.text.isalpha() for word in words):
        lacking = "no word has a tag" if any(word.lemma for word in words) else "no word has a lemma or a tag"
    else:
        return
    raise UsageError(
        f"{lacking}, so none could get a sense. Give lemmas and tags, or give the text itself to annotate. "
        'With spaCy, use nlp.add_pipe("shotgun_dist").'
    )


def _with_ids(table: pa.Table) -> pa.Table:
    """The columns of a job's output, though these texts come from no file."""
    table = table.set_column(0, "doc_id", table["document"].cast(pa.string()))
    table = table.add_column(1, "source", pa.nulls(len(table), pa.string()))
    return table.add_column(2, "position", pa.nulls(len(table), pa.int64()))
