"""Finds each marked word among its example's tokens, with the entries of WordNet that it may be."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shotgun_dist.lexicon import NOUN
from shotgun_dist.marked import Span
from shotgun_dist.teaching.examples import Example, Examples
from shotgun_dist.text import Reader
from shotgun_dist.text import characters as ch
from shotgun_dist.text import forms as fm
from shotgun_dist.text.proposals import LONGEST_MULTIWORD
from shotgun_dist.text.tags import POS_OF_TAG, TAGS
from shotgun_dist.text.tokenizer import address_keys

_STRAY = {ch.key_of(mark) for mark in (*",;:!?\"'()[]", "'s")}  # marked along with a word, by a slip
_PERIOD = ch.key_of(".")


class Mark(NamedTuple):
    """A marked word. Its tokens are counted through all the examples, as in `Words`."""

    example: Example
    first: int
    stop: int
    last: int
    parts: list[str]  # its tokens as written, less hyphens; a split verb's particle too
    keys: list[int]  # beside `parts`
    written: str  # in lower case, as WordNet would spell it: pull_requests
    entries: list[int]  # the likeliest first
    shape: int  # of its first token
    is_name: bool  # It has a capital, which is not there just to open a sentence.
    is_english: bool  # It is a word of English, or each of its parts is.
    tags: list[str]  # beside `parts`; none in a rule

    @property
    def span(self) -> tuple[int, int, int]:
        return self.first, self.stop, self.last

    @property
    def is_rule(self) -> bool:
        return self.example.marked.is_rule

    def pos_of(self, part: int) -> int:
        """By the tagger."""
        return POS_OF_TAG.get(self.tags[part], NOUN) if self.tags and not self.is_name else NOUN


class Marks:
    """The examples, read as any text is."""

    def __init__(self, examples: Examples, reader: Reader) -> None:
        self._examples, self._forms = examples, reader.forms
        self._words = reader.read_texts([row.marked.text for row in examples.rows], None, False, overlapping=True)
        self._tokens = self._words.tokens
        self._keys = address_keys(self._tokens)

    def __iter__(self) -> Iterator[Mark]:
        for document, example in enumerate(self._examples.rows):
            spans = [self._tokens_in(document, span) for span in example.marked.spans]
            if not spans:
                self._examples.refuse(example.place, "no word is marked. Put it in double brackets: the [[bank]].")
            elif not all(any(self._tokens.shape[at] < ch.JOINER for at in span) for span in spans):
                self._examples.refuse(example.place, "the brackets hold no word.")
            elif any(self._is_too_long(span) and not self._entries_of(span) for span in spans):
                fault = f"the brackets hold a sentence's end, or over {LONGEST_MULTIWORD} tokens. Mark one term."
                self._examples.refuse(example.place, fault)
            elif len(spans) == 2 and len(spans[0]) == len(spans[1]) == 1 and self._is_particle(spans[1][0]):
                yield self._mark(example, spans[0], spans[1][0])
            else:
                yield from (self._mark(example, span) for span in spans)

    def with_particles(self, mark: Mark) -> Iterator[Mark]:
        """The phrasal verbs that a verb may begin, for `[[turned]] it off`."""
        if mark.last == mark.first:
            for at in range(mark.stop, self._sentence_stop(mark.first)):
                if self._is_particle(at):
                    yield self._mark(mark.example, range(mark.first, mark.stop), at)

    def _tokens_in(self, document: int, span: Span) -> range:
        tokens, (start, end) = self._tokens, self._tokens.doc_chars[document] + span
        span_tokens = range(np.searchsorted(tokens.end, start, "right"), np.searchsorted(tokens.start, end))
        while len(span_tokens) > 1 and not self._entries_of(span_tokens):
            if (key := int(self._keys[span_tokens[-1]])) in _STRAY or key == _PERIOD:
                span_tokens = span_tokens[:-1]
            elif int(self._keys[span_tokens[0]]) in _STRAY:
                span_tokens = span_tokens[1:]
            else:
                break
        return span_tokens

    def _mark(self, example: Example, span: range, particle: int | None = None) -> Mark:
        if particle == span.stop:
            span, particle = range(span.start, particle + 1), None
        tokens, first, last = self._tokens, span.start, particle or span[-1]
        used = [*self._without_hyphens(span), *filter(None, [particle])]
        written = ch.fold(
            " ".join([self._spell(first, span[-1]), *(self._spell(at, at) for at in used if at > span[-1])])
        )
        proposed = range(*np.searchsorted(self._words.first, [first, first + 1]))
        same = [row for row in proposed if (self._words.stop[row], self._words.last[row]) == (span.stop, last)]
        entries = [entry for row in same for entry in self._words.readings.row(row).tolist()]
        entries, keys = list(dict.fromkeys(entries + self._entries_of(used))), self._keys[used].tolist()
        shape, is_rule = int(tokens.shape[first]), example.marked.is_rule
        return Mark(
            example,
            first,
            span.stop,
            last,
            parts=[self._spell(at, at) for at in used],
            keys=keys,
            written="_".join(written.split()),
            entries=entries,
            shape=shape,
            is_name=shape in (ch.UPPER, ch.MIXED)
            or (shape == ch.TITLE and (is_rule or not tokens.opens_sentence[first])),
            is_english=bool(entries) or all(self._forms.knows(key) for key in keys),
            tags=[] if is_rule else [TAGS[tag] for tag in self._words.tags[used]],
        )

    def _entries_of(self, span: range | list[int]) -> list[int]:
        key = fm.joined(self._keys[self._without_hyphens(span)].tolist())
        return self._forms.entry[self._forms.readings_of(key)].tolist()

    def _without_hyphens(self, span: range | list[int]) -> list[int]:
        return [at for at in span if self._tokens.shape[at] != ch.JOINER]

    def _spell(self, first: int, last: int) -> str:
        points, start, end = self._tokens.letters
        return "".join(map(chr, points[start[first] : end[last]].tolist()))

    def _is_particle(self, token: int) -> bool:
        return bool(self._forms.flags_of(int(self._keys[token])) & fm.PARTICLE)

    def _sentence_stop(self, token: int) -> int:
        offsets = self._tokens.sentence_offsets
        return int(offsets[np.searchsorted(offsets, token, "right")])

    def _is_too_long(self, span: range) -> bool:
        return len(span) > LONGEST_MULTIWORD or self._sentence_stop(span.start) < span.stop
