"""Trains the tagger on corpora whose tags are of different fineness: each token has a set of tags that are right."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.text import characters as ch
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.respelling import respell
from shotgun_dist.text.tagged import align
from shotgun_dist.text.tagger import BITS, FEATURES, UNIT, Clues, find_features
from shotgun_dist.text.tags import MERGED, TAG, TAGS
from shotgun_dist.training.annotation import NAME, known_senses
from shotgun_dist.training.function_words import NUMBERS
from shotgun_dist.training.roughening import recase, roughen

_EPOCHS = 3
_PARTS = 20  # of an epoch, in each of which the text is shown both as it is and roughened
_RECASED_COPIES = 3
_ROUGHENED = 0.3
_RATE = 0.12
_DROPOUT = 0.12  # of features: the rest learn to do without a word's identity, as they must on new text
_NUMBERS = frozenset(NUMBERS.split())
# SemCor gives an annotated word only its part of speech.
_COARSE = {"NN": "NN NNS", "VB": "VB VBP VBZ VBD VBN VBG", "JJ": "JJ JJR JJS", "RB": "RB RBR"}
_TAG_OF_POS: dict[str | None, str] = {"NOUN": "NN", "VERB": "VB", "ADJ": "JJ", "ADV": "RB"}
_ANY = 0
_NEGLIGIBLE = 0.003  # a slope


class _Text(NamedTuple):
    clues: Clues
    sentence_offsets: np.ndarray
    right: np.ndarray  # per token: a bit for each tag that is right, or _ANY

    @classmethod
    def of(cls, documents: Sequence[GoldDocument], forms: Forms, recasing: int | None = None) -> Self:
        tokens, first, stop = align([document.sentences for document in documents])
        words = [word for document in documents for word in document.words]
        right = _right_tags(words, first, stop, tokens.shape)
        right[tokens.shape == ch.NUMBER] = _mask("CD")
        right[tokens.shape >= ch.FOREIGN] = _mask("SYM")
        for marks, name in ((", ; : -- —", ","), (". ? ! ...", ".")):
            right[np.isin(tokens.key, ch.sorted_keys(marks))] = _mask(name)
        right[tokens.key == ch.key_of("'")] = _ANY
        if recasing is not None:
            tokens = recase(tokens, np.random.default_rng(recasing))
        key, form = respell(tokens, forms)
        return cls(Clues.of(replace(tokens, key=key), forms.profile[form]), tokens.sentence_offsets, right)


def train_tagger(
    lexicon: Lexicon,
    semcor: Sequence[GoldDocument],
    written: Sequence[GoldDocument],
    others: Sequence[GoldDocument],
    forms: Forms,
) -> np.ndarray:
    """The weights as int8, with a row for each hashed feature and a column for each tag."""
    documents = [_with_tag_sets(lexicon, document) for document in (*semcor, *map(_as_semcor_tags, written))]
    documents += _without_doubtful_names(others, semcor)
    rng = random.Random(0)
    rough = [roughen(document, _ROUGHENED, rng) for document in documents]
    copies = [_Text.of(documents, forms), *(_Text.of(rough, forms, seed) for seed in range(_RECASED_COPIES))]
    weights, squares = np.zeros((2, 2**BITS, len(TAGS)), np.float32)
    shuffling = np.random.default_rng(0)
    for epoch in range(_EPOCHS):
        for part in range(_PARTS):
            for clues, sentence_offsets, right in (copies[1 + epoch % _RECASED_COPIES], copies[0]):
                order = shuffling.permutation(np.arange(part, len(sentence_offsets) - 1, _PARTS))
                _train_epoch(clues, sentence_offsets, order, right, weights, squares, shuffling)
    return np.clip(np.rint(weights * (1 - _DROPOUT) / UNIT), -127, 127).astype(np.int8)


def _mask(names: str) -> int:
    """A bit for each of some Penn Treebank tags, given with spaces between them."""
    return sum({1 << TAG[merged] for name in names.split() if (merged := MERGED.get(name, name)) in TAG})


def _as_semcor_tags(document: GoldDocument) -> GoldDocument:
    """A mark tells a word's part of speech, or that it is a name."""

    def tag(word: GoldWord) -> str | None:
        return "NNP" if word.tag == NAME else _TAG_OF_POS.get(word.pos)

    return GoldDocument(document.id, [[word._replace(tag=tag(word)) for word in words] for words in document.sentences])


def _with_tag_sets(lexicon: Lexicon, document: GoldDocument) -> GoldDocument:
    """SemCor's tags as sets of ours. An annotated noun is a proper one only if WordNet capitalises its sense."""
    verbs_only = document.id.startswith("brownv")

    def tags(word: GoldWord) -> str | None:
        if word.text.lower() in _NUMBERS:
            return "CD"
        if word.tag == "NN" and word.text[0].isupper():
            if not word.keys:
                return "NN NNS NNP"
            return "NNP" if lexicon.sense_capitalised[known_senses(lexicon, word.keys)[0]] else _COARSE["NN"]
        is_coarse = word.keys or word.tag == "VB" or not verbs_only
        return _COARSE.get(word.tag or "", word.tag) if is_coarse else word.tag

    return GoldDocument(
        document.id, [[word._replace(tag=tags(word)) for word in words] for words in document.sentences]
    )


def _without_doubtful_names(documents: Sequence[GoldDocument], semcor: Sequence[GoldDocument]) -> list[GoldDocument]:
    """Automatic taggers call almost any capitalised noun proper. Where a capital proves nothing, such tags are dropped.

    That is at a sentence's start, in capitals, and in a line with few small words, for spellings that are often common.
    """
    seen = Counter(word.text for document in (*documents, *semcor) for word in document.words)

    def cleared(words: list[GoldWord]) -> list[GoldWord]:
        spelled = [at for at, word in enumerate(words) if word.text.isalpha()]
        heading = 2 * sum(words[at].text.islower() for at in spelled) < len(spelled)
        words = list(words)
        for at in spelled:
            text, tag = words[at].text, words[at].tag
            opens = at == spelled[0] or not words[at - 1].text[-1].isalnum()
            if tag in ("NNP", "NNPS") and (opens or heading or text.isupper()) and seen[text.lower()] >= seen[text] / 2:
                words[at] = words[at]._replace(tag=None)
        return words

    return [GoldDocument(document.id, list(map(cleared, document.sentences))) for document in documents]


def _right_tags(words: list[GoldWord], first: np.ndarray, stop: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """A multiword's tag goes to its head, or to all that is capitalised in a name."""
    masks = {tag: _mask(tag or "") for tag in {word.tag for word in words}}
    offsets, tokens = ranges(first, stop)
    word = owners(offsets)
    mask = np.array([masks[word.tag] for word in words], np.int64)[word]
    heads = (stop - first == 1)[word]
    heads |= (mask == _mask("NNP")) & (shape[tokens] != ch.LOWER)
    heads |= (mask == _mask(_COARSE["VB"])) & (tokens == first[word])
    heads |= (mask == _mask(_COARSE["NN"])) & (tokens == stop[word] - 1)
    right = np.full(len(shape), _ANY, np.int64)
    right[tokens[heads]] = mask[heads]
    return right


@njit
def _train_epoch(
    clues: Clues,
    sentence_offsets: np.ndarray,
    order: np.ndarray,
    right: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """AdaGrad on the chance of the right tags, with the tagger's own earlier tags as features."""
    tags, rows = np.empty(len(right), np.int8), np.empty(FEATURES, np.int64)
    scores = np.empty(weights.shape[1], np.float32)
    for sentence in order:
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for at in range(first, stop):
            find_features(clues, tags, at, first, stop, rows)
            used = 0
            for row in rows:
                rows[used] = row
                used += rng.random() > _DROPOUT
            scores[:] = 0
            for row in rows[:used]:
                for column in range(len(scores)):
                    scores[column] += weights[row, column]
            tags[at] = scores.argmax()
            if right[at] == _ANY:
                continue
            odds = np.exp(scores - scores.max()) + np.float32(1e-20)
            total, wanted = odds.sum(), 0.0
            for column in range(len(odds)):
                wanted += odds[column] * (right[at] >> column & 1)
            for column in range(len(odds)):
                slope = odds[column] / total - odds[column] * (right[at] >> column & 1) / wanted
                if abs(slope) > _NEGLIGIBLE:
                    for row in rows[:used]:
                        squares[row, column] += slope**2
                        weights[row, column] -= _RATE * slope / np.sqrt(squares[row, column] + 0.1)
