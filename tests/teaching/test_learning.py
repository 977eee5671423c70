"""What examples and rules do to a text's rows."""

import pickle
import random
from itertools import pairwise

import pytest
from corpus.helpers import SENTENCES
from teaching.helpers import CLOUD, LENDING_BANK, PETROLEUM, RIVER_BANK, SPARK, senses, taught, write_examples

from shotgun_dist import Annotator

EXAMPLES = [
    *CLOUD,
    *SPARK,
    ("The town lies on the left [[bank]] of the Rhine.", RIVER_BANK),
    ("Willows grow along both [[banks]].", "bank.n.01"),
    ("We pulled the canoe up the [[bank]].", "09213565-n"),
    ("[[Oil]] rose two dollars a barrel on the news.", PETROLEUM),
    ("The country earns most of its income from [[oil]].", "petroleum.n.01"),
    ("The pipeline will carry [[oil]] to the coast.", "Oil.n.03"),
    ("We deploy everything with [[Kubernetes]] now.", "my:kubernetes"),
    ("She was [[doomscrolling]] all night.", "my:doomscroll"),
    ("I opened two [[pull requests]] yesterday.", "my:pr"),
    ("We [[spun up]] a new server.", "my:start"),
    ("Call me on [[Teams]] later.", "my:teams"),
    ("The meeting is on [[Teams]] at noon.", "my:teams"),
    ("[[Teams]] crashed during the call.", "my:teams"),
    ("Ask the people in [[IT]] for a laptop.", "my:it"),
    ("The phone supports [[5G]].", "my:5g"),
    ("It is written in [[C++]].", "my:cpp"),
    ("It runs on [[node.js]] now.", "my:node"),
    ("[[model]]", "my:ml_model"),
    ("[[Ruby]]", "none"),
    ("[[Black Box]]", "none"),
    ("[[see]]", "see%2:31:00::"),
    ("[[share]]", "share%1:21:00::"),
]
TAUGHT = [
    "Many firms now store their data in the cloud. Dark clouds gathered over the hills, and it began to rain.",
    "We ran Spark on Kubernetes, and merged the pull request for the new models.",
    "The bank lends money to oil companies, and they spin it up.",
]


@pytest.fixture(scope="module")
def annotator(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("examples"), EXAMPLES, top_k=3)


@pytest.mark.parametrize(
    ("text", "word", "sense"),
    [
        ("Many firms now store their data in the cloud.", "cloud", "my:cloud"),
        ("We host our applications and databases in two public clouds.", "clouds", "my:cloud"),
        ("The country exports oil and gas.", "oil", PETROLEUM),
        ("They fished from the bank of the stream.", "bank", RIVER_BANK),
        ("The bank lends money to small firms.", "bank", LENDING_BANK),
        ("Banks raised their rates on loans.", "Banks", LENDING_BANK),
        ("We upgraded our cluster to the latest Spark.", "Spark", None),
        # Words that WordNet lacks, in forms that no example has.
        ("kubernetes restarts it.", "kubernetes", "my:kubernetes"),
        ("He doomscrolls in bed.", "doomscrolls", "my:doomscroll"),
        ("I doomscrolled for hours.", "doomscrolled", "my:doomscroll"),
        ("Please review my pull request.", "pull request", "my:pr"),
        ("Please review my pull-request.", "pull-request", "my:pr"),
        ("They are spinning up more servers.", "spinning up", "my:start"),
        ("We need a new server, so spin one up.", "spin", "my:start"),
        ("Send me a message on Teams tomorrow.", "Teams", "my:teams"),
        ("I asked someone in IT for a new laptop.", "IT", "my:it"),
        ("It is raining, and it is cold.", "It", None),
        ("It is raining, and it is cold.", "it", None),
        ("Is 5G any faster?", "5G", "my:5g"),
        ("The engine is written in C++ too.", "C++", "my:cpp"),
        ("We dropped Node.js last year.", "Node.js", "my:node"),
        # Rules.
        ("The models walked the runway.", "models", "my:ml_model"),
        ("We sold our old Model T.", "Model", "my:ml_model"),
        ("She is a fine role model.", "role model", "role_model%1:18:00::"),
        ("Everyone got a fair share of the cake.", "share", "share%1:21:00::"),
        ("Ruby is a red stone.", "Ruby", None),
        ("I saw a bird.", "saw", "see%2:31:00::"),
        ("He cut the plank with a rusty saw.", "saw", "saw%1:06:00::"),
    ],
)
def test_what_is_taught_carries_over_and_no_further(annotator, text, word, sense):
    assert word in text and senses(annotator, text).get(word) == sense


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Dark clouds gathered over the hills, and it began to rain.", "clouds"),
        ("A spark from the fire burned the rug.", "spark"),
        ("Both teams scored in the first half.", "teams"),
        ("The ring has a large ruby.", "ruby"),
        ("Fry the onions in a little oil and butter.", "oil"),
    ],
)
def test_unlike_uses_keep_their_senses(annotator, text, word):
    assert senses(annotator, text)[word] == senses(Annotator(), text)[word]


def test_a_multiword_without_a_sense_leaves_none_to_its_parts(annotator):
    assert list(senses(annotator, "We sell Black Box to schools.")) == ["sell", "schools"]


def test_an_own_sense_has_no_ids_and_none_is_no_alternative(annotator):
    table = annotator.annotate("I merged two pull requests, and a spark from the fire flew.")
    rows = {row["text"]: row for row in table.to_pylist()}
    own = rows["pull requests"]
    assert (own["lemma"], own["pos"], own["confidence"] > 0.7) == ("pull_request", "NOUN", True)
    assert [own[name] for name in ("synset", "synset_name", "ili", "supersense")] == [None] * 4
    assert own["alternatives"][0]["sense_key"] == "my:pr"
    assert all(other["sense_key"].startswith("spark%") for other in rows["spark"]["alternatives"])


def test_texts_without_a_taught_word_keep_their_rows(annotator):
    texts = [text for text in SENTENCES if "bank" not in text] + ["", "The", "Das ist nicht mein Haus, sondern seines."]
    assert annotator.annotate(texts).equals(Annotator(top_k=3).annotate(texts))


def test_rows_depend_on_no_neighbour_part_or_order_of_the_examples(annotator, tmp_path):
    whole = annotator.annotate(TAUGHT).drop_columns("doc_id").to_pylist()
    assert whole == [row for text in TAUGHT for row in annotator.annotate(text).drop_columns("doc_id").to_pylist()]
    other = taught(tmp_path, random.Random(0).sample(EXAMPLES * 2, 2 * len(EXAMPLES)), top_k=3).pipeline
    assert other.describe() == annotator.pipeline.describe()
    words = pickle.loads(pickle.dumps(other.read(TAUGHT)))
    words, space = other.relate(words, [other.weigh(words, part, 7) for part in range(7)])
    assert other.decide(words, space, [other.search(space)]).annotations.drop_columns("document").to_pylist() == [
        {name: value for name, value in row.items() if name not in ("source", "position")} for row in whole
    ]


def test_rows_never_overlap_whatever_the_words(annotator):
    rng, marked = random.Random(0), " ".join(text.replace("[[", "").replace("]]", "") for text, _ in EXAMPLES).split()
    rows = annotator.annotate([" ".join(rng.choices(marked, k=rng.randint(1, 12))) for _ in range(150)]).to_pylist()
    assert sum(row["sense_key"].startswith("my:") for row in rows) > 20
    assert all(0 <= row["confidence"] <= 1.0001 and row["sense_key"] != "none" for row in rows)
    assert all(a["doc_id"] != b["doc_id"] or a["end_char"] <= b["start_char"] for a, b in pairwise(rows))


def test_an_examples_own_sentence_gets_its_sense_however_odd(tmp_path):
    rows = [
        ("The [[bank]] lends money to small firms.", "bank%1:04:00::"),
        ("The [[interest]] rate went up.", "interest%1:09:00::"),
        ("She [[turned]] the lamp off.", "turn_off%2:37:00::"),
        ("He [[picked]] the box [[up]].", "my:fetch"),
        ("We met [[Rose]] there.", "rose%1:20:00::"),
        ("A [[dog]] barks at a [[dog]].", "my:dog"),
    ]
    annotator = taught(tmp_path, rows)
    for text, sense in rows:
        word = text.partition("[[")[2].partition("]]")[0]
        assert senses(annotator, text.replace("[[", "").replace("]]", ""))[word] == sense


def test_an_own_sense_can_take_the_place_of_one_that_fits_well(tmp_path):
    annotator = taught(tmp_path, [("A [[crane]] lifted it.", "my:hoist")])
    assert senses(annotator, "A crane lifted the steel beam, and the crew cheered.")["crane"] == "my:hoist"
    assert senses(annotator, "Herons, cranes and other birds nest in the marsh.")["cranes"].startswith("crane%")


def test_tagged_words_are_taught_too(annotator):
    words = [("Ruby", "ruby", "PROPN"), ("runs", "run", "VERB"), ("models", "model", "NOUN"), ("on", "on", "ADP")]
    table = annotator.annotate_tagged([[[*words, ("Kubernetes", "Kubernetes", "PROPN")]]])
    assert table["token"].to_pylist() == [1, 2, 4]
    assert table["sense_key"].to_pylist()[1:] == ["my:ml_model", "my:kubernetes"]


def test_one_words_ranking_has_its_own_senses(annotator):
    keys = [sense.key for sense in annotator.disambiguate("Many firms now store their data in the cloud.", "cloud")]
    assert keys[0] == "my:cloud" and "cloud%1:17:00::" in keys
    assert [sense.key for sense in annotator.disambiguate("I merged the pull requests.", "pull requests")] == ["my:pr"]
    ranking = annotator.disambiguate("Ruby is a red stone.", "ruby")
    assert "no sense here" in ranking.note and all(sense.key.startswith("ruby%") for sense in ranking)


def test_a_changed_file_is_learned_anew(tmp_path):
    for sense in ("my:one", "my:other"):
        file = write_examples(tmp_path, [("[[dog]]", sense)])
        assert senses(pickle.loads(pickle.dumps(Annotator("fast", examples=file))), "Dogs bark.")["Dogs"] == sense


@pytest.mark.parametrize(
    ("example", "text", "lemma"),
    [
        ("We wrote two [[tokenizers]].", "The tokenizer is slow.", "tokenizer"),
        ("We [[dockerized]] the app.", "They are dockerizing it.", "dockerize"),
        ("They were [[vlogging]] all day.", "She vlogs daily.", "vlog"),
        ("[[vlog]]", "She vlogged daily.", "vlog"),
        ("It has two [[GPUs]] inside.", "The GPU is hot.", "gpu"),
        ("[[kubernetes]]", "We use Kubernetes.", "kubernetes"),
        ("[[COVID-19]]", "He had covid-19.", "covid-19"),
        ("[[ghosted]]", "A ghost is ghosting her.", "ghost"),
        ("Buy an [[SSD]] today.", "Two SSDs failed.", "ssd"),
        ("Get a [[gaming mouse]] today.", "He sells gaming mice.", "gaming_mouse"),
        ("I read two [[e-scooters]] today.", "It is an e-scooter.", "e-scooter"),
    ],
)
def test_lemmas_and_forms_of_new_words(tmp_path, example, text, lemma):
    rows = taught(tmp_path, [(example, "my:it")], method="fast").annotate(text).to_pylist()
    assert [row["lemma"] for row in rows if row["sense_key"] == "my:it"] == [lemma]
