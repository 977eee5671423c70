"""Reads the public corpora that models learn from."""

import gzip
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import conllu
import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.benchmark import read_benchmark
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord, read_utf8
from shotgun_dist.lexicon import POS_NAMES, load_lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.text.tagged import running_text
from shotgun_dist.text.tags import POS_OF_TAG
from shotgun_dist.text.tokenizer import tokenize
from shotgun_dist.training.inflections import all_inflections
from shotgun_dist.training.lexicon import ordered_synsets

log = logging.getLogger(__name__)
_WORD = re.compile(r"\w+(?=n't)|n't|'s\b|\w+(?:-\w+)*|\S")

# Tags beside the Penn Treebank's, for words without a sense key.
NAME = "NAME"  # of a person, or one that WordNet lacks in this meaning
NOTHING = "NOTHING"  # no sense applies
WORD = "WORD"  # some sense applies
ALONE = "ALONE"  # and it is no part of a multiword. So it is with every other tag but WORD.


@cache
def sense_rows() -> dict[str, int]:
    """The sense of each key."""
    return {key: row for row, key in enumerate(load_lexicon().sense_keys.to_pylist())}


def annotated(text: str, senses: Iterable[int], **fields: Any) -> GoldWord:
    """A word with its right senses, and their lemma and part of speech."""
    lexicon = load_lexicon()
    senses = list(senses)
    keys = tuple(lexicon.sense_keys[sense].as_py() for sense in senses)
    pos = POS_NAMES[lexicon.entry_pos[lexicon.sense_entry[senses[0]]]]
    return GoldWord(text, keys[0].partition("%")[0], pos, keys=keys, **fields)


def senses_of(word: GoldWord) -> list[int]:
    rows = sense_rows()
    return [rows[key] for key in word.keys if key in rows]


def is_ambiguous(sense: int) -> bool:
    lexicon = load_lexicon()
    entry = lexicon.sense_entry[sense]
    return lexicon.entry_senses[entry + 1] - lexicon.entry_senses[entry] > 1


def own_corpus(xml: Path, key: Path) -> list[GoldDocument]:
    """A user's corpus in the unified format. Nothing can be learned from keys that WordNet 3.0 lacks."""
    documents = read_benchmark(xml, key).documents
    keyed = [word.keys for document in documents for word in document.words if word.keys]
    unknown = [keys[0] for keys in keyed if sense_rows().keys().isdisjoint(keys)]
    if len(unknown) == len(keyed):
        raise ShotgunError(f"{key} has no sense key of WordNet 3.0 (its first is {unknown[0]}). Map them to 3.0.")
    if unknown:
        log.warning(
            "Leaving out %d instances of %s whose keys WordNet 3.0 lacks, such as %s.", len(unknown), key, unknown[0]
        )
    return documents


def semcor() -> list[GoldDocument]:
    """Documents whose id begins with brownv have only their verbs annotated.

    Names are annotated as `person`, `group` or `location`, and have the tag NNP.
    """
    corpus = nltk_corpus("semcor")
    return [
        GoldDocument(
            name.removesuffix(".xml"),
            [list(map(_semcor_word, sentence)) for sentence in ElementTree.fromstring(corpus.raw(name)).iter("s")],
        )
        for name in corpus.fileids()
    ]


def _semcor_word(node: ElementTree.Element) -> GoldWord:
    text, tag = (node.text or "").replace("_", " "), node.get("pos")
    keys = [re.sub(r"\((a|p|ip)\)", "", f"{node.get('lemma')}%{lexsn}") for lexsn in node.get("lexsn", "").split(";")]
    if senses := [sense_rows()[key] for key in keys if key in sense_rows()]:
        return annotated(text, senses, tag="NNP" if node.get("pn") else tag)
    pos = POS_OF_TAG.get(tag or "")
    return GoldWord(text, node.get("lemma"), None if pos is None else POS_NAMES[pos], tag=tag)


def without_name_sense(word: GoldWord) -> GoldWord:
    """SemCor files names under three lemmas that are not what the text says."""
    filed = word.lemma in ("person", "group", "location") and word.text[:1].isupper() and word.tag in ("NNP", None)
    return GoldWord(word.text, tag=NAME if word.lemma == "person" else "NNP") if filed else word


def with_decisions(document: GoldDocument, dense: bool) -> GoldDocument:
    """Makes plain what SemCor says by silence: a verb or a phrase that its annotators passed over has no sense.

    A document that is not dense says nothing of other words than verbs and names, or of where they end.
    """

    def decided(word: GoldWord) -> GoldWord:
        if word.keys or word.tag in (None, NAME, "NNP"):
            return word
        if not word.lemma and (word.pos == "VERB" or (dense and " " in word.text)):
            return word._replace(tag=NOTHING)
        return word if dense else GoldWord(word.text)

    return GoldDocument(document.id, [list(map(decided, words)) for words in document.sentences])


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


def as_text(document: GoldDocument) -> str:
    return running_text([word.text for word in sentence] for sentence in document.sentences)[0]


def treebank_capitals(path: Path) -> list[GoldDocument]:
    """A CoNLL-U treebank, with its names and its capitalised content words marked. It says nothing of other words."""
    documents: list[GoldDocument] = []
    try:
        sentences = conllu.parse(read_utf8(path))
    except conllu.exceptions.ParseException as error:
        raise ShotgunError(f"cannot read {path}: {error}. Give a CoNLL-U file.") from None
    for sentence in sentences:
        if "newdoc id" in sentence.metadata or not documents:
            documents.append(GoldDocument(sentence.metadata.get("newdoc id", ""), []))
        words: list[GoldWord] = []
        for is_name, tokens in groupby(sentence.filter(id=lambda it: isinstance(it, int)), _is_name):
            if is_name:
                words.append(GoldWord(" ".join(token["form"] for token in tokens), tag="NNP"))
            else:
                words += (
                    GoldWord(token["form"], tag=WORD if _is_capitalised_word(token) else None) for token in tokens
                )
        documents[-1].sentences.append(words)
    return documents


def _is_name(token: conllu.Token) -> bool:
    return token.get("upos") == "PROPN"


def _is_capitalised_word(token: conllu.Token) -> bool:
    return token.get("upos") in POS_NAMES and token["form"][0].isupper()


def unannotated(texts: Sequence[str]) -> list[GoldDocument]:
    tokens = tokenize(texts)
    sentences = tokens.spell(tokens.sentence_offsets[:-1], tokens.sentence_offsets[1:]).to_pylist()
    return [
        GoldDocument("", [list(map(GoldWord, sentence.split())) for sentence in sentences[first:stop]])
        for first, stop in pairwise(np.searchsorted(tokens.sentence_offsets, tokens.doc_offsets))
    ]


def plain_text(path: Path) -> list[str]:
    """Its paragraphs."""
    text = read_utf8(path).strip()
    if not text:
        raise ShotgunError(f"{path} is empty. Give a file of plain text.")
    return re.split(r"\n\s*\n", text)


def gloss_texts(synsets: Iterable[Any]) -> list[str]:
    """The first lemmas and the definition of each of NLTK's synsets."""
    return [f"{', '.join(synset.lemma_names()[:4]).replace('_', ' ')}: {synset.definition()}" for synset in synsets]


def wordnet_examples(synsets: Iterable[tuple[int, Any]] | None = None) -> list[GoldDocument]:
    """Each of WordNet's example sentences in which a lemma of its synset occurs, with that one annotated.

    They come from all synsets, or from some of NLTK's, each given with its row.
    """
    members = load_lexicon().synset_senses
    sentences = (
        (f"{synset.name()}.{number}", find_senses(example, members.row(row).tolist(), natural=False))
        for row, synset in (enumerate(ordered_synsets()) if synsets is None else synsets)
        for number, example in enumerate(synset.examples())
    )
    return [GoldDocument(name, [words]) for name, words in sentences if any(word.keys for word in words)]


def find_senses(text: str, senses: list[int], *, natural: bool) -> list[GoldWord]:
    """Split a gloss into words, and annotate those that spell one of the senses."""
    entries = load_lexicon().sense_entry
    spelled = {form.spelling: sense for sense in reversed(senses) for form in all_inflections()[entries[sense]]}
    tokens, words, at = _WORD.findall(text), [], 0
    while at < len(tokens):
        spans = (tokens[at : at + length] for length in (4, 3, 2, 1))
        span = next((span for span in spans if " ".join(span).lower() in spelled), tokens[at : at + 1])
        word = " ".join(span)
        words.append(
            annotated(word, [spelled[word.lower()]], natural=natural) if word.lower() in spelled else GoldWord(word)
        )
        at += len(span)
    return words


def tagged_glosses(paths: Iterable[Path]) -> list[GoldDocument]:
    """The definitions in files of the Princeton WordNet Gloss Corpus, each under its synset's id (00001740-v).

    The corpus annotates only the synset's own lemma in examples, which `wordnet_examples` has too.
    """
    documents = []
    for path in paths:
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                synsets = ElementTree.parse(file).getroot().findall("synset")
        except (ElementTree.ParseError, EOFError) as error:
            raise ShotgunError(f"cannot read {path}: {error}. Give an XML file of the Gloss Corpus.") from None
        if not synsets:
            raise ShotgunError(f"{path} holds no tagged glosses. Give an XML file of the Gloss Corpus.")
        for synset in synsets:
            definitions = [list(_gloss_words(definition)) for definition in synset.iter("def")]
            documents.append(
                GoldDocument(f"{synset.get('ofs')}-{synset.get('pos', '').replace('s', 'a')}", definitions)
            )
    return documents


def _gloss_words(definition: ElementTree.Element) -> Iterator[GoldWord]:
    nodes = [node for node in definition.iter() if node.tag in ("wf", "cf")]
    while nodes:
        span = [nodes.pop(0)]
        while nodes and span[0].tag == "cf" and nodes[0].get("coll") == span[0].get("coll"):
            span.append(nodes.pop(0))
        text = " ".join("".join(node.itertext()).strip() for node in span)
        keys = [tag.get("sk", "") for tag in span[0].iter("id")]
        # The corpus writes the keys of satellite adjectives as if they were heads.
        senses = [sense_rows().get(key, sense_rows().get(key.replace("%3", "%5"), -1)) for key in keys]
        known = [sense for sense in senses if sense >= 0]
        yield annotated(text, known) if known else GoldWord(text)
