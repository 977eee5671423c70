"""ShotgunWSD 1.0 and 2.0 (Butnaru and Ionescu 2019): no evidence, only relatedness between senses."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.methods.base import SEARCH_OPTIONS, Method
from shotgun_dist.ragged import owners
from shotgun_dist.scoring.bags import SenseBags, sense_vectors
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.lesk import LeskRelatedness
from shotgun_dist.scoring.pieces import quantize_rows
from shotgun_dist.scoring.pruning import Pruner
from shotgun_dist.scoring.relatedness import QuantizedRelatedness, VectorRelatedness
from shotgun_dist.scoring.word_vectors import GlossVectors, LazyTable
from shotgun_dist.settings import Settings
from shotgun_dist.shotgun import Relatedness, Search
from shotgun_dist.text import Words

# Section IV-B. The keep rule and one sense per document are those of the authors' program.
VERSION_2 = Search(window=6, configurations=20, votes=15, keep_rule="records", one_sense_per_document=True)
VERSION_1 = replace(VERSION_2, window=8, distance_weighted=False)
CLUSTERS = 250
DROP_SHARE = 0.25


class _PaperMethod(Method):
    section_chars = 3_000_000  # The papers define their methods on a whole document, and this holds a long novel.
    default_search = VERSION_1

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        self.search = self.searching(self.default_search)
        self._bags = SenseBags(lexicon)

    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        offsets, senses = words.senses(start, stop)
        return Candidates(offsets, senses, np.zeros(len(senses), np.float32))


class Shotgun1Lesk(_PaperMethod):
    options = SEARCH_OPTIONS
    words_per_second = 40_000

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness]:
        return candidates, LeskRelatedness(self._bags, candidates.senses)


class Shotgun1Embeddings(_PaperMethod):
    options = (*SEARCH_OPTIONS, "vectors")
    words_per_second = 40_000

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        self._vectors = vectors = GlossVectors(lexicon, settings.vectors)
        self._medians = LazyTable(
            len(lexicon.synset_ids),
            vectors.table.vectors.shape[1],
            lambda synsets: sense_vectors(self._bags.take(synsets), vectors.known, vectors),
        )

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness]:
        synsets, rows = np.unique(self.lexicon.sense_synset[candidates.senses], return_inverse=True)
        return candidates, VectorRelatedness(self._medians.take(synsets), rows, senses=candidates.senses)

    def describe(self) -> dict[str, Any]:
        return self._vectors.describe()


class Shotgun2(_PaperMethod):
    options = (*SEARCH_OPTIONS, "vectors", "clusters", "drop_share")
    default_search = VERSION_2
    words_per_second = 10_000

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        self._clusters = CLUSTERS if settings.clusters is None else settings.clusters
        self._drop_share = DROP_SHARE if settings.drop_share is None else settings.drop_share
        self._vectors = GlossVectors(lexicon, settings.vectors)
        self._pruner = Pruner(self._vectors, self._clusters, self._drop_share)

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness]:
        """Each document has its own vector for each of its synsets. Its own lemmas are in their senses' bags."""
        documents = owners(candidates.offsets[words.doc_offsets])
        # A key has a document in its high half, and a synset in its low half.
        keys, rows = np.unique(documents << 32 | self.lexicon.sense_synset[candidates.senses], return_inverse=True)
        synsets, bag_rows = np.unique(keys & 0xFFFFFFFF, return_inverse=True)
        all_bags = self._bags.take(synsets)
        medians = np.empty((len(keys), self._vectors.table.vectors.shape[1]), np.int8)
        scales = np.empty(len(keys), np.float32)
        for first, stop in pairwise(np.flatnonzero(np.diff(keys >> 32, prepend=-1, append=-1))):
            bags = all_bags.take(bag_rows[first:stop])
            packed = quantize_rows(sense_vectors(bags, self._pruner.survivors(bags.values), self._vectors))
            medians[first:stop], scales[first:stop] = packed["vector"], packed["scale"]
        return candidates, QuantizedRelatedness(medians, scales, rows, candidates.senses)

    def describe(self) -> dict[str, Any]:
        return self._vectors.describe() | {"clusters": self._clusters, "drop_share": self._drop_share}
