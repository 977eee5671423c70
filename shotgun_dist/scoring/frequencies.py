"""Estimates, with no labels, how much more or less often a corpus uses each sense than a model expects.

The estimate is a shift for each sense, which is added to its evidence. It is the sum of four terms. Each is the
logarithm of a ratio, of what the model found in the corpus to what it expected, and is near 0 in a small corpus.
docs/fitting.md says how their weights were chosen.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc

from shotgun_dist.lexicon import POS_NAMES, Lexicon
from shotgun_dist.ragged import offsets_of, owners
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.evidence import log_softmax
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.text import Words

_WEIGHTS = {"own": 0.65, "part_of_speech": 0.5, "topic": 0.7, "unseen": 2.4}
_STRETCH_TOKENS = 2_000  # A longer document counts as several.
_DECISIVE = 4  # sharpens a word's vote. What it leaves to its other senses mostly repeats the built-in counts.
_LEMMA_DOUBT = 5  # uses
_TOPIC_DOUBT = 1_000  # words
_UNSEEN_DOUBT = 20  # words with a sense that has no count
_USUAL_UNSEEN = 0.85  # Ordinary text has this share of the expected ones, as the encoder too prefers common senses.
_LANDMARKS = 500  # The commonest senses of the corpus, and as many of the model, stand for the topic of each.
_ROWS_AT_ONCE = 1_024
_LARGEST_SHIFT = 3.0  # nats, so that a clear context can always overrule the corpus
_SOFTENING = 0.3  # for each nat by which the shifts of a word's likely senses differ, on average
_DIGITS = 2
_MOVES_KEPT = 30


@dataclass(frozen=True, eq=False)
class Frequencies:
    """What was learned of a corpus."""

    senses: np.ndarray  # rising
    shifts: np.ndarray  # beside them, in nats
    sharpness: float  # scales the model's own, in the confidence alone
    words: int  # in the sample that they were learned from
    moved: list[dict[str, Any]]  # the commonest changes of sense in that sample

    @cached_property
    def digest(self) -> str:
        numbers = np.append(self.shifts, self.sharpness).astype("<f4")
        return hashlib.sha256(self.senses.astype("<i4").tobytes() + numbers.tobytes()).hexdigest()

    def per_sense(self, count: int) -> np.ndarray:
        shifts = np.zeros(count, np.float32)
        shifts[self.senses] = self.shifts
        return shifts


class Usage(NamedTuple):
    """The senses that a model sees in some words, each read in its passage alone."""

    candidates: Candidates
    chance: np.ndarray  # per word: that it has a sense at all
    repeats: np.ndarray  # per word: how often its document has its lemma. Such uses say much the same.

    @classmethod
    def of(cls, words: Words, candidates: Candidates) -> Self:
        tokens, lexicon = words.tokens, words.lexicon
        document = owners(words.doc_offsets)
        stretch = words.first - (words.first - tokens.doc_offsets[document]) % _STRETCH_TOKENS
        entry = lexicon.sense_entry[candidates.senses[candidates.offsets[:-1]]]
        _, group, sizes = np.unique(
            stretch.astype(np.int64) * len(lexicon.entry_pos) + entry, return_inverse=True, return_counts=True
        )
        return cls(Candidates(candidates.offsets, candidates.senses, candidates.evidence), words.chance, sizes[group])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        candidates, chances, repeats = zip(*parts, strict=True)
        return cls(Candidates.concatenate(candidates), np.concatenate(chances), np.concatenate(repeats))

    def uses(self, power: float, shifts: np.ndarray, sharpness: float = 1) -> np.ndarray:
        """Per sense: its expected uses under those shifts, where n repeats of a word count as n ** power."""
        offsets, senses, evidence, *_ = self.candidates
        weights = np.repeat(self.chance * self.repeats ** (power - 1), np.diff(offsets))
        chances = np.exp(log_softmax(sharpness * (evidence + shifts[senses]), offsets))
        return np.bincount(senses, chances * weights, len(shifts))


class Estimator(NamedTuple):
    """The parts of a model that learning needs."""

    lexicon: Lexicon
    table: SenseTable
    prior: np.ndarray  # per sense: its evidence before any text is read
    encoder_weight: float  # what a cosine of 1 adds to a sense's evidence

    def estimate(self, parts: Sequence[Usage], words: int) -> Frequencies:
        if not parts:
            return Frequencies(np.zeros(0, np.int64), np.zeros(0, np.float32), 1.0, words, [])
        usage = Usage.concatenate(parts)
        shifts = np.clip(_weighted(self.terms(usage)), -_LARGEST_SHIFT, _LARGEST_SHIFT)
        shifts = np.round(shifts, _DIGITS).astype(np.float32)
        senses = np.flatnonzero(shifts)
        moves = _moves(usage.candidates, shifts, self.lexicon)
        return Frequencies(senses, shifts[senses], _sharpness(usage.candidates, shifts), words, moves)

    def terms(self, usage: Usage) -> dict[str, np.ndarray]:
        """Each has a value per sense."""
        lexicon, entry = self.lexicon, self.lexicon.sense_entry
        share = np.exp(log_softmax(self.prior.astype(np.float64), lexicon.entry_senses))
        none = np.zeros(len(entry), np.float32)
        uses, documents = usage.uses(0.5, none), usage.uses(0.0, none)
        is_new_lemma = pc.not_equal(lexicon.lemmas[1:], lexicon.lemmas[:-1]).to_numpy(zero_copy_only=False)
        lemma = offsets_of(is_new_lemma)[entry]  # per sense: a number that its lemma has in every part of speech
        has_rival = (uses > 0) & (np.bincount(lemma)[lemma] > 1)
        terms = {
            "part_of_speech": _part_of_speech_term(uses, entry, lemma),
            "topic": self._topic_term(uses, lemma, np.flatnonzero(has_rival)),
            "unseen": self._unseen_term(uses, share),
        }
        return terms | {"own": self._own_term(usage.uses(0.5, _weighted(terms), _DECISIVE), documents, share)}

    def _own_term(self, uses: np.ndarray, documents: np.ndarray, share: np.ndarray) -> np.ndarray:
        """A round of Saerens, Latinne and Decaestecker's (2002) re-estimation, among the senses of each entry.

        More rounds would magnify the model's own errors, which repeat. The built-in shares weigh more where more counts
        stand behind them. One document's worth of uses is left out, as a word must not be evidence for itself.
        """
        entry = self.lexicon.sense_entry
        doubt = 1 + np.sqrt(np.bincount(entry, self.table.counts + self.table.recent))
        others = 1 - 1 / np.maximum(np.bincount(entry, documents), 1)
        expected = others * np.bincount(entry, uses) + doubt
        return np.log((others[entry] * uses / share + doubt[entry]) / expected[entry])

    def _topic_term(self, uses: np.ndarray, lemma: np.ndarray, senses: np.ndarray) -> np.ndarray:
        """How much commoner the corpus makes the senses of other words that lie near each of these."""
        usual = self.table.counts + self.table.recent.astype(np.float64)
        landmarks = np.union1d(_largest(uses), _largest(usual))
        weights = np.column_stack([uses[landmarks], usual[landmarks]])
        size, weights = weights[:, 0].sum(), (weights / np.maximum(weights.sum(0), 1e-9)).astype(np.float32)
        marks = self._vectors(landmarks).T * np.float32(self.encoder_weight / 2)
        term = np.zeros(len(uses))
        for first in range(0, len(senses), _ROWS_AT_ONCE):
            some = senses[first : first + _ROWS_AT_ONCE]
            nearness = np.exp(self._vectors(some) @ marks)
            nearness[lemma[some, None] == lemma[landmarks]] = 0
            here, expected = (nearness @ weights).T + 1e-9
            term[some] = np.log((size * here / expected + _TOPIC_DOUBT) / (size + _TOPIC_DOUBT))
        return term

    def _vectors(self, senses: np.ndarray) -> np.ndarray:
        synsets = self.lexicon.sense_synset[senses]
        return self.table.vectors[synsets] * self.table.unit[synsets, None].astype(np.float32)

    def _unseen_term(self, uses: np.ndarray, share: np.ndarray) -> np.ndarray:
        """If the corpus is rich in senses that the model's counts lack, they all gain. Each entry has one vote."""
        entry = self.lexicon.sense_entry
        unseen = (self.table.counts == 0) & (self.lexicon.sense_rank(np.arange(len(entry))) > 0)
        of_entry = np.bincount(entry, uses)[entry]
        found, expected = (
            (uses / np.maximum(of_entry, 1))[unseen].sum(),
            (share * np.minimum(of_entry, 1))[unseen].sum(),
        )
        return unseen * max(0, np.log((found + _UNSEEN_DOUBT) / (_USUAL_UNSEEN * expected + _UNSEEN_DOUBT)))


def _weighted(terms: dict[str, np.ndarray]) -> np.ndarray:
    return np.sum([_WEIGHTS[name] * term for name, term in terms.items()], axis=0)


def _part_of_speech_term(uses: np.ndarray, entry: np.ndarray, lemma: np.ndarray) -> np.ndarray:
    """The share that each sense's part of speech has of its lemma's uses."""
    of_entry, of_lemma = np.bincount(entry, uses)[entry], np.bincount(lemma, uses)[lemma]
    return np.log((of_entry + 1) / (of_lemma + 1)) * np.maximum(of_lemma - 1, 0) / (of_lemma + _LEMMA_DOUBT)


def _largest(counts: np.ndarray) -> np.ndarray:
    counted = np.flatnonzero(counts)
    return counted[np.argsort(-counts[counted], kind="stable")[:_LANDMARKS]]


def _sharpness(candidates: Candidates, shifts: np.ndarray) -> float:
    """The shifts partly repeat what the model said. Left alone, confidence would rise faster than accuracy."""
    shift, chance = shifts[candidates.senses], np.exp(log_softmax(candidates.evidence, candidates.offsets))
    mean, square = (np.add.reduceat(chance * shift**power, candidates.offsets[:-1]) for power in (1, 2))
    spread = np.sqrt(np.maximum(square - mean**2, 0).mean())
    return round(1 / (1 + _SOFTENING * float(spread)), _DIGITS + 1)


def _moves(candidates: Candidates, shifts: np.ndarray, lexicon: Lexicon) -> list[dict[str, Any]]:
    """Each word's commonest change of sense, with the words that have most first."""
    shifted = candidates._replace(evidence=candidates.evidence + shifts[candidates.senses])
    before, after = candidates.senses[candidates.best()], candidates.senses[shifted.best()]
    changes = Counter(zip(before[before != after].tolist(), after[before != after].tolist(), strict=True))
    uses = np.bincount(lexicon.sense_entry[before])
    moves: dict[int, dict[str, Any]] = {}
    for (old, new), count in sorted(changes.items(), key=lambda change: (-change[1], change[0])):
        if count > 1 and len(moves) < _MOVES_KEPT and (entry := lexicon.sense_entry[old]) not in moves:
            moves[entry] = {
                "lemma": lexicon.lemmas[entry].as_py(),
                "pos": POS_NAMES[lexicon.entry_pos[entry]],
                "uses": int(uses[entry]),
                "changed": count,
                "from": lexicon.sense_keys[old].as_py(),
                "to": lexicon.sense_keys[new].as_py(),
            }
    return list(moves.values())
