"""The lemmas of a word that someone typed, without a sentence around it."""

import re

from shotgun_dist.text.characters import fold, key_of
from shotgun_dist.text.forms import joined
from shotgun_dist.text.reader import Reader

_BETWEEN_TOKENS = re.compile(r"[\s_-]+|(?='s\b)")


def lemmas_of(word: str, reader: Reader) -> list[str]:
    """Every lemma of which this is a spelling or an inflection, in any case: Saw gives saw and see.

    It runs no kernel, so that it never waits for one to be compiled.
    """
    keys = [key_of(token) for token in _BETWEEN_TOKENS.split(fold(word)) if token]
    forms = reader.forms
    entries = forms.entry[forms.readings_of(joined(keys))]
    return list(dict.fromkeys(reader.lexicon.lemmas[entry].as_py() for entry in entries))
