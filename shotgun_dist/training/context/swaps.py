"""Puts synonyms and close relatives in the place of some words, which gives rare senses contexts."""

import random
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from shotgun_dist.evaluation.gold import GoldWord
from shotgun_dist.lexicon import VERB, Lexicon
from shotgun_dist.ragged import owners
from shotgun_dist.text import Reader
from shotgun_dist.training.annotation import annotated, is_ambiguous, known_senses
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


def swap_annotated(lexicon: Lexicon, sentence: list[GoldWord], share: float, rng: random.Random) -> list[GoldWord]:
    """Tries that share of the annotated words. A stand-in is annotated with its own sense."""
    sentence = list(sentence)
    for at, word in enumerate(sentence):
        senses = known_senses(lexicon, word.keys) if word.keys and rng.random() < share else []
        if senses and (other := _stand_in(lexicon, word.text, senses[0], rng)):
            sentence[at] = annotated(lexicon, other.spelling, [other.sense], natural=False)
            if at and sentence[at - 1].text.lower() in ("a", "an"):
                sentence[at - 1] = GoldWord(other.article)
    return sentence


def swap_plain(reader: Reader, texts: Sequence[str], share: float, rng: random.Random) -> list[str]:
    """Each word is taken for its first sense. Where that is wrong the text turns odd, and a teacher still reads it."""
    words = reader.read_texts(texts)
    tokens, senses = words.tokens, words.senses(0, len(words))
    draws = np.random.default_rng(rng.getrandbits(64)).random(len(words))
    chosen = np.flatnonzero((draws < share) & ~words.is_name)
    first_senses = senses.values[senses.offsets[chosen]].tolist()
    documents = owners(words.doc_offsets)[chosen]
    bounds = np.stack([tokens.start[words.first[chosen]], tokens.end[words.stop[chosen] - 1]])
    starts, ends = (bounds - tokens.doc_chars[documents]).tolist()
    parts: list[list[str]] = [[] for _ in texts]
    done = [0] * len(texts)  # how much of each text is in its parts
    for doc, start, end, sense in zip(documents.tolist(), starts, ends, first_senses, strict=True):
        if other := _stand_in(reader.lexicon, texts[doc][start:end], sense, rng):
            before = texts[doc][done[doc] : start]
            if before.endswith((" a ", " an ")):
                before = f"{before[: before.rindex(' a')]} {other.article} "
            parts[doc] += [before, other.spelling]
            done[doc] = end
    return ["".join(own) + text[at:] for own, text, at in zip(parts, texts, done, strict=True)]


def _stand_in(lexicon: Lexicon, spelling: str, sense: int, rng: random.Random) -> StandIn | None:
    """Another lemma with the same ending. The rarer its sense, the likelier it is."""
    entry, synset = int(lexicon.sense_entry[sense]), int(lexicon.sense_synset[sense])
    endings = [form.ending for form in all_inflections(lexicon)[entry] if form.spelling == spelling.lower()]
    if not endings or lexicon.sense_count[sense] > _COMMONEST:
        return None
    if rng.random() < _RELATIVES and _relatives(lexicon, synset):
        synset = rng.choice(_relatives(lexicon, synset))
    others = [other for other in _members(lexicon, synset, endings[0]) if lexicon.sense_entry[other.sense] != entry]
    rarity = [(1 + lexicon.sense_count[other.sense]) ** -0.5 for other in others]
    return rng.choices(others, rarity)[0] if others else None


@cache
def _relatives(lexicon: Lexicon, synset: int) -> list[int]:
    return [other for name in _CLOSE_RELATIONS for other in lexicon.related[name].row(synset)[:20].tolist()]


@cache
def _members(lexicon: Lexicon, synset: int, ending: str) -> list[StandIn]:
    """Its ambiguous lemmas, inflected. A compound rarely fits another word's place, unless it is a verb."""
    members = []
    for sense in lexicon.synset_senses.row(synset).tolist():
        if not is_ambiguous(lexicon, sense):
            continue
        entry = lexicon.sense_entry[sense]
        forms = [form.spelling for form in all_inflections(lexicon)[entry] if form.ending == ending and form.usual]
        if forms and (" " not in forms[0] or lexicon.entry_pos[entry] == VERB):
            members.append(StandIn(forms[0], sense))
    return members
