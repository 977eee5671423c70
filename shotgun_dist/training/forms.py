"""Builds the table of spellings, weighing each reading by what SemCor shows of it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import NOUN, Lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.stored import save_columns
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.reader import Reader
from shotgun_dist.text.tagged import align
from shotgun_dist.text.tags import INFLECTIONS
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.training import function_words
from shotgun_dist.training.annotation import sense_rows
from shotgun_dist.training.inflections import Inflection, all_inflections
from shotgun_dist.training.lexicon import ordered_synsets

_GROUP_PROFILES = 1 << 14  # the first profile of a group of function words, above all that `_profile` gives
_SHORT = 3  # letters
_KINDS = fm.NAMES | fm.ONLY_NAMES | fm.HYPHENATED


class _Reading(NamedTuple):
    entry: int
    inflection: int
    traits: int
    weight: float  # about how often the corpus has it; for a multiword, the chance that its words are joined


class FormTable:
    """What `text.Forms` reads. A spelling, of one word or several, is known by its 64-bit key."""

    def __init__(self, lexicon: Lexicon, corpus: Sequence[GoldDocument]) -> None:
        self._flags: dict[int, int] = defaultdict(int, {0: 0})
        for flag, words in function_words.FLAGS.items():
            for word in words.split():
                self._flags[ch.key_of(word)] |= flag
        for phrase in function_words.PHRASES:
            self._flags[self._add_beginnings([ch.key_of(word) for word in phrase.split()])] |= fm.FUNCTION
        self._readings: dict[int, dict[int, _Reading]] = defaultdict(dict)  # by key, then by entry
        self._multiword_kind: dict[int, tuple[object, ...]] = {}  # by entry; those of a kind are joined about as often
        self._add_entries(lexicon, corpus)

    def _add_beginnings(self, keys: list[int]) -> int:
        """Flag all that begins a run of words, and give the whole run's key."""
        for length in range(1, len(keys)):
            self._flags[fm.joined(keys[:length])] |= fm.BEGINS
        return fm.joined(keys)

    def _add_entries(self, lexicon: Lexicon, corpus: Sequence[GoldDocument]) -> None:
        rows = sense_rows(lexicon)
        annotated = (word for document in corpus for word in document.words if word.keys)
        seen = Counter((word.text.lower(), lexicon.sense_entry[rows[word.keys[0]]]) for word in annotated)
        entry_counts = np.add.reduceat(lexicon.sense_count, lexicon.entry_senses[:-1]).tolist()
        entry_pos, entry_traits = lexicon.entry_pos.tolist(), _entry_traits(lexicon).tolist()
        forms = [(entry, form) for entry, own in enumerate(all_inflections(lexicon)) for form in own]
        for spelling, (lemma, pos, ending) in function_words.CLITICS.items():
            forms.append((lexicon.find_entry(lemma, pos), Inflection(spelling, ending)))
        tokens = tokenize([form.spelling for _, form in forms])
        words = Ragged(tokens.doc_offsets, tokens.key).where(tokens.shape != ch.JOINER)
        for row, (entry, form) in enumerate(forms):
            keys, pos = words.row(row).tolist(), entry_pos[entry]
            closed = [bool(self._flags.get(key, 0) & (fm.FUNCTION | fm.NOT | fm.PARTICLE)) for key in keys]
            traits = entry_traits[entry] | fm.HYPHENATED * (" " not in form.spelling)
            weight = seen[form.spelling, entry] + (0.3 + 0.05 * entry_counts[entry]) * (1 if form.usual else 0.01)
            if len(keys) > 1:
                if not form.usual or (all(closed) and " " in form.spelling):
                    continue
                weight = 1
                self._multiword_kind[entry] = (pos, closed[0], closed[-1], len(keys) > 2, traits & _KINDS)
            inflection = list(INFLECTIONS).index((pos, form.ending))
            if form.ending:
                traits &= ~fm.OFFICE
            reading = _Reading(entry, inflection, traits, weight)
            self._readings[self._add_beginnings(keys)].setdefault(entry, reading)
        self._readings.pop(0, None)

    def learn_join_rates(self, corpus: Sequence[GoldDocument], reader: Reader) -> None:
        """Compare a reader that joins every multiword that it can with what the corpus joins."""
        tokens, first, stop = align([document.sentences for document in corpus])
        words = reader.read(tokens)
        gold = np.searchsorted(first, words.first, side="right") - 1
        exact = (first[gold] == words.first) & (stop[gold] == words.stop)
        spaced = (words.stop - words.first > 1) & (tokens.shape[words.stop - 2] != ch.JOINER)
        judged = spaced & (exact | (stop[gold] < words.stop))  # not within a longer name
        entries = [entry if entry in self._multiword_kind else -1 for entry in words.entry[judged].tolist()]
        seen, joined = Counter(entries), Counter(np.array(entries)[exact[judged]].tolist())
        of_kind = defaultdict(list)
        for entry in seen.keys() - {-1}:
            of_kind[self._multiword_kind[entry]].append(joined[entry] / seen[entry])
        usual = {kind: (sum(rates) + 0.5) / (len(rates) + 1) for kind, rates in of_kind.items()}
        for readings in self._readings.values():
            for entry in readings.keys() & self._multiword_kind.keys():
                rate = (joined[entry] + 1.5 * usual.get(self._multiword_kind[entry], 0.5)) / (seen[entry] + 1.5)
                readings[entry] = readings[entry]._replace(weight=rate)

    def save(self, folder: Path) -> None:
        keys = sorted(self._flags.keys() | self._readings.keys())
        readings = [sorted(self._readings.get(key, {}).values()) for key in keys]
        groups = (*function_words.GROUPS, function_words.NUMBERS, ", ; :", ". ? !")
        grouped = {ch.key_of(word): row for row, words in enumerate(groups) for word in words.split()}
        profiles = [
            _GROUP_PROFILES + grouped[key] if key in grouped else _profile(own)
            for key, own in zip(keys, readings, strict=True)
        ]
        save_columns(
            folder / "forms.arrow",
            {
                "key": np.array(keys, np.uint64),
                "flags": np.array([self._flags.get(key, 0) for key in keys], np.uint16),
                "profile": np.array(profiles, np.uint16),
                "readings": np.array(list(map(len, readings)), np.uint8),
            },
        )
        columns: Mapping[str, type] = {
            "entry": np.int32,
            "inflection": np.uint8,
            "traits": np.uint8,
            "weight": np.float32,
        }
        save_columns(
            folder / "readings.arrow",
            {
                name: np.array([getattr(reading, name) for own in readings for reading in own], dtype)
                for name, dtype in columns.items()
            },
        )


def _entry_traits(lexicon: Lexicon) -> np.ndarray:
    """Per entry: the bits of `text.forms` that say how it is capitalised, and whether it can be a name."""
    firsts = lexicon.entry_senses[:-1]
    bodies = [lexicon.supersenses.index(name).as_py() for name in ("noun.group", "noun.person")]
    only_names = np.logical_and.reduceat(lexicon.sense_capitalised, firsts) & (lexicon.entry_pos == NOUN)
    office = np.isin(lexicon.synset_supersense[lexicon.sense_synset[firsts]], bodies) & ~only_names
    return (
        _miscased(lexicon, only_names)
        | fm.NAMES * np.logical_or.reduceat(lexicon.sense_fits_name, firsts)
        | fm.ONLY_NAMES * only_names
        | fm.OFFICE * office
    )


def _miscased(lexicon: Lexicon, only_names: np.ndarray) -> np.ndarray:
    """Short capitalised lemmas spell many other things, so the text must case them as WordNet does."""
    spellings = {name for synset in ordered_synsets() for name in synset.lemma_names() if len(name) <= _SHORT}
    unseen = np.add.reduceat(lexicon.sense_count, lexicon.entry_senses[:-1]) == 0
    traits = np.zeros(len(unseen), np.int64)
    for entry, lemma in enumerate(lexicon.lemmas.to_pylist()):
        if len(lemma) <= _SHORT:
            wrong = {
                ch.LOWER: only_names[entry] and unseen[entry],
                ch.TITLE: lemma.title() not in spellings or len(lemma) <= 2,  # Al is seldom aluminium.
                ch.UPPER: lemma.upper() not in spellings,
            }
            traits[entry] = sum(fm.MISCASED << shape for shape, is_wrong in wrong.items() if is_wrong)
    return traits


def _profile(readings: list[_Reading]) -> int:
    """Two bits per part of speech for its share, then the commonest reading's ending and whether it is a name."""
    if not readings:
        return 0
    inflections = list(INFLECTIONS)
    weights = [0.0] * 4
    for reading in readings:
        weights[inflections[reading.inflection][0]] += reading.weight
    shares = [weight / sum(weights) for weight in weights]
    levels = [(share > 0) + (share > 0.1) + (share > 0.6) for share in shares]
    profile = sum(level << (2 * pos) for pos, level in enumerate(levels))
    best = max(readings, key=lambda reading: reading.weight)
    name_bits = best.traits & (fm.NAMES | fm.ONLY_NAMES)
    return profile | (best.inflection << 8) | (name_bits << 12)
