"""From text to words, step by step: tokenize, respell, tag, check the language, propose words, and pick."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB, Lexicon
from shotgun_dist.lexicon.cards import read_card
from shotgun_dist.ragged import Ragged, offsets_of
from shotgun_dist.stored import PACKAGED, digest_of, load_columns, require_version
from shotgun_dist.text import proposals as pr
from shotgun_dist.text.decoding import pick_words
from shotgun_dist.text.forms import Forms
from shotgun_dist.text.grammar import find_acronyms, find_auxiliaries, find_particles
from shotgun_dist.text.language import count_votes, is_english
from shotgun_dist.text.respelling import respell
from shotgun_dist.text.tagged import Tagged, align
from shotgun_dist.text.tagger import Clues, tag
from shotgun_dist.text.tags import TAG
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.vocabulary import mark_taught, with_taught
from shotgun_dist.text.words import Segmentation, Tokens, Words

FORMAT_VERSION = 2
_CONTENT_POS = {"NOUN": NOUN, "PROPN": NOUN, "VERB": VERB, "ADJ": ADJ, "ADV": ADV}


@dataclass(frozen=True)
class Reader:
    lexicon: Lexicon
    folder: Path  # of the text model, which was built on that lexicon
    forms: Forms
    tagger: np.ndarray
    offensive: np.ndarray  # per sense: whether it is a slur or obscene
    taught: Forms | None = None  # the spellings of the user's words

    @classmethod
    def load(cls, lexicon: Lexicon, folder: Path = PACKAGED / "text") -> Self:
        require_version(folder, read_card(folder, lexicon).get("format_version"), FORMAT_VERSION)
        offensive = np.zeros(len(lexicon.sense_entry), np.bool_)
        offensive[load_columns(folder / "offensive.arrow")["sense"]] = True
        return cls(lexicon, folder, Forms.load(folder), load_columns(folder / "tagger.arrow")["weights"], offensive)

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
        """With `overlapping`, gives every proposal, for an encoder to choose from. Otherwise the rules choose."""
        return self.read(tokenize(texts, segmentations), check_language, overlapping)

    def english_votes(self, tokens: Tokens) -> np.ndarray:
        """Per document: what `read` judges its language by."""
        key, form = respell(tokens, self.forms)
        return count_votes(replace(tokens, key=key), self.forms, form)

    def tag(self, tokens: Tokens, form: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return tag(Clues.of(tokens, self.forms.profile[form]), tokens.sentence_offsets, self.tagger)

    def read(self, tokens: Tokens, check_language: bool = True, overlapping: bool = False) -> Words:
        key, form = respell(tokens, self.forms)
        tokens, flags, sentences = replace(tokens, key=key), self.forms.flags[form], tokens.sentence_offsets
        tags, chances = self.tag(tokens, form)
        chances[find_acronyms(tokens, flags)] = np.arange(chances.shape[1]) == TAG["NNP"]
        english = is_english(count_votes(tokens, self.forms, form))
        english |= not check_language

        length = tokens.letters.end - tokens.letters.start
        grammar = *find_particles(sentences, tags, flags), find_auxiliaries(sentences, tags, flags)
        marked = pr.Marked(key, tokens.shape, length, form, chances, *grammar)
        in_english = np.repeat(english, np.diff(np.searchsorted(sentences, tokens.doc_offsets)))
        bounds = np.column_stack([sentences[:-1], sentences[1:]])[in_english]

        def as_words(found: pr.Proposals) -> Words:
            fields = found.spans.T
            return Words(
                lexicon=self.lexicon,
                tokens=tokens,
                tags=tags,
                english=english,
                first=fields[pr.FIRST].astype(np.int64),
                stop=fields[pr.STOP].astype(np.int64),
                last=fields[pr.LAST].astype(np.int64),
                kind=fields[pr.KIND].astype(np.int64),
                chance=found.chance,
                objections=fields[pr.OBJECTIONS].copy(),
                is_name=fields[pr.IS_NAME] != 0,
                readings=Ragged(offsets_of(fields[pr.READINGS]), found.entries),
                reading_chance=found.reading_chance,
                offensive=self.offensive,
                overlapping=overlapping,
            )

        words = as_words(pr.propose(marked, bounds, self.forms, only_likely=not overlapping))
        if not overlapping:
            words = words.take(pick_words(words, words.chance))
        if self.taught is None:
            return words
        taught = pr.propose(mark_taught(marked, tokens, self.taught), bounds, self.taught, only_likely=False)
        return with_taught(words, as_words(taught))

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
        tags, _ = self.tag(tokens, self.forms.find(tokens.key))
        return Words.given(
            self.lexicon, tokens, tags, np.stack([first, stop])[:, position], entries[position]
        ), position
