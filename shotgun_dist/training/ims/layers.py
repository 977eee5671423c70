"""Decides what each word type learns from, and trains the layers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from shotgun_dist.engine.parallel import Map
from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged, offsets_of, owners
from shotgun_dist.scoring.ims.classifiers import Classifiers, best_senses, first_senses
from shotgun_dist.scoring.ims.features import extract
from shotgun_dist.training.ims.material import UNKNOWN, Batch
from shotgun_dist.training.ims.svm import Instances, fit_all, join

# The SVM's C, and the scale of the context vector beside binary features, chosen on semeval2007 and held-out SemCor.
_COST_AND_SCALE = {"none": (0.1, 1.0), "embeddings": (0.015, 8.0), "encoder": (0.03, 8.0)}
_JOB_INSTANCES = 4000


@dataclass(frozen=True)
class ImsSettings:
    """The options of `train ims`, which the model's card keeps."""

    context: str = "none"
    semantic: tuple[str, ...] = ()
    augment: tuple[str, ...] = ()
    new_types: bool = False  # whether augmentation may add senses and word types that the corpus lacks
    layers: int = 1
    repeat: bool = False  # one layer applied `layers` times


def train_layers(
    lexicon: Lexicon, batches: Sequence[Batch], settings: ImsSettings, domains: Ragged | None, mapper: Map = map
) -> Iterator[Classifiers]:
    """Each layer's semantic features come from what the one before makes of the training text (section 2)."""
    annotated = [np.flatnonzero(batch.gold != UNKNOWN) for batch in batches]
    instances, senses = _assign(lexicon, batches, annotated, settings)
    context = np.concatenate([batch.context[rows] for batch, rows in zip(batches, annotated, strict=True)])
    guesses = [first_senses(batch.choices) for batch in batches]
    cost, scale = _COST_AND_SCALE[settings.context]
    fit = partial(fit_all, lexicon, cost=cost, context_scale=scale)
    for layers_left in reversed(range(1 if settings.repeat else settings.layers)):
        features = [
            extract(batch.contexts, guess, settings.semantic, domains)
            for batch, guess in zip(batches, guesses, strict=True)
        ]
        parts = [part.take(rows) for part, rows in zip(features, annotated, strict=True)]
        lengths, values = (
            np.concatenate(column) for column in zip(*((p.lengths, p.values) for p in parts), strict=True)
        )
        layer = join(list(mapper(fit, _jobs(lexicon, instances, senses, Ragged(offsets_of(lengths), values), context))))
        yield layer
        if layers_left:
            guesses = [
                best_senses(layer.weigh(lexicon, batch.choices, part, batch.context.astype(np.float32)))
                for batch, part in zip(batches, features, strict=True)
            ]


def _assign(
    lexicon: Lexicon, batches: Sequence[Batch], annotated: Sequence[np.ndarray], settings: ImsSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of an annotated word and a sense that it is an instance of, in the order of the senses."""
    nothing = [np.zeros(0, np.int64)]
    senses = np.concatenate(nothing + [batch.gold[rows] for batch, rows in zip(batches, annotated, strict=True)])
    extra = np.repeat(np.array([batch.extra for batch in batches], bool), [len(rows) for rows in annotated])
    in_corpus = np.bincount(senses[~extra], minlength=len(lexicon.sense_entry)) > 0
    instances = np.arange(len(senses))
    if "sli" in settings.augment:  # Synset-level information: an instance counts for its synonyms too.
        offsets, senses = lexicon.synset_senses.take(lexicon.sense_synset[senses])
        instances = owners(offsets)
    shown = np.bincount(senses, minlength=len(in_corpus)) > 0 if settings.new_types else in_corpus
    # That a lone sense has an example or a synonym does not make it likelier than the first sense.
    rivals = np.add.reduceat(shown, lexicon.entry_senses[:-1], dtype=np.int64)[lexicon.sense_entry] > 1
    ambiguous = lexicon.polysemy(lexicon.sense_entry) > 1
    kept = np.flatnonzero((shown & ambiguous & (rivals | in_corpus))[senses])
    if not len(kept):
        raise ShotgunError("the corpus has no ambiguous word with a WordNet 3.0 sense key. Check its key file.")
    kept = kept[np.argsort(senses[kept], kind="stable")]
    return instances[kept], senses[kept]


def _jobs(
    lexicon: Lexicon, instances: np.ndarray, senses: np.ndarray, features: Ragged, context: np.ndarray
) -> Iterator[list[Instances]]:
    job, job_start = [], 0
    for first, stop in pairwise(np.flatnonzero(np.diff(lexicon.sense_entry[senses], prepend=-1, append=-1))):
        rows = instances[first:stop]
        job.append(Instances(senses[first:stop], features.take(rows), context[rows]))
        if stop - job_start >= _JOB_INSTANCES or stop == len(senses):
            yield job
            job, job_start = [], int(stop)
