"""A web page as one document. Its markup is blanked out, not removed, so that offsets refer to the file."""

import html
import io
import re
from html.parser import HTMLParser

from shotgun_dist.corpus.formats.base import Rows, Span
from shotgun_dist.corpus.formats.text import whole_text
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.records import TOO_LONG, BadRecord
from shotgun_dist.corpus.streams import Stream
from shotgun_dist.settings import MAX_DOCUMENT_CHARS

_UNSEEN = frozenset("script style template svg math".split())
_INLINE = frozenset(
    "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark nobr q s samp small span strike strong "
    "sub sup time tt u var wbr".split()
)
_FROM_AN_ENTITY = re.compile(r"&\S*")
_PIECE = re.compile(r"&#?\w+;?|\w+|[^&\w]+|&")


def parse(stream: Stream, options: InputOptions, span: Span) -> Rows:
    page = whole_text(stream, options)
    text = page if isinstance(page, BadRecord) else _visible_text(page)
    yield 0, text if isinstance(text, BadRecord) else {options.text_field: text}


def _visible_text(page: str) -> str | BadRecord:
    if len(page) > MAX_DOCUMENT_CHARS:
        return BadRecord(TOO_LONG)
    blanker = _Blanker(page)
    blanker.feed(page + "\n")  # Never closed: on markup that is left open, that takes quadratic time.
    if re.search("[>\n]", blanker.rawdata.rstrip()):  # More than a last tag that is cut short.
        return BadRecord(f"a tag, a comment or a script on line {blanker.getpos()[0]} is never closed")
    return "".join(blanker.pieces)[: len(page)].ljust(len(page))


class _Blanker(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._page = page + "\n"
        self._line, self._line_start = 1, 0
        self._end = 0  # How much of the page the pieces stand for.
        self._breaks = ""  # The line breaks that the tags since then call for. Two end a sentence.
        self._unseen: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNSEEN:
            self._unseen.append(tag)
        self._pass(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._unseen and self._unseen[-1] == tag:
            self._unseen.pop()
        elif tag in ("p", "div", "body"):  # As in browsers, they end an `svg` left open.
            self._unseen = [name for name in self._unseen[:1] if name == "template"]
        self._pass(tag)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        start = self._offset()
        if self._page.startswith(data, start) and "&" not in data:
            written = data
        else:
            end = self._page.find("<", start + 1)
            written = self._page[start : end if end >= 0 else None]
            data = _FROM_AN_ENTITY.sub(lambda found: _unescaped(found[0]), written)
        if gap := start - self._end:
            self.pieces.append(self._breaks[:gap].ljust(gap))
        self.pieces.append(data)
        self._end, self._breaks = start + len(written), ""

    def _pass(self, tag: str) -> None:
        if tag not in _INLINE:
            self._breaks = "\n" if tag == "br" and not self._breaks else "\n\n"

    def _offset(self) -> int:
        line, column = self.getpos()
        while self._line < line:
            self._line, self._line_start = self._line + 1, self._page.index("\n", self._line_start) + 1
        return self._line_start + column


def _unescaped(written: str) -> str:
    """As long as before. The room that an entity leaves is filled with spaces, after the word if it is part of one."""
    text, room = io.StringIO(newline=""), 0
    for found in _PIECE.finditer(written):
        shown = html.unescape(piece := found[0])
        if shown[:1].isalnum() or (shown != piece and shown in ("'", "’", "\xad")):
            text.write(shown)
            room += len(piece) - len(shown)
        else:
            text.write(" " * room + shown.ljust(len(piece)))
            room = 0
    return text.getvalue().ljust(len(written))
