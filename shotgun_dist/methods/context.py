"""`context` and `fast`: an encoder's evidence, the document's, and exact Shotgun over trained sense vectors."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shotgun_dist.errors import UsageError
from shotgun_dist.lexicon import Lexicon, load_lexicon
from shotgun_dist.methods.base import SEARCH_OPTIONS, Method
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring import evidence as ev
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.relatedness import VectorRelatedness
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.settings import SIZES, Settings
from shotgun_dist.shotgun import Relatedness, Search
from shotgun_dist.stored import PACKAGED, digest_of, require_version
from shotgun_dist.text import Words

FORMAT_VERSION = 1
SEARCH = Search(window=4, configurations=4, votes=3, keep_rule="best")
_WORDS_PER_SECOND = {"context": 11_000, "fast": 30_000}
_BLOCK_WORDS = 30_000  # encoded at once
_MARGIN = 1.0  # nats; a sense further than this behind its word's best skips the search


class Mix(NamedTuple):
    """The weights that are learned on development data."""

    passage: dict[str, float]
    document: dict[str, float]
    trust: dict[str, float]
    relatedness: float

    def weigh_document(self, words: Words, candidates: Candidates, table: SenseTable) -> Candidates:
        """Add the document's evidence, and the chance that each candidate is right."""
        senses, passage = Ragged(candidates.offsets, candidates.senses), candidates.evidence
        features = {"passage": passage, **ev.document_features(words, senses, np.exp(passage), table)}
        evidence = ev.log_softmax(ev.mix(self.document, features), senses.offsets)
        trust = 1 / (1 + np.exp(-ev.mix(self.trust, ev.reading_features(words, senses))))
        return Candidates(*senses, evidence, np.exp(evidence) * np.repeat(trust, senses.lengths))

    def space(self, weighed: Candidates, table: SenseTable) -> tuple[Candidates, Relatedness]:
        assert weighed.probability is not None
        kept = weighed.evidence >= np.repeat(weighed.evidence[weighed.best()] - _MARGIN, np.diff(weighed.offsets))
        offsets, senses = Ragged(weighed.offsets, weighed.senses).where(kept)
        synsets, rows = np.unique(load_lexicon().sense_synset[senses], return_inverse=True)
        vectors = table.vectors[synsets] * table.unit[synsets, None]
        candidates = Candidates(offsets, senses, weighed.evidence[kept], weighed.probability[kept], weighed)
        return candidates, VectorRelatedness(vectors, rows, self.relatedness, senses)


class Context(Method):
    options = (*SEARCH_OPTIONS, "top_k", "size")

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        if settings.size and not settings.model:
            raise UsageError(f"--size applies only to --model. Use --method {settings.size}.")
        self._folder = Path(settings.model) if settings.model else PACKAGED / "context"
        self._size = (settings.size or SIZES[0]) if settings.model else settings.name
        card = json.loads((self._folder / "model.json").read_bytes())
        require_version(self._folder, card.get("format_version"), FORMAT_VERSION)
        self.mix = Mix(**card["sizes"][self._size])
        self.table = SenseTable.load(self._folder)
        self._encoder = WordEncoder(self._folder / f"{self._size}.onnx", Pieces(self._folder))
        self.search = self.searching(SEARCH)
        self.words_per_second = _WORDS_PER_SECOND[self._size]

    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        blocks = range(start, stop, _BLOCK_WORDS)
        return Candidates.concatenate([self._weigh(words, first, min(first + _BLOCK_WORDS, stop)) for first in blocks])

    def _weigh(self, words: Words, start: int, stop: int) -> Candidates:
        senses, readings = ev.all_senses(words, start, stop)
        scores = ev.encoder_scores(words, start, senses, self._encoder, self.table)
        features = ev.passage_features(words, start, senses, readings, scores, self.table.counts[senses.values])
        return Candidates(*senses, ev.log_softmax(ev.mix(self.mix.passage, features), senses.offsets))

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness]:
        return self.mix.space(self.mix.weigh_document(words, candidates, self.table), self.table)

    def describe(self) -> dict[str, Any]:
        files = ("model.json", f"{self._size}.onnx", "pieces.arrow", "synsets.arrow", "counts.arrow")
        return {"size": self._size, "model": digest_of(self._folder / name for name in files)}
