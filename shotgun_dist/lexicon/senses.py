"""`Sense`, the form in which programs get one sense."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from shotgun_dist.errors import UsageError
from shotgun_dist.lexicon.definitions import find_wordnet, read_definitions, read_examples
from shotgun_dist.lexicon.meanings import OWN_PREFIX, Meanings
from shotgun_dist.lexicon.wordnet import POS_NAMES, load_lexicon

_KEYS_SHOWN = 12
_REMEMBERED = 2**16  # senses


class _Facts(NamedTuple):
    """What the packaged lexicon says of a sense. It knows nothing of the user's own."""

    lemma: str | None = None
    pos: str | None = None
    synset: str | None = None
    synset_name: str | None = None
    ili: str | None = None
    supersense: str | None = None
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Sense:
    """A sense of WordNet 3.0 or one of the user's own, with its chance where it stands for a word in a text.

    The rest is looked up when it is asked for. An own sense has only `key`, `probability` and `meaning`.
    """

    key: str  # bank%1:14:00::, or my:cloud_computing
    probability: float | None = None

    def __repr__(self) -> str:
        chance = "" if self.probability is None else f" {self.probability:.2f}"
        return f"<Sense {self.key}{chance} ({self.meaning})>"

    @property
    def lemma(self) -> str | None:
        """`interest_rate`"""
        return _facts(self.key).lemma

    @property
    def pos(self) -> str | None:
        """`NOUN`, `VERB`, `ADJ` or `ADV`"""
        return _facts(self.key).pos

    @property
    def synset(self) -> str | None:
        """`08420278-n`"""
        return _facts(self.key).synset

    @property
    def synset_name(self) -> str | None:
        """NLTK's name, `depository_financial_institution.n.01`"""
        return _facts(self.key).synset_name

    @property
    def ili(self) -> str | None:
        """The interlingual index, `i81364`"""
        return _facts(self.key).ili

    @property
    def supersense(self) -> str | None:
        """`noun.group`"""
        return _facts(self.key).supersense

    @property
    def synonyms(self) -> list[str]:
        """The other lemmas of the synset."""
        return list(_facts(self.key).synonyms)

    @property
    def definition(self) -> str | None:
        """None unless NLTK's WordNet is installed."""
        synset = self.synset
        return read_definitions(wordnet, [synset]).get(synset) if synset and (wordnet := find_wordnet()) else None

    @property
    def examples(self) -> list[str]:
        """Empty unless NLTK's WordNet is installed."""
        synset = self.synset
        return read_examples(wordnet, synset) if synset and (wordnet := find_wordnet()) else []

    @property
    def meaning(self) -> str:
        """The definition, or else a description that tells it from the word's other senses."""
        meanings, row = Meanings.installed(load_lexicon()), find_sense(self.key)
        return meanings.of_keys([self.key])[self.key] if row is None else meanings.of_senses([row])[0]


def sense(key: str) -> Sense:
    """The sense with a key such as `bank%1:14:00::` or `my:label`. A synset's name gives that of its first lemma."""
    if not isinstance(key, str):
        raise UsageError(f"the key is of type {type(key).__name__}. Give a string such as 'bank%1:14:00::'.")
    if key.startswith(OWN_PREFIX) and key != OWN_PREFIX:
        return Sense(key)
    spelled = key.strip().lower()
    if find_sense(spelled) is not None:
        return Sense(spelled)
    lemma = spelled.partition("%")[0] if "%" in spelled else spelled.rsplit(".", 2)[0]
    keys = list(_senses_of(lemma))
    for known in keys:
        if _facts(known).synset_name == spelled:
            return Sense(known)
    shown = ", ".join(keys[:_KEYS_SHOWN]) + ", ..." * (len(keys) > _KEYS_SHOWN)
    remedy = f"The keys of {lemma} are {shown}" if keys else "Give a key such as bank%1:14:00::"
    raise UsageError(f"WordNet 3.0 has no sense {key!r}. {remedy}")


def find_sense(key: str) -> int | None:
    """Its row in the packaged lexicon. For one key, this is far quicker than `Lexicon.find_senses`."""
    return _senses_of(key.partition("%")[0]).get(key)


@lru_cache(maxsize=_REMEMBERED)
def _senses_of(lemma: str) -> dict[str, int]:
    """The row of each key."""
    lexicon = load_lexicon()
    entries = lexicon.entries_of(lemma)
    rows = range(lexicon.entry_senses[entries.start], lexicon.entry_senses[entries.stop])
    return {lexicon.sense_keys[row].as_py(): row for row in rows}


@lru_cache(maxsize=_REMEMBERED)
def _facts(key: str) -> _Facts:
    if (row := find_sense(key)) is None:
        return _Facts()
    lexicon = load_lexicon()
    entry, synset = lexicon.sense_entry[row], lexicon.sense_synset[row]
    members = lexicon.synset_senses.row(synset)
    return _Facts(
        lemma=lexicon.lemmas[entry].as_py(),
        pos=POS_NAMES[lexicon.entry_pos[entry]],
        synset=lexicon.synset_ids[synset].as_py(),
        synset_name=lexicon.synset_names[synset].as_py(),
        ili=f"i{synset + 1}",
        supersense=lexicon.supersenses[lexicon.synset_supersense[synset]].as_py(),
        synonyms=tuple(lexicon.lemmas.take(lexicon.sense_entry[members[members != row]]).to_pylist()),
    )
