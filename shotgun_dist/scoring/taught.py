"""Revises the evidence for the words that the user taught.

A word's senses and its having none share a mass of 1. Each taught sense adds a mass of its own, which grows with the
word's likeness to that sense's examples, and all is then scaled back to 1. So a word that is unlike the examples keeps
what the model said of it, and no sense is ever out of reach, except by a rule.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shotgun_dist.ragged import Ragged, offsets_of, owners, ranges
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.judging import Scores
from shotgun_dist.scoring.word_vectors import unit
from shotgun_dist.text import Words
from shotgun_dist.text import characters as ch
from shotgun_dist.text.decoding import pick_words
from shotgun_dist.text.forms import JOIN
from shotgun_dist.text.words import UNPROPOSED

APART = -1  # in place of a sense: the tokens are not this multiword
ANY_SHAPE = -1
LOWER_CASE, CAPITAL = 1, 2  # bits for a word's case. A capital that opens a sentence has neither.

# The log of a taught sense's mass. These were fitted by maximum likelihood on benchmarks/homonyms/tuning.tsv and
# held-out verbs, for four encoders at once: both sizes of both formats. "own", "capital" and "repeated" were then set
# by judgement, near the fit for the first two.
_WEIGHTS = {
    "wordnet": 0.8,
    "own": -0.8,
    "likeness": 8.4,  # cosine with the examples' mean, above what is usual within a sense
    "behind": -4.3,  # how much more like another taught sense it is
    "rival": -6.4,  # for a sense of WordNet: how well the word's other senses fit
    "rival_of_own": -13.3,  # the same for any other, but no fit counts against it that its examples have too
    "evidence": 0.5,  # the model's own, for a sense of WordNet
    "known": -3.3,  # the chance that the model gives its examples this sense untaught
    "several": 2.0,  # Whoever teaches several senses of a word has probably named its usual ones.
    "few": 1.5,  # The mean of fewer examples is less like anything.
    "capital": 4.0,  # It has a capital within its sentence, like an example.
    "other_case": -1.0,
    "repeated": 15.0,  # It stands among the very tokens of an example.
}
_USUAL_LIKENESS, _USUAL_RIVAL, _USUAL_RIVAL_OF_OWN, _USUAL_EXAMPLES = 0.7, 0.5, 0.55, 3
_LEAST_RIVAL = 0.35  # A word that no sense fits must still be like the examples.
_LEAST_EVIDENCE = -8.0
_RULE = 100.0  # nats, once more for a rule of the very spelling, and twice more for one of the very case
_BLOCK_WORDS = 2000  # revised at once, which bounds the memory
_REACH = 4  # tokens on each side that tell a repeated example


class Taught(NamedTuple):
    """A row for each sense that was taught for a lemma, by a rule or by examples."""

    is_rule: np.ndarray
    shapes: np.ndarray  # a bit for each shape of token that it applies to
    bias: np.ndarray  # nats
    spelling: np.ndarray  # of a rule: see `spelling_keys`
    lemma: np.ndarray  # (rows, 2): the first and the stop entry of a rule's lemma in WordNet
    examples: np.ndarray  # how many it has
    cases: np.ndarray  # of its examples
    rival: np.ndarray  # its examples' mean cosine with the sense of WordNet that fits each best
    centre: np.ndarray  # (rows, dimensions): its examples' mean direction


class Offers(NamedTuple):
    """The taught senses that each entry is offered: those of entry i are at offsets[i]:offsets[i + 1]."""

    offsets: np.ndarray
    row: np.ndarray  # of `Taught`
    sense: np.ndarray  # or APART
    label: np.ndarray  # equal for senses with one key


class Seen(NamedTuple):
    """What the model made of the examples, untaught."""

    weighed: Candidates
    row: np.ndarray  # per example: its row of `Taught`
    is_taught: np.ndarray  # per candidate: whether it is the example's sense
    contexts: np.ndarray  # sorted: each example's `context_keys` plus its row


@dataclass(frozen=True)
class TaughtSenses:
    digest: str  # of the examples
    taught: Taught
    offers: Offers
    seen: Seen
    is_none: np.ndarray  # per sense: whether it stands for having no row

    def among(self, words: Words, start: int, stop: int) -> np.ndarray:
        """Which of words[start:stop] were taught. A proposed split verb and its verb alone count for each other."""
        bounds = words.readings.offsets[start : stop + 1]
        entries = words.readings.values[bounds[0] : bounds[-1]]
        offered = self.offers.offsets[entries + 1] > self.offers.offsets[entries]
        is_taught = np.logical_or.reduceat(offered, bounds[:-1] - bounds[0])
        if words.overlapping:
            split = words.split_pairs(start, stop)
            is_taught[split] = is_taught[split + 1] = is_taught[split] | is_taught[split + 1]
        return is_taught

    def with_offered(self, senses: list[int], entries: np.ndarray) -> list[int]:
        """The entries' senses, and those taught for them."""
        offered = Ragged(self.offers.offsets, self.offers.sense).take(entries).values.tolist()
        return [sense for sense in dict.fromkeys(senses + offered) if sense != APART and not self.is_none[sense]]

    def revise(
        self,
        words: Words,
        start: int,
        is_taught: np.ndarray,
        weighed: Candidates,
        scores: Scores,
        shifts: np.ndarray | None,
    ) -> Candidates:
        """Of the words from `start`. `weighed` has all their candidates, and `scores` the taught ones' outputs."""
        assert scores.outputs is not None
        vectors = scores.outputs[-1, :, : self.taught.centre.shape[1]]
        rows, known, parts = np.flatnonzero(is_taught), self._known(shifts), []
        for at in range(0, len(rows), _BLOCK_WORDS):
            block = slice(at, at + _BLOCK_WORDS)
            cosine = Ragged(weighed.offsets, scores.cosine).take(rows[block]).values
            some = words.take(start + rows[block]), weighed.take(rows[block])
            parts.append(self._revised(*some, cosine, vectors[block], known))
        return weighed.with_rows(rows, Candidates.concatenate(parts))

    def _revised(
        self, words: Words, weighed: Candidates, cosine: np.ndarray, vectors: np.ndarray, known: np.ndarray
    ) -> Candidates:
        model, is_wordnet = untaught(words, weighed)
        word, offer = self._offers(words)
        sense, width = self.offers.sense[offer], len(words.lexicon.sense_entry)
        mass = self._log_mass(words, word, offer, model, cosine[is_wordnet], vectors, known)

        by_mass = np.argsort(-mass, kind="stable")  # A key is offered once, for the likeliest reading that has it.
        once = by_mass[np.unique((word * (width + 1) + self.offers.label[offer])[by_mass], return_index=True)[1]]
        apart, added = once[sense[once] == APART], once[sense[once] != APART]

        assert model.word_odds is not None
        odds, owner = model.word_odds.astype(np.float64), owners(model.offsets)
        no_word = -np.logaddexp(0, odds)
        no_word[word[apart]] = np.logaddexp(no_word[word[apart]], mass[apart])
        pairs = np.concatenate([owner * width + model.senses, word[added] * width + sense[added]])
        pairs, pair = np.unique(pairs, return_inverse=True)
        total = np.full(len(pairs), -np.inf)
        np.logaddexp.at(total, pair, np.concatenate([model.evidence - np.logaddexp(0, -odds)[owner], mass[added]]))
        owner, senses = np.divmod(pairs, width)
        offsets = offsets_of(np.bincount(owner))
        of_word = np.logaddexp.reduceat(total, offsets[:-1])
        evidence = np.maximum(total - of_word[owner], -_RULE)
        return Candidates(
            offsets, senses, evidence.astype(np.float32), word_odds=(of_word - no_word).astype(np.float32)
        )

    def pick_words(self, words: Words, weighed: Candidates) -> tuple[Words, Candidates]:
        """Where the rules or the user chose the words, the taught ones may still come or go."""
        assert weighed.word_odds is not None
        picked = pick_words(words, ev.logistic(weighed.word_odds))
        words, weighed = words.take(picked), weighed.take(picked)
        if not len(words):
            return words, weighed
        # The examples, and no longer the tagger, vouch for a taught word.
        shortfall = 1 - np.add.reduceat(words.reading_chance, words.readings.offsets[:-1])
        chance = words.reading_chance.copy()
        chance[words.readings.offsets[:-1]] += shortfall * self.among(words, 0, len(words))
        return replace(words, reading_chance=chance), weighed

    def without_none(self, words: Words, weighed: Candidates) -> tuple[Words, Candidates]:
        """A word that likely has no sense goes only now, so that it has kept its tokens from any other."""
        is_none = self.is_none[weighed.senses]
        if not is_none.any():
            return words, weighed
        kept = np.flatnonzero(np.add.reduceat(np.exp(weighed.evidence) * is_none, weighed.offsets[:-1]) < 0.5)
        return words.take(kept), weighed.where(~is_none).take(kept)

    def _offers(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a word and an offer to one of its readings."""
        entries = words.readings.values
        offers = ranges(self.offers.offsets[entries], self.offers.offsets[entries + 1])
        return owners(offers.offsets[words.readings.offsets]), offers.values

    def _log_mass(
        self,
        words: Words,
        word: np.ndarray,
        offer: np.ndarray,
        model: Candidates,
        cosine: np.ndarray,
        vectors: np.ndarray,
        known: np.ndarray,
    ) -> np.ndarray:
        taught, row, sense = self.taught, self.offers.row[offer], self.offers.sense[offer]
        is_rule, own = taught.is_rule[row], (sense == APART) | words.lexicon.is_own(sense)
        candidates = ranges(model.offsets[word], model.offsets[word + 1])  # per offer: those of its word
        place, of_offer = candidates.values, owners(candidates.offsets)
        is_offered = model.senses[place] == sense[of_offer]
        rival = _most(cosine[place], of_offer, len(offer), ~is_offered, 0)
        likeness = np.einsum("ij,ij->i", unit(vectors[word]), taught.centre[row])
        rows = np.unique(word * len(taught.examples) + row) // len(taught.examples)
        case, cases = case_bits(words)[word], taught.cases[row]
        contexts = context_keys(words)[word] + row.astype(np.uint64)
        excused = np.clip(rival, _USUAL_RIVAL_OF_OWN, np.maximum(taught.rival[row], _USUAL_RIVAL_OF_OWN))
        features = {
            "wordnet": ~own,
            "own": own,
            "likeness": likeness - _USUAL_LIKENESS,
            "behind": _most(likeness, word, len(words), ~is_rule, -1)[word] - likeness,
            "rival": (np.maximum(rival, _LEAST_RIVAL) - _USUAL_RIVAL) * ~own,
            "rival_of_own": (np.maximum(rival, _LEAST_RIVAL) - excused) * own,
            "evidence": _most(model.evidence[place], of_offer, len(offer), is_offered, _LEAST_EVIDENCE) * ~own,
            "known": known[row],
            "several": np.bincount(rows)[word] > 1,
            "few": 1 / taught.examples[row] - 1 / _USUAL_EXAMPLES,
            "capital": case & cases == CAPITAL,
            "other_case": (case != 0) & (cases != 0) & (case & cases == 0),
            "repeated": self.seen.contexts.take(np.searchsorted(self.seen.contexts, contexts), mode="clip") == contexts,
        }
        mass = ev.mix(_WEIGHTS, features) + taught.bias[row]

        # A rule holds for its own spelling, and for any other that the model reads as its lemma: saw may be no see.
        entry = words.lexicon.sense_entry[model.senses[place]]
        in_lemma = (entry >= taught.lemma[row, 0][of_offer]) & (entry < taught.lemma[row, 1][of_offer])
        elsewhere = np.bincount(of_offer, np.exp(model.evidence[place]) * ~in_lemma, len(offer))
        spelled = spelling_keys(words)[word] == taught.spelling[row]
        rank = 1 + spelled + 2 * (taught.shapes[row] != ANY_SHAPE)
        fits = (taught.shapes[row] >> words.tokens.shape[words.first[word]]) & 1 != 0
        applies = fits & (~is_rule | spelled | (elsewhere < 0.5))
        return np.where(applies, np.where(is_rule, _RULE * rank, mass), -_RULE)

    def _known(self, shifts: np.ndarray | None) -> np.ndarray:
        """Per taught sense: the mean chance that its examples get it untaught, with these shifts of a corpus's."""
        weighed, row, is_taught, _ = self.seen
        assert weighed.word_odds is not None
        evidence = weighed.evidence if shifts is None else weighed.evidence + shifts[weighed.senses]
        chance = np.exp(ev.log_softmax(evidence, weighed.offsets)) * is_taught
        of_example = np.add.reduceat(chance, weighed.offsets[:-1]) * ev.logistic(weighed.word_odds)
        return np.bincount(row, of_example, len(self.taught.examples)) / self.taught.examples


def untaught(words: Words, weighed: Candidates) -> tuple[Candidates, np.ndarray]:
    """What the model alone says: WordNet's senses, of which a word may have none. Also, which candidates those are."""
    assert weighed.word_odds is not None
    is_wordnet = ~words.lexicon.is_own(weighed.senses)
    model = weighed.where(is_wordnet)
    owner = owners(model.offsets)
    total = np.full(len(words), -np.inf, np.float32)
    np.logaddexp.at(total, owner, model.evidence)
    odds = np.where(words.objections & UNPROPOSED, np.float32(-ev.CERTAIN), weighed.word_odds)
    return model._replace(evidence=model.evidence - total[owner], word_odds=odds), is_wordnet


def case_bits(words: Words) -> np.ndarray:
    shape = words.tokens.shape[words.first]
    opens = (shape == ch.TITLE) & words.tokens.opens_sentence[words.first]
    return np.select([shape == ch.LOWER, (shape < ch.HEADLINE) & ~opens], [LOWER_CASE, CAPITAL])


def spelling_keys(words: Words) -> np.ndarray:
    """Tells the forms of one lemma apart, whichever end takes the ending."""
    return words.tokens.key[words.first] * np.uint64(JOIN) + words.tokens.key[words.last]


def context_keys(words: Words) -> np.ndarray:
    """A hash of each word's case, and of the tokens near it in its sentence."""
    tokens, keys = words.tokens, case_bits(words).astype(np.uint64)
    sentence = np.searchsorted(tokens.sentence_offsets, words.first, side="right")
    opening, limit = tokens.sentence_offsets[sentence - 1], tokens.sentence_offsets[sentence]
    for step in range(-_REACH, _REACH + 1):
        at = words.first + step
        keys = (keys + tokens.key.take(at, mode="clip") * ((at >= opening) & (at < limit))) * np.uint64(JOIN)
    return keys


def _most(values: np.ndarray, group: np.ndarray, groups: int, where: np.ndarray, least: float) -> np.ndarray:
    most = np.full(groups, least, np.float32)
    np.maximum.at(most, group[where], values[where])
    return most
