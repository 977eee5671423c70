import random
from itertools import pairwise

import numpy as np
import pytest

from shotgun_dist.text import running_text
from shotgun_dist.text.characters import ADDRESS
from shotgun_dist.text.tokenizer import tokenize


def spelled(text):
    tokens = tokenize([text])
    return tokens.spell(np.arange(len(tokens)), np.arange(len(tokens)) + 1).to_pylist()


def sentences(text):
    tokens = tokenize([text])
    return tokens.spell(tokens.sentence_offsets[:-1], tokens.sentence_offsets[1:]).to_pylist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They can't, won’t or shouldn't.", "They ca n't , wo n’t or should n't ."),
        ("It's O'Brien's, at five o'clock", "It 's O'Brien 's , at five o'clock"),
        ("the boys' 'secret' den", "the boys ' ' secret ' den"),
        ("U.S. exports, e.g. corn, cost $1,234.50 at 12:30.", "U.S. exports , e.g. corn , cost $ 1,234.50 at 12:30 ."),
        ("a well-known fact--or not...", "a well - known fact -- or not ..."),
        ("input/output and/or 3/4", "input / output and / or 3 / 4"),
    ],
)
def test_tokens(text, expected):
    assert spelled(text) == expected.split()


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/bank/plant?q=a+b&x=1",
        "www.example.de/river",
        "example.org/bank",
        "first.last+tag@mail.example.org",
        "@bank_account",
        "#bank",
        '<a href="bank.html" class="plant">',
        "</table>",
        "/usr/share/bank",
        "report.pdf",
    ],
)
def test_an_address_is_one_token(address):
    text = f"See ({address}), please."
    assert spelled(text) == ["See", "(", address, ")", ",", "please", "."]
    assert tokenize([text]).shape[2] == ADDRESS


@pytest.mark.parametrize(
    "expected",
    [
        ["Mr. Baker met Dr. J. Stone.", "They talked."],
        ['"Is it over?" he asked.', '"Yes."', "Then they left!"],
        ["It is made in the U.S.", "The rest is imported."],
        ["U.S. Steel rose 3.5 pct.", "Others fell."],
        ["it was dull .", "nobody laughed ."],
        ["He waited... and waited."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_headings_end_sentences_and_wrapped_lines_do_not(newline):
    wrapped = f"The committee, which had met in secret for a week in{newline}London, cut interest{newline}rates"
    text = f"BANK CUTS RATES{newline}{wrapped}{newline}{newline}and so on"
    assert sentences(text) == ["BANK CUTS RATES", wrapped, "and so on"]


def test_keys_ignore_case_accents_ligatures_and_soft_hyphens():
    keys = tokenize(["cafe CAFÉ cafe\u0301 ca\u00adfe first ﬁrst"]).key.tolist()
    assert keys == [keys[0]] * 4 + [keys[4]] * 2 != [keys[0]] * 6


def test_random_texts_lose_nothing_and_ignore_their_neighbours():
    rng = random.Random(0)
    parts = [*"aB1 .,'\"-\n@/:<>&#😀é中", "n't", "'s", "www.", "Mr.", " The ", "http://", ".org", "\r\n", "  "]
    texts = ["".join(rng.choices(parts, k=rng.randrange(30))) for _ in range(600)]
    together = tokenize(texts)
    for text, base, (first, stop) in zip(texts, together.doc_chars, pairwise(together.doc_offsets), strict=False):
        alone = tokenize([text])
        assert "".join("".join(spelled(text)).split()) == "".join(text.split())
        assert np.array_equal(together.start[first:stop] - base, alone.start)
        assert np.array_equal(together.shape[first:stop], alone.shape)
        own = together.sentence_offsets[(together.sentence_offsets >= first) & (together.sentence_offsets <= stop)]
        assert np.array_equal(own - first, alone.sentence_offsets)


def test_running_text_is_as_people_write_it():
    words = [["``", "It", "is", "n't", "(", "much", ")", ",", "''", "Ann", "'s", "son", "said", "."], ["$", "5", "?"]]
    text, starts = running_text(words)
    assert text == "\"It isn't (much),\" Ann's son said. $5?"
    assert text[starts[11] :].startswith("son")
