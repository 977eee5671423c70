"""Learns the mixing weights on held-out and development data, read as running text just as a user's would be."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.methods.context import SEARCH
from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.judging import Known, Scores
from shotgun_dist.scoring.mixing import Mix
from shotgun_dist.scoring.model import ContextModel
from shotgun_dist.shotgun import Problem, choose, search_windows
from shotgun_dist.text import Reader, Words
from shotgun_dist.text.words import SINGLE, SPLIT
from shotgun_dist.training.annotation import count_annotated
from shotgun_dist.training.context.confidence import Judged, cross_validate, fit_confidence
from shotgun_dist.training.context.fitting import fit_choice, fit_logistic
from shotgun_dist.training.context.labels import Labels, is_among
from shotgun_dist.training.context.spot_checks import SpotChecks

log = logging.getLogger(__name__)
_RELATEDNESS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.2, 2.0)
_START = Mix(
    passage={"encoder": 12, "prior": 0.6, "class": 0.7},
    document={"passage": 1},
    trust={"bias": 3},
    relatedness=0,
    word={"encoder": 1},
    capital={"passage": 1},
)
_WEIGHTS = {"corpus": 0.5, "masc": 1.5, "written": 1.0, "passages": 1.0}  # of a word
_FOREIGN_WEIGHT = 3.0  # of one from any other set, since it is more like what users have
_NO_GUIDE_TO_JOINING = ("masc", "written", "passages")  # The first joins no words, and the others nearly all.
_SPOT_WEIGHT = 10.0  # of a spot check, in the confidence alone. They are a fair sample, but leniently judged.
_NAME_WEIGHT = 2.5  # of a name against a capitalised word, since a wrong row does more harm than a missing one
_JOIN_CAUTION = math.log(2)  # A wrong join costs two words their senses, and a wrong split one.
_DEEP_SHARES = {"context": 0.2, "fast": 0.25}  # the words that go through the deep layers, for each token


class Calibration:
    """Of one size of one model."""

    def __init__(self, model: ContextModel, reader: Reader, sets: Mapping[str, Sequence[GoldDocument]]) -> None:
        """The set named `corpus` is among what the model's old counts have counted."""
        self._model, self._labels = model, Labels.of([each for own in sets.values() for each in own], reader)
        self._reader = reader
        sizes, (words, senses, readings, *_) = [len(own) for own in sets.values()], self._labels
        set_of_document = np.repeat(np.arange(len(sets)), sizes)
        set_of_word, names = set_of_document[owners(words.doc_offsets)], np.array(list(sets))
        self._weight = np.array([_WEIGHTS.get(name, _FOREIGN_WEIGHT) for name in sets])[set_of_word]
        tells_joins = ~np.isin(names, _NO_GUIDE_TO_JOINING)[set_of_word]
        self._tells_words = ~np.isnan(self._labels.is_word) & (tells_joins | np.isin(words.kind, (SINGLE, SPLIT)))
        self._tells_senses = np.array([count_annotated(own) > 0 for own in sets.values()])[set_of_word]
        counts = self._labels.counts_elsewhere(model.table.counts, (names == "corpus")[set_of_document])
        ranks = reader.lexicon.sense_rank(senses.values)
        self._frequencies = ev.frequency_features(counts, model.table.recent[senses.values], ranks, readings)

    def fit(self, size: str, checks: SpotChecks | None = None) -> Mix:
        """Doubt is judged by the weights, and the weights by the exits that doubt chooses, so both are fitted twice."""
        mix = _START
        for _ in range(2):
            early = self._score(mix, doubt=1)
            share = min(1, _DEEP_SHARES[size] * len(self._labels.words.tokens) / len(early.doubt))
            mix = replace(mix, doubt=round(float(np.quantile(early.doubt, 1 - share)), 4))
            scores = self._score(mix, mix.doubt)
            mix = self._fit_passage(mix, scores)
        mix = replace(mix, word=mix.word | {"spaced": round(mix.word["spaced"] - _JOIN_CAUTION, 4)})
        labels = self._labels
        weighed = mix.weigh_passage(labels.words, labels.senses, self._known(mix), scores, 0)
        mix, judged = self._fit_document(self._fit_capitals(mix, weighed), weighed)
        if checks is None:
            return fit_confidence(mix, [judged], self._model.table)
        checked = self._judge(mix, checks)
        log.info("%s on the spot checks: %s", size, cross_validate(mix, judged, checked, self._model.table))
        return fit_confidence(mix, [judged, checked], self._model.table)

    def _known(self, mix: Mix) -> Known:
        words, senses, readings, *_ = self._labels
        return mix.known(words, 0, senses, readings, ev.mix(mix.passage, self._frequencies))

    def _score(self, mix: Mix, doubt: float) -> Scores:
        return self._model.score(self._labels.words, 0, self._labels.senses, self._known(mix), doubt)

    def _fit_passage(self, mix: Mix, scores: Scores) -> Mix:
        labels = self._labels
        spelling = ev.spelling_features(labels.words, 0, labels.senses, labels.readings)
        of_sense = {"encoder": scores.cosine, "class": scores.of_class, **self._frequencies, **spelling}
        of_word = {"encoder": scores.word, **ev.rule_features(labels.words, 0, len(labels.words))}
        of_word["rival"] = ev.rival_fit(labels.words, 0, labels.senses, scores.cosine)
        has_sense, is_judged = self._weight * labels.has_sense, self._weight * self._tells_words
        return replace(
            mix,
            passage=fit_choice(of_sense, labels.senses.offsets, labels.right, has_sense, _START.passage),
            word=fit_logistic(of_word, labels.is_word == 1, is_judged, _START.word),
        )

    def _fit_capitals(self, mix: Mix, weighed: Candidates) -> Mix:
        assert weighed.word_odds is not None
        chance, best = ev.logistic(weighed.word_odds), weighed.senses[weighed.best()]
        rows, features = ev.capital_features(self._labels.words, chance, best)
        features, is_word = {"passage": weighed.word_odds[rows], **features}, self._labels.is_word[rows]
        weight = self._weight[rows] * ~np.isnan(is_word) * np.where(is_word == 0, _NAME_WEIGHT, 1)
        return replace(mix, capital=fit_logistic(features, is_word == 1, weight, _START.capital))

    def _fit_document(self, mix: Mix, weighed: Candidates) -> tuple[Mix, Judged]:
        """A word is judged by the annotated word in which it begins. One that should have had no row is wrong."""
        labels, table = self._labels, self._model.table
        picked, _ = mix.pick_words(labels.words, weighed)
        words, weighed = mix.choose_words(labels.words, weighed)
        senses, answers = Ragged(weighed.offsets, weighed.senses), labels.answers.take(picked)
        right = is_among(senses, answers)
        possible = np.logical_or.reduceat(right, senses.offsets[:-1])
        judged = self._tells_senses[picked] & ((answers.lengths > 0) | (labels.is_word[picked] == 0))
        weight = self._weight[picked] * judged
        features = {"passage": weighed.evidence, **ev.document_features(words, senses, np.exp(weighed.evidence), table)}
        mix = replace(mix, document=fit_choice(features, senses.offsets, right, weight * possible, _START.document))
        weighed, rows = mix.weigh_document(words, weighed, table), np.flatnonzero(judged)
        trials = (replace(mix, relatedness=value) for value in _RELATEDNESS)
        mix = max(trials, key=lambda trial: is_among(self._search(trial, words, weighed), answers) @ weight)
        return mix, Judged(words, weighed, rows, right[weighed.best()[rows]], weight[rows])

    def _judge(self, mix: Mix, checks: SpotChecks) -> Judged:
        table, words = self._model.table, self._reader.read_texts(checks.texts, overlapping=True)
        senses, readings = ev.all_senses(words, 0, len(words))
        known = mix.known(words, 0, senses, readings, mix.prior(table, words.lexicon)[senses.values])
        weighed = mix.weigh_passage(words, senses, known, self._model.score(words, 0, senses, known, mix.doubt), 0)
        words, weighed = mix.choose_words(words, weighed)
        weighed = mix.weigh_document(words, weighed, table)
        rows, right = checks.judge(words, weighed.senses[weighed.best()])
        return Judged(words, weighed, rows, right, np.full(len(rows), _SPOT_WEIGHT))

    def _search(self, mix: Mix, words: Words, weighed: Candidates) -> Ragged:
        candidates, relatedness = mix.space(words, weighed, self._model.table)
        problem = Problem(words.doc_offsets, candidates.offsets, candidates.evidence, relatedness)
        chosen = candidates.senses[choose(problem, SEARCH, [search_windows(problem, SEARCH)])]
        return Ragged(np.arange(len(chosen) + 1), chosen)
