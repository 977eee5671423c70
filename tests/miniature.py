"""A wordnet small enough to work out results by hand. Its glosses were written for these tests."""

from collections import Counter
from dataclasses import replace

from shotgun_dist.annotator import Pipeline
from shotgun_dist.lexicon import Lexicon, load_lexicon
from shotgun_dist.methods import find_method
from shotgun_dist.text import Reader, TaggedWord
from shotgun_dist.training.lexicon import Sense, Synset, write_lexicon

# A synset's name: its lemmas, its gloss, and its relations. A lemma's senses are numbered in this order.
SYNSETS = {
    "shore.n": ("bank shore", "land beside the water of a river or lake", {"hypernyms": "land.n"}),
    "lender.n": ("bank lender", "a firm that keeps and lends money", {"hypernyms": "firm.n", "hyponyms": "thrift.n"}),
    "thrift.n": ("thrift", "a bank owned by the savers of its cash", {"hypernyms": "lender.n"}),
    "firm.n": ("firm", "a business that earns money", {"hyponyms": "lender.n"}),
    "land.n": ("land", "dry ground beside the sea", {"hyponyms": "shore.n"}),
    "river.n": ("river", "water that runs over land to a lake or the sea", {}),
    "money.n": ("money cash", "coin and notes that a firm lends or earns", {}),
    "rate.n": ("interest_rate", "the money that a loan costs in a year", {}),
    "bird.n": ("turkey", "a bird on a farm with a cow and a dog and a cat", {}),
    "country.n": ("Turkey", "a land beside the sea", {"instance_hypernyms": "land.n"}),
    "violin.n": ("violin fiddle", "a box with four strings", {}),
    "tilt.v": ("bank tilt", "lean a plane in a turn", {}),
    "deposit.v": ("bank deposit", "give money to a firm that keeps money", {"hypernyms": "give.v"}),
    "lend.v": ("lend loan", "give money for a year", {"hypernyms": "give.v"}),
    "give.v": ("give", "hand over", {"hyponyms": "deposit.v lend.v"}),
    "wet.a": ("wet", "full of water", {"antonyms": "dry.a"}),
    "dry.a": ("dry", "without water", {"antonyms": "wet.a"}),
    "dryly.r": ("dryly", "in a dry way", {"pertainyms": "dry.a"}),
}
STOP_WORDS = "a and beside by for in its of on or over that the to with without".split()
RIVER_BANK, MONEY_BANK = "bank%1:00:01::", "bank%1:00:02::"
_TAGS = {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}


def build(folder, synsets=SYNSETS):
    ids = {name: f"{offset:08}-{name[-1]}" for offset, name in enumerate(sorted(synsets))}
    records, senses, numbers = [], [], Counter()
    for name, (lemmas, gloss, relations) in synsets.items():
        pos = "nvar".index(name[-1])
        related = {relation: [ids[target] for target in targets.split()] for relation, targets in relations.items()}
        supersense = f"{_TAGS[name[-1]].lower()}.all"
        records.append(Synset(ids[name], f"{name}.01", supersense, lemmas.split(), [gloss], related))
        for lemma in lemmas.lower().split():
            numbers[lemma, pos] += 1
            number = numbers[lemma, pos]
            senses.append(Sense(lemma, pos, number, f"{lemma}%{pos + 1}:00:{number:02}::", ids[name], 0))
    write_lexicon(folder, records, senses, STOP_WORDS)
    return Lexicon(folder)


def pipeline_on(lexicon, settings, method=None):
    """For tagged words only: the text model's readings are rows of the packaged lexicon."""
    reader = replace(Reader.load(load_lexicon()), lexicon=lexicon)
    return Pipeline(settings, reader, (method or find_method(settings))(settings, lexicon))


def tagged(sentence):
    """A document of one sentence, from words such as `the bank/n`."""
    parts = (word.partition("/") for word in sentence.split())
    return [[TaggedWord(text, text, _TAGS.get(letter)) for text, _, letter in parts]]
