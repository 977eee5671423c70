import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from shotgun_dist import Annotator, ShotgunError, UsageError
from shotgun_dist.annotator import MAX_DOCUMENT_CHARS
from shotgun_dist.settings import METHODS

SAMPLE = Path(__file__).parents[2] / "examples" / "corpus" / "articles.jsonl"
TEXTS = [json.loads(line)["text"] for line in SAMPLE.read_text("utf-8").splitlines()]
ENCODERS = ("context", "fast")


def test_a_row_has_the_contracts_columns():
    [_, bank, *_] = Annotator().annotate("Rates fell.\r\nThe 😀 bank lends money to small firms.").to_pylist()[1:]
    assert 0.5 < bank.pop("confidence") <= 1
    assert bank == {
        "doc_id": "0",
        "source": None,
        "position": None,
        "sentence": 1,
        "token": 5,
        "start_char": 19,
        "end_char": 23,
        "sentence_start": 13,
        "sentence_end": 51,
        "text": "bank",
        "lemma": "bank",
        "pos": "NOUN",
        "sense_key": "bank%1:14:00::",
        "synset": "08420278-n",
        "synset_name": "depository_financial_institution.n.01",
        "ili": "i81364",
        "supersense": "noun.group",
    }


@pytest.mark.parametrize("method", METHODS)
def test_a_document_ignores_its_neighbours(method):
    texts = [*TEXTS[:3], "", "Banks.", "Banks lend.", "Rivers flood.", TEXTS[0]]
    annotator = Annotator(method)
    together = annotator.annotate(texts).drop_columns("doc_id")
    assert len(together) > 50
    assert together.equals(pa.concat_tables(map(annotator.annotate, texts)).drop_columns("doc_id"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("text", "parts"), [(" ".join(TEXTS), 7), ("Banks lend.", 5), ("", 2)])
def test_stages_in_parts_give_the_same_rows(method, text, parts):
    pipeline = Annotator(method).pipeline
    words = pickle.loads(pickle.dumps(pipeline.read([text])))
    related = pipeline.relate(words, [pipeline.weigh(words, part, parts) for part in range(parts)])
    words, space = pickle.loads(pickle.dumps(related))
    staged = pipeline.decide(words, space, [pipeline.search(space, part, parts) for part in range(parts)])
    assert staged == pipeline.annotate_documents([text])


def test_offsets_hold_in_random_text():
    rng = random.Random(0)
    parts = [*" ".join(TEXTS).split(), *"😀é\u0301\n\r\t\x00“”-'.,\ud800", "interest\u00a0rates", "a@b.org"]
    texts = ["".join(word + rng.choice(["", " ", " "]) for word in rng.choices(parts, k=40)) for _ in range(200)]
    rows = Annotator("fast").annotate(texts).to_pylist()
    assert len(rows) > 1000
    for row in rows:
        assert texts[int(row["doc_id"])][row["start_char"] : row["end_char"]] == row["text"]
        assert row["sense_key"].startswith(row["lemma"] + "%")
        assert 0 <= row["confidence"] <= 1
        assert row["sentence_start"] <= row["start_char"] < row["end_char"] <= row["sentence_end"]


@pytest.mark.parametrize("method", ENCODERS)
def test_nothing_is_cut_off_without_full_stops(method):
    text = "the bank lends money and " * 400 + "we fished from the muddy bank of the river"
    table = Annotator(method).annotate(text)
    assert table["lemma"].to_pylist().count("money") == 400
    assert table["lemma"][-1].as_py() == "river"


@pytest.mark.parametrize("top_k", [1, 3])
def test_top_k_ranks_alternatives_and_changes_nothing_else(top_k):
    table = Annotator(top_k=top_k).annotate(TEXTS)
    assert table.drop_columns("alternatives").equals(Annotator().annotate(TEXTS))
    for row in table.to_pylist():
        chances = {other["sense_key"]: other["probability"] for other in row["alternatives"]}
        assert list(chances.values()) == sorted(chances.values(), reverse=True)
        assert sum(chances.values()) <= 1.0001
        assert chances[row["sense_key"]] == row["confidence"]
    assert {len(row["alternatives"]) for row in table.to_pylist() if row["lemma"] == "bank"} == {top_k}


def test_methods_that_cannot_tell_give_no_confidence():
    table = Annotator("first-sense").annotate(TEXTS)
    assert table["confidence"].null_count == len(table) > 0


def test_threads_share_an_annotator():
    annotator = Annotator("fast")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(annotator.annotate, TEXTS * 5)) == list(map(annotator.annotate, TEXTS * 5))


def test_it_pickles_without_its_arrays():
    annotator = Annotator("fast", top_k=2)
    expected = annotator.annotate(TEXTS)
    assert len(pickled := pickle.dumps(annotator)) < 1000
    assert pickle.loads(pickled).annotate(TEXTS).equals(expected)


@pytest.mark.parametrize("wrap", [list, iter, pa.array, lambda texts: np.array(texts, object)])
def test_many_texts_in_any_container(wrap):
    table = Annotator("first-sense").annotate(wrap(["dog", None, "", "cat"]))
    assert table.select(["doc_id", "lemma"]).to_pydict() == {"doc_id": ["0", "3"], "lemma": ["dog", "cat"]}


@pytest.mark.parametrize("texts", ["Dogs bark.", ["Dogs bark."], pa.array(["Dogs bark."])])
def test_documents_are_given_as_texts_are(texts):
    result = Annotator("first-sense").annotate_documents(texts)
    assert result.documents.to_pylist() == [{"words": 2, "annotations": 2, "status": "annotated"}]


def test_no_texts_still_give_the_schema():
    assert Annotator().annotate([]).schema == Annotator().annotate("dog").schema


def test_indexes_run_on_across_batches():
    table = Annotator("first-sense").annotate(["dog" + " " * 200_000] * 3)
    assert table["doc_id"].to_pylist() == ["0", "1", "2"]


def test_some_tagged_words_may_lack_their_lemmas():
    annotate = Annotator("first-sense").annotate_tagged
    assert annotate([[[("Dogs", None, "NOUN"), ("bark", "bark", "VERB")]]])["lemma"].to_pylist() == ["bark"]
    assert len(annotate([[[("The", None, "DET")]]])) == len(annotate([[[(".", None, None)]], []])) == 0


def test_tagged_words_keep_their_lemmas_and_places():
    first = [
        ("Well-off", "well-off", "ADJ"),
        ("banks", "bank", "NOUN"),
        ("have", "have", "AUX"),
        ("lent", "lend", "VERB"),
    ]
    second = [("Xyzzy", "xyzzy", "NOUN"), ("interest rates", "interest rate", "NOUN"), (".", None, None)]
    table = Annotator().annotate_tagged([[], [first, second]])
    assert table.select(["doc_id", "sentence", "token", "lemma"]).to_pydict() == {
        "doc_id": ["1"] * 4,
        "sentence": [0, 0, 0, 1],
        "token": [0, 1, 3, 5],
        "lemma": ["well-off", "bank", "lend", "interest_rate"],
    }


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Annotator("lesk"), "Choose one of context, fast"),
        (lambda: Annotator("fast", model="folder"), "Choose one"),
        (lambda: Annotator("first-sense", top_k=2), "^top_k does not apply to first-sense"),
        (lambda: Annotator(window=50), "from 2 to 10"),
        (lambda: Annotator(top_k=1.5), "whole number"),
        (lambda: Annotator(topk=2), "no option topk. Did you mean top_k"),
        (lambda: Annotator("fast", 2), "by name"),
        (lambda: Annotator(model=5), "^model is 5"),
        (lambda: Annotator(examples="~fixes.csv").warm_up(), "~fixes.csv is not a file"),
        (lambda: Annotator().annotate(pa.table({"text": ["dog"]})), "column of texts"),
        (lambda: Annotator(size="fast").warm_up(), "^size applies only to model"),
        (lambda: Annotator().annotate(5), "of type int"),
        (lambda: Annotator().annotate(None), "of type NoneType"),
        (lambda: Annotator().annotate(b"dog"), "of type bytes"),
        (lambda: Annotator().annotate_documents([5]), "text 0 is of type int"),
        (lambda: Annotator().annotate_tagged(5), "of type int"),
        (lambda: Annotator().annotate_tagged(["Dogs bark."]), "of type str"),
        (lambda: Annotator().annotate_tagged([[[5]]]), "not a tagged word"),
        (lambda: Annotator().annotate_tagged([[[(5, "dog", "NOUN")]]]), "not a tagged word"),
        (lambda: Annotator().annotate(["dog", 5]), "text 1 is of type int"),
        (lambda: Annotator().annotate([b"dog"]), "text 0 is of type bytes"),
        (lambda: Annotator().annotate({"text": "dog"}), "column of texts"),
        (lambda: Annotator().annotate_tagged([[("dog", "dog", "NOUN")]]), "not a tagged word"),
        (lambda: Annotator().annotate_tagged([[[("dog", "dog", "NN")]]]), "universal"),
        (lambda: Annotator().annotate_tagged([[[("the", "the", "DET"), ("dog", "", "NOUN")]]]), "word has a lemma,"),
        (lambda: Annotator().annotate_tagged([[[("dog", "", "")]]]), "no word has a lemma or a tag"),
        (lambda: Annotator().annotate_tagged([[[("dog", "dog", None)]]]), "no word has a tag"),
    ],
)
def test_wrong_usage_is_named(call, message):
    with pytest.raises(UsageError, match=message):
        call()


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(ShotgunError, match="the limit is 20,000,000"):
        Annotator().annotate("a" * (MAX_DOCUMENT_CHARS + 1))
