"""The spaCy component `shotgun_dist`.

spaCy imports this module through its entry point whenever it makes a pipeline, so the heavy imports wait.
Senses are kept in a span group, which `DocBin` stores by default, as it does not the values of extensions.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import minibatch

if TYPE_CHECKING:
    from shotgun_dist.lexicon.senses import Sense

SPANS = "senses"  # the key in `doc.spans`


class SenseTagger:
    """Reads each document's text itself, and marks the tokens that each of its words overlaps."""

    def __init__(self, **options: Any) -> None:
        from shotgun_dist.annotator import Annotator

        self.annotator = Annotator(**options)
        Token.set_extension("sense", getter=sense_of, force=True)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: Sequence[Doc]) -> None:
        import numpy as np

        places = [doc.to_array(["IDX", "LENGTH"]).astype(np.int64) for doc in docs]
        table = self.annotator.annotate_documents([doc.text for doc in docs]).annotations
        document, start, end = (table[name].to_numpy() for name in ("document", "start_char", "end_char"))
        keys, confidence = (table[name].to_numpy().tolist() for name in ("sense_key", "confidence"))
        if table["confidence"].null_count:
            confidence = table["confidence"].to_pylist()
        bounds = np.searchsorted(document, np.arange(len(docs) + 1)).tolist()
        for doc, place, low, high in zip(docs, places, bounds, bounds[1:], strict=False):
            offsets, lengths = place.T
            firsts = (offsets + lengths).searchsorted(start[low:high], "right").tolist()
            stops = offsets.searchsorted(end[low:high]).tolist()
            spans = [
                Span(doc, first, stop, key) for first, stop, key in zip(firsts, stops, keys[low:high], strict=True)
            ]
            doc.spans[SPANS] = SpanGroup(doc, name=SPANS, spans=spans, attrs={"confidence": confidence[low:high]})


def sense_of(token: Token) -> "Sense | None":
    """`token._.sense`. It goes by characters, so it still holds once tokens have been merged or split."""
    from shotgun_dist.lexicon.senses import Sense

    spans = token.doc.spans.get(SPANS)
    if not spans or token.is_space:
        return None
    at = bisect_left(spans, token.idx + 1, key=lambda span: span.end_char)
    if at == len(spans) or spans[at].start_char >= token.idx + len(token):
        return None
    confidence = spans.attrs.get("confidence", ())  # `Doc.from_docs` keeps the spans, and loses this.
    return Sense(spans[at].label_, confidence[at] if len(confidence) == len(spans) else None)


@Language.factory(
    "shotgun_dist",
    default_config={"method": None, "model": None, "examples": None, "frequencies": None, "options": {}},
    assigns=["doc.spans", "token._.sense"],
)
def make_sense_tagger(
    nlp: Language,
    name: str,
    method: str | None,
    model: str | None,
    examples: str | None,
    frequencies: str | None,
    options: dict[str, Any],
) -> SenseTagger:
    """`options` holds any other keywords of `Annotator`."""
    named = {"method": method, "model": model, "examples": examples, "frequencies": frequencies}
    return SenseTagger(**options | {keyword: value for keyword, value in named.items() if value is not None})


if not Token.has_extension("sense"):  # For a program that only reads stored documents.
    Token.set_extension("sense", getter=sense_of)
