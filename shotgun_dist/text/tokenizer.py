"""Splits text into tokens and sentences. Hyphens and clitics (n't, 's) are tokens of their own."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from shotgun_dist.ragged import offsets_of
from shotgun_dist.text import characters as ch
from shotgun_dist.text.cleaning import clean
from shotgun_dist.text.markup import find_markup
from shotgun_dist.text.sentences import mark_headlines, split_sentences
from shotgun_dist.text.words import Letters, Segmentation, Tokens

_ABBREVIATIONS = ch.sorted_keys(
    "mr mrs ms messrs dr prof rev hon sen rep gov gen lt col sgt capt adm st mt ft jr sr inc corp co ltd bros dept "
    "vs etc approx vol pp jan feb aug sept oct nov dec calif fla ave blvd"
)
_CLITICS = ch.sorted_keys("'s 're 've 'll 'd 'm n't")
_AFTER_A_PART, _WITHIN_A_PART, _WITHIN_A_NUMBER = (tuple(map(ord, marks)) for marks in (":.@_(", "./+_", ".,:"))
_NEVER = np.iinfo(np.int64).max


def tokenize(texts: Sequence[str], segmentations: Sequence[Segmentation | None] | None = None) -> Tokens:
    """A document with a segmentation keeps its sentences, and its tokens are never joined, though they may be split."""
    chars, doc_chars = _code_points(texts)
    cleaned = clean(texts)
    letters, doc_letters = _code_points(cleaned.texts) if len(cleaned.shift) else (chars, doc_chars)
    kind, multiplier, addend = ch.alphabet()
    points = np.minimum(letters, ch.LAST).astype(np.uint16)
    kinds = kind[points]
    markup = np.array([*find_markup(cleaned.texts, doc_letters), (_NEVER, _NEVER)], np.int64)
    given = {doc: own for doc, own in enumerate(segmentations or ()) if own is not None}
    cuts = np.concatenate([*(cleaned.mended(doc_chars[doc] + own.starts) for doc, own in given.items()), [_NEVER]])
    low, high, key, shape = _scan(
        points, kinds, doc_letters, markup, cuts, multiplier, addend, _ABBREVIATIONS, _CLITICS
    )
    start, end = cleaned.original(low, high)
    doc_offsets = np.searchsorted(low, doc_letters)
    sentence_offsets, numbers = split_sentences(points, kinds, doc_offsets, low, high, key, shape), None
    if given:
        sentence_offsets, numbers = _follow(given, sentence_offsets, start, doc_chars, doc_offsets)
    mark_headlines(sentence_offsets, low, high, shape)
    spelled = Letters(points, low, high)
    return Tokens(chars, doc_chars, doc_offsets, sentence_offsets, start, end, spelled, key, shape, numbers)


def address_keys(tokens: Tokens) -> np.ndarray:
    """The tokens' keys, where addresses and identifiers, which have none, get those of their spellings."""
    key, (points, start, end) = tokens.key.copy(), tokens.letters
    _spell_addresses(key, tokens.shape, points, start, end, *ch.alphabet()[1:])
    return key


def _code_points(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of the joined texts, and where each text begins among them."""
    chars = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return chars, offsets_of([len(text) for text in texts])


def _follow(
    given: dict[int, Segmentation],
    sentence_offsets: np.ndarray,
    start: np.ndarray,
    doc_chars: np.ndarray,
    doc_offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The sentence offsets with some documents' own sentences in place of ours, and `Tokens.given`."""
    begins, numbers = np.zeros(len(start) + 1, np.bool_), np.full(len(start), -1)
    begins[sentence_offsets] = True
    for doc, own in given.items():
        first, stop = doc_offsets[doc : doc + 2]
        starts = start[first:stop] - doc_chars[doc]
        begins[first + 1 : stop] = False
        begins[first + np.searchsorted(starts, own.sentence_starts)] = True
        numbers[first:stop] = np.searchsorted(own.starts, starts, side="right") - 1
    return np.flatnonzero(begins), numbers


@njit(cache=True, nogil=True)
def _scan(
    points: np.ndarray,
    kinds: np.ndarray,
    doc_chars: np.ndarray,
    addresses: np.ndarray,
    cuts: np.ndarray,
    multiplier: np.ndarray,
    addend: np.ndarray,
    abbreviations: np.ndarray,
    clitics: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    # Pages of these that stay unused are never touched, so they cost no memory.
    start, end = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    key, shape = np.empty(len(points), np.uint64), np.empty(len(points), np.uint8)
    count = address = cut = 0
    for doc in range(len(doc_chars) - 1):
        at, doc_end = doc_chars[doc], doc_chars[doc + 1]
        while at < doc_end:
            limit, address_end = doc_end, -1
            if addresses[address, 0] < doc_end:
                limit, address_end = _address_start(points, kinds, at, addresses[address, 0]), addresses[address, 1]
                address += 1
            while at < limit:
                if ch.MARK <= kinds[at] <= ch.NEWLINE:
                    at += 1
                    continue
                while cuts[cut] <= at:
                    cut += 1
                reach = min(limit, cuts[cut])
                if kinds[at] < ch.MARK or _is_clitic(points, kinds, at, reach, multiplier, addend, clitics):
                    stop = _word_end(points, kinds, at, reach, multiplier, addend, abbreviations, clitics)
                    shape[count] = _word_shape(kinds, at, stop)
                else:
                    stop = at + 1
                    while stop < reach and points[stop] == points[at]:
                        stop += 1
                    joins = kinds[at] == ch.HYPHEN and stop == at + 1 and at > doc_chars[doc]
                    shape[count] = ch.JOINER if joins and kinds[at - 1] <= ch.MARK else ch.PUNCTUATION
                start[count], end[count], key[count] = at, stop, _key(points, at, stop, multiplier, addend)
                count, at = count + 1, stop
            if address_end >= 0:
                start[count], end[count], key[count], shape[count] = at, address_end, 0, ch.ADDRESS
                count, at = count + 1, address_end
    return start[:count], end[:count], key[:count], shape[:count]


@njit(cache=True, nogil=True)
def _address_start(points: np.ndarray, kinds: np.ndarray, floor: int, at: int) -> int:
    """Step back from the mark by which markup was found over its scheme, host, path, mailbox or first part."""
    if points[at] in _AFTER_A_PART:
        while at > floor:
            kind = kinds[at - 1]
            if not (kind <= ch.DIGIT or kind == ch.HYPHEN or points[at - 1] in _WITHIN_A_PART):
                break
            at -= 1
    return at


@njit(cache=True, nogil=True)
def _key(points: np.ndarray, start: int, stop: int, multiplier: np.ndarray, addend: np.ndarray) -> np.uint64:
    key = np.uint64(0)
    for at in range(start, stop):
        key = key * multiplier[points[at]] + addend[points[at]]
    return key


@njit(cache=True, nogil=True)
def _spell_addresses(
    key: np.ndarray,
    shape: np.ndarray,
    points: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    multiplier: np.ndarray,
    addend: np.ndarray,
) -> None:
    for token in range(len(key)):
        if shape[token] == ch.ADDRESS:
            key[token] = _key(points, start[token], end[token], multiplier, addend)


@njit(cache=True, nogil=True)
def _among(keys: np.ndarray, key: np.uint64) -> bool:
    found = False
    for other in keys:
        found |= other == key
    return found


@njit(cache=True, nogil=True)
def _is_clitic(
    points: np.ndarray,
    kinds: np.ndarray,
    at: int,
    limit: int,
    multiplier: np.ndarray,
    addend: np.ndarray,
    clitics: np.ndarray,
) -> bool:
    stop = at + 1
    while stop < min(limit, at + 4) and (kinds[stop] <= ch.DIGIT or (stop == at + 1 and kinds[stop] == ch.APOSTROPHE)):
        stop += 1
    return _among(clitics, _key(points, at, stop, multiplier, addend))


@njit(cache=True, nogil=True)
def _word_end(
    points: np.ndarray,
    kinds: np.ndarray,
    start: int,
    limit: int,
    multiplier: np.ndarray,
    addend: np.ndarray,
    abbreviations: np.ndarray,
    clitics: np.ndarray,
) -> int:
    at, segment = start + 1, start
    while at < limit:
        kind, before = kinds[at], kinds[at - 1]
        after = kinds[at + 1] if at + 1 < limit else ch.SPACE
        if kind <= ch.MARK:
            pass
        elif kind == ch.APOSTROPHE and after <= ch.CAPITAL:
            for cut in range(max(at - 1, start + 1), at + 1):
                if _is_clitic(points, kinds, cut, limit, multiplier, addend, clitics):
                    return cut
        elif before == ch.DIGIT and after == ch.DIGIT and points[at] in _WITHIN_A_NUMBER:
            pass  # 1,234.5 and 12:30
        elif kind == ch.PERIOD and at - segment == 1 and before <= ch.CAPITAL and kinds[start] != ch.APOSTROPHE:
            if not (after <= ch.CAPITAL and (at + 2 >= limit or kinds[at + 2] > ch.MARK)):
                return at + 1 if segment > start or before == ch.CAPITAL else at  # U.S., or an initial
            segment = at + 1
        else:
            return at + (kind == ch.PERIOD and _among(abbreviations, _key(points, start, at, multiplier, addend)))
        at += 1
    return at


@njit(cache=True, nogil=True)
def _word_shape(kinds: np.ndarray, start: int, stop: int) -> int:
    small = capitals = 0
    for at in range(start, stop):
        if kinds[at] == ch.SCRIPT:
            return ch.FOREIGN
        small += kinds[at] == ch.SMALL
        capitals += kinds[at] == ch.CAPITAL
    if kinds[start] == ch.DIGIT:
        return ch.NUMBER
    if capitals == 0:
        return ch.LOWER
    if small == 0 and capitals > 1:
        return ch.UPPER
    return ch.TITLE if kinds[start] == ch.CAPITAL else ch.MIXED
