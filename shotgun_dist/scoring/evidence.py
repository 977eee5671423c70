"""The features that `context` mixes: of each candidate sense, and of each word."""

import numpy as np

from shotgun_dist.lexicon import NOUN
from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.scoring.prior import log_prior
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words
from shotgun_dist.text import characters as ch
from shotgun_dist.text import words as wd
from shotgun_dist.text.tags import POS_OF_TAG, TAGS

Features = dict[str, np.ndarray]  # each with a value per candidate, or per word
Weights = dict[str, float]  # by feature; one that is not named counts for nothing

CERTAIN = 30.0  # log odds
_POS_OF_TAG = np.array([POS_OF_TAG.get(tag, -1) for tag in TAGS])
_LEAST_CHANCE = 1e-4  # that the tagger is believed to give
_USUAL_COSINE, _COSINE_SCALE = 0.5, 10  # bring a cosine to about the range of other features
_OLD_COUNTS = 6  # In the pooled counts, an entry's old ones weigh at most as much as this many recent ones.


def all_senses(words: Words, start: int, stop: int) -> tuple[Ragged, np.ndarray]:
    """The senses of every reading of words[start:stop], and the reading that each comes from."""
    bounds = words.readings.offsets[start : stop + 1]
    names = None if words.overlapping else np.repeat(words.is_name[start:stop], np.diff(bounds))
    offsets, senses = words.lexicon.senses_of(words.readings.values[bounds[0] : bounds[-1]], names)
    return Ragged(offsets[bounds - bounds[0]], senses), owners(offsets) + bounds[0]


def frequency_features(counts: np.ndarray, recent: np.ndarray, ranks: np.ndarray, entry: np.ndarray) -> Features:
    """Of any senses. Those with one number in `entry`, which counts from 0, are all the senses of an entry."""
    prior = log_prior(counts, ranks)
    of_entry = np.bincount(entry, np.exp(prior))[entry]
    return {
        "prior": prior,
        "unseen": counts == 0,
        "lemma_prior": np.log(of_entry),
        "recent": np.log(recent + 0.5),
        "pooled": log_prior(counts * np.minimum(1, _OLD_COUNTS / of_entry) + recent, ranks),
    }


def spelling_features(words: Words, start: int, senses: Ragged, readings: np.ndarray) -> Features:
    """Per candidate of the words from `start`: what the tagger and the word's case say."""
    rows = slice(start, start + len(senses.lengths))
    lower_case = np.repeat(words.tokens.shape[words.first[rows]] == ch.LOWER, senses.lengths)
    capitalised = words.lexicon.sense_capitalised[senses.values]
    return {
        "reading": np.log(words.reading_chance[readings] + np.float32(_LEAST_CHANCE)),
        "lost_capital": capitalised & lower_case,
        "name": capitalised & np.repeat(words.is_name[rows], senses.lengths),
    }


def rule_features(words: Words, start: int, stop: int) -> Features:
    """Per word of words[start:stop]: what the text stage says of whether it is a word at all."""
    first, kind, objections = words.first[start:stop], words.kind[start:stop], words.objections[start:stop]
    single, opens = kind == wd.SINGLE, words.tokens.opens_sentence[first]
    has_capital = words.tokens.shape[first] != ch.LOWER
    entry = words.readings.values[words.readings.offsets[start:stop]]
    capitalised, of_name = single & has_capital, words.lexicon.sense_capitalised[words.lexicon.entry_senses[entry]]
    chance = np.log(words.chance[start:stop] + np.float32(0.01))
    return {
        "bias": np.ones(len(first), np.float32),
        "opening_capital": capitalised & opens,
        "other_capital": capitalised & ~opens,
        "spaced": kind == wd.SPACED,
        "hyphenated": kind == wd.HYPHENATED,
        "split": kind == wd.SPLIT,
        "long_name": ~single & has_capital & of_name,
        "loose_noun": (kind == wd.SPACED) & ~of_name & (words.lexicon.entry_pos[entry] == NOUN),
        "content": chance * single,
        "joined": chance * ~single,
        **{name: objections & 1 << bit != 0 for bit, name in enumerate(wd.OBJECTIONS)},
    }


def rival_fit(words: Words, start: int, senses: Ragged, cosine: np.ndarray) -> np.ndarray:
    """Per word from `start`: for a split verb, how well the verb's own senses suit it, less a usual cosine. Else 0.

    The verb alone is the proposal that follows, so a range of words must not end with a split verb.
    """
    rival = np.zeros(len(senses.lengths), np.float32)
    split = words.split_pairs(start, start + len(rival))
    if len(split):
        offsets, cosines = Ragged(senses.offsets, cosine).take(split + 1)
        rival[split] = _COSINE_SCALE * (np.maximum.reduceat(cosines, offsets[:-1]) - _USUAL_COSINE)
    return rival


def capital_features(words: Words, chance: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, Features]:
    """The single words with a capital, and what each one's `best` sense and its spelling's other uses say of it."""
    single = words.kind == wd.SINGLE
    capitalised = words.tokens.shape[words.first] != ch.LOWER
    rows, others = np.flatnonzero(single & capitalised), np.flatnonzero(single & ~capitalised)
    spelling = words.tokens.key[words.first] + owners(words.doc_offsets).astype(np.uint64) * np.uint64(ch.BASE)
    spellings, which = np.unique(spelling[rows], return_inverse=True)
    leaning, lexicon = 2 * chance[rows] - 1, words.lexicon
    named, entry = lexicon.sense_capitalised[best[rows]], lexicon.sense_entry[best[rows]]
    return rows, {
        "bias": np.ones(len(rows), np.float32),
        "opening": words.tokens.opens_sentence[words.first[rows]],
        "named": named,
        "sole_name": named & (lexicon.polysemy(entry) == 1),
        "counted_name": named * np.log1p(lexicon.sense_count[best[rows]]),
        "capitalised_elsewhere": (np.bincount(which, leaning)[which] - leaning) / np.bincount(which)[which],
        "lower_case_elsewhere": np.isin(spellings, spelling[others])[which],
    }


def document_features(words: Words, senses: Ragged, chance: np.ndarray, table: SenseTable) -> Features:
    """Per candidate: what the rest of the document says. It is evidence only, so a word may have two senses there."""
    lexicon = words.lexicon
    synsets, entries = lexicon.sense_synset[senses.values], lexicon.sense_entry[senses.values]
    document = owners(senses.offsets[words.doc_offsets])

    def elsewhere(groups: np.ndarray, own: np.ndarray) -> np.ndarray:
        _, group = np.unique(document * len(lexicon.sense_entry) + groups, return_inverse=True)
        return np.maximum(np.bincount(group, chance)[group] - own, 0)

    reading = np.cumsum(np.diff(owners(senses.offsets) * len(lexicon.entry_pos) + entries, prepend=-1) != 0) - 1
    same_sense = elsewhere(senses.values, chance)
    same_lemma = elsewhere(entries, np.bincount(reading, chance)[reading])
    telling = chance / np.sqrt(1 + table.counts[senses.values] / 10)  # `be` and `say` tell little of a topic
    return {
        "topic": table.likeness(words.doc_offsets, senses.offsets, synsets, telling),
        "recurrence": same_sense / (same_lemma + 1),
        "synonyms": np.log1p(np.maximum(elsewhere(synsets, chance) - same_sense, 0)),
    }


def trust_features(words: Words, best: np.ndarray, one_sense: np.ndarray, table: SenseTable) -> Features:
    """Per chosen word: what tells whether its right sense is a candidate. `best` is each one's likeliest sense."""
    chance = np.clip(words.chance, _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    entry = words.lexicon.sense_entry[best]
    pos = words.lexicon.entry_pos[entry]
    return {
        "bias": np.ones(len(words), np.float32),
        "content": np.log(np.add.reduceat(words.reading_chance, words.readings.offsets[:-1]) + 1e-6),
        "multiword": words.stop - words.first > 1,
        "one_sense": one_sense,
        "senses": np.log(words.lexicon.polysemy(entry)),
        "count": np.log1p(table.counts[best]),
        "recent": np.log1p(table.recent[best]),
        "noun": pos == NOUN,
        "against_tagger": (_POS_OF_TAG[words.tags[words.first]] != pos) & (words.kind == wd.SINGLE),
        "word": np.log(chance),
        "no_word": np.log1p(-chance),
        "capitalised": words.tokens.shape[words.first] != ch.LOWER,
    }


def mix(weights: Weights, features: Features) -> np.ndarray:
    """Summed term by term: a matrix product could round differently from one batch to another."""
    total = np.zeros(len(next(iter(features.values()))), np.float32)
    for name, values in features.items():
        total += np.float32(weights.get(name, 0)) * values.astype(np.float32, copy=False)
    return total


def log_softmax(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    lengths = np.diff(offsets)
    scores = scores - np.repeat(np.maximum.reduceat(scores, offsets[:-1]), lengths)
    return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), offsets[:-1])), lengths)


def logistic(odds: np.ndarray) -> np.ndarray:
    """The chance that log odds stand for."""
    return 1 / (1 + np.exp(-np.clip(odds, -CERTAIN, CERTAIN)))
