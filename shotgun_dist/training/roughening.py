"""Makes edited text look as people type it, keeping its labels: contracted, clipped, reordered, and in other cases."""

import random
import re
from dataclasses import replace

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.ragged import owners
from shotgun_dist.text import Tokens
from shotgun_dist.text import characters as ch
from shotgun_dist.text.sentences import mark_headlines

_SUBJECTS = frozenset("i you he she it we they that there what who".split())
_CLITIC_OF = {"is": "'s", "are": "'re", "am": "'m", "will": "'ll", "would": "'d"}
_NEGATED = {"will": "wo", "can": "ca"} | {verb: verb for verb in "do does did is are was could would has have".split()}
_CLITIC = re.compile(r"n['’]t|['’](?:s|re|ve|ll|d|m)", re.IGNORECASE)
_CONTRACTION = re.compile(rf"([a-z]+)(?:{_CLITIC.pattern})\W*", re.IGNORECASE)
_CLIPPED = {
    "because": ("cos", "cause", "'cause", "cuz"),
    "about": ("bout", "'bout"),
    "them": ("em", "'em"),
    "until": ("til", "till"),
    "though": ("tho",),
    "you": ("u", "ya"),
    "your": ("ur", "yer"),
    "and": ("n", "&"),
    "the": ("da",),
}
_PARTICLES = frozenset("up down out off away back aside apart together".split())
_SPLIT_SHARE = 0.6
_SHORT_OBJECT = re.compile(r"(?:DT|PRP\$)(?: JJ)? NN(?= (?:\?|CC|TO|RB)(?: |$))")  # tags; punctuation has none
_ARTICLES = ("a", "an", "the")

# How often a run of sentences is in each case.
_KEPT, _LOWER, _CAPITALS, _TITLE, _ERRATIC = range(5)
_CASE_SHARES = (0.6, 0.17, 0.04, 0.07, 0.12)
_RUN = 3  # sentences
_SHORT_WORD = 3  # letters; title case often leaves these alone


def roughen(document: GoldDocument, share: float, rng: random.Random) -> GoldDocument:
    """About that share of its sentences become chat, and half as many become headlines or notes."""

    def changed(words: list[GoldWord]) -> list[GoldWord]:
        words = _with_objects_inside(words) if share and rng.random() < _SPLIT_SHARE else words
        draw = rng.random() / share if share else np.inf
        if draw < 0.3:
            return _contracted(words)
        if draw < 1:
            return _clipped(_without_apostrophes(_contracted(words)), rng)
        return _telegraphic(words, rng) if draw < 1.5 else words

    return GoldDocument(document.id, list(map(changed, document.sentences)))


def _with_objects_inside(words: list[GoldWord]) -> list[GoldWord]:
    """`looked up the word` becomes `looked the word up`, which edited prose seldom has."""
    for at, word in enumerate(words):
        verb, _, particle = word.text.partition(" ")
        if word.keys and word.pos == "VERB" and particle in _PARTICLES:
            following = " ".join(other.tag or "?" for other in words[at + 1 : at + 5])
            if found := _SHORT_OBJECT.match(following):
                end = at + 1 + len(found[0].split())
                return [*words[:at], word._replace(text=verb), *words[at + 1 : end], GoldWord(particle), *words[end:]]
    return words


def _contracted(words: list[GoldWord]) -> list[GoldWord]:
    words = list(words)
    for at in range(1, len(words)):
        before, text = words[at - 1].text.lower(), words[at].text
        if before in _SUBJECTS and text in _CLITIC_OF and at + 1 < len(words):
            words[at] = words[at]._replace(text=_CLITIC_OF[text])
        elif before in _NEGATED and text == "not":
            words[at - 1], words[at] = words[at - 1]._replace(text=_NEGATED[before]), words[at]._replace(text="n't")
    return words


def _without_apostrophes(words: list[GoldWord]) -> list[GoldWord]:
    """A contraction is then one word with no sense, though many spell one that has: wont, ill, shed."""
    joined: list[GoldWord] = []
    for word in words:
        if joined and _CLITIC.fullmatch(word.text):
            before = joined.pop()
            word = before._replace(text=before.text + word.text)
        if found := _CONTRACTION.fullmatch(word.text):
            stem, text = found[1].lower(), re.sub("['’]", "", word.text)
            grammatical = stem in _SUBJECTS or stem in _NEGATED.values() or stem == "let"
            word = GoldWord(text, tag="PRP" if stem in _SUBJECTS else "MD") if grammatical else word._replace(text=text)
        joined.append(word)
    return joined


def _clipped(words: list[GoldWord], rng: random.Random) -> list[GoldWord]:
    def clip(word: GoldWord) -> GoldWord:
        if word.text in _CLIPPED and not word.keys and rng.random() < (0.03 if word.text in ("the", "and") else 0.4):
            return GoldWord(rng.choice(_CLIPPED[word.text]), tag=word.tag or "IN")
        if word.text.endswith("ing") and len(word.text) > 5 and rng.random() < 0.2:
            return word._replace(text=word.text[:-1])
        return word

    return list(map(clip, words))


def _telegraphic(words: list[GoldWord], rng: random.Random) -> list[GoldWord]:
    """Without its first article, which leaves a bare noun or adjective to open it; or without any, and with no stop."""
    if rng.random() < 0.5:
        return words[1:] if len(words) > 2 and words[0].text.lower() in (*_ARTICLES, "its", "his", "our") else words
    return [word for word in words if word.text.lower() not in (*_ARTICLES, ".")] or words


def recase(tokens: Tokens, rng: np.random.Generator) -> Tokens:
    """The tokens as if typed in other cases. Only their shapes change, since that is all that models see of case."""
    sentence = owners(tokens.sentence_offsets)
    case = rng.choice(len(_CASE_SHARES), len(tokens.sentence_offsets) // _RUN + 1, p=_CASE_SHARES)[sentence // _RUN]
    word, lower, draw = tokens.shape <= ch.HEADLINE, tokens.shape == ch.LOWER, rng.random(len(tokens))
    long = tokens.end - tokens.start > _SHORT_WORD
    stressed = ((draw < 0.06) | (np.roll(draw, 1) < 0.03)) & (tokens.end - tokens.start > 2)  # US is not us
    changes = [
        (word & (case == _LOWER), ch.LOWER),
        (word & (case == _CAPITALS), ch.UPPER),
        (lower & (case == _TITLE) & (long | (draw < 0.5)), ch.TITLE),
        (word & (case == _ERRATIC) & stressed, ch.UPPER),
        (lower & (case == _ERRATIC) & long & (draw > 0.8), ch.TITLE),
        (lower & tokens.opens_sentence & (draw < 0.9), ch.TITLE),
    ]
    shape = np.select([where for where, _ in changes], [np.uint8(new) for _, new in changes], tokens.shape)
    mark_headlines(tokens.sentence_offsets, tokens.start, tokens.end, shape)
    return replace(tokens, shape=shape)
