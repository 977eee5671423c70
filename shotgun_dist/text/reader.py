"""From text to words: tokenize, tag, and find the content words with their readings."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, load_lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.stored import PACKAGED, load_columns
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.grammar import find_auxiliaries, find_particles
from shotgun_dist.text.language import is_english
from shotgun_dist.text.readings import Marked, find_words
from shotgun_dist.text.tagged import Tagged, align
from shotgun_dist.text.tagger import Clues, tag
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.words import Tokens, Words

_CONTENT_POS = {"NOUN": NOUN, "PROPN": NOUN, "VERB": VERB, "ADJ": ADJ, "ADV": ADV}


class Reader(NamedTuple):
    forms: Forms
    tagger: np.ndarray

    def tag(self, tokens: Tokens, form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return tag(Clues.of(tokens, self.forms.profile[form]), tokens.sentence_offsets, self.tagger)

    def read(self, tokens: Tokens) -> Words:
        form = self.forms.find(tokens.key)
        flags = self.forms.flags[form]
        tags, chances = self.tag(tokens, form)
        english = is_english(tokens, self.forms.offsets[form + 1] > self.forms.offsets[form], flags)
        sentences = tokens.sentence_offsets
        taken = find_auxiliaries(sentences, tags, flags) | np.repeat(~english, np.diff(tokens.doc_offsets))
        particle = find_particles(sentences, tags, flags)
        marked = Marked(tokens.key, tokens.shape, tokens.end - tokens.start, form, chances, particle, taken)
        first, stop, is_name, offsets, entries, reading_chance = find_words(marked, sentences, self.forms)
        doc_offsets = np.searchsorted(first, tokens.doc_offsets)
        return Words(tokens, tags, english, doc_offsets, first, stop, is_name, Ragged(offsets, entries), reading_chance)


@cache
def load_reader() -> Reader:
    folder = PACKAGED / "text"
    return Reader(Forms.load(folder), load_columns(folder / "tagger.arrow")["weights"])


def read_texts(texts: Sequence[str]) -> Words:
    return load_reader().read(tokenize(texts))


def read_tagged(documents: Sequence[Sequence[Sequence[Tagged]]]) -> tuple[Words, np.ndarray]:
    """Documents of sentences whose lemmas and parts of speech are given. Those that WordNet knows become words.

    Also gives each word's position among all the given ones.
    """
    reader = load_reader()
    tokens, first, stop = align(documents)
    given = [(word.lemma, word.pos) for document in documents for sentence in document for word in sentence]
    known: dict[tuple[str | None, str | None], int] = {
        (lemma, pos): load_lexicon().find_entry(lemma, _CONTENT_POS[pos])
        for lemma, pos in set(given)
        if lemma and pos is not None and pos in _CONTENT_POS
    }
    entries = np.array([known.get(pair, -1) for pair in given], np.int32)
    position = np.flatnonzero((entries >= 0) & (first < stop))
    words = Words(
        tokens=tokens,
        tags=reader.tag(tokens, reader.forms.find(tokens.key))[0],
        english=np.ones(len(documents), np.bool_),
        doc_offsets=np.searchsorted(first[position], tokens.doc_offsets),
        first=first[position],
        stop=stop[position],
        is_name=np.zeros(len(position), np.bool_),
        readings=Ragged(np.arange(len(position) + 1), entries[position]),
        reading_chance=np.ones(len(position), np.float32),
    )
    return words, position
