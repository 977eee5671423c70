"""Text that someone else has already split into words: rebuilt as people write it, and matched to our tokens."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from shotgun_dist.ragged import offsets_of
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.words import Segmentation, Tokens

_TREEBANK_MARKS = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]"}
_OPENING = frozenset(["``", "`", "(", "[", "{", "$", "£", "“", "‘", "-LRB-", "-LSB-"])
_CLOSING = re.compile(r"[.,;:!?%)\]}”’']+|-R[RS]B-|n['’]t|['’](?:s|re|ve|ll|d|m)", re.IGNORECASE)


class TaggedWord(NamedTuple):
    """A word or multiword. `pos` is a Universal Dependencies tag, such as NOUN."""

    text: str
    lemma: str | None = None
    pos: str | None = None


class Tagged(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def lemma(self) -> str | None: ...
    @property
    def pos(self) -> str | None: ...


def as_written(word: str) -> str:
    """Undo the Penn Treebank's spelling of quotes and brackets."""
    return _TREEBANK_MARKS.get(word, word)


def running_text(sentences: Iterable[Iterable[str]], between: str = " ") -> tuple[str, list[int]]:
    """The text as people write it, and where each word starts in it."""
    parts, starts, length, quoting = [], [], 0, False
    for sentence in sentences:
        gap = between if length else ""
        for word in sentence:
            quoting ^= word == '"'
            if _CLOSING.fullmatch(word) or (word == '"' and not quoting):
                gap = ""
            starts.append(length + len(gap))
            parts.append(gap + as_written(word))
            length += len(parts[-1])
            gap = "" if word in _OPENING or (word == '"' and quoting) else " "
    return "".join(parts), starts


def align(documents: Sequence[Sequence[Sequence[Tagged]]]) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """Tokenize documents of sentences, and give each of their words its first token and its stop token."""
    rebuilt = [running_text([word.text for word in sentence] for sentence in document) for document in documents]
    bases = offsets_of([len(text) for text, _ in rebuilt]).tolist()
    sentences = [sentence for document in documents for sentence in document if sentence]
    starts = np.array([base + at for base, (_, own) in zip(bases, rebuilt, strict=False) for at in own], np.int64)
    ends = starts + np.array([len(as_written(word.text)) for sentence in sentences for word in sentence], np.int64)
    segmentations = [_sentences_only(document, own) for document, (_, own) in zip(documents, rebuilt, strict=True)]
    tokens = tokenize([text for text, _ in rebuilt], segmentations)
    return tokens, np.searchsorted(tokens.end, starts, side="right"), np.searchsorted(tokens.start, ends)


def _sentences_only(document: Sequence[Sequence[Tagged]], starts: list[int]) -> Segmentation:
    """Our tokens need not end where the given words do: other tools split `can't` in other ways."""
    firsts = offsets_of([len(sentence) for sentence in document if sentence])[:-1]
    none = np.zeros(0, np.int64)
    return Segmentation(none, none, np.array(starts, np.int64)[firsts])
