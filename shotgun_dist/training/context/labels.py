"""Reads annotated documents as running text, and says of each proposal what the annotation makes of it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.ragged import Ragged, offsets_of, owners
from shotgun_dist.scoring.evidence import all_senses
from shotgun_dist.text import Reader, Words, running_text
from shotgun_dist.text import characters as ch
from shotgun_dist.text import words as wd
from shotgun_dist.text.tagged import as_written
from shotgun_dist.training.annotation import ALONE, NAME, NOTHING, PERSON, WORD, known_senses

# What an annotated word is said to be.
_UNKNOWN, _SENSE, _WORD, _NOTHING, _NAME, _PERSON, _PERHAPS_KNOWN_NAME = range(7)
_STATUS_OF_TAG = {
    **dict.fromkeys((NOTHING, *"IN TO DT WDT PRP PRP$ WP WRB EX POS MD CC UH RP".split()), _NOTHING),
    **dict.fromkeys((WORD, ALONE), _WORD),
    NAME: _NAME,
    PERSON: _PERSON,
    "NNP": _PERHAPS_KNOWN_NAME,
}
_SELDOM_A_WORD = 5  # A spelling that is counted less often than this, and that the rules call a name, is one.


class Labels(NamedTuple):
    """The words have these senses to choose from. The other arrays have a value per word, unless they say otherwise."""

    words: Words  # every proposal
    senses: Ragged
    readings: np.ndarray  # per candidate: see `evidence.all_senses`
    right: np.ndarray  # per candidate: whether the annotation gives just these tokens that sense
    answers: Ragged  # the right senses of the annotated word in which each begins, which may be none of its own
    is_word: np.ndarray  # 1 or 0 by the annotation, or NaN where that does not tell
    guess: np.ndarray  # the same by the rules, where they can be trusted and the annotation says nothing
    natural: np.ndarray  # see `GoldWord`

    @classmethod
    def of(cls, documents: Sequence[GoldDocument], reader: Reader) -> Self:
        gold = [word for document in documents for word in document.words]
        texts, start = _lay_out(documents)
        end = start + np.array([len(as_written(word.text)) for word in gold], np.int64)
        words = reader.read_texts(texts, check_language=False, overlapping=True)
        tokens = words.tokens

        # Per proposal: the annotated words in which it begins and ends, and how it lies against the first.
        own, last = (np.searchsorted(start, tokens.start[at], "right") - 1 for at in (words.first, words.last))
        inside = tokens.end[words.last] <= end[own]
        exact = (tokens.start[words.first] == start[own]) & (tokens.end[words.stop - 1] == end[own])

        senses, readings = all_senses(words, 0, len(words))
        answers = Ragged.from_lists([known_senses(reader.lexicon, word.keys) if word.keys else () for word in gold])
        answers = answers.take(own)
        right = is_among(senses, answers) & np.repeat(exact, senses.lengths)

        statuses = np.array(list(map(_status, gold)), np.int8)
        status = statuses[own]
        has_known_end = np.array([word.tag not in (None, WORD) for word in gold], np.bool_)[own]
        known_name, unknown_name = _judge_names(words, senses, status, exact)
        has_sense = _any_of(right, senses) | known_name | (inside & exact & (status == _WORD))
        has_none = inside & ((status == _NOTHING) | unknown_name)
        wrongly_joined = ~inside & (has_known_end | np.isin(statuses[last], (_NAME, _PERSON)))
        is_word = np.select([has_sense, has_none | wrongly_joined], [1, 0], np.nan)

        guess = np.where(np.isnan(is_word) & (status == _UNKNOWN), _guess(words, senses), np.nan)
        natural = np.array([word.natural for word in gold], np.bool_)[own]
        return cls(words, senses, readings, right, answers, is_word, guess, natural)

    @property
    def has_sense(self) -> np.ndarray:
        """Whether a right sense is among each word's."""
        return _any_of(self.right, self.senses)

    def counts_elsewhere(self, counts: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """Per candidate: its count without its document's share, as for unseen text. `counted` is per document."""
        document = owners(self.senses.offsets[self.words.doc_offsets])
        pairs = document * len(counts) + self.senses.values
        natural = np.repeat(self.natural, self.senses.lengths)
        seen = np.sort(pairs[self.right & natural & counted[document]])
        own = np.searchsorted(seen, pairs, "right") - np.searchsorted(seen, pairs)
        return np.maximum(counts[self.senses.values] - own, 0)


def is_among(senses: Ragged, answers: Ragged) -> np.ndarray:
    """Whether each sense is in the same row of the answers."""
    asked, right = ((owners(each.offsets) << 32) | each.values for each in (senses, answers))  # row and sense as one
    return np.isin(asked, right)


def _any_of(flags: np.ndarray, senses: Ragged) -> np.ndarray:
    """Per word: whether the flag of any of its candidates is set."""
    return np.logical_or.reduceat(flags, senses.offsets[:-1])


def _lay_out(documents: Sequence[GoldDocument]) -> tuple[list[str], np.ndarray]:
    """Each document's text, and where each word starts in the joined texts. A blank line ends each sentence."""
    laid = [running_text(([word.text for word in words] for words in each.sentences), "\n\n") for each in documents]
    bases = offsets_of([len(text) for text, _ in laid]).tolist()
    starts = [base + start for base, (_, own) in zip(bases, laid, strict=False) for start in own]
    return [text for text, _ in laid], np.array(starts, np.int64)


def _status(word: GoldWord) -> int:
    return _SENSE if word.keys else _STATUS_OF_TAG.get(word.tag or "", _UNKNOWN)


def _judge_names(words: Words, senses: Ragged, status: np.ndarray, exact: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The proposals within names that are WordNet's, and those that are not. Of the rest, the annotation cannot tell.

    A whole name of several words is seldom anyone else's. Nor is a surname that WordNet has just once (Picasso), but
    a first name may be (Sarah).
    """
    fits, single = _any_of(words.lexicon.sense_capitalised[senses.values], senses), words.kind == wd.SINGLE
    known = np.isin(status, (_PERSON, _PERHAPS_KNOWN_NAME)) & exact & fits & ~single
    unknown = (status == _NAME) & (single | ~exact)
    unknown |= (status == _PERSON) & (~exact | ~fits | (single & (senses.lengths > 1)))
    return known, unknown | ((status == _PERHAPS_KNOWN_NAME) & ~fits)


def _guess(words: Words, senses: Ragged) -> np.ndarray:
    """The rules are nearly always right about a word in lower case, and about a name that is seldom anything else."""
    shape, single = words.tokens.shape[words.first], words.kind == wd.SINGLE
    counts = np.add.reduceat(words.lexicon.sense_count[senses.values], senses.offsets[:-1])
    called_name = (words.objections & wd.UNKNOWN_NAME) != 0
    has_telling_capital = (shape == ch.TITLE) & ~words.tokens.opens_sentence[words.first]
    named = called_name & has_telling_capital & (counts < _SELDOM_A_WORD)
    plain = (shape == ch.LOWER) & (single | (words.kind == wd.HYPHENATED))
    return np.select([plain, named], [words.chance * (words.objections == 0), 0], np.nan)
