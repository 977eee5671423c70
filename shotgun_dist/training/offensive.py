"""Finds the senses that are slurs or obscene, which need clear evidence before a word is given one."""

import re
from typing import Any

import numpy as np

from shotgun_dist.lexicon import Lexicon
from shotgun_dist.training.lexicon import ordered_synsets

_USAGE_DOMAINS = ("ethnic_slur.n.01", "obscenity.n.02", "disparagement.n.01")
_RUDE = "offensive|obscene|vulgar|derogatory|disparaging|pejorative|insulting|contemptuous|ethnic slur"
_SAID_BY_GLOSS = re.compile(
    rf"\([^)]*\b(?:{_RUDE})\b[^)]*\)"
    rf"|\b(?:{_RUDE})(?: \w+){{0,3}} (?:slang|terms?|names?|words?|reference|epithet) (?:for|to|of|used|applied)\b"
    r"|\b(?:term of (?:abuse|disparagement|contempt)|used (?:disparagingly|derogatorily|pejoratively|offensively))"
    r"|\bslang (?:terms? |names? )?for (?:sexual|masturbation|a woman|women|fellatio)"
    r"|\bprostitute\b|\bsexual intercourse for money|^have sexual intercourse"
)


def offensive_senses(lexicon: Lexicon) -> np.ndarray:
    """Those of the marked synsets, and what a person is called by a word that is marked in half of its senses."""
    synsets = lexicon.sense_synset
    marked = np.array([_is_offensive(synset) for synset in ordered_synsets()])
    share = np.add.reduceat(marked[synsets], lexicon.entry_senses[:-1]) / np.diff(lexicon.entry_senses)
    people = lexicon.synset_supersense[synsets] == lexicon.supersenses.index("noun.person").as_py()
    few_synonyms = lexicon.synset_senses.lengths[synsets] <= 2  # One rude word among many says nothing of the rest.
    marked[synsets[people & few_synonyms & ~lexicon.sense_capitalised & (share >= 0.5)[lexicon.sense_entry]]] = True
    return np.flatnonzero(marked[synsets]).astype(np.int32)


def _is_offensive(synset: Any) -> bool:
    """By a usage domain of one of NLTK's synsets or of its lemmas, or by its definition."""
    domains = [*synset.usage_domains(), *(its.synset() for lemma in synset.lemmas() for its in lemma.usage_domains())]
    return any(domain.name() in _USAGE_DOMAINS for domain in domains) or bool(
        _SAID_BY_GLOSS.search(synset.definition())
    )
