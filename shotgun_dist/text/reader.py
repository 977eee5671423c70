"""From text to words: tokenize, tag, and find the content words with their readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, Lexicon, load_lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.stored import PACKAGED, digest_of, load_columns
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.grammar import find_auxiliaries, find_particles
from shotgun_dist.text.language import is_english
from shotgun_dist.text.readings import Marked, find_words
from shotgun_dist.text.tagged import Tagged, align
from shotgun_dist.text.tagger import Clues, tag
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.words import Segmentation, Tokens, Words

_CONTENT_POS = {"NOUN": NOUN, "PROPN": NOUN, "VERB": VERB, "ADJ": ADJ, "ADV": ADV}


@dataclass(frozen=True)
class Reader:
    lexicon: Lexicon
    folder: Path  # of the text model, which was built on that lexicon
    forms: Forms
    tagger: np.ndarray

    @classmethod
    def load(cls, lexicon: Lexicon, folder: Path = PACKAGED / "text") -> Self:
        return cls(lexicon, folder, Forms.load(folder), load_columns(folder / "tagger.arrow")["weights"])

    @cached_property
    def digest(self) -> str:
        return digest_of(sorted(self.folder.glob("*.arrow")))

    def read_texts(
        self,
        texts: Sequence[str],
        segmentations: Sequence[Segmentation | None] | None = None,
        check_language: bool = True,
        overlapping: bool = False,
    ) -> Words:
        return self.read(tokenize(texts, segmentations), check_language)

    def tag(self, tokens: Tokens, form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return tag(Clues.of(tokens, self.forms.profile[form]), tokens.sentence_offsets, self.tagger)

    def read(self, tokens: Tokens, check_language: bool = True) -> Words:
        form = self.forms.find(tokens.key)
        flags = self.forms.flags[form]
        tags, chances = self.tag(tokens, form)
        english = is_english(tokens, self.forms.offsets[form + 1] > self.forms.offsets[form], flags)
        english |= not check_language
        sentences = tokens.sentence_offsets
        taken = find_auxiliaries(sentences, tags, flags) | np.repeat(~english, np.diff(tokens.doc_offsets))
        particle = find_particles(sentences, tags, flags)
        marked = Marked(tokens.key, tokens.shape, tokens.end - tokens.start, form, chances, particle, taken)
        first, stop, is_name, offsets, entries, reading_chance = find_words(marked, sentences, self.forms)
        doc_offsets = np.searchsorted(first, tokens.doc_offsets)
        readings = Ragged(offsets, entries)
        return Words(self.lexicon, tokens, tags, english, doc_offsets, first, stop, is_name, readings, reading_chance)

    def read_tagged(self, documents: Sequence[Sequence[Sequence[Tagged]]]) -> tuple[Words, np.ndarray]:
        """Documents of sentences whose lemmas and parts of speech are given. Those that WordNet knows become words.

        Also gives each word's position among all the given ones.
        """
        tokens, first, stop = align(documents)
        given = [(word.lemma, word.pos) for document in documents for sentence in document for word in sentence]
        known: dict[tuple[str | None, str | None], int] = {
            (lemma, pos): self.lexicon.find_entry(lemma, _CONTENT_POS[pos])
            for lemma, pos in set(given)
            if lemma and pos is not None and pos in _CONTENT_POS
        }
        entries = np.array([known.get(pair, -1) for pair in given], np.int32)
        position = np.flatnonzero((entries >= 0) & (first < stop))
        words = Words(
            lexicon=self.lexicon,
            tokens=tokens,
            tags=self.tag(tokens, self.forms.find(tokens.key))[0],
            english=np.ones(len(documents), np.bool_),
            doc_offsets=np.searchsorted(first[position], tokens.doc_offsets),
            first=first[position],
            stop=stop[position],
            is_name=np.zeros(len(position), np.bool_),
            readings=Ragged(np.arange(len(position) + 1), entries[position]),
            reading_chance=np.ones(len(position), np.float32),
        )
        return words, position


@cache
def load_reader() -> Reader:
    return Reader.load(load_lexicon())


def read_texts(texts: Sequence[str]) -> Words:
    return load_reader().read_texts(texts)


def read_tagged(documents: Sequence[Sequence[Sequence[Tagged]]]) -> tuple[Words, np.ndarray]:
    return load_reader().read_tagged(documents)
