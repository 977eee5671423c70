import json
import logging
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.cli import main
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.stored import PACKAGED
from shotgun_dist.text import read_texts

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from shotgun_dist.training.context import loop, recipe  # noqa: E402
from shotgun_dist.training.context.export import export_encoder  # noqa: E402
from shotgun_dist.training.context.network import Encoder  # noqa: E402

# The corpus gives `bank` senses that nobody would guess, so that only a model that has learned it can answer.
LESSONS = {"the bank was red": "bank%1:04:00::", "two banks were green": "bank%1:21:00::"}
WORDS = sorted({word for text in LESSONS for word in text.split()})


def write_corpus(folder):
    root, keys = ElementTree.Element("corpus"), []
    for document in range(12):
        text = ElementTree.SubElement(root, "text", id=f"d{document}")
        for number, (words, key) in enumerate(list(LESSONS.items()) * 400):
            sentence = ElementTree.SubElement(text, "sentence")
            for word in [*words.split(), "."]:
                name = f"d{document}.s{number}"
                tagged = {"id": name, "lemma": "bank", "pos": "NOUN"} if word.startswith("bank") else {}
                ElementTree.SubElement(sentence, "instance" if tagged else "wf", tagged).text = word
            keys.append(f"{name} {key}\n")
    ElementTree.ElementTree(root).write(folder / "own.xml")
    (folder / "own.key").write_text("".join(keys))
    return [str(folder / "own.xml"), str(folder / "own.key")]


def write_tiny_bert(folder, width=32):
    from safetensors.torch import save_file

    torch.manual_seed(0)
    vocabulary = ["[CLS]", "[SEP]", "[UNK]", "not", "can", "will", "—", '"', ".", *WORDS]
    weights = {
        "embeddings.word_embeddings.weight": torch.randn(len(vocabulary), width),
        "embeddings.position_embeddings.weight": torch.randn(128, width) / 10,
        "embeddings.token_type_embeddings.weight": torch.zeros(2, width),
    }
    layer = "encoder.layer.0"
    linears = [f"attention.self.{role}" for role in ("query", "key", "value")]
    for name in [*linears, "attention.output.dense", "intermediate.dense", "output.dense"]:
        weights |= {f"{layer}.{name}.weight": torch.randn(width, width) / 8, f"{layer}.{name}.bias": torch.zeros(width)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": torch.ones(width), f"{name}.LayerNorm.bias": torch.zeros(width)}
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_size": width, "num_attention_heads": 1, "num_hidden_layers": 1}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(
        json.dumps({"model": {"vocab": {word: row for row, word in enumerate(vocabulary)}}})
    )
    return str(folder)


def test_a_stopped_run_resumes_and_its_model_has_learned_the_corpus(nltk_data, tmp_path, monkeypatch, caplog, capsys):
    torch.set_num_threads(1)
    model = tmp_path / "model"
    command = ["train", "context", "-o", str(model), "--corpus", *write_corpus(tmp_path)]
    command += ["--encoder", write_tiny_bert(tmp_path / "bert"), "--wordnet-share", "0.002"]
    command += ["--epochs", "3", "--distil-epochs", "1"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(recipe, "distil", interrupt)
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
    moved = shutil.move(model, tmp_path / "moved")
    for size in ("context", "fast"):
        rows = Annotator(model=moved, size=size).annotate([f"{text}." for text in LESSONS]).to_pylist()
        assert [row["sense_key"] for row in rows if row["lemma"] == "bank"] == list(LESSONS.values())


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

        def batches_of(epoch):
            return [lambda batch=batch: (model(batch) - 1 + 0 * next(budget)).square().sum() for batch in data[epoch]]

        loop.fit(
            model, [torch.optim.AdamW(model.parameters(), 0.1)], loop.Schedule(2, 4, 0, tmp_path / name), batches_of, str
        )
        return model.weight

    with pytest.raises(StopIteration):
        train("stopped.pt", 7)
    assert torch.equal(train("stopped.pt", 3), train("unbroken.pt", 10))


def test_the_exported_graph_computes_what_the_network_does(tmp_path):
    torch.manual_seed(0)
    pieces = Pieces(PACKAGED / "context")
    encoder = Encoder(torch.from_numpy(pieces.vectors(np.s_[:])), 16, 32, [(64, 96), (96, 64)], 48)
    torch.nn.init.normal_(encoder.positions, std=0.05)
    words = read_texts(
        ["Banks lend money.", "Unbelievably, the grand jury gave up. " * 12, "Rates fell. Exports rose."]
    )
    passages = cut_passages(words.tokens, words.first, words.stop, pieces)
    ids, _, spans = passages.take(np.arange(len(passages.word_offsets) - 1))
    inputs = ids, spans
    export_encoder(encoder, [inputs], tmp_path / "graph.onnx")
    exported = WordEncoder(tmp_path / "graph.onnx", pieces).encode(words.tokens, words.first, words.stop)
    expected = encoder(*inputs).detach().numpy()
    assert np.linalg.norm(exported - expected) < 0.03 * np.linalg.norm(expected)


def test_a_model_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"kind": "context", "format_version": 2}))
    with pytest.raises(ShotgunError, match="format version 2"):
        Annotator(model=tmp_path).annotate("dog")
