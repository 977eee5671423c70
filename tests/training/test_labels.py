import random

import numpy as np
import pytest

from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.text import Reader, running_text
from shotgun_dist.training.annotation import PERSON
from shotgun_dist.training.context.labels import Labels
from shotgun_dist.training.roughening import roughen
from shotgun_dist.training.written import parse_line, written_passages, written_sentences

LEXICON = load_lexicon()
READER = Reader.load(LEXICON)


def decisions(line, bounded=True):
    return decisions_on(parse_line(line, LEXICON, bounded))


def decisions_on(sentence):
    labels = Labels.of([GoldDocument("d", [sentence])], READER)
    words = labels.words
    spans = words.tokens.spell(words.first, words.last + 1).to_pylist()
    return {span: value for span, value in zip(spans, labels.is_word.tolist(), strict=True) if not np.isnan(value)}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("{Rose|name} can {swim|word}.", {"Rose": 0, "swim": 1}),
        ("He {turned|turn_off.v1} it {off|+}.", {"turned it off": 1}),
        ("He {turned|word} it off.", {"turned it off": 0, "turned": 1}),
        ("A {high school|high_school.n1}.", {"high school": 1}),
        ("A {high|a1} school.", {"high school": 0, "high": 1}),
        ("At {Red Wine|name}.", {"Red": 0, "Wine": 0}),
    ],
)
def test_marks_become_decisions_on_proposals(nltk_data, line, expected):
    assert decisions(line) == expected


@pytest.mark.parametrize(
    ("name", "tag", "expected"),
    [
        ("Karl Marx", PERSON, {"Karl Marx": 1, "Marx": 0}),
        ("Picasso", PERSON, {}),
        ("Wilson", PERSON, {"Wilson": 0}),
        ("Baker", PERSON, {"Baker": 0}),
        ("Salvation Army", "NNP", {"Salvation Army": 1, "Salvation": 0}),
    ],
)
def test_a_name_that_a_corpus_only_classes_is_wordnets_if_it_can_be_no_other(name, tag, expected):
    assert decisions_on([GoldWord("See"), GoldWord(name, tag=tag)]) == expected


def test_a_marked_word_may_be_part_of_a_multiword_unless_its_file_says_otherwise(nltk_data):
    assert decisions("A {high|a1} school.", bounded=False) == {"high": 1}


@pytest.mark.parametrize("line", ["a {bank|n99}", "a {bank|noun}", "a {bank}", "a {bank|river.v1}"])
def test_a_bad_mark_is_refused(nltk_data, line):
    with pytest.raises(ValueError, match=r"no sense|no label|not of the form"):
        parse_line(line, LEXICON, bounded=False)


@pytest.mark.parametrize("read", [written_sentences, written_passages])
def test_every_written_line_reads(nltk_data, read):
    documents = read(LEXICON)
    assert sum(bool(word.keys) for document in documents for word in document.words) > len(documents) > 1000


@pytest.mark.parametrize(("counted", "expected"), [(True, 3), (False, 5)])
def test_counts_leave_out_a_documents_own_senses_only_if_they_were_counted(counted, expected):
    key, counts = "bank%1:17:01::", np.zeros(len(LEXICON.sense_entry), np.int64)
    counts[LEXICON.find_senses([key])] = 5
    labels = Labels.of([GoldDocument("d", [[GoldWord("bank", keys=(key,))]] * 2)], READER)
    assert labels.counts_elsewhere(counts, np.array([counted]))[labels.right].tolist() == [expected] * 2


def test_roughening_keeps_the_senses_and_gives_a_bare_contraction_none():
    swimming = GoldWord("swimming", keys=("swim%2:38:00::",))
    sentence = [*map(GoldWord, "The dogs will not go".split()), swimming, GoldWord(".")]
    rough = roughen(GoldDocument("d", [sentence] * 200), 0.6, random.Random(0)).sentences
    assert all([word.keys for word in words if word.keys] == [swimming.keys] for words in rough)
    texts = {running_text([[word.text for word in words]])[0] for words in rough}
    assert texts >= {"The dogs won't go swimming.", "The dogs wont go swimmin.", "dogs will not go swimming"}
    assert {word.tag for words in rough for word in words if word.text == "wont"} == {"MD"}
