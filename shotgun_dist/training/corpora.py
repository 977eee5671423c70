"""Reads the files that a user gives to learn from or calibrate on, and MASC."""

import logging
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import conllu

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.benchmark import read_benchmark
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord, read_utf8
from shotgun_dist.lexicon import POS_NAMES, Lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.training.annotation import WORD, known_senses

log = logging.getLogger(__name__)


def own_corpus(lexicon: Lexicon, xml: Path, key: Path) -> list[GoldDocument]:
    """A user's corpus in the unified format. Nothing can be learned from keys that WordNet 3.0 lacks."""
    documents = read_benchmark(xml, key).documents
    keyed = [word.keys for document in documents for word in document.words if word.keys]
    unknown = [keys[0] for keys in keyed if not known_senses(lexicon, keys)]
    if len(unknown) == len(keyed):
        raise ShotgunError(f"{key} has no sense key of WordNet 3.0 (its first is {unknown[0]}). Map them to 3.0.")
    if unknown:
        log.warning(
            "Leaving out %d instances of %s whose keys WordNet 3.0 lacks, such as %s.", len(unknown), key, unknown[0]
        )
    return documents


def masc() -> list[GoldDocument]:
    """Tagged with parts of speech only. Its Wall Street Journal articles are left out: test sets draw on them."""
    corpus = nltk_corpus("masc_tagged")
    return [
        GoldDocument(
            name, [[GoldWord(text, tag=tag) for text, tag in line if text] for line in corpus.tagged_sents(name)]
        )
        for name in corpus.fileids()
        if "wsj_" not in name
    ]


def plain_text(path: Path) -> list[str]:
    """Its paragraphs."""
    text = read_utf8(path).strip()
    if not text:
        raise ShotgunError(f"{path} is empty. Give a file of plain text.")
    return re.split(r"\n\s*\n", text)


def treebank_capitals(path: Path) -> list[GoldDocument]:
    """A CoNLL-U treebank, with its names and its capitalised content words marked. It says nothing of other words."""
    try:
        sentences = conllu.parse(read_utf8(path))
    except conllu.exceptions.ParseException as error:
        raise ShotgunError(f"cannot read {path}: {str(error).rstrip('.')}. Give a CoNLL-U file.") from None
    documents: list[GoldDocument] = []
    for number, sentence in enumerate(sentences, 1):
        if not documents or sentence.metadata.keys() & {"newdoc", "newdoc id"}:
            documents.append(GoldDocument(sentence.metadata.get("newdoc id", ""), []))
        tokens = [token for token in sentence if isinstance(token["id"], int)]  # not ranges or empty nodes
        if not all(token.get("form") and "upos" in token for token in tokens):
            raise ShotgunError(f"{path}, sentence {number}: a word lacks its FORM or UPOS. Give a CoNLL-U file.")
        documents[-1].sentences.append(list(_treebank_words(tokens)))
    if not any(word.tag for document in documents for word in document.words):
        raise ShotgunError(f"{path} marks no name or capitalised word. Give a CoNLL-U file with UPOS tags.")
    return documents


def _treebank_words(tokens: list[conllu.Token]) -> Iterator[GoldWord]:
    """Proper nouns in a row are one name."""
    for is_name, run in groupby(tokens, lambda token: token["upos"] == "PROPN"):
        if is_name:
            yield GoldWord(" ".join(token["form"] for token in run), tag="NNP")
        else:
            yield from (GoldWord(token["form"], tag=WORD if _is_capitalised_word(token) else None) for token in run)


def _is_capitalised_word(token: conllu.Token) -> bool:
    return token["upos"] in POS_NAMES and token["form"][0].isupper()
