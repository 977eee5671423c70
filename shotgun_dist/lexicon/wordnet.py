"""The compiled WordNet: entries, senses, synsets, relations and gloss words, each known by its row number."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shotgun_dist.ragged import Ragged, offsets_of, ranges
from shotgun_dist.stored import PACKAGED, digest_of, load_columns

WORDNET_VERSION = "3.0"
NOUN, VERB, ADJ, ADV = range(4)
POS_NAMES = ("NOUN", "VERB", "ADJ", "ADV")

# NLTK's names. A relation between two lemmas is stored between their synsets.
RELATIONS = (
    "hypernyms",
    "hyponyms",
    "instance_hypernyms",
    "member_holonyms",
    "member_meronyms",
    "part_holonyms",
    "part_meronyms",
    "entailments",
    "causes",
    "verb_groups",
    "similar_tos",
    "also_sees",
    "attributes",
    "topic_domains",
    "antonyms",
    "pertainyms",
    "derivationally_related_forms",
)
_PACKAGED_FOLDER = PACKAGED / "lexicon"
_TABLES = ("entries", "senses", "synsets", "words", "supersenses")


class Lexicon:
    """An *entry* is a lower-case lemma with a part of speech; entries are sorted by the two.

    The senses of an entry are consecutive and in WordNet's order, so `entry_senses[entry]` is its first sense.
    Synsets are in the order of the interlingual index. *Gloss words* are the lower-case words, other than stop
    words, of all lemmas, definitions and examples.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._files = [folder / f"{name}.arrow" for name in _TABLES]
        entries, senses, synsets, words, supersenses = map(load_columns, self._files)

        # One value per entry.
        self.lemmas: pa.StringArray = entries["lemma"]  # interest_rate
        self.entry_pos: np.ndarray = entries["pos"]  # NOUN, VERB, ADJ or ADV
        self.entry_senses: np.ndarray = offsets_of(entries["senses"])  # its first sense; then the total

        # One value per sense.
        self.sense_keys: pa.StringArray = senses["key"]  # bank%1:14:00::
        self.sense_entry: np.ndarray = senses["entry"]
        self.sense_synset: np.ndarray = senses["synset"]
        self.sense_count: np.ndarray = senses["count"]  # WordNet's tag count
        self.sense_capitalised: np.ndarray = senses["capitalised"].view(bool)  # as Turkey, the country

        # One value or row per synset.
        self.synset_ids: pa.StringArray = synsets["id"]  # 08420278-n
        self.synset_names: pa.StringArray = synsets["name"]  # depository_financial_institution.n.01
        self.synset_supersense: np.ndarray = synsets["supersense"]  # a row of `supersenses`
        self.synset_senses = Ragged.from_arrow(synsets["senses"])
        self.related = {name: Ragged.from_arrow(synsets[name]) for name in RELATIONS}  # synsets
        self.synset_lemma_words = Ragged.from_arrow(synsets["lemma_words"])  # gloss words
        self.synset_gloss_words = Ragged.from_arrow(synsets["gloss_words"])  # definition, then examples, in order

        self.supersenses: pa.StringArray = supersenses["name"]  # noun.group

        # Any rows after these are the user's own: see `own.ExtendedLexicon`.
        self.wordnet_entries, self.wordnet_senses = len(self.lemmas), len(self.sense_keys)

        # One value per gloss word.
        self.gloss_words: pa.StringArray = words["word"]
        self.gloss_word_stem: np.ndarray = words["stem"]  # equal for words with one Porter stem

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles without its arrays. Each machine has the packaged one in a place of its own."""
        return (load_lexicon, ()) if self.folder == _PACKAGED_FOLDER else (Lexicon, (self.folder,))

    @cached_property
    def digest(self) -> str:
        """Names the senses and synsets in order, and so what each row number in a model means."""
        digest = hashlib.sha256()
        for names in (self.sense_keys, self.synset_ids):
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(names)], names), "\n")
            digest.update(joined[0].as_buffer())
        digest.update(self.sense_synset.astype("<i4").data)
        return digest.hexdigest()

    @cached_property
    def content_digest(self) -> str:
        """Also covers the counts, relations and gloss words, which change a job's rows but no row number."""
        return digest_of(self._files)

    @cached_property
    def synset_pos(self) -> np.ndarray:
        offsets, senses = self.synset_senses
        return self.entry_pos[self.sense_entry[senses[offsets[:-1]]]]

    @cached_property
    def sense_fits_name(self) -> np.ndarray:
        """Capitalised senses, less people whom a name only seems to mean: most Stones are not the architect."""
        person = (self.synset_supersense == self.supersenses.index("noun.person").as_py())[self.sense_synset]
        individual = (self.related["instance_hypernyms"].lengths > 0)[self.sense_synset]
        also_common = ~np.logical_and.reduceat(self.sense_capitalised, self.entry_senses[:-1])[self.sense_entry]
        one_word = ~pc.match_substring(self.lemmas, "_").to_numpy(zero_copy_only=False)[self.sense_entry]
        return self.sense_capitalised & ~(person & one_word & (self.sense_count == 0) & (individual | also_common))

    def senses_of(self, entries: np.ndarray, names: np.ndarray | None = None) -> Ragged:
        """Each entry's senses or, where `names` is set, those that fit a name."""
        senses = ranges(self.entry_senses[entries], self.entry_senses[entries + 1])
        if names is None or not names.any():
            return senses
        return senses.where(self.sense_fits_name[senses.values] | ~np.repeat(names, senses.lengths))

    def is_own(self, senses: np.ndarray) -> np.ndarray:
        """Whether the user taught each sense, which WordNet then lacks."""
        return senses >= self.wordnet_senses

    def sense_rank(self, senses: np.ndarray) -> np.ndarray:
        """0 for a first sense."""
        return senses - self.entry_senses[self.sense_entry[senses]]

    def polysemy(self, entries: np.ndarray | int) -> np.ndarray:
        """How many senses each entry has."""
        return self.entry_senses[entries + 1] - self.entry_senses[entries]

    def entries_of(self, lemma: str) -> range:
        """WordNet's entries of a lemma, written with spaces or underscores in any case."""
        lemma = lemma.lower().replace(" ", "_")
        first = stop = bisect_left(self.lemmas, lemma, hi=self.wordnet_entries, key=lambda scalar: scalar.as_py())
        while stop < self.wordnet_entries and self.lemmas[stop].as_py() == lemma:
            stop += 1
        return range(first, stop)

    def find_entry(self, lemma: str, pos: int) -> int:
        """The one with that part of speech, or -1."""
        return next((entry for entry in self.entries_of(lemma) if self.entry_pos[entry] == pos), -1)

    def find_senses(self, keys: Sequence[str]) -> np.ndarray:
        """The sense of each key, or -1. Costs a pass over all keys, so ask for many at once."""
        return pc.index_in(pa.array(keys, pa.string()), value_set=self.sense_keys).fill_null(-1).to_numpy()


@cache
def load_lexicon() -> Lexicon:
    """The packaged WordNet 3.0. Call this where a command begins, and pass the lexicon to what needs it."""
    return Lexicon(_PACKAGED_FOLDER)
