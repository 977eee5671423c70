"""WordNet 3.0 as memory-mapped arrays."""

from shotgun_dist.lexicon.wordnet import (
    ADJ,
    ADV,
    NOUN,
    POS_NAMES,
    RELATIONS,
    VERB,
    WORDNET_VERSION,
    Lexicon,
    load_lexicon,
)

__all__ = ["ADJ", "ADV", "NOUN", "POS_NAMES", "RELATIONS", "VERB", "WORDNET_VERSION", "Lexicon", "load_lexicon"]
