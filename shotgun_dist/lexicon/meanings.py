"""What a sense means, in one line that differs from those of the word's other senses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.resources.abc import Traversable
from typing import Self

import numpy as np

from shotgun_dist.lexicon.definitions import find_wordnet, read_definitions
from shotgun_dist.lexicon.wordnet import POS_NAMES, VERB, Lexicon

OWN_PREFIX = "my:"  # of the key of a sense that the user taught
HOW_TO_GET_DEFINITIONS = "For definitions, run: python -m nltk.downloader wordnet"

_SYNONYMS = 4
_RELATIVES = 2
_KEYWORDS = 4
# A relation, and the words that lead to its targets. A description has all of the first that apply.
_MAIN_CLUES = {
    "hypernyms": "a kind of",
    "instance_hypernyms": "a particular",
    "similar_tos": "like",
    "pertainyms": "to do with",
    "antonyms": "opposite of",
    "topic_domains": "in",
}
_FURTHER_CLUES = {
    "part_holonyms": "part of",
    "member_holonyms": "member of",
    "hyponyms": "such as",
    "part_meronyms": "has",
    "member_meronyms": "includes",
    "attributes": "describes",
    "causes": "causes to",
    "entailments": "needs one to",
}


class Meanings:
    """Gives definitions if `wordnet` is NLTK's copy of WordNet, and else descriptions made from the lexicon."""

    def __init__(self, lexicon: Lexicon, wordnet: Traversable | None) -> None:
        self.lexicon, self.wordnet = lexicon, wordnet
        self._spelling = cache(lambda entry: lexicon.lemmas[entry].as_py().replace("_", " "))
        self._members = cache(self._find_members)

    @classmethod
    def installed(cls, lexicon: Lexicon) -> Self:
        """With definitions, if this machine has them."""
        return cls(lexicon, find_wordnet())

    @property
    def hint(self) -> str | None:
        """The line to show beside meanings that are not definitions."""
        return None if self.wordnet else HOW_TO_GET_DEFINITIONS

    def of_keys(self, keys: Iterable[str]) -> dict[str, str]:
        """By sense key, the user's own included. Each call reads files, so ask for many at once."""
        listed = list(dict.fromkeys(keys))
        senses = self.lexicon.find_senses(listed)
        senses = np.where(self.lexicon.is_own(senses), -1, senses)
        known = iter(self.of_senses(senses[senses >= 0].tolist()))
        return {key: next(known) if sense >= 0 else _of_own(key) for key, sense in zip(listed, senses, strict=True)}

    def of_senses(self, senses: Sequence[int]) -> list[str]:
        """The same, by the senses' rows in the lexicon."""
        words = {self._senses_of_word(sense) for sense in senses}
        definitions = self._definitions([sense for word in words for sense in word])
        meanings: dict[int, str] = {}
        for word in words:
            meanings.update(zip(word, self._of_word(word, [definitions.get(sense) for sense in word]), strict=True))
        return [meanings[sense] for sense in senses]

    def synonyms(self, sense: int) -> list[str]:
        """The other words of the sense's synset, commonest first, with spaces in multiwords."""
        own = self._lemma(sense)
        return [word for word in self._members(int(self.lexicon.sense_synset[sense])) if word != own]

    def _definitions(self, senses: list[int]) -> dict[int, str]:
        if not self.wordnet:
            return {}
        ids = self.lexicon.synset_ids.take(self.lexicon.sense_synset[senses]).to_pylist()
        found = read_definitions(self.wordnet, ids)
        return {sense: found[synset] for sense, synset in zip(senses, ids, strict=True) if synset in found}

    def _of_word(self, word: range, definitions: list[str | None]) -> list[str]:
        """A few words have one definition twice, and then need the description too."""
        uses = Counter(definitions)
        descriptions = self._describe(word) if None in uses or len(uses) < len(word) else []
        return [
            descriptions[at] if not text else text if uses[text] == 1 else f"{text} ({descriptions[at]})"
            for at, text in enumerate(definitions)
        ]

    def _describe(self, word: range) -> list[str]:
        """A sense's rivals are the word's other senses that all its main clues fit too.

        One that has rivals, or no synonym, gets a further clue, which the rivals lack.
        """
        main = {sense: self._main_clues(sense) for sense in word}
        descriptions = []
        for sense, clues in main.items():
            rivals = [other for other in word if other != sense and all(clue in main[other] for clue in clues)]
            further = [self._telling_clue(sense, rivals)] if rivals or not self.synonyms(sense) else []
            descriptions.append("; ".join(clues + further))
        return descriptions

    def _main_clues(self, sense: int) -> list[str]:
        synonyms = ", ".join(self.synonyms(sense)[:_SYNONYMS])
        return [*filter(None, [synonyms]), *self._clues(sense, _MAIN_CLUES)]

    def _telling_clue(self, sense: int, rivals: list[int]) -> str:
        shared = {clue for rival in rivals for clue in self._clues(rival, _FURTHER_CLUES)}
        for clue in self._clues(sense, _FURTHER_CLUES):
            if clue not in shared:
                return clue
        said = " ".join([self._lemma(sense), *self._main_clues(sense)]).split()
        shared = {*said, *(word for rival in rivals for word in self._gloss_words(rival))}
        if keywords := [word for word in self._gloss_words(sense) if word not in shared and len(word) > 2]:
            return f"keywords: {', '.join(keywords[:_KEYWORDS])}"
        return f"{POS_NAMES[self._pos(sense)].lower()} sense {self.lexicon.sense_rank(np.array(sense)) + 1}"

    def _clues(self, sense: int, wordings: dict[str, str]) -> Iterator[str]:
        synset, own = self.lexicon.sense_synset[sense], self._lemma(sense)
        for relation, wording in wordings.items():
            relatives = self.lexicon.related[relation].row(synset)[:_RELATIVES].tolist()
            # A lone relative goes by two of its words, as one is often ambiguous.
            each = _RELATIVES if len(relatives) == 1 else 1
            names = [name for other in relatives for name in [n for n in self._members(other) if n != own][:each]]
            if names:
                of_verb = relation == "hypernyms" and self._pos(sense) == VERB
                yield f"{'a way to' if of_verb else wording} {' or '.join(dict.fromkeys(names))}"

    def _gloss_words(self, sense: int) -> list[str]:
        rows = self.lexicon.synset_gloss_words.row(self.lexicon.sense_synset[sense])
        return [self.lexicon.gloss_words[row].as_py() for row in dict.fromkeys(rows.tolist())]

    def _find_members(self, synset: int) -> list[str]:
        members = sorted(self.lexicon.synset_senses.row(synset), key=lambda sense: -self.lexicon.sense_count[sense])
        return [self._lemma(member) for member in members]

    def _senses_of_word(self, sense: int) -> range:
        """All senses of the sense's lemma, in any part of speech."""
        first = last = int(self.lexicon.sense_entry[sense])
        lemma = self._spelling(first)
        while first > 0 and self._spelling(first - 1) == lemma:
            first -= 1
        while last + 1 < self.lexicon.wordnet_entries and self._spelling(last + 1) == lemma:
            last += 1
        return range(self.lexicon.entry_senses[first], self.lexicon.entry_senses[last + 1])

    def _lemma(self, sense: int) -> str:
        return self._spelling(int(self.lexicon.sense_entry[sense]))

    def _pos(self, sense: int) -> int:
        return int(self.lexicon.entry_pos[self.lexicon.sense_entry[sense]])


def _of_own(key: str) -> str:
    if not key.startswith(OWN_PREFIX):
        return "not a sense of WordNet 3.0"
    return f"your own sense: {key.removeprefix(OWN_PREFIX).replace('_', ' ')}"
