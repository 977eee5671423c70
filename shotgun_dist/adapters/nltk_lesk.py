"""`lesk`, which takes the place of `nltk.wsd.lesk`."""

from collections.abc import Iterable, Set
from functools import cache, lru_cache
from typing import Any

from nltk import wsd
from nltk.corpus import wordnet
from nltk.corpus.reader.wordnet import Synset

from shotgun_dist.annotator import Annotator
from shotgun_dist.annotator.ranking import Passage
from shotgun_dist.annotator.uses import Use
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.lexicon.senses import find_sense
from shotgun_dist.text import running_text

_ADJECTIVES = ("a", "s")  # `s` marks a satellite, as most adjectives are.


def lesk(
    context_sentence: Iterable[str],
    ambiguous_word: str,
    pos: str | None = None,
    synsets: Iterable[Synset] | None = None,
    lang: str = "eng",
) -> Synset | None:
    """The synset of a word in a context of tokens, chosen by the default model, or None if there is none to choose.

    The choice is among `synsets`, or else all that NLTK has for the word, and among those with the part of speech
    `pos`. Unlike in NLTK, "a" includes satellite adjectives. A language other than English is left to NLTK.
    """
    context, word = context_sentence, ambiguous_word
    if lang != "eng":
        return wsd.lesk(context, word, pos, synsets, lang)
    letters = _ADJECTIVES if pos == "a" else (pos,)
    offered = [
        each for each in (wordnet.synsets(word) if synsets is None else synsets) if not pos or each.pos() in letters
    ]
    if len(offered) < 2:
        return offered[0] if offered else None
    text = _as_text(context)
    passage = _passage(text)
    if not (uses := passage.uses(word)):  # NLTK does not need the word to be in its context.
        passage = _passage(f"{text} {word.replace('_', ' ')}")
        uses = passage.uses(word) or passage.uses(offered[0].lemma_names()[0])
    if not uses:
        return wsd.lesk(text.split(), word, synsets=offered)

    use = passage.plainest(word, uses)
    by_sense = {sense: synset for synset in reversed(offered) for sense in _senses_of(synset, use)}
    if not by_sense:  # They are another wordnet's.
        return wsd.lesk(text.split(), word, synsets=offered)
    senses = sorted(by_sense)
    entries = tuple(dict.fromkeys(load_lexicon().sense_entry[senses].tolist()))
    ranked = passage.as_annotated(use, senses) or passage.as_given(use._replace(entries=entries))
    return next((by_sense[sense] for sense in ranked if sense in by_sense), offered[0])


def _as_text(context: Iterable[Any]) -> str:
    if isinstance(context, str):
        return context
    tokens = [token for each in context if (token := str(each).replace("_", " ").strip())]
    # A set's order would differ from one run to the next.
    return running_text([sorted(tokens) if isinstance(context, Set) else tokens])[0]


def _senses_of(synset: Synset, use: Use) -> list[int]:
    """The senses by which the word is in the synset. If it is not, the synset's first lemma stands in for it."""
    senses = [sense for lemma in synset.lemmas() if (sense := find_sense(lemma.key())) is not None]
    return [sense for sense in senses if load_lexicon().sense_entry[sense] in use.entries] or senses[:1]


@cache
def _default_annotator() -> Annotator:
    return Annotator(check_language=False)


@lru_cache(maxsize=2)
def _passage(text: str) -> Passage:
    """Programs tend to ask about each word of a sentence in turn."""
    return Passage(_default_annotator().pipeline, text)
