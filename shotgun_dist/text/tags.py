"""The Penn Treebank tags that the tagger gives."""

import numpy as np

from shotgun_dist.lexicon import ADJ, ADV, NOUN, VERB

# Content tags come first, so that their chances are the first columns of the tagger's output.
POS_OF_TAG = {
    **dict.fromkeys(("NN", "NNS", "NNP"), NOUN),
    **dict.fromkeys(("VB", "VBP", "VBZ", "VBD", "VBN", "VBG"), VERB),
    **dict.fromkeys(("JJ", "JJR", "JJS"), ADJ),
    **dict.fromkeys(("RB", "RBR"), ADV),
}
TAGS = (*POS_OF_TAG, *"RP IN TO DT WDT PRP PRP$ WP WRB EX POS MD CC CD UH SYM , .".split())
TAG = {name: row for row, name in enumerate(TAGS)}

# Rare Penn tags, and the one that stands for each here.
MERGED = {"NNPS": "NNP", "RBS": "RBR", "PDT": "DT", "WP$": "WP", "FW": "UH", "LS": "SYM", "$": "SYM", "#": "SYM"}


def tag_set(names: str) -> np.ndarray:
    """For each tag, whether it is among the names."""
    return np.isin(TAGS, names.split())


# A part of speech with an ending, and the tags that it can have.
INFLECTIONS = {
    (NOUN, ""): "NN NNP",
    (NOUN, "s"): "NNS NNP",
    (VERB, ""): "VB VBP",
    (VERB, "s"): "VBZ",
    (VERB, "ed"): "VBD VBN",
    (VERB, "ing"): "VBG",
    (ADJ, ""): "JJ",
    (ADJ, "er"): "JJR",
    (ADJ, "est"): "JJS",
    (ADV, ""): "RB",
    (ADV, "er"): "RBR",
    (ADV, "est"): "RBR",
}
POS_OF_INFLECTION = np.array([pos for pos, _ in INFLECTIONS])
POS_OF_COLUMN = np.array(list(POS_OF_TAG.values()))

# How well each inflection fits each content tag. Nothing is zero: a word that the tagger takes for an adjective
# still gets a sense when WordNet has it only as a noun.
FIT = np.array(
    [
        [1 if tag in tags.split() else 0.1 if pos == own else 1e-5 for tag, own in POS_OF_TAG.items()]
        for (pos, _), tags in INFLECTIONS.items()
    ],
    np.float32,
)
