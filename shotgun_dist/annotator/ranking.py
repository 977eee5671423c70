"""Ranks all the senses of one word of a text, whether or not the pipeline would give it a row."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.annotator.tables import Choices
from shotgun_dist.annotator.uses import Use, find_uses
from shotgun_dist.errors import UsageError
from shotgun_dist.lexicon import POS_NAMES
from shotgun_dist.lexicon.senses import Sense
from shotgun_dist.ragged import Ragged
from shotgun_dist.text import Words
from shotgun_dist.text.words import SPLIT

_ALL_SENSES = 100  # as `top_k`; no spelling has more
_NEIGHBOURS = 200  # words on each side that are weighed again with one that had no row
_LEAST_READING = 1e-4  # the chance of a reading that the tagger rules out
_RULED_OUT = "Your examples say that no sense applies, so these are in WordNet's order."
_LETTERS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "s": "ADJ", "r": "ADV"}  # WordNet's and NLTK's

Chances = dict[int, float | None]  # by sense, best first


class Ranking(list[Sense]):
    """A word's senses, best first, with its place in the text.

    `note` says how `annotate` differs, if it gives the word no row of its own, or why there are no senses.
    """

    def __init__(self, senses: Sequence[Sense], text: str, start_char: int, occurrences: int, note: str | None) -> None:
        super().__init__(senses)
        self.text, self.start_char, self.end_char = text, start_char, start_char + len(text)
        self.occurrences, self.note = occurrences, note


def rank_senses(pipeline: Pipeline, text: str, word: str, pos: str | None, occurrence: int | None) -> Ranking:
    """See `Annotator.disambiguate`."""
    pos = None if pos is None else _part_of_speech(pos)
    passage, lexicon = Passage(pipeline, text), pipeline.lexicon
    uses = passage.uses(word)
    if not uses:
        raise UsageError(f"the text has no word {word!r}, in any inflection. Give one of its words.")
    if occurrence is not None and not 1 <= occurrence <= len(uses):
        raise UsageError(f"there is no occurrence {occurrence} of {word!r}. Give one from 1 to {len(uses)}.")
    wanted = [
        use._replace(
            entries=tuple(entry for entry in use.entries if pos in (None, POS_NAMES[lexicon.entry_pos[entry]]))
        )
        for use in uses
    ]
    use = passage.plainest(word, wanted) if occurrence is None else wanted[occurrence - 1]
    spelling, start = passage.spelling(use), int(passage.proposals.tokens.start[use.first])
    if not use.entries:
        return Ranking(
            [], spelling, start, len(uses), f"WordNet has no {pos + ' ' if pos else ''}sense of {spelling!r}."
        )
    senses = pipeline.method.senses_of(np.array(use.entries))
    annotated = passage.as_annotated(use, senses)
    given = passage.as_given(use) if len(annotated) < len(senses) else {}
    chances = _completed(annotated, given, senses)
    keys = lexicon.sense_keys.take(list(chances)).to_pylist()
    note = None
    if not annotated:
        basis = f"This ranking assumes that {spelling!r} has one of these senses." if given else _RULED_OUT
        note = f"annotate {passage.treatment(use)}. {basis}"
    return Ranking(list(map(Sense, keys, chances.values())), spelling, start, len(uses), note)


def _part_of_speech(name: str) -> str:
    pos = _LETTERS.get(str(name), str(name).upper())
    if pos not in POS_NAMES:
        raise UsageError(f"unknown part of speech {name!r}. Give one of {', '.join(POS_NAMES)}, or n, v, a or r.")
    return pos


def _completed(annotated: Chances, given: Chances, senses: list[int]) -> Chances:
    """The senses that `annotate` did not weigh share the chance that it left over. Any still missing go last."""
    left = max(0.0, 1 - sum(chance or 0 for chance in annotated.values()))
    most = next(iter(annotated.values()), None) or 1  # They stay behind the sense that it chose.
    others = {sense: chance and min(chance * left, most) for sense, chance in given.items() if sense not in annotated}
    ranked = list((annotated | others).items())
    chances = dict(ranked[:1] + sorted(ranked[1:], key=lambda pair: -(pair[1] or 0)))
    no_chance = 0.0 if any(chances.values()) else None
    return chances | {sense: no_chance for sense in senses if sense not in chances}


class Passage:
    """One text, read and annotated at most once, however many of its words are asked about."""

    def __init__(self, pipeline: Pipeline, text: str) -> None:
        method = copy(pipeline.method)
        method.settings = replace(method.settings, top_k=_ALL_SENSES)  # It then drops no hopeless sense.
        self._pipeline, self._text = replace(pipeline, method=method), text
        self._words = self.proposals = pipeline.read([text])
        if not (self._words.overlapping and self._words.english.all()):
            self.proposals = pipeline.reader.read_texts([text], check_language=False, overlapping=True)

    @cached_property
    def _choices(self) -> Choices:
        return self._pipeline.choose(self._words)

    def uses(self, word: str) -> list[Use]:
        return find_uses(word, self.proposals, self._pipeline.reader)

    def spelling(self, use: Use) -> str:
        return self._spell(use.first, use.stop)

    def plainest(self, word: str, uses: Sequence[Use]) -> Use:
        """The first that is spelled as asked; failing that, in another case; failing that, inflected."""

        def distance(use: Use) -> tuple[bool, ...]:
            spelling = self.spelling(use)
            return not use.entries, spelling != word, spelling.casefold() != word.casefold()

        return min(uses, key=distance)

    def as_annotated(self, use: Use, senses: Sequence[int]) -> Chances:
        """Those of the senses that `annotate` weighs. Empty unless it gives this very word one of them."""
        words = self._choices.words
        for row in np.flatnonzero((words.first == use.first) & (words.stop == use.stop) & (words.last == use.last)):
            if self._choices.senses[row] in senses:
                return {sense: chance for sense, chance in _ranked(self._choices, int(row)).items() if sense in senses}
        return {}

    def as_given(self, use: Use) -> Chances:
        """The chances if the word is taken for one of the use's entries, whatever the pipeline makes of it."""
        choices = self._pipeline.choose(self._among_neighbours(use))
        for row in np.flatnonzero(choices.words.first == use.first):
            chances = _ranked(choices, int(row))
            total = sum(chance or 0 for chance in chances.values())
            return {sense: chance and chance / total for sense, chance in chances.items()}
        return {}

    def treatment(self, use: Use) -> str:
        """What `annotate` does in place of giving the word one of its senses."""
        choices, word = self._choices, repr(self.spelling(use))
        words, rows = choices.words, np.flatnonzero(_overlap(choices.words, use))
        if not words.english.all():
            return "does not take the text for English"
        if not len(rows):
            return f"gives {word} no sense here, as it does with names and function words"
        keys = words.lexicon.sense_keys.take(choices.senses[rows]).to_pylist()
        spellings = [self._spell(words.first[row], words.last[row] + 1) for row in rows]
        return "reads " + " and ".join(f"{text!r} as {key}" for text, key in zip(spellings, keys, strict=True))

    def _spell(self, first: int, stop: int) -> str:
        tokens = self.proposals.tokens
        return self._text[tokens.start[first] : tokens.end[stop - 1]]

    def _among_neighbours(self, use: Use) -> Words:
        """The words that get a row around the use, with the use in place of any that it overlaps."""
        chosen = self._choices.words
        rows = np.flatnonzero(~_overlap(chosen, use))
        place = int(np.searchsorted(chosen.first[rows], use.first))
        before, after = rows[max(place - _NEIGHBOURS, 0) : place], rows[place : place + _NEIGHBOURS]
        both = replace(chosen.followed_by(self._as_word(use)), overlapping=False)
        # A model that chooses its own words may have kept one that looks like a name, but has no sense for a name.
        both = replace(both, is_name=np.zeros(len(both), np.bool_))
        return both.take(np.concatenate([before, [len(chosen)], after]))

    def _as_word(self, use: Use) -> Words:
        """With the tagger's chances for its entries, where it has any."""
        proposals, tagged = self.proposals, dict.fromkeys(use.entries, _LEAST_READING)
        for row in np.flatnonzero((proposals.first == use.first) & (proposals.last == use.last)):
            for reading in range(*proposals.readings.offsets[row : row + 2]):
                if (entry := int(proposals.readings.values[reading])) in tagged:
                    tagged[entry] += proposals.reading_chance[reading]
        entries = np.array(sorted(tagged, key=lambda entry: -tagged[entry]), np.int32)
        chances = np.array([tagged[entry] for entry in entries], np.float32)
        span = np.array([[use.first], [use.stop]])
        word = Words.given(proposals.lexicon, proposals.tokens, proposals.tags, span, entries[:1])
        return replace(
            word,
            last=np.array([use.last]),
            kind=word.kind if use.last < use.stop else np.array([SPLIT]),
            readings=Ragged(np.array([0, len(entries)]), entries),
            reading_chance=chances / chances.sum(),
        )


def _overlap(words: Words, use: Use) -> np.ndarray:
    """Per word: whether it shares a token with the use. Either may have a particle further on."""
    in_span = (words.first < use.stop) & (words.stop > use.first)
    holds_particle = (words.first <= use.last) & (words.stop > use.last)
    particle_within = ((words.last >= use.first) & (words.last < use.stop)) | (words.last == use.last)
    return in_span | holds_particle | particle_within


def _ranked(choices: Choices, row: int) -> Chances:
    """The chosen sense comes first, though the search may have passed over a slightly likelier one."""
    weighed = choices.candidates.unpruned or choices.candidates
    own, chosen = slice(*weighed.offsets[row : row + 2]), choices.senses[row]
    senses, chances = weighed.senses[own], None if weighed.probability is None else weighed.probability[own]
    order = np.lexsort((-(weighed.evidence[own] if chances is None else chances), senses != chosen))
    return {int(senses[at]): None if chances is None else float(chances[at]) for at in order}
