import json
import logging
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.cli import main

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from shotgun_dist.training.context import loop, run  # noqa: E402
from shotgun_dist.training.context.pretrained import load_pretrained, load_teacher  # noqa: E402

# The corpus gives `bank` senses that nobody would guess, so that only a model that has learned it can answer.
TAUGHT = {"the bank was red": "bank%1:04:00::", "two banks were green": "bank%1:21:00::"}
WORDS = sorted({word for text in TAUGHT for word in text.split()})


def write_corpus(folder):
    root, keys = ElementTree.Element("corpus"), []
    for document in range(12):
        text = ElementTree.SubElement(root, "text", id=f"d{document}")
        for number, (words, key) in enumerate(list(TAUGHT.items()) * 400):
            sentence = ElementTree.SubElement(text, "sentence")
            for word in [*words.split(), "."]:
                name = f"d{document}.s{number}"
                tagged = {"id": name, "lemma": "bank", "pos": "NOUN"} if word.startswith("bank") else {}
                ElementTree.SubElement(sentence, "instance" if tagged else "wf", tagged).text = word
            keys.append(f"{name} {key}\n")
    ElementTree.ElementTree(root).write(folder / "own.xml")
    (folder / "own.key").write_text("".join(keys))
    return [str(folder / "own.xml"), str(folder / "own.key")]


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


def tiny_training(folder):
    torch.set_num_threads(1)
    command = ["train", "context", "-o", str(folder / "model"), "--corpus", *write_corpus(folder)]
    command += ["--encoder", write_tiny_encoder(folder / "bert"), "--wordnet-share", "0.002"]
    return [*command, "--epochs", "3", "--distil-epochs", "1"]


def assert_has_learned(model):
    for size in ("context", "fast"):
        rows = Annotator(model=model, size=size).annotate([f"{text}." for text in TAUGHT]).to_pylist()
        assert [row["sense_key"] for row in rows if row["lemma"] == "bank"] == list(TAUGHT.values())


def test_a_stopped_run_resumes_and_its_model_has_learned_the_corpus(nltk_data, tmp_path, monkeypatch, caplog, capsys):
    model, command = tmp_path / "model", tiny_training(tmp_path)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(run, "distil", interrupt)
        assert main(command) == 130
    with pytest.raises(ShotgunError, match="that `train` has finished"):
        Annotator(model=model)
    assert main([*command, "--seed", "1"]) == 1
    assert "a run with another seed" in capsys.readouterr().err

    caplog.clear()
    with caplog.at_level(logging.INFO):
        assert main(command) == 0
    assert "students, epoch 1" in caplog.text
    assert "teacher-1, epoch" not in caplog.text
    assert not (model / "checkpoints").exists()
    assert_has_learned(shutil.move(model, tmp_path / "moved"))


def test_a_model_learns_the_corpus_through_teachers_of_other_kinds(nltk_data, tmp_path):
    teachers = [write_tiny_encoder(tmp_path / f"large-{kind}", kind, width=48) for kind in ("mpnet", "bert")]
    (tmp_path / "more.txt").write_text("Two banks were red.\n\nThe bank was green.")
    assert main([*tiny_training(tmp_path), "--teacher", *teachers, "--text", str(tmp_path / "more.txt")]) == 0
    assert_has_learned(tmp_path / "model")


@pytest.mark.parametrize(
    ("option", "kind", "words", "cause"),
    [
        ("--teacher", "roberta", WORDS, "is of the type roberta"),
        ("--teacher", "bert", WORDS[1:], "lacks word pieces of the --encoder"),
        ("--encoder", "mpnet", WORDS, "Give --encoder an uncased bert"),
    ],
)
def test_an_unfit_encoder_is_refused(tmp_path, capsys, option, kind, words, cause):
    assert main([*tiny_training(tmp_path), option, write_tiny_encoder(tmp_path / "unfit", kind, words)]) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


def test_mpnets_distances_fall_in_its_buckets(tmp_path):
    keys = load_pretrained(write_tiny_encoder(tmp_path / "bert")).keys
    [bias] = load_teacher(write_tiny_encoder(tmp_path / "mpnet", "mpnet"), keys).distances
    buckets = {-128: 15, -16: 10, -12: 9, -11: 8, -7: 7, 0: 0, 1: 17, 8: 24, 31: 27, 32: 28, 90: 30, 91: 31}
    assert {distance: 32 * bias[128 + distance].item() for distance in buckets} == buckets


def test_a_corpus_keyed_to_another_wordnet_is_refused(tmp_path, capsys):
    xml, key = write_corpus(tmp_path)
    Path(key).write_text(Path(key).read_text().replace(":00::", ":77::"))
    assert main(["train", "context", "-o", str(tmp_path / "model"), "--corpus", xml, key]) == 1
    assert "own.key has no sense key of WordNet 3.0" in capsys.readouterr().err


def test_fit_resumes_in_mid_epoch_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)

    def train(name, steps):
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
        train("stopped.pt", 7)
    assert torch.equal(train("stopped.pt", 3), train("unbroken.pt", 10))


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"kind": "context", "format_version": 3}))
    with pytest.raises(ShotgunError, match="format version 3"):
        Annotator(model=tmp_path).annotate("dog")
