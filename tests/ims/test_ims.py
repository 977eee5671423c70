import json
import random
from xml.sax.saxutils import escape

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from shotgun_dist import Annotator
from shotgun_dist.cli import main
from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument, GoldWord
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.methods import ims
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.candidates import Candidates
from shotgun_dist.scoring.ims.context import load_context
from shotgun_dist.scoring.ims.features import COLLOCATIONS, REACH, Contexts, extract
from shotgun_dist.scoring.pieces import Pieces, packaged_pieces
from shotgun_dist.scoring.word_vectors import packaged_centre, unit
from shotgun_dist.text import Reader
from shotgun_dist.training.ims.domains import load_domains
from shotgun_dist.training.ims.model import save_context
from shotgun_dist.training.ims.svm import Instances, fit_all

LEXICON = load_lexicon()
READER = Reader.load(LEXICON)
RIVER, MONEY = "bank%1:17:01::", "bank%1:14:00::"
CAR, WAGON = "car%1:06:00::", "car%1:06:01::"
CORPUS = [
    f"The bank/{MONEY} lends money to firms .",
    f"A bank/{MONEY} raised its fees .",
    f"She keeps her money in a bank/{MONEY} .",
    f"We fished from the muddy bank/{RIVER} of the river .",
    f"Reeds grow on the bank/{RIVER} of a stream .",
    f"The river flooded its bank/{RIVER} .",
    f"He parked the car/{CAR} at home .",
    f"The train had a dining car/{WAGON} .",
    f"One car/{WAGON} left the track .",
    f"A single car/{WAGON} was empty .",
    "The mechanic repaired an automobile/automobile%1:06:00:: yesterday .",
    "The mechanic repaired that automobile/automobile%1:06:00:: yesterday .",
    "Each cell/cell%1:03:00:: divides .",
] * 3
WORDS = sorted({word.partition("/")[0].lower() for sentence in CORPUS for word in sentence.split()})
TEXTS = ["The bank lends money. They fished from the bank of the river.", "", "A cell holds the spring. Bank!"]


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    """Runs `train ims` on CORPUS, and gives the annotator or, for a failure, the message."""
    monkeypatch.chdir(tmp_path)
    xml, keys = ['<corpus><text id="d000">'], []
    for sentence in CORPUS:
        xml.append("<sentence>")
        for text, _, key in (word.partition("/") for word in sentence.split()):
            name = f"t{len(xml)}"
            xml.append(f'<instance id="{name}" lemma="{text}" pos="NOUN">' if key else "<wf>")
            xml.append(escape(text) + ("</instance>" if key else "</wf>"))
            keys += [f"{name} {key}\n"] if key else []
        xml.append("</sentence>")
    (tmp_path / "mine.xml").write_text("".join(xml) + "</text></corpus>")
    (tmp_path / "mine.key").write_text("".join(keys))
    rng = np.random.default_rng(0)
    lines = (f"{word} {' '.join(map(str, rng.normal(size=8)))}\n" for word in WORDS)
    (tmp_path / "random.txt").write_text("".join(lines))

    def run(options="", output="model", status=0):
        assert main(["train", "ims", "-o", output, "--corpus", "mine.xml", "mine.key", *options.split()]) == status
        return capsys.readouterr().err if status else Annotator(model=tmp_path / output)

    return run


def senses(annotator, texts, lemma):
    return [key for key in annotator.annotate(texts)["sense_key"].to_pylist() if key.startswith(f"{lemma}%")]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--semantic pr,ssyn,dom --augment sli",
        "--semantic ssyn --layers 2 --repeat",
    ],
)
def test_a_model_learns_its_corpus_and_backs_off(train, options):
    annotator = train(options)
    assert senses(annotator, TEXTS[0], "bank") == [MONEY, RIVER]
    assert senses(annotator, TEXTS, "cell") == ["cell%1:03:00::"]  # the only sense that the corpus shows
    assert senses(annotator, TEXTS, "spring") == ["spring%1:28:00::"]  # WordNet's first


def assert_evidence_ignores_splits_and_neighbours(annotator, monkeypatch):
    rng = random.Random(0)
    vocabulary = ["the", "bank", "car", "money", "river", "train", "of", "a", ".", "and", "lends"]
    text = " ".join(rng.choices(vocabulary, k=400)).replace(" .", "", 20)
    pipeline = annotator.pipeline
    words = pipeline.read([text])
    whole = pipeline.weigh(words).evidence
    assert len(np.unique(whole)) > 50
    monkeypatch.setattr(ims, "_BLOCK_WORDS", 7)
    assert np.array_equal(Candidates.concatenate([pipeline.weigh(words, p, 5) for p in range(5)]).evidence, whole)
    assert np.array_equal(pipeline.weigh(pipeline.read([*TEXTS, text])).evidence[-len(whole) :], whole)


def test_layers_give_the_same_evidence_however_words_are_split(train, monkeypatch):
    annotator = train("--context embeddings --vectors random.txt --semantic pr,ssyn,dom --layers 3")
    assert_evidence_ignores_splits_and_neighbours(annotator, monkeypatch)


def test_default_vectors_know_rare_words_by_their_glosses(train, tmp_path):
    assert senses(train("--context embeddings --semantic dom,pr --layers 3"), TEXTS[0], "bank") == [MONEY, RIVER]
    kinds = {"money": ["kopek", "zloty", "usurer"], "river": ["rivulet", "freshet", "bayou"]}
    pieces = Pieces(tmp_path / "model")
    for at, rare in enumerate(kinds.values()):
        cosines = unit(pieces.embed(rare)) @ unit(pieces.embed(list(kinds))).T
        assert cosines.argmax(axis=1).tolist() == [at] * 3
        spelled = unit(packaged_pieces().embed(rare) - packaged_centre(LEXICON))
        assert cosines[:, at].mean() > (spelled @ unit(pieces.embed(list(kinds)))[at]).mean() + 0.05


def test_an_encoder_from_a_folder(train, tmp_path, monkeypatch):
    pytest.importorskip("torch", reason="needs the `train` extra")
    from safetensors.numpy import save_file

    vocabulary = ["[CLS]", "[SEP]", "[UNK]", "not", "can", "will", "—", '"', *WORDS]
    layer = "encoder.layer.0."
    dense = [f"attention.self.{role}" for role in ("query", "key", "value")]
    dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
    tables = {"word": len(vocabulary), "position": 128, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": rows for name, rows in tables.items()} | {layer + n: 32 for n in dense}
    rng = np.random.default_rng(0)
    state = {f"{name}.weight": rng.normal(0, 0.2, (rows, 32)) for name, rows in shapes.items()}
    for name in ("embeddings.", f"{layer}attention.output.", f"{layer}output."):
        state[f"{name}LayerNorm.weight"] = np.ones(32)
    state |= {name.replace(".weight", ".bias"): np.zeros(32) for name in state}
    (bert := tmp_path / "bert").mkdir()
    save_file({name: value.astype(np.float32) for name, value in state.items()}, bert / "model.safetensors")
    config = {"model_type": "bert", "hidden_size": 32, "num_attention_heads": 1, "num_hidden_layers": 1}
    (bert / "config.json").write_text(json.dumps(config))
    (bert / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {w: i for i, w in enumerate(vocabulary)}}}))

    annotator = train("--context encoder --encoder bert --semantic ssyn --layers 2")
    bert.rename(tmp_path / "gone")
    assert senses(annotator, TEXTS[0], "bank") == [MONEY, RIVER]
    assert_evidence_ignores_splits_and_neighbours(annotator, monkeypatch)


def test_word_vectors_carry_a_sense_to_unseen_words_and_travel_with_the_model(train, tmp_path):
    vectors = "money 1 0\nfees 1 0\nkopeks 1 0\nriver 0 1\nstream 0 1\nfjords 0 1\n"
    (tmp_path / "vectors.txt").write_text(vectors)
    annotator = train("--context embeddings --vectors vectors.txt")
    (tmp_path / "vectors.txt").unlink()
    texts = [f"It is some {word} bank, {word} and {word}." for word in ("kopeks", "fjords")]
    assert senses(annotator, texts, "bank") == [MONEY, RIVER]


def test_word_vectors_decay_with_distance_within_the_sentence(tmp_path):
    (tmp_path / "vectors.txt").write_text("red 2 0 0\nblue 0 1 0\nbank 0 0 1\n")
    save_context(LEXICON, tmp_path, "embeddings", [], str(tmp_path / "vectors.txt"))
    words = READER.read_texts(["It is blue. The red bank of the redxq in a to of it the blue blue."])
    [at] = np.flatnonzero(LEXICON.lemmas.take(words.entry).to_numpy(False) == "bank")
    [vector] = load_context("embeddings", tmp_path)(Contexts.of(words, at, at + 1))
    assert vector == pytest.approx(np.array([1, 0.1, 0]) / np.hypot(1, 0.1))


@pytest.mark.parametrize(("sentences", "weight"), [(1, 0.01 / 0.0101), (4000, 0.01 / (0.01 + 1 / 3))])
def test_a_word_that_is_common_in_enough_text_counts_less(tmp_path, sentences, weight):
    (tmp_path / "vectors.txt").write_text("the 1 0\nclosed 0 1\n")
    corpus = [GoldDocument("", [list(map(GoldWord, ["The", "dog", "barks"]))] * sentences)]
    save_context(LEXICON, tmp_path, "embeddings", corpus, str(tmp_path / "vectors.txt"))
    [[common, other]] = load_context("embeddings", tmp_path)(Contexts.of(READER.read_texts(["The bank closed."]), 0, 1))
    assert common / other == pytest.approx(weight)


def test_synonyms_share_their_instances(train):
    text = "The mechanic repaired my car yesterday. One mechanic repaired a single car yesterday."
    assert senses(train(), text, "car")[1] == WAGON
    assert senses(train("--augment sli", "shared"), text, "car") == [CAR, CAR]


def test_glosses_add_word_types_only_on_request(train, tmp_path):
    def gloss(key, *after):
        others = "".join(f"<wf>{word}</wf>" for word in after)
        return f'<synset ofs="00001740" pos="v"><def><wf>a</wf><wf><id sk="{key}"/>spring</wf>{others}</def></synset>'

    glosses = gloss("spring%1:06:00::", "of", "steel") + gloss("spring%1:28:00::", "with", "flowers")
    (tmp_path / "glosses.xml").write_text(f"<wordnet>{glosses * 3}</wordnet>")
    options, text = "--augment glosses --glosses glosses.xml", "It has a spring of steel."
    assert senses(train(options), text, "spring") == ["spring%1:28:00::"]
    assert senses(train(f"{options} --new-types", "wider"), text, "spring") == ["spring%1:06:00::"]


def test_ray_workers_train_the_same_model(train, monkeypatch):
    monkeypatch.setattr("shotgun_dist.training.ims.layers._JOB_INSTANCES", 1)
    options = "--context embeddings --vectors random.txt --semantic pr --layers 2 --workers"
    one, two = (train(f"{options} {workers}", f"by{workers}").pipeline.describe()["settings"] for workers in (1, 2))
    assert one == two


def features_of(text, semantic=(), domains=None):
    words = READER.read_texts([text])
    first_senses = LEXICON.entry_senses[words.entry]
    at = LEXICON.lemmas.take(words.entry).tolist().index("bank")
    return set(extract(Contexts.of(words, 0, len(words)), first_senses, semantic, domains).row(at).tolist())


def test_which_features_a_word_has():
    text = "The dog ran to the bank of a wide river with Qwzrtp."
    plain = features_of(text)
    assert len(plain) == 7 + len(COLLOCATIONS) + len(["dog", "run", "wide", "river", "Qwzrtp"])
    assert features_of(f"Money talks. {text} Rates rose.") == plain
    assert features_of(text.replace("river", "rivers")) == plain
    assert len(features_of(text.replace(" a ", " the ")) - plain) == sum(high >= 2 for _, high in COLLOCATIONS)
    assert [len(features_of(text, [name]) - plain) for name in ("pr", "ssyn")] == [1, 4]
    far = f"The bank is {'on and ' * REACH}on the "
    assert features_of(far + "river") == features_of(far + "money")


def test_the_three_commonest_domains_count():
    def domains_of(**labels):
        rows = [[] for _ in range(len(LEXICON.synset_ids))]
        for lemma, numbers in labels.items():
            rows[LEXICON.sense_synset[LEXICON.entry_senses[LEXICON.find_entry(lemma, 0)]]] = numbers
        text = "The dog and the cat are on the bank of the river."
        return features_of(text, ["dom"], Ragged.from_lists(rows)) - features_of(text)

    assert domains_of(dog=[1, 2, 5], cat=[4, 5, 6], river=[4, 6], bank=[1]) == domains_of(dog=[4, 5, 6])
    assert len(domains_of(dog=[4, 5, 6])) == 3


@pytest.mark.parametrize("classes", [2, 4])
def test_stored_classifiers_decide_as_scikit_learn_does(tmp_path, classes):
    rng = np.random.default_rng(classes)
    entry = LEXICON.find_entry("bank", 0)
    labels = LEXICON.entry_senses[entry] + 1 + 2 * rng.integers(0, classes, 80)
    binary, dense = sparse.csr_matrix(rng.random((80, 30)) < 0.3), rng.normal(1, 1, (80, 5)).astype(np.float32)
    features = Ragged(binary.indptr, binary.indices.astype(np.uint32))
    stored = fit_all(LEXICON, [Instances(labels, features, dense)], 0.5, 2.0)
    stored.save(tmp_path, 1)
    evidence = stored.load(tmp_path, 1).weigh(LEXICON, LEXICON.senses_of(np.full(80, entry)), features, dense).evidence

    inputs = sparse.hstack([binary, 2 * (dense - dense.mean(axis=0))], "csr")
    expected = LinearSVC(C=0.5, dual=True, tol=0.1, random_state=0).fit(inputs, labels).decision_function(inputs)
    seen = evidence.reshape(80, -1)[:, 1 : 2 * classes : 2]
    assert (seen[:, 1] if classes == 2 else seen) == pytest.approx(expected, abs=0.01)
    assert evidence.reshape(80, -1)[:, 0].max() < seen.min()


def test_wordnet_domains_are_mapped_from_version_2(tmp_path):
    (tmp_path / "wn-map").mkdir()
    for suffix, line in {"verb": "", "adv": "", "adj": "00000003 00001740 1", "noun": ""}.items():
        (tmp_path / f"wn-map/wn20-30.{suffix}").write_text(f"{line}\n")
    (tmp_path / "wn-map/wn20-30.noun").write_text("00000001 00001740 0.2 08420278 0.8 \r\n00000002 08420278 1\r\n")
    labels = tmp_path / "wn-domains-3.2-20070223"
    labels.write_text("00000001-n\tbanking factotum\n00000002-n\teconomy\n00000003-s\tradio+tv\n00000004-n\tlaw\n")
    domains = load_domains(LEXICON, tmp_path)
    found = {LEXICON.synset_ids[row].as_py(): len(domains.row(row)) for row in np.flatnonzero(domains.lengths)}
    assert found == {"08420278-n": 2, "00001740-a": 1}
    labels.write_text("00000001-n\tbanking\n00000002-n,economy\n")
    with pytest.raises(ShotgunError, match="line 2: expected a synset"):
        load_domains(LEXICON, tmp_path)


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--semantic pr,syn", 2, "'syn' is not one of pr, ssyn, dom"),
        ("--layers 2", 2, "--layers needs --semantic"),
        ("--layers 0", 2, "from 1 to 10"),
        ("--augment glosses", 2, "needs --glosses"),
        ("--vectors mine.key", 2, "needs --context embeddings"),
        ("--semantic dom --domains .", 1, "does not hold WordNet Domains"),
        ("--context embeddings --vectors mine.key", 1, "cannot read the vectors"),
        ("--corpus mine.xml unknown.key", 1, "no sense key of WordNet 3.0"),
        ("-o .", 2, "holds other files"),
    ],
)
def test_mistakes_get_one_line(train, tmp_path, options, status, cause):
    (tmp_path / "unknown.key").write_text((tmp_path / "mine.key").read_text().replace("::", "::x"))
    [line] = train(options, status=status).splitlines()
    assert cause in line
    assert not list(tmp_path.glob("model/*"))


def test_a_model_is_replaced_only_on_request_and_only_by_a_whole_one(train, tmp_path):
    def files():
        return {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()}

    train("--context embeddings --vectors random.txt --semantic dom --layers 2")
    (tmp_path / "model/notes.txt").write_text("mine")
    before = files()
    assert "--overwrite" in train(status=2)
    train("--overwrite --context embeddings --vectors mine.key", status=1)
    assert files() == before
    train("--overwrite")
    assert set(files()) == {"model.json", "layer-1-features.arrow", "layer-1-senses.arrow", "notes.txt"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "format version 3"),
        ({"layers": "x"}, "'x' for layers"),
        ({"layers": 2}, "layer-2"),
        ({"lexicon": "0" * 64}, "built on another lexicon"),
    ],
)
def test_a_damaged_model_is_refused(train, tmp_path, change, cause):
    annotator, card = train(), tmp_path / "model/model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(ShotgunError, match=cause):
        annotator.annotate("The bank.")
