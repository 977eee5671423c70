"""The regular endings of English words."""

import re
from collections.abc import Iterator

from shotgun_dist.lexicon import ADJ, NOUN, VERB


def regular_forms(word: str, pos: int) -> Iterator[tuple[str, str]]:
    """Each spelling with its ending. No consonant is doubled."""
    if not word.isalpha() or (len(word) < 3 and pos != VERB) or word == "be":
        return
    soft_y = re.search("[^aeiou]y$", word) is not None
    stem = word[:-1] + "i" if soft_y else word.removesuffix("e")
    if pos == ADJ:
        if len(word) <= 8:
            yield from ((stem + "er", "er"), (stem + "est", "est"))
        return
    if soft_y or re.search("(s|x|z|ch|sh|o)$", word):
        yield stem + "es", "s"
    if not soft_y and not re.search("(s|x|z|sh)$", word) and not (pos == VERB and len(word) < 3):
        yield word + "s", "s"
    if pos == NOUN and word.endswith("man"):
        yield word[:-2] + "en", "s"
    if pos == VERB:
        yield stem + "ed", "ed"
        yield (word if soft_y or re.search("[eoy]e$", word) else stem) + "ing", "ing"
