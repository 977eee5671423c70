"""Every spelling of every entry, looked up by key: single words, multiwords, and the beginnings of multiwords."""

from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from shotgun_dist.ragged import offsets_of
from shotgun_dist.stored import load_columns

JOIN = 0xD6E8FEB86659FD93  # The key of a multiword is `key * JOIN + key of the next word`; hyphens are left out.

# Flags of a form.
BEGINS = 1  # a multiword
FUNCTION = 2  # never a content word; of several words, a complex preposition or conjunction
AFFIX = 4  # not a word before a hyphen: anti-, non-
PARTICLE = 8  # may follow the object of a phrasal verb
PREPOSITION = 16
BE, HAVE, DO, GOING = 32, 64, 128, 256  # DO is also a modal that can be a noun
THE, NOT, QUESTION = 512, 1024, 2048
FLOATS = 4096  # may stand between an auxiliary and its verb: have all gone
ALIEN = 8192  # far commoner in another language
GRAMMAR = FUNCTION | BE | HAVE | DO | NOT

# Flags of a reading.
NAMES = 1  # has a sense that a name can have
ONLY_NAMES = 2
OFFICE = 4  # a body or a post, often capitalised though no name: the Government
HYPHENATED = 8
MISCASED = 16  # shifted by a shape: it is an abbreviation or symbol that is not written so (Ed is not ED)


def joined(keys: Iterable[int]) -> int:
    """The key of a run of words."""
    return reduce(lambda key, following: (key * JOIN + following) % 2**64, keys, 0)


class Forms(NamedTuple):
    """Sorted by key. Row 0 has key 0 and no readings, and stands for any unknown spelling."""

    key: np.ndarray
    flags: np.ndarray
    profile: np.ndarray  # what the tagger knows of it: its parts of speech and how common each is
    offsets: np.ndarray  # of its readings
    entry: np.ndarray  # per reading, as are the rest
    inflection: np.ndarray  # a row of `tags.INFLECTIONS`
    traits: np.ndarray
    weight: np.ndarray  # a single word: how common the reading is; a multiword: the chance that its words are one

    @classmethod
    def load(cls, folder: Path) -> Self:
        forms, readings = load_columns(folder / "forms.arrow"), load_columns(folder / "readings.arrow")
        return cls(forms["key"], forms["flags"], forms["profile"], offsets_of(forms["readings"]), **readings)

    def find(self, keys: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(keys, return_inverse=True)
        rows = np.searchsorted(self.key[:-1], distinct)
        return np.where(self.key[rows] == distinct, rows, 0)[which]

    def readings_of(self, key: int) -> np.ndarray:
        form = self._find_one(key)
        return np.arange(self.offsets[form], self.offsets[form + 1])

    def flags_of(self, key: int) -> int:
        return int(self.flags[self._find_one(key)])

    def knows(self, key: int) -> bool:
        """Whether the spelling is a word of English."""
        return bool(len(self.readings_of(key)) or self.flags_of(key) & GRAMMAR)

    def _find_one(self, key: int) -> int:
        row = int(self.key[:-1].searchsorted(np.uint64(key)))
        return row if int(self.key[row]) == key else 0
