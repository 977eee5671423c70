"""CoNLL-U, through the conllu library, with the file's own tokens and sentences.

A document runs from one `# newdoc` to the next. Its position is the number of its first sentence in the file.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from conllu.exceptions import ParseException
from conllu.parser import parse_token_and_metadata

from shotgun_dist.corpus.formats.base import OVERLONG, Rows, Span, Tokenized, is_text, text_lines, wrong_encoding
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import MAX_RECORD_BYTES, TOO_LONG, BadRecord
from shotgun_dist.corpus.streams import Stream, UpToDamage

MAX_DOCUMENT_TOKENS = 100_000  # A document that has reached this many goes on as another, so that memory stays flat.
_COLUMNS = 10


class _Sentence(NamedTuple):
    text: str
    starts: list[int]  # Of its tokens, in `text`.
    ends: list[int]
    comments: dict[str, Any]
    lines: str


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    with UpToDamage(text_lines(stream)) as lines:
        yield from _documents(lines, options)


def _documents(lines: UpToDamage[str], options: InputOptions) -> Rows:
    held: list[_Sentence] = []
    first = tokens = 0
    name = None
    for position, block in enumerate(_blocks(lines)):
        opening = next((line for line in block if line[0] == "#" and line[1:].lstrip().startswith("newdoc")), None)
        if held and (opening or tokens >= MAX_DOCUMENT_TOKENS):
            yield first, _document(held, name, options)
            held, tokens = [], 0
        if opening:
            name = opening.partition("=")[2].strip() if is_text(opening) else None
        try:
            sentence = _sentence(block, options)
        except BadRecord as error:
            yield position, error
            continue
        first = first if held else position
        held.append(sentence)
        tokens += len(sentence.starts)
    if held:
        yield first, _document(held, name, options)


def _blocks(lines: UpToDamage[str]) -> Iterator[list[str]]:
    """The lines of each sentence, with its comments, even those that a blank line sets off."""
    block: list[str] = []
    size = 0
    for line in lines:
        if not line.isspace():
            size += len(line)
            block.append(line)
            if size > MAX_RECORD_BYTES // 8:
                raise BadRecord("a sentence has no end. Check that blank lines divide the sentences")
        elif block and block[-1][0] != "#":
            yield block
            block, size = [], 0
    if block and block[-1][0] != "#" and not lines.damaged:
        yield block


def _sentence(block: list[str], options: InputOptions) -> _Sentence:
    if any(line is OVERLONG for line in block):
        raise BadRecord(TOO_LONG)
    lines = "".join([line.rstrip("\r\n") + "\n" for line in block])
    if not is_text(lines):
        raise wrong_encoding(options)
    try:
        parsed = parse_token_and_metadata(lines, ("id", "form"))  # Parsing all ten takes several times as long.
    except ParseException as error:
        raise BadRecord(f"the sentence is not CoNLL-U ({str(error)[:200]})") from None
    rows = [line for line in block if line[0] != "#"]
    if len(rows) != len(parsed) or any(row.count("\t") != _COLUMNS - 1 for row in rows):
        raise BadRecord("a line of the sentence does not have ten columns")
    words = [(token, row) for token, row in zip(parsed, rows, strict=True) if isinstance(token["id"], int)]
    if not words or [token["id"] for token, _ in words] != list(range(1, len(words) + 1)):
        raise BadRecord("the sentence's words are not numbered from 1. Check that blank lines divide the sentences")
    if not all(forms := [token["form"].strip() for token, _ in words]):
        raise BadRecord("a line of the sentence lacks its word")
    text = parsed.metadata.get("text") or ""
    if (starts := _find_forms(forms, text)) is None:
        spaced = [form + " " * ("SpaceAfter=No" not in row) for form, (_, row) in zip(forms, words, strict=True)]
        text, starts = "".join(spaced).rstrip(), [0, *accumulate(map(len, spaced[:-1]))]
    ends = [start + len(form) for start, form in zip(starts, forms, strict=True)]
    return _Sentence(text, starts, ends, parsed.metadata, lines + "\n")


def _find_forms(forms: list[str], text: str) -> list[int] | None:
    """Where each form starts. None unless the text is just these forms and white space."""
    starts, end = [], 0
    for form in forms:
        start = text.find(form, end)
        if start < 0 or text[end:start].strip():
            return None
        starts.append(start)
        end = start + len(form)
    return None if text[end:].strip() else starts


def _document(sentences: list[_Sentence], name: str | None, options: InputOptions) -> Tokenized:
    from shotgun_dist.text import Segmentation  # That package is slow to load.

    pieces: list[str] = []
    starts, ends, sentence_starts, length = [], [], [], 0
    for sentence in sentences:
        gap = "\n\n" if any(key.startswith("newpar") for key in sentence.comments) else " "
        pieces.append(gap + sentence.text if pieces else sentence.text)
        length += len(pieces[-1])
        offset = length - len(sentence.text)
        starts += [offset + start for start in sentence.starts]
        ends += [offset + end for end in sentence.ends]
        sentence_starts.append(offset + sentence.starts[0])
    fields = Tokenized({**sentences[0].comments, "id": name, options.text_field: "".join(pieces)})
    fields.segmentation = Segmentation(*(np.array(points, np.int64) for points in (starts, ends, sentence_starts)))
    fields.original = "".join(sentence.lines for sentence in sentences)
    return fields
