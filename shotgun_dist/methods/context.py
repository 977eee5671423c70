"""`context` and `fast`: an encoder's evidence, the document's, and exact Shotgun over trained sense vectors."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from shotgun_dist.errors import UsageError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import CARD, read_card
from shotgun_dist.methods.base import SEARCH_OPTIONS, Method
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.evidence import all_senses, log_softmax
from shotgun_dist.scoring.frequencies import Frequencies
from shotgun_dist.scoring.judging import Known, Scores
from shotgun_dist.scoring.mixing import Mix, keep_hopeful
from shotgun_dist.scoring.model import FORMAT_VERSION, ONE_EXIT, ContextModel
from shotgun_dist.scoring.taught import TaughtSenses
from shotgun_dist.settings import SIZES, Settings
from shotgun_dist.shotgun import Relatedness, Search
from shotgun_dist.stored import PACKAGED, digest_of, require_version
from shotgun_dist.text import Words
from shotgun_dist.text.words import UNPROPOSED

BUILT_IN = PACKAGED / "context"
SEARCH = Search(window=4, configurations=4, votes=3, keep_rule="best")
_WORDS_PER_SECOND = {"context": 19_000, "fast": 40_000}
_BLOCK_WORDS = 40_000  # encoded at once


def read_context_card(folder: Path, lexicon: Lexicon) -> dict[str, Any]:
    card = read_card(folder, lexicon)
    if card.get("format_version") != ONE_EXIT:
        require_version(folder, card.get("format_version"), FORMAT_VERSION)
    return card


class Block(NamedTuple):
    """What the model says of every sense of a run of words."""

    start: int
    is_taught: np.ndarray  # per word
    weighed: Candidates
    scores: Scores | None  # if any word was taught


class Context(Method):
    options = (*SEARCH_OPTIONS, "top_k", "size", "frequencies", "examples")

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        super().__init__(settings, lexicon)
        if settings.size and not settings.model:
            raise UsageError(f"--size applies only to --model. Use --method {settings.size}.")
        self._folder = Path(settings.model) if settings.model else BUILT_IN
        self._size = (settings.size or SIZES[0]) if settings.model else settings.name
        card = read_context_card(self._folder, lexicon)
        self.model = ContextModel(self._folder, self._size, lexicon, card["format_version"])
        self.mix = Mix(**card["sizes"][self._size])
        self.prior = self.mix.prior(self.model.table, lexicon)
        self.shifts: np.ndarray | None = None  # Per sense: what a corpus's own frequencies add to its evidence.
        self.taught: TaughtSenses | None = None  # `teaching.learning.teach` sets it, if there are examples.
        self.chooses_words = bool(self.mix.word)
        self.search = self.searching(SEARCH)
        self.words_per_second = _WORDS_PER_SECOND[self._size]

    def with_frequencies(self, frequencies: Frequencies) -> Self:
        method = copy(self)
        method.shifts = frequencies.per_sense(len(self.prior))
        method.mix = replace(self.mix, sharpness=self.mix.sharpness * frequencies.sharpness)
        return method

    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        return self.finish(words, self.encode(words, start, stop))

    def encode(self, words: Words, start: int, stop: int) -> Iterator[Block]:
        """The part of `weigh` that takes time. Frequencies and examples play no part, so that it can be done first."""
        for first, end in _blocks(words, start, stop):
            is_taught = self.taught.among(words, first, end) if self.taught else np.zeros(end - first, np.bool_)
            yield self.encode_block(words, first, is_taught)

    def encode_block(self, words: Words, start: int, is_taught: np.ndarray) -> Block:
        senses, known = self._known(words, start, start + len(is_taught))
        scores = self.model.score(words, start, senses, known, self.mix.doubt, is_taught)
        weighed = self.mix.weigh_all(words, start, senses, known, scores)
        return Block(start, is_taught, weighed, scores if is_taught.any() else None)

    def finish(self, words: Words, blocks: Iterable[Block]) -> Candidates:
        """The rest of `weigh`."""
        parts = []
        for start, is_taught, weighed, scores in blocks:
            weighed = self._shifted(weighed)
            if self.taught and scores:
                weighed = self.taught.revise(words, start, is_taught, weighed, scores, self.shifts)
            parts.append(keep_hopeful(words, weighed, self.settings.top_k or 0))
        return Candidates.concatenate(parts or [Candidates.empty()])

    def untaught(self, words: Words, blocks: Sequence[Block]) -> tuple[Words, Candidates]:
        """The words that would get a row without the examples, and their hopeful senses."""
        weighed = Candidates.concatenate([block.weighed for block in blocks])
        if outputs := [block.scores.outputs for block in blocks if block.scores and block.scores.outputs is not None]:
            is_taught = np.concatenate([block.is_taught for block in blocks])
            proposed = words.objections & UNPROPOSED == 0
            words, weighed = words if words.untaught is None else words.untaught, weighed.take(np.flatnonzero(proposed))
            if len(rows := np.flatnonzero(is_taught[proposed])):
                senses, known = self._known(taught := words.take(rows), 0, len(rows))
                own = np.concatenate(outputs, axis=1)[:, proposed[is_taught]]
                scores = self.model.score_again(senses, known, self.mix.doubt, own)
                weighed = weighed.with_rows(rows, self.mix.weigh_all(taught, 0, senses, known, scores))
        weighed = keep_hopeful(words, weighed, 0)
        return self.mix.choose_words(words, weighed) if words.overlapping and len(words) else (words, weighed)

    def _known(self, words: Words, start: int, stop: int) -> tuple[Ragged, Known]:
        senses, readings = all_senses(words, start, stop)
        return senses, self.mix.known(words, start, senses, readings, self.prior[senses.values])

    def _shifted(self, weighed: Candidates) -> Candidates:
        if self.shifts is None:
            return weighed
        return weighed._replace(evidence=log_softmax(weighed.evidence + self.shifts[weighed.senses], weighed.offsets))

    def choose_words(self, words: Words, candidates: Candidates) -> tuple[Words, Candidates]:
        if words.overlapping:
            words, candidates = self.mix.choose_words(words, candidates)
        elif self.taught:
            words, candidates = self.taught.pick_words(words, candidates)
        return self.taught.without_none(words, candidates) if self.taught else (words, candidates)

    def relate(self, words: Words, candidates: Candidates) -> tuple[Candidates, Relatedness]:
        table = self.model.table
        return self.mix.space(words, self.mix.weigh_document(words, candidates, table), table)

    def senses_of(self, entries: np.ndarray) -> list[int]:
        senses = super().senses_of(entries)
        return self.taught.with_offered(senses, entries) if self.taught else senses

    def describe(self) -> dict[str, Any]:
        examples = {"examples": self.taught.digest} if self.taught else {}
        return {"size": self._size, "model": digest_of([self._folder / CARD, *self.model.files])} | examples


def _blocks(words: Words, start: int, stop: int) -> list[tuple[int, int]]:
    """A proposed split verb is judged against the proposal after it, so any cut between the two moves on by one."""
    cuts = [*range(start, stop, _BLOCK_WORDS), stop]
    if words.overlapping:
        cuts = [cut + len(words.split_pairs(cut - 1, cut + 1)) if cut else cut for cut in cuts]
    return [(first, end) for first, end in pairwise(cuts) if first < end]
