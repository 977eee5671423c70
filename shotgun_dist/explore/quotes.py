"""The text around annotated words."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shotgun_dist.explore.job import Row
from shotgun_dist.explore.sources import Rereader
from shotgun_dist.text.tokenizer import tokenize

# What `quote` needs of a row. Jobs of format version 1 lack the last two.
COLUMNS = ["source", "position", "start_char", "end_char", "text", "sentence_start", "sentence_end"]
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Excerpt(NamedTuple):
    before: str
    word: str
    after: str


class Quote(NamedTuple):
    """A piece of a document. The numbers count code points within `text`, and the sentence's may lie outside it."""

    text: str
    start: int
    end: int
    sentence_start: int
    sentence_end: int

    def surroundings(self) -> Excerpt:
        """On one line, whatever sentences it runs into."""
        return self._excerpt(0, len(self.text))

    def sentence(self) -> Excerpt:
        """On one line. Where the quote does not reach the sentence's end, an ellipsis follows the last whole word."""
        before, word, after = self._excerpt(max(self.sentence_start, 0), self.sentence_end)
        if self.sentence_start < 0:
            before = f"… {before.split(' ', 1)[-1]}"
        if self.sentence_end > len(self.text):
            after = f"{after.rsplit(' ', 1)[0]} …"
        return Excerpt(before, word, after)

    def _excerpt(self, start: int, end: int) -> Excerpt:
        before, word, after = self.text[start : self.start], self.text[self.start : self.end], self.text[self.end : end]
        return Excerpt(one_line(before).lstrip(), one_line(word), one_line(after).rstrip())


def one_line(text: str) -> str:
    """With a space for each run of white space or of control characters, which a terminal would obey."""
    return _BLANKS.sub(" ", text)


def quote(reader: Rereader, source: str, rows: Sequence[Row], reach: int) -> list[Quote]:
    """Up to `reach` characters on each side of the words of these rows, which are of one source and in order."""
    by_document = {position: list(group) for position, group in groupby(rows, lambda row: row["position"])}
    quotes = []
    for document in reader.documents(source, list(by_document)):
        reader.require_in_place(source, document, by_document[document.position])
        for row in by_document[document.position]:
            base = max(row["start_char"] - reach, 0)
            bounds = row["start_char"], row["end_char"], row.get("sentence_start", 0)
            sentence_end = row.get("sentence_end", len(document.text))
            text = document.text[base : row["end_char"] + reach]
            quotes.append(Quote(text, *(bound - base for bound in (*bounds, sentence_end))))
    return quotes if "sentence_start" in rows[0] else list(_with_sentences(quotes))


def _with_sentences(quotes: list[Quote]) -> Iterator[Quote]:
    """Narrow each quote's sentence, which is so far its whole document."""
    tokens = tokenize([quote.text for quote in quotes])
    openings = tokens.start[tokens.sentence_offsets[:-1]]
    for quote, base in zip(quotes, tokens.doc_chars.tolist(), strict=False):
        inner = openings[slice(*np.searchsorted(openings, [base + 1, base + len(quote.text)]))] - base
        earlier, later = inner[inner <= quote.start], inner[inner >= quote.end]
        cut_short = quote.sentence_start < 0 and len(earlier) == 1 and not quote.text[: earlier[0]].strip()
        yield quote._replace(
            sentence_start=int(earlier[-1]) if len(earlier) and not cut_short else quote.sentence_start,
            sentence_end=int(later[0]) if len(later) else quote.sentence_end,
        )
