"""Reads the corpora that the options of `train context` name."""

import logging
from typing import NamedTuple

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.settings import Settings
from shotgun_dist.training import corpora
from shotgun_dist.training.annotation import as_text
from shotgun_dist.training.context.options import TrainingOptions
from shotgun_dist.training.context.screening import screened
from shotgun_dist.training.glosses import tagged_glosses
from shotgun_dist.training.semcor import read_semcor
from shotgun_dist.training.splits import Split, share_of, split_corpus

log = logging.getLogger(__name__)


class Inputs(NamedTuple):
    corpus: Split  # SemCor, or what takes its place
    own: list[GoldDocument]  # to be learned beside it
    masc: list[GoldDocument]
    glosses: list[GoldDocument]
    texts: list[str]
    development: list[GoldDocument]
    treebanks: list[GoldDocument]
    share: float  # of WordNet's examples and definitions, and of the written sentences, that is to be added


def read_inputs(options: TrainingOptions, lexicon: Lexicon) -> Inputs:
    """The user's files come first, so that a bad one is refused before the large corpora are read."""
    share = options.wordnet_share
    own = corpora.own_corpus(lexicon, *options.corpus) if options.corpus else []
    development = [document for pair in options.development for document in corpora.own_corpus(lexicon, *pair)]
    treebanks = [document for path in options.treebanks for document in corpora.treebank_capitals(path)]
    texts = [text for path in options.texts for text in corpora.plain_text(path)]
    glosses = tagged_glosses(lexicon, options.glosses)
    masc = share_of(corpora.own_corpus(lexicon, *options.masc), share) if options.masc else []

    log.info("reading the corpora")
    if own and options.start is None:
        corpus, own = split_corpus(own), []
        if not corpus.held_out and not development:
            raise ShotgunError("the corpus has too few documents to hold any out. Add --from builtin or --development.")
    else:
        # Split first, so that a trial holds out only documents that a whole run would.
        corpus = Split(*(share_of(part, share) for part in split_corpus(read_semcor(lexicon))))
    if masc:
        masc = screened(masc, Pipeline.load(Settings(model=options.start), lexicon))
    elif not options.corpus:
        texts += map(as_text, corpora.masc())
    return Inputs(corpus, own, masc, glosses, share_of(texts, share), development, treebanks, share)
