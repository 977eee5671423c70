"""Annotated text as batches of words, each with its right sense if it has one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.answers import batches
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import POS_NAMES, Lexicon
from shotgun_dist.ragged import Ragged, offsets_of
from shotgun_dist.scoring.ims.context import Embed
from shotgun_dist.scoring.ims.features import Contexts
from shotgun_dist.text import Reader, Tokens, Words
from shotgun_dist.text.tagged import align
from shotgun_dist.training.annotation import as_text, sense_rows
from shotgun_dist.training.semcor import without_name_sense

UNKNOWN = -1
_PIECE_SENTENCES = 200


class Batch(NamedTuple):
    words: Words
    gold: np.ndarray  # [words]: a sense, or UNKNOWN
    context: np.ndarray  # float16[words, dimensions]
    extra: bool  # from examples or glosses, not from the corpus

    @property
    def contexts(self) -> Contexts:
        return Contexts.of(self.words, 0, len(self.words))

    @property
    def choices(self) -> Ragged:
        return self.words.senses(0, len(self.words))

    def embedded(self, embed: Embed) -> "Batch":
        return self._replace(context=embed(self.contexts).astype(np.float16))


def prepare(reader: Reader, documents: Sequence[GoldDocument], *, extra: bool = False) -> list[Batch]:
    """Batches without context vectors. No feature looks beyond a sentence, so long documents are split."""
    as_read = partial(_as_read, reader.lexicon)
    pieces = [
        GoldDocument(name, [list(map(as_read, words)) for words in sentences[at : at + _PIECE_SENTENCES]])
        for name, sentences in documents
        for at in range(0, len(sentences), _PIECE_SENTENCES)
    ]
    prepared = (_batch(reader, batch, extra) for batch in batches(pieces))
    return [batch for batch in prepared if (batch.gold != UNKNOWN).any()]


def sample_tokens(documents: Sequence[GoldDocument], count: int) -> Tokens:
    """About `count` sentences, taken evenly, as one document."""
    sentences = [sentence for document in documents for sentence in document.sentences if sentence]
    return align([sentences[:: max(1, len(sentences) // count)]])[0]


def _as_read(lexicon: Lexicon, word: GoldWord) -> GoldWord:
    """The lemma and part of speech of an annotated word are those of its first key that WordNet has."""
    word = without_name_sense(word)
    keys = tuple(key for key in word.keys if key in sense_rows(lexicon))
    if not keys:
        return word._replace(keys=()) if word.keys else word
    pos = POS_NAMES[lexicon.entry_pos[lexicon.sense_entry[sense_rows(lexicon)[keys[0]]]]]
    return GoldWord(word.text, keys[0].partition("%")[0], pos, keys=keys)


def _batch(reader: Reader, documents: Sequence[GoldDocument], extra: bool) -> Batch:
    """Where the corpus gives no lemma, the text stage supplies the words that it will find in new text."""
    given, position = reader.read_tagged([document.sentences for document in documents])
    texts = list(map(as_text, documents))
    found = reader.read_texts(texts)
    covered = np.bincount(given.first, minlength=len(given.tokens) + 1)
    covered -= np.bincount(given.stop, minlength=len(covered))
    covered = offsets_of(covered.cumsum())
    added = np.flatnonzero(covered[found.first] == covered[found.stop])

    rows = sense_rows(reader.lexicon)
    golds = [rows[word.keys[0]] if word.keys else UNKNOWN for document in documents for word in document.words]
    order = np.argsort(np.concatenate([given.first, found.first[added]]), kind="stable")

    def merged(of_given: np.ndarray, of_found: np.ndarray) -> np.ndarray:
        return np.concatenate([of_given, of_found[added]])[order]

    spans = np.stack([merged(given.first, found.first), merged(given.stop, found.stop)])
    words = Words.given(reader.lexicon, given.tokens, given.tags, spans, merged(given.entry, found.entry))
    words = replace(words, is_name=merged(given.is_name, found.is_name))
    gold = merged(np.array(golds, np.int64)[position], np.full(len(found), UNKNOWN))
    return Batch(words, gold, np.zeros((len(words), 0), np.float16), extra)
