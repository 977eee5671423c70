"""What each code point is, and the hash by which spellings are compared."""

import unicodedata
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

# Kinds of character. Those up to MARK make up words.
SMALL, CAPITAL, DIGIT, SCRIPT, MARK, SPACE, NEWLINE, APOSTROPHE, HYPHEN, PERIOD, STOP, CLOSER, SYMBOL = range(13)

# Shapes of token. Those up to HEADLINE are words in Latin letters; in a headline, case tells nothing.
LOWER, TITLE, UPPER, MIXED, HEADLINE, NUMBER, FOREIGN, ADDRESS, JOINER, PUNCTUATION = range(10)

BASE = 0x9E3779B97F4A7C15
LAST = 0xFFFF  # stands for every later code point: emoji, mostly

_FOLDED = str.maketrans("‘’‛ʼ`´“”„«»‐‑−–—―", "''''''\"\"\"\"\"---———")
_KINDS = {
    **dict.fromkeys("\n\r\x0b\x0c\x85\u2028\u2029", NEWLINE),
    **dict.fromkeys("!?…。", STOP),
    **dict.fromkeys(')]"”»', CLOSER),
    **dict.fromkeys("'’‘ʼ`´", APOSTROPHE),
    **dict.fromkeys("-‐‑", HYPHEN),
    ".": PERIOD,
}


class Alphabet(NamedTuple):
    """Per code point: its kind, and the step `key * multiplier + addend` that appends it to a key."""

    kind: np.ndarray
    multiplier: np.ndarray
    addend: np.ndarray


def fold(text: str) -> str:
    """Lower case, without accents, ligatures, typographic quotes or invisible characters."""
    decomposed = unicodedata.normalize("NFKD", text.translate(_FOLDED)).lower()
    return "".join(char for char in decomposed if unicodedata.category(char) not in ("Mn", "Cf"))


def key_of(folded: str, seed: int = 0) -> int:
    """The key that the tokenizer gives to a token of this spelling."""
    for char in folded:
        seed = (seed * BASE + ord(char)) % 2**64
    return seed


def sorted_keys(spellings: str) -> np.ndarray:
    return np.unique(np.array([key_of(spelling) for spelling in spellings.split()], np.uint64))


@cache
def alphabet() -> Alphabet:
    kind = np.full(LAST + 1, SCRIPT, np.uint8)  # The range passed over below is East Asian writing.
    multiplier = np.full(LAST + 1, BASE, np.uint64)
    addend = np.arange(LAST + 1, dtype=np.uint64)
    kind[0xD800:0xFB00] = SYMBOL
    for point in chain(range(0x3040), range(0xFB00, LAST + 1)):
        folded = fold(chr(point))
        kind[point] = _kind(chr(point), folded)
        multiplier[point], addend[point] = pow(BASE, len(folded), 2**64), key_of(folded)
    return Alphabet(kind, multiplier, addend)


def _kind(char: str, folded: str) -> int:
    category = unicodedata.category(char)
    if char in _KINDS:
        return _KINDS[char]
    if category[0] == "Z" or category == "Cc":
        return SPACE
    if category[0] == "M" or category == "Cf":
        return MARK
    if category == "Nd":
        return DIGIT
    if category[0] == "L":
        return SCRIPT if folded > "\u02af" else CAPITAL if char.isupper() else SMALL
    return SYMBOL
