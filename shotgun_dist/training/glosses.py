"""WordNet's definitions and example sentences, as annotated text."""

import gzip
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.training.annotation import annotated, is_ambiguous, sense_rows
from shotgun_dist.training.inflections import all_inflections
from shotgun_dist.training.lexicon import ordered_synsets

NumberedSynsets = Iterable[tuple[int, Any]]  # NLTK's synsets, each with its row in the lexicon

_WORD = re.compile(r"\w+(?=n't)|n't|'s\b|\w+(?:-\w+)*|\S")
_LONGEST_MULTIWORD = 4
_DEFINING_RELATIONS = ("hypernyms", "instance_hypernyms", "part_holonyms", "derivationally_related_forms", "pertainyms")


def gloss_texts(synsets: Iterable[Any]) -> list[str]:
    """The first lemmas and the definition of each of NLTK's synsets."""
    return [f"{', '.join(synset.lemma_names()[:4]).replace('_', ' ')}: {synset.definition()}" for synset in synsets]


def wordnet_examples(lexicon: Lexicon, synsets: NumberedSynsets | None = None) -> list[GoldDocument]:
    """Each example sentence of these synsets, or of all, in which one of its lemmas occurs, with that one annotated."""
    documents = []
    for row, synset in enumerate(ordered_synsets()) if synsets is None else synsets:
        for number, example in enumerate(synset.examples()):
            words = _mark_senses(lexicon, example, lexicon.synset_senses.row(row).tolist(), natural=False)
            if any(word.keys for word in words):
                documents.append(GoldDocument(f"{synset.name()}.{number}", [words]))
    return documents


def wordnet_definitions(
    lexicon: Lexicon, synsets: NumberedSynsets, glosses: Iterable[GoldDocument], rng: random.Random
) -> tuple[list[GoldDocument], list[GoldDocument]]:
    """`lemma: definition`, for the synsets that are among the tagged glosses, and for others with an ambiguous lemma.

    Where nobody has tagged the definition, the synset's relatives are found in it.
    """
    by_id = {document.id: document for document in glosses}
    tagged: list[GoldDocument] = []
    untagged: list[GoldDocument] = []
    for row, synset in synsets:
        name, members = lexicon.synset_ids[row].as_py(), lexicon.synset_senses.row(row).tolist()
        ambiguous = [sense for sense in members if is_ambiguous(lexicon, sense)]
        if name in by_id:
            words = by_id[name].words[:-1]  # less the closing semicolon
        elif ambiguous:
            relatives = [other for relation in _DEFINING_RELATIONS for other in lexicon.related[relation].row(row)]
            senses = lexicon.synset_senses.take(np.array(relatives, np.int64)).values.tolist()
            words = _mark_senses(lexicon, synset.definition(), senses, natural=True)
        else:
            continue
        sense = rng.choice(ambiguous or members)
        lemma = all_inflections(lexicon)[lexicon.sense_entry[sense]][0].spelling
        sentence = [annotated(lexicon, lemma, [sense], natural=False), GoldWord(":"), *words]
        (tagged if name in by_id else untagged).append(GoldDocument(name, [sentence]))
    return tagged, untagged


def _mark_senses(lexicon: Lexicon, text: str, senses: Sequence[int], *, natural: bool) -> list[GoldWord]:
    """Split a gloss into words, and annotate those that spell one of the senses: the longest, and then the first."""
    forms = all_inflections(lexicon)
    sense_of = {form.spelling: sense for sense in reversed(senses) for form in forms[lexicon.sense_entry[sense]]}
    tokens, words, at = _WORD.findall(text), [], 0
    while at < len(tokens):
        spans = (tokens[at : at + length] for length in range(_LONGEST_MULTIWORD, 0, -1))
        span = next((span for span in spans if " ".join(span).lower() in sense_of), tokens[at : at + 1])
        word = " ".join(span)
        sense = sense_of.get(word.lower())
        words.append(GoldWord(word) if sense is None else annotated(lexicon, word, [sense], natural=natural))
        at += len(span)
    return words


def tagged_glosses(lexicon: Lexicon, paths: Iterable[Path]) -> list[GoldDocument]:
    """The definitions in files of the Princeton WordNet Gloss Corpus, each under its synset's id (00001740-v).

    The corpus annotates only the synset's own lemma in examples, which `wordnet_examples` has too.
    """
    documents = []
    for path in paths:
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                synsets = ElementTree.parse(file).getroot().findall("synset")
        except (ElementTree.ParseError, EOFError, gzip.BadGzipFile) as error:
            raise ShotgunError(f"cannot read {path}: {error}. Give an XML file of the Gloss Corpus.") from None
        if not synsets:
            raise ShotgunError(f"{path} holds no tagged glosses. Give an XML file of the Gloss Corpus.")
        for synset in synsets:
            definitions = [list(_gloss_words(lexicon, definition)) for definition in synset.iter("def")]
            letter = synset.get("pos", "").replace("s", "a")
            documents.append(GoldDocument(f"{synset.get('ofs')}-{letter}", definitions))
    return documents


def _gloss_words(lexicon: Lexicon, definition: ElementTree.Element) -> Iterator[GoldWord]:
    """A `wf` is a word, and a `cf` is part of the multiword that its `coll` names."""
    rows = sense_rows(lexicon)
    nodes = [node for node in definition.iter() if node.tag in ("wf", "cf")]
    while nodes:
        span = [nodes.pop(0)]
        while nodes and span[0].tag == "cf" and nodes[0].get("coll") == span[0].get("coll"):
            span.append(nodes.pop(0))
        text = " ".join("".join(node.itertext()).strip() for node in span)
        keys = [tag.get("sk", "") for tag in span[0].iter("id")]
        # The corpus writes the keys of satellite adjectives as if they were heads.
        senses = [rows.get(key, rows.get(key.replace("%3", "%5"), -1)) for key in keys]
        known = [sense for sense in senses if sense >= 0]
        yield annotated(lexicon, text, known) if known else GoldWord(text)
