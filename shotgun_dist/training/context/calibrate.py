"""Learns the mixing weights on development data, read as running text just as a user's would be."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.methods.context import SEARCH, Mix
from shotgun_dist.ragged import Ragged, owners
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.shotgun import Problem, choose, search_windows
from shotgun_dist.text.reader import load_reader
from shotgun_dist.text.tagged import align
from shotgun_dist.training.context.lessons import counts_elsewhere, is_among
from shotgun_dist.training.corpora import senses_of

_RELATEDNESS = (0.05, 0.1, 0.2, 0.4, 0.8)
_SHRINKAGE = 0.1  # keeps a weight finite when a small set never contradicts it
_FOREIGN_WEIGHT = 3.0  # of a word from outside the training corpus, which is more like what users have


def calibrate(folder: Path, size: str, held_out: Sequence[GoldDocument], development: Sequence[GoldDocument]) -> Mix:
    table, documents = SenseTable.load(folder), [*held_out, *development]
    tokens, first, stop = align([document.sentences for document in documents])
    words = load_reader().read(tokens)
    gold = Ragged.from_lists([senses_of(word) for document in documents for word in document.words])
    document = owners(words.doc_offsets)

    # Each word is judged by the first annotated word that it overlaps, as `evaluate --raw` does.
    annotated = np.flatnonzero(gold.lengths)
    partner = annotated[np.searchsorted(stop[annotated][:-1], words.first, side="right")]
    judged = (first[partner] < words.stop) & (stop[partner] > words.first)
    weight = judged * np.where(document < len(held_out), 1, _FOREIGN_WEIGHT)
    senses, readings = ev.all_senses(words, 0, len(words))
    right = is_among(senses, gold.take(partner))
    possible = np.logical_or.reduceat(right, senses.offsets[:-1])

    gold_document = np.searchsorted(tokens.doc_offsets, first[annotated], side="right") - 1
    counted = annotated[gold_document < len(held_out)]
    own = gold_document[: len(counted)], gold.values[gold.offsets[counted]]
    counts = counts_elsewhere(table.counts, document[owners(senses.offsets)], senses.values, *own)
    scores = ev.encoder_scores(words, 0, senses, WordEncoder(folder / f"{size}.onnx", Pieces(folder)), table)

    features = ev.passage_features(words, 0, senses, readings, scores, counts)
    passage = _fit(features, senses.offsets, right, weight * possible)
    evidence = ev.log_softmax(ev.mix(passage, features), senses.offsets)
    features = {"passage": evidence, **ev.document_features(words, senses, np.exp(evidence), table)}
    mix = Mix(
        passage=passage,
        document=_fit(features, senses.offsets, right, weight * possible),
        trust=_fit_logistic(ev.reading_features(words, senses), possible, weight),
        relatedness=0,
    )
    weighed = mix.weigh_document(words, Candidates(*senses, evidence), table)

    def correct(trial: Mix) -> float:
        candidates, relatedness = trial.space(weighed, table)
        problem = Problem(words.doc_offsets, candidates.offsets, candidates.evidence, relatedness)
        chosen = candidates.senses[choose(problem, SEARCH, [search_windows(problem, SEARCH)])]
        return is_among(Ragged(np.arange(len(chosen) + 1), chosen), gold.take(partner)) @ weight

    return max((mix._replace(relatedness=value) for value in _RELATEDNESS), key=correct)


def _fit(features: ev.Features, offsets: np.ndarray, right: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """The weights under which a softmax over each word's candidates makes the right ones likeliest."""
    matrix, word = np.column_stack(list(features.values())).astype(np.float64), owners(offsets)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = np.exp(ev.log_softmax(matrix @ weights, offsets))
        of_right = np.bincount(word, chances * right) + 1e-30
        slopes = weight[word] * chances * (1 - right / of_right[word])
        return -weight @ np.log(of_right) + _SHRINKAGE * weights @ weights / 2, slopes @ matrix + _SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(features)), jac=True, method="L-BFGS-B").x
    return dict(zip(features, best.round(4).tolist(), strict=True))


def _fit_logistic(features: ev.Features, outcome: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """A choice between yes, which has the features, and no."""
    paired = {name: np.column_stack([values, np.zeros(len(values))]).ravel() for name, values in features.items()}
    return _fit(paired, np.arange(len(outcome) + 1) * 2, np.column_stack([outcome, ~outcome]).ravel(), weight)
