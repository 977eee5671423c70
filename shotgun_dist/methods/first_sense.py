"""The baseline: WordNet's first sense."""

import numpy as np

from shotgun_dist.methods.base import Method
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.text import Words


class FirstSense(Method):
    words_per_second = 200_000

    def weigh(self, words: Words, start: int, stop: int) -> Candidates:
        offsets, senses = words.senses(start, stop)
        return Candidates(np.arange(len(offsets)), senses[offsets[:-1]], np.zeros(stop - start, np.float32))
