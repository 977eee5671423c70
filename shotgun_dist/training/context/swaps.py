"""Puts synonyms and close relatives in the place of some words, which gives rare senses contexts."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.gold import GoldWord
from shotgun_dist.lexicon import VERB, load_lexicon
from shotgun_dist.ragged import owners
from shotgun_dist.text import Reader
from shotgun_dist.training import corpora
from shotgun_dist.training.inflections import all_inflections

_CLOSE_RELATIONS = ("hypernyms", "hyponyms", "similar_tos", "verb_groups")
_RELATIVES = 0.3  # of the swaps; the others are for synonyms
_COMMONEST = 1000  # `be` and `have` have no true synonyms


class StandIn(NamedTuple):
    spelling: str
    sense: int

    @property
    def article(self) -> str:
        return "an" if self.spelling[0] in "aeiou" else "a"


def swap_annotated(sentence: list[GoldWord], share: float, rng: random.Random) -> list[GoldWord]:
    sentence = list(sentence)
    for at, word in enumerate(sentence):
        senses = corpora.senses_of(word) if word.keys and rng.random() < share else []
        if senses and (other := _stand_in(word.text, senses[0], rng)):
            sentence[at] = corpora.annotated(other.spelling, [other.sense], natural=False)
            if at and sentence[at - 1].text.lower() in ("a", "an"):
                sentence[at - 1] = GoldWord(other.article)
    return sentence


def swap_plain(texts: Sequence[str], share: float, rng: random.Random, reader: Reader) -> list[str]:
    """Each word is taken for its first sense. Where that is wrong the text turns odd, and a teacher still reads it."""
    words = reader.read_texts(texts)
    tokens, senses = words.tokens, words.senses(0, len(words))
    chosen = np.flatnonzero((np.random.default_rng(rng.getrandbits(64)).random(len(words)) < share) & ~words.is_name)
    documents = owners(words.doc_offsets)[chosen]
    bounds = np.stack([tokens.start[words.first[chosen]], tokens.end[words.stop[chosen] - 1]])
    starts, ends = (bounds - tokens.doc_chars[documents]).tolist()
    parts: list[list[str]] = [[] for _ in texts]
    done = [0] * len(texts)
    for doc, start, end, sense in zip(
        documents.tolist(), starts, ends, senses.values[senses.offsets[chosen]].tolist(), strict=True
    ):
        if other := _stand_in(texts[doc][start:end], sense, rng):
            before = texts[doc][done[doc] : start]
            if before.endswith((" a ", " an ")):
                before = f"{before[: before.rindex(' a')]} {other.article} "
            parts[doc] += [before, other.spelling]
            done[doc] = end
    return ["".join(own) + text[at:] for own, text, at in zip(parts, texts, done, strict=True)]


def _stand_in(spelling: str, sense: int, rng: random.Random) -> StandIn | None:
    lexicon = load_lexicon()
    entry, synset = int(lexicon.sense_entry[sense]), int(lexicon.sense_synset[sense])
    endings = [form.ending for form in all_inflections()[entry] if form.spelling == spelling.lower()]
    if not endings or lexicon.sense_count[sense] > _COMMONEST:
        return None
    if rng.random() < _RELATIVES and _relatives(synset):
        synset = rng.choice(_relatives(synset))
    others = [other for other in _members(synset, endings[0]) if lexicon.sense_entry[other.sense] != entry]
    rarity = [(1 + lexicon.sense_count[other.sense]) ** -0.5 for other in others]
    return rng.choices(others, rarity)[0] if others else None


@cache
def _relatives(synset: int) -> list[int]:
    return [other for name in _CLOSE_RELATIONS for other in load_lexicon().related[name].row(synset)[:20].tolist()]


@cache
def _members(synset: int, ending: str) -> list[StandIn]:
    """Its ambiguous lemmas, inflected. A compound rarely fits another word's place, unless it is a verb."""
    lexicon, members = load_lexicon(), []
    for sense in filter(corpora.is_ambiguous, lexicon.synset_senses.row(synset).tolist()):
        entry = lexicon.sense_entry[sense]
        forms = [form.spelling for form in all_inflections()[entry] if form.ending == ending and form.usual]
        if forms and (" " not in forms[0] or lexicon.entry_pos[entry] == VERB):
            members.append(StandIn(forms[0], sense))
    return members
