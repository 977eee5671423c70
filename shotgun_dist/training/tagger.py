"""Trains the tagger on corpora whose tags are of different fineness: each token has a set of tags that are right."""

import random
from collections.abc import Sequence

import numpy as np
from numba import njit

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.ragged import owners, ranges
from shotgun_dist.text import characters as ch
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.tagged import align
from shotgun_dist.text.tagger import BITS, FEATURES, UNIT, Clues, find_features
from shotgun_dist.text.tags import MERGED, TAG, TAGS
from shotgun_dist.training.function_words import NUMBERS

_EPOCHS = 4
_RATE = 0.12
_DROPOUT = 0.12  # of features: the rest learn to do without a word's identity, as they must on new text
_NUMBERS = frozenset(NUMBERS.split())
# SemCor gives an annotated word only its part of speech.
_COARSE = {"NN": "NN NNS", "VB": "VB VBP VBZ VBD VBN VBG", "JJ": "JJ JJR JJS", "RB": "RB RBR"}
_ANY = 0


def train_tagger(semcor: Sequence[GoldDocument], others: Sequence[GoldDocument], forms: Forms) -> np.ndarray:
    documents = [*map(_widened, semcor), *others]
    documents += _headlines(documents)
    tokens, first, stop = align([document.sentences for document in documents])
    words = [word for document in documents for word in document.words]
    right = _right_tags(words, first, stop, tokens.shape)
    right[tokens.shape == ch.NUMBER] = _mask("CD")
    right[tokens.shape >= ch.FOREIGN] = _mask("SYM")
    for marks, name in ((", ; : -- —", ","), (". ? ! ...", ".")):
        right[np.isin(tokens.key, ch.sorted_keys(marks))] = _mask(name)
    right[tokens.key == ch.key_of("'")] = _ANY

    clues = Clues.of(tokens, forms.profile[forms.find(tokens.key)])
    weights, squares = np.zeros((2, 2**BITS, len(TAGS)), np.float32)
    rng = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        order = rng.permutation(len(tokens.sentence_offsets) - 1)
        _train_epoch(clues, tokens.sentence_offsets, order, right, weights, squares, rng)
    return np.clip(np.rint(weights * (1 - _DROPOUT) / UNIT), -127, 127).astype(np.int8)


def _mask(names: str) -> int:
    return sum({1 << TAG[merged] for name in names.split() if (merged := MERGED.get(name, name)) in TAG})


def _widened(document: GoldDocument) -> GoldDocument:
    def tags(word: GoldWord, opens: bool) -> str | None:
        if word.text.lower() in _NUMBERS:
            return "CD"
        if word.tag == "NN" and word.text[0].isupper():
            return "NN NNS NNP" if opens else "NNP"
        return _COARSE.get(word.tag or "", word.tag) if word.keys or word.tag == "VB" or not verbs_only else word.tag

    verbs_only = document.id.startswith("brownv")
    sentences = [
        [word._replace(tag=tags(word, at == 0 or not words[at - 1].tag)) for at, word in enumerate(words)]
        for words in document.sentences
    ]
    return GoldDocument(document.id, sentences)


def _headlines(documents: Sequence[GoldDocument]) -> list[GoldDocument]:
    """Short sentences as headlines are written: in capitals, without articles or a full stop."""
    rng = random.Random(0)
    sentences = [
        [word._replace(text=word.text.upper()) for word in words if word.text.lower() not in ("a", "an", "the", ".")]
        for document in documents
        for words in document.sentences
        if 3 < len(words) < 16 and rng.random() < 0.4
    ]
    return [GoldDocument("headlines", sentences)]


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
    bits = 1 << np.arange(weights.shape[1])
    for sentence in order:
        first, stop = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        for at in range(first, stop):
            find_features(clues, tags, at, first, stop, rows)
            used = rows[rng.random(FEATURES) > _DROPOUT]
            scores = np.zeros(len(bits), np.float32)
            for row in used:
                scores += weights[row]
            tags[at] = scores.argmax()
            odds = np.exp(scores - scores.max()) + 1e-20
            if right[at] != _ANY:
                wanted = odds * (right[at] & bits != 0)
                slopes = odds / odds.sum() - wanted / wanted.sum()
                for column in np.flatnonzero(np.abs(slopes) > 0.003):
                    for row in used:
                        squares[row, column] += slopes[column] ** 2
                        weights[row, column] -= _RATE * slopes[column] / np.sqrt(squares[row, column] + 0.1)
