"""Weighs the features of `evidence` into decisions: which proposals are words, and how likely each sense is."""

from dataclasses import dataclass, field, replace

import numpy as np
from numba import njit

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.judging import Known, Scores
from shotgun_dist.scoring.relatedness import QuantizedRelatedness
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words
from shotgun_dist.text.decoding import pick_words, unclaimed_chance

_HOPELESS = np.log(0.003)  # A candidate with less chance than this is not worth comparing with its document.
_MOST_HOPEFUL = 8  # candidates of a word, which bounds the memory that a document takes
_MARGIN = 1.0  # nats; a sense further than this behind its word's best skips the search
_CLEAR = 0.5  # the chance that an offensive sense needs, where the word has another
_RULED_OUT = 100.0  # nats


@dataclass(frozen=True)
class Mix:
    """The weights that are learned on development data."""

    passage: ev.Weights
    document: ev.Weights
    trust: ev.Weights
    relatedness: float
    word: ev.Weights = field(default_factory=dict)  # none in a model of format 1, which leaves words to the rules
    capital: ev.Weights = field(default_factory=dict)
    sharpness: float = 1.0  # The likeliest sense is right more often than its share says, as near ones count too.
    doubt: float = 0.0  # A word with more than this after the shallow layers goes through the deep ones.

    def prior(self, table: SenseTable, lexicon: Lexicon) -> np.ndarray:
        """Per sense of the lexicon: the part of its evidence that needs no text."""
        ranks = lexicon.sense_rank(np.arange(len(table.counts)))
        return ev.mix(self.passage, ev.frequency_features(table.counts, table.recent, ranks, lexicon.sense_entry))

    def known(self, words: Words, start: int, senses: Ragged, readings: np.ndarray, prior: np.ndarray) -> Known:
        """All that is known of the words from `start` before the encoder reads them. `prior` is per candidate."""
        count = len(senses.lengths)
        of_candidate = prior + ev.mix(self.passage, ev.spelling_features(words, start, senses, readings))
        weights = float(self.passage["encoder"]), float(self.passage.get("class", 0))
        if not words.overlapping:
            return Known(of_candidate, np.full(count, ev.CERTAIN, np.float32), *weights, 0.0)
        of_word = ev.mix(self.word, ev.rule_features(words, start, start + count))
        return Known(of_candidate, of_word, *weights, float(self.word["encoder"]))

    def weigh_passage(self, words: Words, senses: Ragged, known: Known, scores: Scores, least: int) -> Candidates:
        return keep_hopeful(words, self.weigh_all(words, 0, senses, known, scores), least)

    def weigh_all(self, words: Words, start: int, senses: Ragged, known: Known, scores: Scores) -> Candidates:
        total = known.candidate + ev.mix(self.passage, {"encoder": scores.cosine, "class": scores.of_class})
        evidence = ev.log_softmax(total, senses.offsets)
        odds = known.word + np.float32(known.word_weight) * scores.word
        odds += np.float32(self.word.get("rival", 0)) * ev.rival_fit(words, start, senses, scores.cosine)
        return Candidates(*senses, evidence, word_odds=odds)

    def pick_words(self, proposals: Words, weighed: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the proposals that are words, and for each the chance of that."""
        assert weighed.word_odds is not None
        chance = ev.logistic(weighed.word_odds)
        rows, features = ev.capital_features(proposals, chance, weighed.senses[weighed.best()])
        chance[rows] = ev.logistic(ev.mix(self.capital, {"passage": weighed.word_odds[rows], **features}))
        picked = pick_words(proposals, chance)
        return picked, unclaimed_chance(proposals, chance, picked)

    def choose_words(self, proposals: Words, weighed: Candidates) -> tuple[Words, Candidates]:
        picked, chance = self.pick_words(proposals, weighed)
        return replace(proposals.take(picked), chance=chance, overlapping=False), weighed.take(picked)

    def weigh_document(self, words: Words, weighed: Candidates, table: SenseTable) -> Candidates:
        """Add the document's evidence to that of the hopeful candidates, and the chance that each one is right."""
        is_hopeful = find_hopeful(words, weighed, 0)
        hopeful = weighed.where(is_hopeful)
        senses, passage = Ragged(hopeful.offsets, hopeful.senses), np.exp(hopeful.evidence)
        features = {"passage": hopeful.evidence, **ev.document_features(words, senses, passage, table)}
        theirs = np.repeat(np.log(np.add.reduceat(passage, senses.offsets[:-1])), senses.lengths)
        evidence = weighed.evidence.copy()
        evidence[is_hopeful] = ev.log_softmax(ev.mix(self.document, features), senses.offsets) + theirs
        weighed = weighed._replace(evidence=evidence)
        share, features = self.shares(words, weighed, is_hopeful, table)
        probability = share * np.repeat(ev.logistic(ev.mix(self.trust, features)), np.diff(weighed.offsets))
        ruled_out = ~is_hopeful | _unproven_offence(words, weighed, probability)
        return Candidates(weighed.offsets, weighed.senses, evidence - np.float32(_RULED_OUT) * ruled_out, probability)

    def shares(
        self, words: Words, weighed: Candidates, is_hopeful: np.ndarray, table: SenseTable
    ) -> tuple[np.ndarray, ev.Features]:
        """Each candidate's chance if the right sense is among its word's, and per word what tells whether it is."""
        hopeful, sharpened = weighed.where(is_hopeful), np.exp(np.float32(self.sharpness) * weighed.evidence)
        before = np.add.reduceat(np.exp(hopeful.evidence), hopeful.offsets[:-1])
        after = np.add.reduceat(sharpened[is_hopeful], hopeful.offsets[:-1])
        one_sense = np.diff(hopeful.offsets) == 1
        features = ev.trust_features(words, weighed.senses[weighed.best()], one_sense, table)
        return sharpened * np.repeat(before / after, np.diff(weighed.offsets)), features

    def space(self, words: Words, weighed: Candidates, table: SenseTable) -> tuple[Candidates, QuantizedRelatedness]:
        """The candidates that the search chooses from, and how related any two are."""
        best = np.repeat(weighed.evidence[weighed.best()], np.diff(weighed.offsets))
        close = weighed.where(weighed.evidence >= best - _MARGIN)._replace(unpruned=weighed)
        synsets, rows = np.unique(words.lexicon.sense_synset[close.senses], return_inverse=True)
        scales = table.unit[synsets] * np.float32(self.relatedness**0.5)
        return close, QuantizedRelatedness(table.vectors[synsets], scales, rows, close.senses)


def _offensive(words: Words, candidates: Candidates) -> np.ndarray:
    return np.zeros(len(candidates.senses), np.bool_) if words.offensive is None else words.offensive[candidates.senses]


def _unproven_offence(words: Words, candidates: Candidates, probability: np.ndarray) -> np.ndarray:
    offensive = _offensive(words, candidates)
    has_other = np.repeat(~np.logical_and.reduceat(offensive, candidates.offsets[:-1]), np.diff(candidates.offsets))
    return offensive & has_other & (probability < _CLEAR)


def keep_hopeful(words: Words, weighed: Candidates, least: int) -> Candidates:
    """Each word keeps its hopeful candidates, and at least that many of its best."""
    return weighed.where(find_hopeful(words, weighed, least))


def find_hopeful(words: Words, candidates: Candidates, least: int) -> np.ndarray:
    return _mark_hopeful(candidates.offsets, candidates.evidence, _offensive(words, candidates), least)


@njit(cache=True, nogil=True)
def _mark_hopeful(offsets: np.ndarray, evidence: np.ndarray, offensive: np.ndarray, least: int) -> np.ndarray:
    """Each word's best few candidates, and always its best inoffensive one."""
    kept = np.zeros(len(evidence), np.bool_)
    for word in range(len(offsets) - 1):
        low, high, harmless = offsets[word], offsets[word + 1], -1
        for at in range(low, high):
            if not offensive[at] and (harmless < 0 or evidence[at] > evidence[harmless]):
                harmless = at
            if evidence[at] > _HOPELESS or least:
                rank = 0
                for other in range(low, high):
                    rank += evidence[other] > evidence[at] or (evidence[other] == evidence[at] and other < at)
                kept[at] = rank < least or (rank < _MOST_HOPEFUL and evidence[at] > _HOPELESS)
        if harmless >= 0:
            kept[harmless] = True
    return kept
