"""The pipeline that a user would write with NLTK. Every speed here is a ratio to its speed in the same run."""

import subprocess
import sys
import time
from collections.abc import Callable

from texts import count_words, reuters

WORDS = 250_000


def nltk_pipeline() -> Callable[[str], list]:
    """Loads NLTK's models, and gives a function from a text to its senses."""
    from nltk import sent_tokenize, word_tokenize
    from nltk.corpus import wordnet
    from nltk.tag import PerceptronTagger
    from nltk.wsd import lesk

    tagger, parts = PerceptronTagger(), {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}

    def annotate(text: str) -> list:
        senses = []
        for sentence in sent_tokenize(text):
            tokens = word_tokenize(sentence, preserve_line=True)
            for token, tag in tagger.tag(tokens):
                if (pos := parts.get(tag[:2])) and (lemma := wordnet.morphy(token.lower(), pos)):
                    senses.append(lesk(tokens, lemma, pos))
        return senses

    annotate("Loading ends here.")
    return annotate


def yardstick() -> float:
    """Words per CPU second on Reuters, in a new process, so that WordNet's cache is cold."""
    return float(subprocess.run([sys.executable, __file__], check=True, stdout=subprocess.PIPE).stdout)


if __name__ == "__main__":
    texts, annotate = reuters(WORDS), nltk_pipeline()
    start = time.process_time()
    for text in texts:
        annotate(text)
    print(count_words(texts) / (time.process_time() - start))
