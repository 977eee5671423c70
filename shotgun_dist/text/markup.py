"""Finds what is not prose: addresses, tags, style, script, comments, code and identifiers. Each becomes one token."""

import re
from collections.abc import Sequence

import numpy as np

_ENDINGS = "com|org|net|edu|gov|io|info|co|ly|html?|php|txt|pdf|docx?|csv|json|xml|jpe?g|png|gif|exe|zip|py|js"
_REST = r"""[^\s<>"]*[^\s<>".,;:!?')\]]"""
_ATTRIBUTES = r"(?:\s+[\w:-]++=[^<>]{0,2000}+|\s*/?)>"
# Each holds one of the first characters, which the regex engine can skip to. The tokenizer adds what comes before that
# character: a scheme, a mailbox, a host, an identifier's first part. A block that is never closed is no block, and
# its search ends at the next opening of its kind, which keeps the time linear. Repeated groups are possessive, or the
# engine would remember every turn.
_MARKUP = re.compile(
    rf"""[:.@\#</\\_`~(](?:
        (?<=:)//{_REST}
      | (?<=www\.){_REST}
      | (?<=\w\.)(?:{_ENDINGS})\b(?:[/.]{_REST})?
      | (?<=@)\w+(?:[.-]\w+)*+
      | (?<=\#)(?<!\w\#)[^\W\d]\w*
      | (?<=<)(?:
            (?i:(?P<element>style|script|code){_ATTRIBUTES}(?:[^<]++|<(?!/?(?P=element)\b))*+</(?P=element)\s*>)
          | !--(?:[^<-]++|<(?!!--)|-(?!->))*+-->
          | (?:!(?i:doctype)|\?xml)[^<>]{{0,500}}+>
          | /?[a-zA-Z][a-zA-Z0-9]*+{_ATTRIBUTES}
        )
      | (?<=[/\\])(?<!\w[/\\])[\w.-]++[/\\]{_REST}
      | (?<=`)(?<![\w`]`)(?:``(?!`)(?:[^`]++|`(?!``))*+```|[^\s`][^`\n]{{0,200}}+(?<!\s)`(?![\w`]))
      | (?<=~)(?<![^\r\n]~)~~\w*[\r\n](?:[^~]++|~(?!~~))*+~~~(?!~)
      | (?<=[^\W_]_)_?[^\W_]\w*(?:\.[a-z_]\w*)*+
      | (?<=\w:):[^\W\d]\w*(?:::\w+)*+
      | (?<=[a-z]{{2}}\.)[a-z_]\w++(?:(?:\.[a-z_]\w++)++|(?=\())
      | (?<=\w\()\)
    )""",
    re.VERBOSE,
)


def markup_spans(text: str) -> np.ndarray:
    """Two rows, of starts and of ends, for a text too long for a Python object each."""
    return np.fromiter((found.span() for found in _MARKUP.finditer(text)), (np.int64, 2)).T.copy()


def find_markup(texts: Sequence[str], doc_chars: np.ndarray) -> list[tuple[int, int]]:
    """The start and end of each, in code points through the joined texts."""
    return [
        (base + found.start(), base + found.end())
        for base, text in zip(doc_chars.tolist(), texts, strict=False)
        for found in _MARKUP.finditer(text)
    ]
