import json
import pickle
import random
from pathlib import Path

import pytest

from shotgun_dist import Annotator, UsageError

RIVER = "We fished from the muddy bank of the river."
BOTH = "Banks lend money to their customers. We fished from the muddy bank of the river."


@pytest.fixture(scope="module")
def annotator():
    return Annotator()


def test_all_senses_are_ranked_with_the_chances_of_annotate(annotator):
    senses = annotator.disambiguate(RIVER, "bank")
    [row] = [row for row in annotator.annotate(RIVER).to_pylist() if row["text"] == "bank"]
    chances = [sense.probability for sense in senses]
    assert (senses[0].key, chances[0]) == ("bank%1:17:01::", pytest.approx(row["confidence"]))
    assert [sense.pos for sense in senses].count("NOUN") == 10 and len({sense.key for sense in senses}) == 18
    assert chances == sorted(chances, reverse=True) and 0.5 < sum(chances) <= 1
    assert (senses.text, senses.start_char, senses.end_char, senses.note) == ("bank", 25, 29, None)
    again = pickle.loads(pickle.dumps(senses))
    assert again == senses and again.start_char == 25


def test_any_word_of_real_text_agrees_with_its_row(annotator):
    corpus = Path(__file__).parents[2] / "examples" / "corpus"
    lines = [line for file in sorted(corpus.glob("*.jsonl")) for line in file.read_text("utf-8").splitlines()]
    pick, checked = random.Random(0), 0
    for text in (json.loads(line)["text"][:300] for line in pick.sample(lines, 6)):
        for row in pick.sample(annotator.annotate(text).to_pylist(), 4):
            count = annotator.disambiguate(text, row["lemma"]).occurrences
            rankings = [annotator.disambiguate(text, row["lemma"], occurrence=at + 1) for at in range(count)]
            [senses] = [each for each in rankings if each.start_char == row["start_char"] and not each.note]
            assert (senses[0].key, senses[0].probability) == (row["sense_key"], pytest.approx(row["confidence"]))
            assert sum(sense.probability for sense in senses) < 1.0001
            checked += 1
    assert checked == 24


@pytest.mark.parametrize(
    ("text", "word", "pos", "count", "note"),
    [
        ("The bank raised its interest rates.", "interest", None, 10, "reads 'interest rates' as interest_rate%"),
        ("She turned it off.", "off", "ADV", 3, "as turn_off%2:"),
        ("She has gone home.", "have", None, 19, "gives 'has' no sense"),
        ("Yesterday Mr. Tom Baker said no.", "baker", None, 2, "gives 'Baker' no sense"),
        ("in", "in", None, 7, "gives 'in' no sense"),
        (RIVER, "bank", "v", 8, "reads 'bank' as bank%1:17:01::"),
        ("Der Hund ist nicht mit dem Kind in die Stadt gegangen, und er war sehr müde.", "war", "n", 4, "for English"),
    ],
)
def test_a_word_without_its_own_row_is_ranked_and_the_note_says_so(annotator, text, word, pos, count, note):
    senses = annotator.disambiguate(text, word, pos)
    assert len(senses) == count and {sense.lemma for sense in senses} == {word}
    assert sum(sense.probability for sense in senses) == pytest.approx(1)
    assert note in senses.note


def test_capitalised_neighbours_do_not_stand_in_the_way(annotator):
    text = "The Committee on Interest Rates has asked the Homeless Shelter and its Chairman to Reconsider."
    assert sum(sense.probability for sense in annotator.disambiguate(text, "have")) == pytest.approx(1)


def test_a_users_rules_show_in_the_ranking(tmp_path):
    (tmp_path / "rules.csv").write_text("text,sense\n[[model]],my:ml\n[[spark]],none\n")
    taught = Annotator("fast", examples=tmp_path / "rules.csv")
    own, *others = taught.disambiguate("The model runs on spark.", "model")
    assert (own.key, own.synset) == ("my:ml", None) and own.probability > 0.5
    assert len(others) == 16 and sum(sense.probability for sense in others) < 0.5
    senses = taught.disambiguate("The model runs on spark.", "spark")
    assert len(senses) == 8 and "Your examples say that no sense applies" in senses.note


def test_context_decides_within_a_multiword(annotator):
    assert annotator.disambiguate("The bank raised its interest rates.", "interest")[0].key == "interest%1:21:00::"


@pytest.mark.parametrize(
    ("text", "word", "found", "lemmas"),
    [
        ("The bank raised its Interest Rates.", "interest_rate", "Interest Rates", {"interest_rate"}),
        ("She turned the light off.", "turn off", "turned", {"turn_off"}),
        ("A well known writer.", "well-known", "well known", {"well-known"}),
        ("🙂 The geese flew.", "GOOSE", "geese", {"goose"}),
        ("He saw it.", "saw", "saw", {"saw", "see"}),
        ("He saw it.", "see", "saw", {"see"}),
        ("We were walkin home.", "walkin", "walkin", {"walk", "walking"}),
        ("The soup is hottt.", "hottt", "hottt", {"hot"}),
        ("It's late.", "be", "'s", {"be"}),
        ("The embankment and the bank.", "bank", "bank", {"bank"}),
    ],
)
def test_the_word_is_found_however_it_is_written(annotator, text, word, found, lemmas):
    senses = annotator.disambiguate(text, word)
    assert senses.text == found and senses.start_char == text.rindex(found)
    assert {sense.lemma for sense in senses} == lemmas


def test_which_occurrence(annotator):
    plain, first = annotator.disambiguate(BOTH, "bank"), annotator.disambiguate(BOTH, "bank", occurrence=1)
    assert (plain.text, plain.occurrences, plain[0].key) == ("bank", 2, "bank%1:17:01::")
    assert (first.text, first[0].key) == ("Banks", "bank%1:14:00::")


@pytest.mark.parametrize(("word", "pos"), [("the", None), ("river", "VERB"), (".", None)])
def test_a_word_that_wordnet_lacks_has_no_senses(annotator, word, pos):
    senses = annotator.disambiguate(RIVER, word, pos)
    assert senses == [] and "WordNet has no" in senses.note


@pytest.mark.parametrize("method", ["first-sense", "shotgun1-lesk"])
def test_a_method_without_chances_puts_its_choice_first(method):
    annotator = Annotator(method)
    senses = annotator.disambiguate(RIVER, "bank")
    assert senses[0].key in annotator.annotate(RIVER)["sense_key"].to_pylist()
    assert len(senses) == 18 and {sense.probability for sense in senses} == {None}


def test_asking_leaves_the_annotator_as_it_was():
    annotator = Annotator(top_k=2)
    before = annotator.annotate(RIVER)
    annotator.disambiguate(RIVER, "bank")
    assert annotator.pipeline.method.settings.top_k == 2 and annotator.annotate(RIVER).equals(before)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((RIVER, "money"), {}, "no word 'money'"),
        (("", "bank"), {}, "no word 'bank'"),
        ((RIVER, " "), {}, "no word ' '"),
        ((RIVER.split(), "bank"), {}, "text is of type list"),
        ((RIVER, 3), {}, "word is of type int"),
        ((RIVER, "bank", "NN"), {}, "unknown part of speech"),
        ((RIVER, "bank"), {"occurrence": 0}, "from 1 to 1"),
        ((RIVER, "bank"), {"occurrence": 2}, "from 1 to 1"),
        ((RIVER, "bank"), {"occurrence": "1"}, "whole number"),
    ],
)
def test_wrong_usage_is_named(annotator, arguments, keywords, message):
    with pytest.raises(UsageError, match=message):
        annotator.disambiguate(*arguments, **keywords)
