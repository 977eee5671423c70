import pickle

import pytest

from shotgun_dist import Annotator
from shotgun_dist.errors import UsageError
from shotgun_dist.evaluation.answers import answer
from shotgun_dist.evaluation.benchmark import read_benchmark
from shotgun_dist.evaluation.scores import score

METHODS = ("shotgun2", "shotgun1-embeddings", "shotgun1-lesk")
TEXTS = [
    "The bank lends money to small firms, and its interest rates rose last year. The bank holds our deposits.",
    "",
    "Break.",
    "They sat on the bank of the river and watched the water run over the stones.",
    "Of the",
    "The turkey ate corn. Turkey borders Greece. A turkey is a bird, and Turkey is a country.",
]


@pytest.mark.parametrize("method", METHODS)
def test_a_document_is_annotated_as_if_alone(method):
    annotator = Annotator(method)
    alone = [key for text in TEXTS for key in annotator.annotate(text)["sense_key"].to_pylist()]
    assert len(alone) > 25
    assert annotator.annotate(TEXTS)["sense_key"].to_pylist() == alone


@pytest.mark.parametrize("method", METHODS)
def test_windows_searched_elsewhere_give_the_same_senses(method):
    pipeline = Annotator(method).pipeline
    words = pipeline.read([" ".join(TEXTS)])
    words, space = pipeline.relate(words, [pipeline.weigh(words, part, 3) for part in range(3)])
    kept = [pipeline.search(pickle.loads(pickle.dumps(space)), part, 4) for part in range(4)]
    assert pipeline.decide(words, space, kept) == pipeline.annotate_documents([" ".join(TEXTS)])


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_word_takes_its_first_sense(method):
    assert Annotator(method).annotate("money")["sense_key"].to_pylist() == ["money%1:21:00::"]


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_users_vectors_decide(method, tmp_path):
    def choice(friend):
        path = tmp_path / f"{friend}.txt"
        path.write_text(f"oxygen 1 0 0\n{friend} 1 0 0\nslope 0 1 0\ndeposits 0 0 1\n")
        annotator = Annotator(method, vectors=path, keep_rule="best", votes=1)
        table = annotator.annotate_tagged([[[("oxygen", "oxygen", "NOUN"), ("bank", "bank", "NOUN")]]])
        return table["sense_key"][1].as_py(), annotator.pipeline.describe()["settings"]["vectors"]

    (gambling, one_digest), (flight, other_digest) = choice("gambling"), choice("maneuver")
    assert (gambling, flight) == ("bank%1:21:01::", "bank%1:04:00::")
    assert one_digest != other_digest


def test_options_of_another_method_are_refused():
    with pytest.raises(UsageError, match=r"^clusters does not apply"):
        Annotator("shotgun1-embeddings", clusters=10)


@pytest.fixture(scope="module")
def f1(wsd_data):
    folder = wsd_data / "raganato2017/ALL"
    benchmark = read_benchmark(folder / "ALL.data.xml", folder / "ALL.gold.key.txt")
    return lambda annotator: score(benchmark.instances, answer(annotator.pipeline, benchmark.documents).keys).f1


@pytest.mark.parametrize(("method", "published"), list(zip(METHODS, (63.84, 62.74, 59.09), strict=True)))
def test_the_published_f1_is_reached(f1, method, published):
    assert f1(Annotator(method)) >= published


def test_the_published_f1_is_reached_with_word2vec(f1, nltk_data):
    assert f1(Annotator("shotgun2", vectors=nltk_data / "models/word2vec_sample/pruned.word2vec.txt")) >= 63.84


def test_the_published_f1_needs_the_keep_rule(f1):
    assert f1(Annotator("shotgun1-embeddings", keep_rule="best")) < 59
