"""A model made by `train ims`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import CARD, read_card
from shotgun_dist.methods.base import Method
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.ims.classifiers import Classifiers, best_senses, first_senses
from shotgun_dist.scoring.ims.context import CONTEXTS, load_context
from shotgun_dist.scoring.ims.features import SEMANTIC, Contexts, extract
from shotgun_dist.settings import Settings
from shotgun_dist.stored import load_columns, require_version
from shotgun_dist.text import Words

FORMAT_VERSION = 2
_PLAIN_SUM = 1  # the format whose word vectors have no weights
MAX_LAYERS = 10
_BLOCK_WORDS = 4096
_WORDS_PER_SECOND = {"none": 100_000, "embeddings": 60_000, "encoder": 6_000}


class Ims(Method):
    """Each layer weighs the senses anew, with semantic features from the senses that the one before chose."""

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        folder = Path(settings.model or "")
        self._card = read_card(folder, lexicon)
        _check_card(self._card, folder / CARD)
        self._embed = load_context(self._card["context"], folder, self._card["format_version"] == _PLAIN_SUM)
        self.words_per_second = _WORDS_PER_SECOND[self._card["context"]]
        self._domains = None
        if "dom" in self._card["semantic"]:
            self._domains = Ragged.from_arrow(load_columns(folder / "domains.arrow")["domains"])
        self._layers = [
            Classifiers.load(folder, 1 if self._card["repeat"] else layer)
            for layer in range(1, self._card["layers"] + 1)
        ]

    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        starts = range(start, stop, _BLOCK_WORDS)
        return Candidates.concatenate([self._weigh_block(words, at, min(at + _BLOCK_WORDS, stop)) for at in starts])

    def _weigh_block(self, words: Words, start: int, stop: int) -> Candidates:
        guessed, *spans = reversed(list(self._spans(words, start, stop)))
        senses = first_senses(words.senses(*guessed))
        base, context = spans[0][0], self._embed(Contexts.of(words, *spans[0]))
        for layer, (low, high) in zip(self._layers, spans, strict=True):
            features = extract(Contexts.of(words, low, high), senses, self._card["semantic"], self._domains)
            candidates = layer.weigh(self.lexicon, words.senses(low, high), features, context[low - base : high - base])
            senses = best_senses(candidates)
        return candidates

    def _spans(self, words: Words, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """From the last layer back: each earlier one, and at last the first-sense guess, covers the next's contexts."""
        for _ in range(len(self._layers) + 1):
            yield start, stop
            lows, highs = Contexts.of(words, start, stop).neighbour_bounds()
            start, stop = lows[0], highs[-1]

    def describe(self) -> dict[str, Any]:
        return self._card


def _check_card(card: dict[str, Any], path: Path) -> None:
    if card.get("format_version") != _PLAIN_SUM:
        require_version(path, card.get("format_version"), FORMAT_VERSION)
    semantic, layers = card.get("semantic"), card.get("layers")
    valid = {
        "context": card.get("context") in CONTEXTS,
        "semantic": isinstance(semantic, list) and all(name in SEMANTIC for name in semantic),
        "layers": isinstance(layers, int) and 1 <= layers <= MAX_LAYERS,
        "repeat": isinstance(card.get("repeat"), bool),
    }
    for name, is_valid in valid.items():
        if not is_valid:
            raise ShotgunError(f"{path} has {card.get(name)!r} for {name}. Copy or train the model again.")
