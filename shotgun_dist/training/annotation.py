"""What annotated words say, in the lexicon's row numbers; and documents as plain text, and back."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import POS_NAMES, Lexicon
from shotgun_dist.text.tagged import running_text
from shotgun_dist.text.tokenizer import tokenize

# Tags beside the Penn Treebank's, for words without a sense key. Any tag but WORD also says where the word ends, so
# that it is no part of a longer multiword.
NAME = "NAME"  # one that WordNet lacks in this meaning
PERSON = "PERSON"  # the name of someone whom WordNet may or may not have
NOTHING = "NOTHING"  # no sense applies
WORD = "WORD"  # some sense applies, to the word or to a multiword that it is in
ALONE = "ALONE"  # some sense applies to the word itself


@cache
def sense_rows(lexicon: Lexicon) -> dict[str, int]:
    """The sense of each key."""
    return {key: row for row, key in enumerate(lexicon.sense_keys.to_pylist())}


def annotated(
    lexicon: Lexicon, text: str, senses: Sequence[int], *, tag: str | None = None, natural: bool = True
) -> GoldWord:
    """A word with its right senses, and the lemma and part of speech of the first."""
    keys = tuple(lexicon.sense_keys[sense].as_py() for sense in senses)
    pos = POS_NAMES[lexicon.entry_pos[lexicon.sense_entry[senses[0]]]]
    return GoldWord(text, keys[0].partition("%")[0], pos, keys=keys, tag=tag, natural=natural)


def known_senses(lexicon: Lexicon, keys: Iterable[str]) -> list[int]:
    """The senses of those keys that the lexicon has."""
    rows = sense_rows(lexicon)
    return [rows[key] for key in keys if key in rows]


def is_ambiguous(lexicon: Lexicon, sense: int) -> bool:
    return bool(lexicon.polysemy(lexicon.sense_entry[sense]) > 1)


def count_annotated(documents: Iterable[GoldDocument]) -> int:
    """The words that have a sense key."""
    return sum(bool(word.keys) for document in documents for word in document.words)


def as_text(document: GoldDocument) -> str:
    return running_text([word.text for word in sentence] for sentence in document.sentences)[0]


def unannotated(texts: Sequence[str]) -> list[GoldDocument]:
    """A document for each text, split into sentences and at spaces."""
    tokens = tokenize(texts)
    sentences = tokens.spell(tokens.sentence_offsets[:-1], tokens.sentence_offsets[1:]).to_pylist()
    return [
        GoldDocument("", [list(map(GoldWord, sentence.split())) for sentence in sentences[first:stop]])
        for first, stop in pairwise(np.searchsorted(tokens.sentence_offsets, tokens.doc_offsets))
    ]
