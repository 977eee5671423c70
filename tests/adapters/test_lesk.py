import inspect

import pytest
from nltk import wsd
from nltk.corpus import wordnet

from shotgun_dist import lesk

pytestmark = pytest.mark.usefixtures("nltk_data")
MONEY = "I went to the bank to deposit money .".split()
RIVER = "We fished from the muddy banks of the river .".split()
LENDER, SLOPE = "depository_financial_institution.n.01", "bank.n.01"


def test_the_signature_is_nltks():
    ours, theirs = ([(p.name, p.default) for p in inspect.signature(f).parameters.values()] for f in (lesk, wsd.lesk))
    assert ours == theirs


@pytest.mark.parametrize(
    ("context", "word", "pos", "expected"),
    [
        (MONEY, "bank", "n", LENDER),
        (MONEY, "BANK", None, LENDER),
        (MONEY, "bank", "", LENDER),
        (RIVER, "banks", None, SLOPE),
        (RIVER, "bank", "n", SLOPE),
        (iter(RIVER), "bank", "n", SLOPE),
        (" ".join(RIVER), "bank", "n", SLOPE),
        ("We fished in the river from its muddy".split(), "bank", "n", SLOPE),
        ("The bank raised its interest_rates .".split(), "interest", "n", "interest.n.04"),
        ("She turned the light off .".split(), "turn_off", "v", "switch_off.v.01"),
    ],
)
def test_the_context_decides(context, word, pos, expected):
    assert lesk(context, word, pos) == wordnet.synset(expected)


@pytest.mark.parametrize("context", [MONEY, [], [""], set(MONEY), ["Правительство", "объявило", "реформу"], [1, None]])
@pytest.mark.parametrize("pos", [None, "n", "v", "r", "s", "NN"])
def test_there_is_an_answer_just_where_nltk_has_one(context, pos):
    for word in ("bank", "the", "", ".", "in", "went", "geese", "well", "interest_rate", "interest rate", "3", "u.s."):
        ours, theirs = lesk(context, word, pos), wsd.lesk(context, word, pos)
        assert (ours is None) == (theirs is None), word
        assert ours is None or (ours in wordnet.synsets(word) and pos in (None, ours.pos()))


def test_the_choice_is_among_the_given_synsets():
    lender, slope, tilt, cash, shore = map(
        wordnet.synset, (LENDER, SLOPE, "bank.v.01", "credit_union.n.01", "shore.n.01")
    )
    assert lesk(RIVER, "bank", synsets=iter([lender, slope])) is slope
    assert lesk(MONEY, "bank", "v", [lender, slope, tilt]) is tilt
    assert lesk(MONEY, "bank", synsets=[]) is None and lesk(MONEY, "bank", "r", [lender]) is None
    assert lesk(MONEY, "bank", synsets=[shore, cash]) is cash and lesk(RIVER, "bank", synsets=[cash, shore]) is shore
    assert lesk(MONEY, "xyzzy", synsets=[lender, slope]) in (lender, slope)


def test_adjectives_include_satellites():
    assert lesk("They built a huge house .".split(), "huge", "a") == wordnet.synset("huge.s.01")


def test_another_language_is_left_to_nltk(monkeypatch):
    monkeypatch.setattr(wsd, "lesk", lambda *arguments: arguments)
    assert lesk(["la", "banque"], "banque", "n", lang="fra") == (["la", "banque"], "banque", "n", None, "fra")
