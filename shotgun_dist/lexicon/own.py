"""WordNet with the user's own senses after its rows, so that what a model knows by row number still holds."""

from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from shotgun_dist.lexicon.wordnet import Lexicon
from shotgun_dist.ragged import Ragged, offsets_of, owners


class OwnSense(NamedTuple):
    lemma: str
    pos: int
    key: str  # my:cloud_computing. Several lemmas may share one.


class ExtendedLexicon(Lexicon):
    """Own senses have entries of their own, even where WordNet has the lemma, and each has a synset to itself.

    Such a synset has a null id, name and supersense, and no relations or gloss.
    """

    def __init__(self, wordnet: Lexicon, own: tuple[OwnSense, ...]) -> None:
        """`own` is sorted."""
        vars(self).update(vars(wordnet))
        self.wordnet, self.own = wordnet, own
        self.digest, self.content_digest = wordnet.digest, wordnet.content_digest
        count, rows = len(own), np.arange(len(own))
        sizes = {word: len(list(senses)) for word, senses in groupby(own, lambda sense: (sense.lemma, sense.pos))}
        offsets = offsets_of(list(sizes.values()))
        self._own_entries = {word: entry for entry, word in enumerate(sizes, len(wordnet.lemmas))}

        self.lemmas = _longer(wordnet.lemmas, [lemma for lemma, _ in sizes])
        self.entry_pos = _longer(wordnet.entry_pos, [pos for _, pos in sizes])
        self.entry_senses = _longer(wordnet.entry_senses, self.wordnet_senses + offsets[1:])

        self.sense_keys = _longer(wordnet.sense_keys, [sense.key for sense in own])
        self.sense_entry = _longer(wordnet.sense_entry, len(wordnet.lemmas) + owners(offsets))
        self.sense_synset = _longer(wordnet.sense_synset, len(wordnet.synset_ids) + rows)
        self.sense_count = _longer(wordnet.sense_count, [0] * count)
        self.sense_capitalised = _longer(wordnet.sense_capitalised, [False] * count)
        self.sense_fits_name = _longer(wordnet.sense_fits_name, [True] * count)

        self.synset_ids = _longer(wordnet.synset_ids, [None] * count)
        self.synset_names = _longer(wordnet.synset_names, [None] * count)
        self.supersenses = _longer(wordnet.supersenses, [None])
        self.synset_supersense = _longer(wordnet.synset_supersense, [len(wordnet.supersenses)] * count)
        self.synset_pos = _longer(wordnet.synset_pos, [sense.pos for sense in own])
        starts, members = wordnet.synset_senses
        self.synset_senses = Ragged(
            _longer(starts, starts[-1] + 1 + rows), _longer(members, self.wordnet_senses + rows)
        )
        self.related = {name: _with_empty_rows(targets, count) for name, targets in wordnet.related.items()}
        self.synset_lemma_words = _with_empty_rows(wordnet.synset_lemma_words, count)
        self.synset_gloss_words = _with_empty_rows(wordnet.synset_gloss_words, count)

    def __reduce__(self) -> tuple[Any, ...]:
        return extend, (self.wordnet, self.own)

    def find_entry(self, lemma: str, pos: int) -> int:
        """WordNet's entry, if it has one."""
        entry = self.wordnet.find_entry(lemma, pos)
        return entry if entry >= 0 else self._own_entries.get((lemma.lower().replace(" ", "_"), pos), -1)


@lru_cache(maxsize=4)
def extend(wordnet: Lexicon, own: tuple[OwnSense, ...]) -> Lexicon:
    """The lexicon with these senses, which are sorted and take the next rows in order."""
    return ExtendedLexicon(wordnet, own) if own else wordnet


def _longer(column: Any, values: Any) -> Any:
    if isinstance(column, pa.Array):
        return pa.concat_arrays([column, pa.array(values, column.type)])
    return np.concatenate([column, np.asarray(values, column.dtype)])


def _with_empty_rows(rows: Ragged, count: int) -> Ragged:
    return Ragged(np.pad(rows.offsets, (0, count), "edge"), rows.values)
