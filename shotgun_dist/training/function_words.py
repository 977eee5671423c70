"""The closed classes of English, as the text stage needs them."""

from shotgun_dist.lexicon import ADV, VERB
from shotgun_dist.text import forms as fm

NEGATION = "not n't"  # a closed class too, but with a sense, which annotated corpora give it

# Never content words, though WordNet lists many of them (in: inch, he: helium). Words that can be either, such as
# `can`, `like` and `up`, are left to the tagger. Those of one group look alike to it.
GROUPS = (
    "a an the every each another",
    "this that these those some any all both either neither no such",
    "i he she we they you it",
    "me him us them myself yourself himself herself itself ourselves yourselves themselves oneself",
    "my your his her its our their",
    "yours hers ours theirs someone somebody something anyone anybody anything everyone everybody everything "
    "nobody none others",
    "of at for from in into onto with without within upon among amongst per via toward towards during despite "
    "against between beside versus vs vs. by on",
    "to",
    "and or but nor",
    "if because although though unless whether whereas than as since until",
    "who whom whose which what whoever whatever whichever when where why how whenever wherever",
    "would could should shall ought cannot ca wo sha ai 'll 'd",
    "'ve",
    NEGATION,
    "mr mr. mrs mrs. ms ms. messrs. dr. etc etc. e.g. i.e. rt http https www",
    "b c d e f g h j k l m n o p q r s t u v w x y z",
)

# Complex prepositions and conjunctions, whose words have no sense of their own there.
PHRASES = (
    "in spite of, in terms of, in order to, in order that, in order for, in case of, in lieu of, in view of, "
    "in light of, in the light of, in place of, in accordance with, in regard to, in respect of, in addition to, "
    "with regard to, with respect to, on behalf of, on account of, by means of, by way of, by virtue of, by dint of, "
    "for the sake of, as well as, as opposed to, as long as, so long as, so that, so as to, owing to, rather than, "
    "other than, out of"
).split(", ")

# Each with its lemma, part of speech and ending.
CLITICS = {"'s": ("be", VERB, "s"), "'re": ("be", VERB, ""), "'m": ("be", VERB, ""), "n't": ("not", ADV, "")}

NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion"
)

FLAGS = {
    fm.FUNCTION: " ".join(group for group in GROUPS if group != NEGATION),
    fm.AFFIX: "anti bi co counter de ex hyper inter macro micro mid mini multi neo non post pre pro re self semi sub "
    "super trans tri ultra un vice",
    fm.PARTICLE: "up down out off away back over on in around aside apart together through along forward",
    fm.PREPOSITION: "up down out off over on in around through along",
    fm.BE: "be am is are was were been being 's 're 'm",
    fm.HAVE: "have has had having",
    fm.DO: "do does did can may might must will",
    fm.GOING: "going",
    fm.THE: "the",
    fm.NOT: NEGATION,
    fm.QUESTION: "? ?? ???",
    fm.ALIEN: "el la le les los las en de del della des du et est il un une una que qui che di da dos por para con "
    "der den dem das ein eine und ist mit von zu sie het een och og sur au se si su ne al",
    fm.FLOATS: "all both each",
}
