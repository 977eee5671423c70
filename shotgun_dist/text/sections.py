"""Cuts a long document into sections that can be read one at a time. The cuts depend on the document alone."""

from typing import NamedTuple

import numpy as np

from shotgun_dist.ragged import offsets_of
from shotgun_dist.text.markup import markup_spans
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.text.words import Segmentation

_REACH = 0.1  # the share of a section, at its end, in which a boundary is sought
_OPAQUE = "<br>"  # One token without a sense, in place of markup or a given token that fills a section.


class Section(NamedTuple):
    """A stretch of a document, as a document of its own."""

    start: int  # its first code point in the whole
    text: str
    segmentation: Segmentation | None


class _Blocks(NamedTuple):
    """Spans that must not be cut, in order."""

    starts: np.ndarray
    ends: np.ndarray

    def opened(self, places: np.ndarray | int) -> np.ndarray:
        """How many blocks begin before each place."""
        return np.searchsorted(self.starts, places)

    def hold(self, places: np.ndarray | int) -> np.ndarray:
        return self.opened(places) > np.searchsorted(self.ends, places, side="right")


def cut_sections(text: str, segmentation: Segmentation | None, most: int) -> list[Section]:
    """At least one. They are about equally long, and none has more than `most` characters."""
    if len(text) <= most:
        return [Section(0, text, segmentation)]
    blocks = _Blocks(*(markup_spans(text) if segmentation is None else (segmentation.starts, segmentation.ends)))
    sections, start = [], 0
    while (left := len(text) - start) > most:
        stop = start + left // -(-left // most)
        stop = _boundary(_section(text, segmentation, stop - round(_REACH * (stop - start)), stop), blocks)
        if stop > start:
            sections.append(_section(text, segmentation, start, stop))
        else:
            sections.append(Section(start, _OPAQUE, None))
            stop = int(blocks.ends[blocks.opened(start)])
        start = stop
    return [*sections, _section(text, segmentation, start, len(text))]


def _boundary(ending: Section, blocks: _Blocks) -> int:
    """The last of the best places at which a token begins in a section's ending.

    Best is a sentence after a blank line; then one on a new line, any sentence, and a token after a space.
    """
    tokens = tokenize([ending.text], [ending.segmentation])
    gap_starts, line_ends = np.concatenate([[0], tokens.end])[:-1], offsets_of(tokens.chars == ord("\n"))
    merit = (tokens.start > gap_starts).astype(np.int64)
    # The first token and the last may be cut short, so that they only seem to open a sentence.
    opening = tokens.sentence_offsets[1:-1]
    opening = opening[opening < len(tokens) - 1]
    merit[opening] += 2 + np.minimum(line_ends[tokens.start[opening]] - line_ends[gap_starts[opening]], 2)
    places = ending.start + tokens.start
    if (allowed := (tokens.start > 0) & ~blocks.hold(places)).any():
        return int(places[allowed & (merit == merit[allowed].max())][-1])
    stop = ending.start + len(ending.text)
    return int(blocks.starts[blocks.opened(stop) - 1]) if blocks.hold(stop) else stop


def _section(text: str, segmentation: Segmentation | None, start: int, stop: int) -> Section:
    if segmentation is not None:
        own, sentences = (
            slice(*np.searchsorted(starts, (start, stop)))
            for starts in (segmentation.starts, segmentation.sentence_starts)
        )
        points = segmentation.starts[own], segmentation.ends[own], segmentation.sentence_starts[sentences]
        segmentation = Segmentation(*(each - start for each in points))
    return Section(start, text[start:stop], segmentation)
