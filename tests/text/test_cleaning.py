"""Damaged text gives the clean text's words, with offsets into the text as it was given."""

import html
import json
import random

import numpy as np
import pytest

from shotgun_dist import Annotator
from shotgun_dist.text import Segmentation
from shotgun_dist.text.characters import ADDRESS
from shotgun_dist.text.tokenizer import tokenize

annotator = Annotator("first-sense")
CLEAN = "The café didn’t open, so they’re cooking fish & chips at the teacher’s house."
DAMAGES = {
    "numeric entities": lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    "escaped": lambda text: html.escape(text.replace("’", "'")),
    "escaped twice": lambda text: html.escape(html.escape(text.replace("’", "'"))),
    "JSON escapes": lambda text: json.dumps(text)[1:-1],
    "backslashes": lambda text: text.replace("’", "\\'"),
    "UTF-8 as cp1252": lambda text: text.encode().decode("cp1252"),
    "UTF-8 as Latin-1": lambda text: text.encode().decode("latin-1"),
    "cp1252 as Latin-1": lambda text: text.encode("cp1252").decode("latin-1"),
    "hard spaces": lambda text: text.replace(" ", "&nbsp;"),
}


def senses(text):
    rows = annotator.annotate(text).to_pylist()
    assert all(text[row["start_char"] : row["end_char"]] == row["text"] for row in rows)
    return [row["sense_key"] for row in rows]


def spelled(tokens):
    return tokens.spell(np.arange(len(tokens)), np.arange(len(tokens)) + 1).to_pylist()


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_damage_changes_no_sense(damage):
    assert damage(CLEAN) != CLEAN
    assert senses(damage(CLEAN)) == senses(CLEAN)
    assert len(senses(CLEAN)) > 5


def test_invisible_characters_anywhere_change_no_token():
    rng, clean = random.Random(0), tokenize([CLEAN])
    for _ in range(200):
        text = "".join(rng.choice("\u200b\u00ad\u2060\ufeff") * (rng.random() < 0.2) + char for char in CLEAN)
        tokens = tokenize(["&amp;", text])
        assert tokens.key[1:].tolist() == clean.key.tolist()
        for found, expected in zip(spelled(tokens)[1:], spelled(clean), strict=True):
            assert (found[0], found[-1]) == (expected[0], expected[-1])


@pytest.mark.parametrize("debris", [" ", '"', "?", "\ufffd", "''", " #39;", " ' "])
def test_a_negation_that_lost_its_apostrophe_is_still_one(debris):
    assert senses(f"They won{debris}t sell it.") == senses("They won't sell it.") != senses("They won it.")


@pytest.mark.parametrize(
    ("text", "lemma"),
    [("she is singin now", "sing"), ("Singin' is fun", "singing"), ("a looooong day", "long"), ("so goood", "good")],
)
def test_clipped_and_stretched_words(text, lemma):
    assert {lemma, lemma.removesuffix("ing")} & set(annotator.annotate(text)["lemma"].to_pylist())


def test_an_apostrophe_that_opens_the_next_document_clips_no_word():
    lemmas = [annotator.annotate(texts)["lemma"].to_pylist() for texts in (["Singin", "'"], ["", "Singin'"])]
    assert lemmas[0] == [] != lemmas[1]


@pytest.mark.parametrize(
    "markup",
    [
        '<SCRIPT type="text/plain">if (bank < river) { plant(); }</script>',
        "<style>\nbody { border: none }\n</style>",
        "<code>bank plant</code>",
        "<!-- bank - plant <b> -->",
        "<!DOCTYPE html public>",
        "```python\nbank = `plant`\n```",
        "`make plant`",
        "river_bank",
        "self.bank_rate.value",
        "bank::plant",
        "bank.plant.river",
        "plant()",
    ],
)
def test_markup_is_one_token(markup):
    tokens = tokenize([f"Dogs {markup} bark"])
    assert spelled(tokens) == ["Dogs", markup, "bark"]
    assert tokens.shape[1] == ADDRESS


@pytest.mark.parametrize(
    "text",
    [
        "It was _very hot_ there.",
        "``It is hot,'' and `very' dry.",
        "It isn`t hot, and wasn`t very dry.",
        "<!-- never closed, and very hot",
        "<script> never closed, and very hot",
        "``` never closed, and very hot",
    ],
)
def test_prose_is_not_taken_for_markup(text):
    assert {"very", "hot"} <= set(annotator.annotate(text)["text"].to_pylist())


@pytest.mark.parametrize("opening", ["<!-- ", "<script> ", "<code>", "` ", "a_", "ab.", "&amp", "\n~~~x ", "<a b="])
def test_a_flood_of_openings_is_read(opening):
    """A search from each one to the end of the text would take hours."""
    assert spelled(tokenize([opening * 200_000 + " dog"]))[-1] == "dog"


def test_given_tokens_and_sentences_are_kept_through_cleaning():
    text = "A&amp;B cannot go. On well-known"
    given = Segmentation(np.array([0, 8, 11, 15, 19, 22]), np.array([7, 11, 14, 18, 21, 32]), np.array([0, 22]))
    tokens = tokenize(["Other text.", text], [None, given])
    own = np.arange(tokens.doc_offsets[1], len(tokens))
    assert spelled(tokens)[3:] == ["A", "&amp;", "B", "can", "not", "go", ".", "On", "well", "-", "known"]
    sentence, token = tokens.places(own)
    assert (sentence.tolist(), token.tolist()) == ([0] * 8 + [1] * 3, [0, 0, 0, 1, 2, 3, 3, 4, 5, 5, 5])
