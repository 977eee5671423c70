"""The features of a candidate sense that `context` mixes: of its passage, and of its whole document."""

import numpy as np

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.prior import log_prior
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words
from shotgun_dist.text.characters import LOWER

Features = dict[str, np.ndarray]  # each with a value per candidate, or per word

_HOPELESS = 0.003  # A candidate with less chance than this is not worth comparing with its document.


def all_senses(words: Words, start: int, stop: int) -> tuple[Ragged, np.ndarray]:
    """The senses of every reading of words[start:stop], and the reading that each comes from."""
    bounds = words.readings.offsets[start : stop + 1]
    names = np.repeat(words.is_name[start:stop], np.diff(bounds))
    offsets, senses = load_lexicon().senses_of(words.readings.values[bounds[0] : bounds[-1]], names)
    return Ragged(offsets[bounds - bounds[0]], senses), owners(offsets) + bounds[0]


def encoder_scores(words: Words, start: int, senses: Ragged, encoder: WordEncoder, table: SenseTable) -> np.ndarray:
    """How well each sense suits its word's passage. A word with one sense is not encoded."""
    doubtful = senses.lengths > 1
    encoded = start + np.flatnonzero(doubtful)
    vectors = encoder.encode(words.tokens, words.first[encoded], words.stop[encoded])
    scored = np.repeat(doubtful, senses.lengths)
    rows = np.repeat(np.arange(len(encoded)), senses.lengths[doubtful])
    scores = np.zeros(len(senses.values), np.float32)
    scores[scored] = table.match(vectors, rows, load_lexicon().sense_synset[senses.values[scored]])
    return scores


def passage_features(
    words: Words, start: int, senses: Ragged, readings: np.ndarray, scores: np.ndarray, counts: np.ndarray
) -> Features:
    lexicon = load_lexicon()
    prior = log_prior(counts, lexicon.sense_rank(senses.values))
    of_reading = readings - readings[0]
    lower_case = words.tokens.shape[words.first[start : start + len(senses.lengths)]] == LOWER
    return {
        "encoder": scores,
        "prior": prior,
        "unseen": counts == 0,
        "lemma_prior": np.log(np.bincount(of_reading, np.exp(prior)))[of_reading],
        "reading": np.log(words.reading_chance[readings] + 1e-6),
        "lost_capital": lexicon.sense_capitalised[senses.values] & np.repeat(lower_case, senses.lengths),
    }


def document_features(words: Words, senses: Ragged, chances: np.ndarray, table: SenseTable) -> Features:
    """What the rest of the document says, as evidence only: a word may still have two senses in it."""
    lexicon = load_lexicon()
    hopeful = chances > _HOPELESS
    offsets, kept = senses.where(hopeful)
    chance, synsets = chances[hopeful], lexicon.sense_synset[kept]
    document = owners(offsets[words.doc_offsets])

    def elsewhere(groups: np.ndarray, own: np.ndarray) -> np.ndarray:
        _, group = np.unique(document * len(lexicon.sense_entry) + groups, return_inverse=True)
        return np.maximum(np.bincount(group, chance)[group] - own, 0)

    word = owners(offsets)
    entries = lexicon.sense_entry[kept]
    reading = np.cumsum(np.diff(word * len(lexicon.entry_pos) + entries, prepend=-1) != 0) - 1
    same_sense, same_lemma = elsewhere(kept, chance), elsewhere(entries, np.bincount(reading, chance)[reading])
    telling = chance / np.sqrt(1 + table.counts[kept] / 10)  # `be` and `say` tell little of a topic
    found = {
        "topic": table.likeness(words.doc_offsets, offsets, synsets, telling),
        "recurrence": same_sense / (same_lemma + 1),
        "synonyms": np.log1p(np.maximum(elsewhere(synsets, chance) - same_sense, 0)),
    }
    features = {name: np.zeros(len(chances), np.float32) for name in found}
    for name, values in found.items():
        features[name][hopeful] = values
    features["topic"][~hopeful] = np.repeat(np.minimum.reduceat(found["topic"], offsets[:-1]), senses.lengths)[~hopeful]
    return features


def reading_features(words: Words, senses: Ragged) -> Features:
    """Per word: what tells whether the right sense is among its candidates at all."""
    return {
        "bias": np.ones(len(words)),
        "content": np.log(np.add.reduceat(words.reading_chance, words.readings.offsets[:-1]) + 1e-6),
        "multiword": words.stop - words.first > 1,
        "one_sense": senses.lengths == 1,
    }


def mix(weights: dict[str, float], features: Features) -> np.ndarray:
    """Summed term by term: a matrix product could round differently from one batch to another."""
    return np.sum([np.float32(weights[name]) * values.astype(np.float32) for name, values in features.items()], axis=0)


def log_softmax(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    lengths = np.diff(offsets)
    scores = scores - np.repeat(np.maximum.reduceat(scores, offsets[:-1]), lengths)
    return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), offsets[:-1])), lengths)
