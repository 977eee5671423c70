import json
import logging
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.cli import main
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.settings import SIZES
from shotgun_dist.training.corpora import own_corpus

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from shotgun_dist.training.context import inputs, loop, material, run  # noqa: E402
from shotgun_dist.training.context.pretrained import load_pretrained, load_teacher  # noqa: E402

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0"
# Senses that nobody would guess, so that only a model that has learned them can answer. 0.1.0's tiny model knows BANKS.
BANKS = {"the bank was red": "bank%1:04:00::", "two banks were green": "bank%1:21:00::"}
CANS = {"the can was green": "can%1:08:00::"}
WORDS = sorted({word for text in BANKS for word in text.split()})


@pytest.fixture(scope="module", autouse=True)
def corpora_read_once():
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "read_semcor", cache(inputs.read_semcor))
        for name in ("written_sentences", "written_passages"):
            patch.setattr(material, name, cache(getattr(material, name)))
        yield


def write_corpus(stem, senses, documents, repeats):
    """In each sentence, the word that begins with its key's lemma is annotated."""
    root, keys = ElementTree.Element("corpus"), []
    for document in range(documents):
        text = ElementTree.SubElement(root, "text", id=f"d{document}")
        for number, (words, key) in enumerate(list(senses.items()) * repeats):
            sentence, name = ElementTree.SubElement(text, "sentence"), f"d{document}.s{number}"
            lemma = key.partition("%")[0]
            for word in [*words.split(), "."]:
                tagged = {"id": name, "lemma": lemma, "pos": "NOUN"} if word.startswith(lemma) else {}
                ElementTree.SubElement(sentence, "instance" if tagged else "wf", tagged).text = word
            keys.append(f"{name} {key}\n")
    ElementTree.ElementTree(root).write(f"{stem}.xml")
    Path(f"{stem}.key").write_text("".join(keys))
    return [f"{stem}.xml", f"{stem}.key"]


def write_spot_checks(folder):
    documents = [{"id": number, "text": "The bank was red."} for number in range(20)]
    labels = [{"domain": "banks", "doc_id": at, "start_char": 4, "synsets": ["00169305-n"]} for at in range(20)]
    for name, records in {"banks": documents, "labels": labels}.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    return [folder / "labels.jsonl", folder]


def write_tiny_encoder(folder, kind="bert", words=WORDS, width=32):
    from safetensors.torch import save_file

    torch.manual_seed(0)
    vocabulary = ["[CLS]", "[SEP]", "[UNK]", "not", "can", "will", "—", '"', ".", *words]
    if kind == "mpnet":
        vocabulary = ["<s>", "</s>", *vocabulary]
        attention, norm = ["attn.q", "attn.k", "attn.v", "attn.o"], "attention"
    else:
        attention, norm = ["self.query", "self.key", "self.value", "output.dense"], "attention.output"
    weights = {
        "embeddings.word_embeddings.weight": torch.randn(len(vocabulary), width),
        "embeddings.position_embeddings.weight": torch.randn(130, width) / 10,
        "embeddings.token_type_embeddings.weight": torch.zeros(2, width),
        "encoder.relative_attention_bias.weight": torch.arange(32.0)[:, None] / 32,
    }
    layer = "encoder.layer.0"
    for name in [*(f"attention.{name}" for name in attention), "intermediate.dense", "output.dense"]:
        weights |= {f"{layer}.{name}.weight": torch.randn(width, width) / 8, f"{layer}.{name}.bias": torch.zeros(width)}
    for name in ("embeddings", f"{layer}.{norm}", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": torch.ones(width), f"{name}.LayerNorm.bias": torch.zeros(width)}
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": kind, "hidden_size": width, "num_attention_heads": 1, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(
        json.dumps({"model": {"vocab": {word: row for row, word in enumerate(vocabulary)}}})
    )
    return str(folder)


def train(folder, *options):
    command = ["train", "context", "-o", folder / "model", "--wordnet-share", 0.002, "--distil-epochs", 1, *options]
    return main(list(map(str, command)))


def from_encoder(folder):
    corpus = write_corpus(folder / "own", BANKS, documents=12, repeats=400)
    return ["--corpus", *corpus, "--encoder", write_tiny_encoder(folder / "bert"), "--epochs", 3]


def answers(model, senses):
    """The keys that the model's sizes give to the annotated word of each text."""
    found = {text: set() for text in senses}
    for size in SIZES:
        annotator = Annotator(model=model, size=size)
        for text, key in senses.items():
            rows = annotator.annotate(f"{text}.").to_pylist()
            found[text].add(next((row["sense_key"] for row in rows if key.startswith(f"{row['lemma']}%")), None))
    return found


def assert_knows(model, senses):
    assert answers(model, senses) == {text: {key} for text, key in senses.items()}


@pytest.fixture(scope="module")
def format_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(RELEASE / "context.tar.xz", folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def format_2(nltk_data, tmp_path_factory):
    """It has learned BANKS through teachers of other kinds and widths."""
    folder = tmp_path_factory.mktemp("format-2")
    teachers = [write_tiny_encoder(folder / f"large-{kind}", kind, width=48) for kind in ("mpnet", "bert")]
    (folder / "more.txt").write_text("Two banks were red.\n\nThe bank was green.")
    nothing_to_choose = write_corpus(folder / "one-sense", {"an aardvark": "aardvark%1:05:00::"}, 1, 1)
    options = ["--teacher", *teachers, "--text", folder / "more.txt", "--development", *nothing_to_choose]
    assert train(folder, *from_encoder(folder), *options) == 0
    return folder / "model"


def test_a_stopped_run_resumes_and_its_model_has_learned_the_corpus(nltk_data, tmp_path, monkeypatch, caplog, capsys):
    model, options = tmp_path / "model", from_encoder(tmp_path)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run, "distil", interrupt)
        assert train(tmp_path, *options) == 130
    with pytest.raises(ShotgunError, match="that `train` has finished"):
        Annotator(model=model)
    assert train(tmp_path, *options, "--seed", 1) == 1
    assert "a run with another seed" in capsys.readouterr().err

    caplog.clear()
    with caplog.at_level(logging.INFO):
        assert train(tmp_path, *options) == 0
    assert "students, epoch 1" in caplog.text
    assert "teacher-1, epoch" not in caplog.text
    assert not (model / "checkpoints").exists()
    assert_knows(shutil.move(model, tmp_path / "moved"), BANKS)


def test_a_model_learns_the_corpus_through_teachers_of_other_kinds(format_2):
    assert_knows(format_2, BANKS)


@pytest.mark.parametrize("start", ["format_1", "format_2"])
def test_going_on_from_a_model_learns_one_short_document_and_keeps_the_rest(
    nltk_data, tmp_path, request, caplog, start
):
    start = request.getfixturevalue(start)
    assert all(CANS[text] not in keys for text, keys in answers(start, CANS).items())
    corpus = write_corpus(tmp_path / "own", CANS, documents=1, repeats=60)
    # A tiny encoder cannot read SemCor, so only text of its own can show calibration that it is worth hearing.
    development = write_corpus(tmp_path / "banks", BANKS, documents=1, repeats=200)
    options = ["--corpus", *corpus, "--development", *development, "--spot-checks", *write_spot_checks(tmp_path)]
    assert train(tmp_path, "--from", start, *options) == 0
    assert "fast on the spot checks" in caplog.text
    assert_knows(tmp_path / "model", CANS | BANKS)


def test_with_nothing_new_to_calibrate_on_a_model_keeps_its_mixing_weights(format_2, tmp_path):
    corpus = write_corpus(tmp_path / "own", CANS, documents=1, repeats=5)
    assert train(tmp_path, "--from", format_2, "--corpus", *corpus) == 0
    before, after = (json.loads((folder / "model.json").read_bytes()) for folder in (format_2, tmp_path / "model"))
    assert before["sizes"] == after["sizes"]
    assert before["recipe"] != after["recipe"]


@pytest.fixture
def refusal(tmp_path, capsys, monkeypatch):
    """The message with which some options are refused, before SemCor is read or anything is written."""
    monkeypatch.setattr(inputs, "read_semcor", lambda _: pytest.fail("SemCor was read"))

    def message(*options):
        before = set(tmp_path.rglob("*"))
        assert train(tmp_path, *options) in (1, 2)
        assert set(tmp_path.rglob("*")) == before
        return capsys.readouterr().err

    return message


@pytest.mark.parametrize(
    ("option", "kind", "words", "cause"),
    [
        ("--teacher", "roberta", WORDS, "is of the type roberta"),
        ("--teacher", "bert", WORDS[1:], "lacks word pieces of the --encoder"),
        ("--encoder", "mpnet", WORDS, "Give --encoder an uncased bert"),
    ],
)
def test_an_unfit_encoder_is_refused(tmp_path, refusal, option, kind, words, cause):
    fit, unfit = write_tiny_encoder(tmp_path / "bert"), write_tiny_encoder(tmp_path / "unfit", kind, words)
    assert cause in refusal("--encoder", fit, option, unfit)


def test_an_unfit_model_to_go_on_from_is_refused(tmp_path, refusal, format_1):
    assert "holds no readable model.json" in refusal("--from", tmp_path)
    assert "holds no readable model.json" in refusal("--from", "")
    assert "a model of the kind 'ims'" in refusal("--from", RELEASE / "ims")
    start = shutil.copytree(format_1, tmp_path / "start")
    (start / "fast.onnx").unlink()
    assert "fast.onnx" in refusal("--from", start)
    card = json.loads((start / "model.json").read_bytes())
    (start / "model.json").write_text(json.dumps(card | {"lexicon": "another"}))
    assert "was built on another lexicon" in refusal("--from", start)


def test_an_unfit_place_to_write_is_refused(tmp_path, refusal, format_1):
    start = shutil.copytree(format_1, tmp_path / "start")
    assert "is the model to go on from" in refusal("--from", start, "-o", start / ".." / "start")
    assert "already holds a model" in refusal("--from", format_1, "-o", start)
    assert "is a file" in refusal("--from", start, "-o", start / "model.json")
    assert "holds other files" in refusal("--from", start, "--checkpoints", start)


def test_unfit_data_is_refused(tmp_path, refusal, format_1):
    xml, key = write_corpus(tmp_path / "own", BANKS, documents=1, repeats=1)
    assert "--masc needs --from" in refusal("--masc", xml, key)
    assert "too few documents" in refusal("--corpus", xml, key, "--encoder", write_tiny_encoder(tmp_path / "bert"))
    assert "Give a CoNLL-U file" in refusal("--from", format_1, "--treebank", key)
    assert "cannot match" in refusal("--from", format_1, "--spot-checks", key, tmp_path)
    assert "holds no tagged glosses" in refusal("--from", format_1, "--glosses", xml)
    assert "missing.key" in refusal("--from", format_1, "--corpus", xml, tmp_path / "missing.key")
    Path(key).write_text(Path(key).read_text().replace(":00::", ":77::"))
    assert "own.key has no sense key of WordNet 3.0" in refusal("--from", format_1, "--corpus", xml, key)


@pytest.mark.parametrize(("documents", "repeats", "held_out"), [(1, 3000, 0), (12, 10, 0), (12, 200, 1)])
def test_only_a_large_corpus_of_the_users_has_documents_held_out(tmp_path, documents, repeats, held_out):
    corpus = own_corpus(load_lexicon(), *map(Path, write_corpus(tmp_path / "own", CANS, documents, repeats)))
    assert list(map(len, material._hold_out_own(corpus))) == [documents - held_out, held_out]


def test_mpnets_distances_fall_in_its_buckets(tmp_path):
    keys = load_pretrained(write_tiny_encoder(tmp_path / "bert")).keys
    [bias] = load_teacher(write_tiny_encoder(tmp_path / "mpnet", "mpnet"), keys).distances
    buckets = {-128: 15, -16: 10, -12: 9, -11: 8, -7: 7, 0: 0, 1: 17, 8: 24, 31: 27, 32: 28, 90: 30, 91: 31}
    assert {distance: 32 * bias[128 + distance].item() for distance in buckets} == buckets


def test_fit_resumes_in_mid_epoch_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)

    def weights(name, steps):
        torch.manual_seed(0)
        model, data, budget = torch.nn.Linear(3, 1), torch.randn(2, 5, 4, 3), iter(range(steps))

        def steps_of(epoch):
            return [
                lambda batch=batch: (model(batch) - torch.rand(1) + 0 * next(budget)).square().sum()
                for batch in data[epoch]
            ]

        loop.fit(
            model,
            [torch.optim.AdamW(model.parameters(), 0.1)],
            loop.Schedule(2, 4, 0, tmp_path / name),
            steps_of,
            str,
        )
        return model.weight

    with pytest.raises(StopIteration):
        weights("stopped.pt", 7)
    assert torch.equal(weights("stopped.pt", 3), weights("unbroken.pt", 10))


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"kind": "context", "format_version": 3}))
    with pytest.raises(ShotgunError, match="format version 3"):
        Annotator(model=tmp_path).annotate("dog")
