"""The pretrained encoders that training starts from: uncased BERTs and MPNets."""

import json
from pathlib import Path
from typing import NamedTuple

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor

from shotgun_dist.errors import ShotgunError
from shotgun_dist.scoring.pieces import piece_rows, save_pieces
from shotgun_dist.training.context.network import Encoder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_POSITIONS = 128
_FEED_FORWARD = {"up": "intermediate.dense", "down": "output.dense", "norm": "output.LayerNorm"}
_QKV = {"bert": ("self.query", "self.key", "self.value"), "mpnet": ("attn.q", "attn.k", "attn.v")}
_MIX = {"bert": ("output.dense", "output.LayerNorm"), "mpnet": ("attn.o", "LayerNorm")}


class Pretrained(NamedTuple):
    encoder: Encoder  # projecting by the identity
    keys: list[int]  # of the rows of its table of word pieces

    def save_pieces(self, folder: Path) -> None:
        save_pieces(folder, self.keys, self.encoder.pieces.weight.numpy(force=True))


def load_pretrained(name: str) -> Pretrained:
    """A BERT from the hub or a folder, of which an ONNX graph can be made."""
    return _load(name, "--encoder", ("bert",))


def load_teacher(name: str, keys: list[int]) -> Encoder:
    """An encoder that reads another's word pieces."""
    return _load(name, "--teacher", ("bert", "mpnet"), keys).encoder


def _load(name: str, option: str, kinds: tuple[str, ...], keys: list[int] | None = None) -> Pretrained:
    try:
        config = json.loads(_fetch(name, "config.json").read_bytes())
        if (kind := config["model_type"]) not in kinds:
            raise ShotgunError(f"{name} is of the type {kind}. Give {option} an uncased {' or '.join(kinds)}.")
        vocabulary = json.loads(_fetch(name, "tokenizer.json").read_bytes())["model"]["vocab"]
        if kind == "mpnet":
            vocabulary |= {"[CLS]": vocabulary["<s>"], "[SEP]": vocabulary["</s>"]}
        rows = piece_rows(vocabulary)
        keys = keys or list(rows)
        if not rows.keys() >= set(keys):
            raise ShotgunError(
                f"{name} lacks word pieces of the --encoder. Give {option} one with the same vocabulary."
            )
        weights = load_file(_fetch(name, "model.safetensors"))
        state = _convert({_modern(key, kind): value.float() for key, value in weights.items()}, kind, config)
        state["pieces.weight"] = state["pieces.weight"][[rows[key] for key in keys]]
        return Pretrained(
            Encoder.from_state(state, config["hidden_size"] // config["num_attention_heads"]).eval(), keys
        )
    except (OSError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ShotgunError(f"cannot load the encoder {name}: {cause}. Check {option} and the network.") from None


def _modern(key: str, kind: str) -> str:
    return key.removeprefix(f"{kind}.").replace(".gamma", ".weight").replace(".beta", ".bias")


def _convert(weights: dict[str, Tensor], kind: str, config: dict[str, int]) -> dict[str, Tensor]:
    width, positions = config["hidden_size"], weights["embeddings.position_embeddings.weight"]
    state = {
        "pieces.weight": weights["embeddings.word_embeddings.weight"],
        "project.weight": torch.eye(width),
        "project.bias": torch.zeros(width),
    }
    if kind == "bert":
        state["positions"] = positions[:_POSITIONS] + weights["embeddings.token_type_embeddings.weight"][0]
    else:
        state["positions"] = positions[2 : 2 + _POSITIONS]  # It counts on from its padding piece.
        state["distances"] = weights["encoder.relative_attention_bias.weight"][_distance_buckets()].T.contiguous()
    names = _FEED_FORWARD | {"mix": f"attention.{_MIX[kind][0]}", "mix_norm": f"attention.{_MIX[kind][1]}"}
    names |= {ours: f"attention.{its}" for ours, its in zip(("query", "key", "value"), _QKV[kind], strict=True)}
    for part in ("weight", "bias"):
        state[f"norm.{part}"] = weights[f"embeddings.LayerNorm.{part}"]
        for layer in range(config["num_hidden_layers"]):
            source = f"encoder.layer.{layer}"
            state |= {f"stack.{layer}.{ours}.{part}": weights[f"{source}.{its}.{part}"] for ours, its in names.items()}
    return state


def _distance_buckets() -> Tensor:
    """MPNet has 16 buckets each way: one for each distance below 8, then two for each doubling."""
    distance = torch.arange(-_POSITIONS, _POSITIONS + 1)
    far = (8 + 2 * torch.log2(distance.abs().clamp(min=8) / 8)).long().clamp(max=15)
    return torch.where(distance.abs() < 8, distance.abs(), far) + 16 * (distance > 0)


def _fetch(name: str, file: str) -> Path:
    return Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file))
