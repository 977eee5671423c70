"""Reads SemCor, and says plainly what its conventions leave implicit."""

import re
from xml.etree import ElementTree

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import POS_NAMES, Lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.text.tags import POS_OF_TAG
from shotgun_dist.training.annotation import NOTHING, PERSON, annotated, known_senses

_ADJECTIVE_MARKER = re.compile(r"\((a|p|ip)\)")  # of where it may stand. Some of SemCor's keys have one.


def read_semcor(lexicon: Lexicon) -> list[GoldDocument]:
    """Documents whose id begins with brownv have only their verbs annotated.

    Names are annotated as `person`, `group` or `location`, and have the tag NNP.
    """
    corpus, documents = nltk_corpus("semcor"), []
    for name in corpus.fileids():
        root = ElementTree.fromstring(corpus.raw(name))
        sentences = [[_word(lexicon, node) for node in sentence] for sentence in root.iter("s")]
        documents.append(GoldDocument(name.removesuffix(".xml"), sentences))
    return documents


def _word(lexicon: Lexicon, node: ElementTree.Element) -> GoldWord:
    text, lemma, tag = (node.text or "").replace("_", " "), node.get("lemma"), node.get("pos")
    keys = [_ADJECTIVE_MARKER.sub("", f"{lemma}%{lex_sense}") for lex_sense in node.get("lexsn", "").split(";")]
    if senses := known_senses(lexicon, keys):
        return annotated(lexicon, text, senses, tag="NNP" if node.get("pn") else tag)
    pos = POS_OF_TAG.get(tag or "")
    return GoldWord(text, lemma, None if pos is None else POS_NAMES[pos], tag=tag)


def without_name_sense(word: GoldWord) -> GoldWord:
    """SemCor files names under three lemmas that are not what the text says."""
    filed = word.lemma in ("person", "group", "location") and word.text[:1].isupper() and word.tag in ("NNP", None)
    return GoldWord(word.text, tag=PERSON if word.lemma == "person" else "NNP") if filed else word


def with_omissions_marked(document: GoldDocument, dense: bool) -> GoldDocument:
    """Makes plain what SemCor says by silence: a verb or a phrase that its annotators passed over has no sense.

    A document that is not dense says nothing of other words than verbs and names, or of where they end.
    """

    def marked(word: GoldWord) -> GoldWord:
        if word.keys or word.tag in (None, PERSON, "NNP"):
            return word
        if not word.lemma and (word.pos == "VERB" or (dense and " " in word.text)):
            return word._replace(tag=NOTHING)
        return word if dense else GoldWord(word.text)

    return GoldDocument(document.id, [list(map(marked, words)) for words in document.sentences])
