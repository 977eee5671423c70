"""Undoes what happens to text on its way to us: character entities, escapes, wrong decoding, invisible characters."""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
_SECOND_BYTE = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore") + "\x80-\x9f"  # of UTF-8, read a byte at a time
_AS_BYTES = {ord(char): char.encode("cp1252")[0] for char in bytes(range(0x80, 0xA0)).decode("cp1252", "ignore")}
# All begin with one class of characters, which the regex engine can skip to.
_DAMAGE = re.compile(
    rf"""[&\\âÂÃ\x92{_INVISIBLE}](?:
        (?<=&)(?:amp;)?\#?[0-9a-zA-Z]{{2,8}};
      | (?<=\\)(?:['"]|u[0-9a-fA-F]{{4}})
      | (?<=â)[€\x80][{_SECOND_BYTE}]
      | (?<=[ÂÃ])[{_SECOND_BYTE}]
      | (?<=\x92)
      | (?<=[{_INVISIBLE}])[{_INVISIBLE}]*
    )""",
    re.VERBOSE,
)
_IS_INVISIBLE = re.compile(f"[{_INVISIBLE}]")


class Cleaned(NamedTuple):
    """Mended texts. Positions count code points through the joined texts, and each array has a value per repair."""

    texts: Sequence[str]
    start: np.ndarray  # of what was put in
    end: np.ndarray
    shift: np.ndarray  # how much further on the original is, after this repair

    def original(self, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where spans of the mended texts lie in the originals. What was dropped at their edges stays outside."""
        if not len(self.shift):
            return start, end
        shift = np.concatenate([[0], self.shift])
        return start + shift[np.searchsorted(self.end, start, "right")], end + shift[np.searchsorted(self.start, end)]

    def mended(self, starts: np.ndarray) -> np.ndarray:
        """Where positions of the originals lie in the mended texts."""
        shift = np.concatenate([[0], self.shift])
        return starts.astype(np.int64) - shift[np.searchsorted(self.end + self.shift, starts, "right")]


def clean(texts: Sequence[str]) -> Cleaned:
    repairs: list[int] = []
    base = shift = 0

    def repair(found: re.Match[str]) -> str:
        nonlocal shift
        meant = _meant(found[0])
        start = base + found.start() - shift
        shift += len(found[0]) - len(meant)
        repairs.extend((start, start + len(meant), shift))
        return meant

    mended = []
    for text in texts:
        mended.append(_DAMAGE.sub(repair, text))
        base += len(text)
    return Cleaned(mended, *np.array(repairs, np.int64).reshape(-1, 3).T)


def _meant(damaged: str) -> str:
    if damaged[0] == "&":
        meant = html.unescape(html.unescape(damaged))
    elif damaged[0] == "\\":
        meant = chr(int(damaged[2:], 16)) if damaged[1] == "u" else damaged[1]
    elif damaged[0] in "âÂÃ":
        meant = damaged.translate(_AS_BYTES).encode("latin-1").decode()
    else:
        meant = damaged.replace("\x92", "’")
    if _IS_INVISIBLE.match(meant):
        return ""
    return meant if len(meant) == 1 else damaged
