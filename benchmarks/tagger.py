"""Our tagger beside NLTK's, on the documents of the Brown corpus that neither has seen: those outside SemCor."""

from pathlib import Path

import numpy as np
from nltk.tag import PerceptronTagger

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.lexicon.nltk_data import nltk_corpus
from shotgun_dist.text import Reader, TaggedWord
from shotgun_dist.text.tagged import align
from shotgun_dist.text.tags import TAGS

CLASSES = {"NN": "NOUN", "VB": "VERB", "MD": "VERB", "JJ": "ADJ", "RB": "ADV", "WR": "ADV"}


def main() -> None:
    brown = nltk_corpus("brown")
    seen = {"c" + Path(name).stem.removeprefix("br-") for name in nltk_corpus("semcor").fileids()}
    unseen = [name for name in brown.fileids() if name not in seen]
    sentences = list(brown.tagged_sents(unseen, tagset="universal"))
    gold = np.array([tag if tag in CLASSES.values() else "other" for sentence in sentences for _, tag in sentence])

    documents = [[[TaggedWord(word) for word, _ in sentence] for sentence in sentences]]
    _, first, stop = align(documents)
    ours = np.array(TAGS)[Reader.load(load_lexicon()).read_tagged(documents)[0].tags[first]]
    tagger = PerceptronTagger()
    theirs = [tag for sentence in sentences for _, tag in tagger.tag([word for word, _ in sentence])]

    # Brown keeps contractions and hyphenated words whole, and we do not.
    alike = stop - first == 1
    print(f"{len(unseen)} documents, {alike.sum():,} tokens\n\n| Tagger | All tokens | Content words |\n|---|---|---|")
    for name, tags in (("ours", ours), ("NLTK's", theirs)):
        right = np.array([CLASSES.get(tag[:2], "other") for tag in tags]) == gold
        print(f"| {name} | {100 * right[alike].mean():.1f} | {100 * right[alike & (gold != 'other')].mean():.1f} |")


if __name__ == "__main__":
    main()
