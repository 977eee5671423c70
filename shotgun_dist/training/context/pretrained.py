"""The pretrained encoder that training starts from."""

import json
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from shotgun_dist.errors import ShotgunError
from shotgun_dist.scoring.pieces import save_pieces
from shotgun_dist.training.context.network import HEAD_SIZE, Encoder

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_POSITIONS = 128
_BERT_NAMES = {
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm": "output.LayerNorm",
}


def load_pretrained(name: str, folder: Path) -> Encoder:
    """An uncased BERT from the hub or a folder, projecting by the identity. Its word pieces are written to `folder`."""
    try:
        return _convert(name, folder)
    except (OSError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ShotgunError(f"cannot load the encoder {name}: {cause}. Check --encoder and the network.") from None


def _convert(name: str, folder: Path) -> Encoder:
    config = json.loads(_fetch(name, "config.json").read_bytes())
    width = config["hidden_size"]
    if config["model_type"] != "bert" or width != config["num_attention_heads"] * HEAD_SIZE:
        raise ShotgunError(f"{name} is not a BERT with attention heads of {HEAD_SIZE}. Use one like {DEFAULT_ENCODER}.")
    bert = load_file(_fetch(name, "model.safetensors"))
    vocabulary = json.loads(_fetch(name, "tokenizer.json").read_bytes())["model"]["vocab"]
    save_pieces(folder, vocabulary, bert["embeddings.word_embeddings.weight"].numpy())

    positions = bert["embeddings.position_embeddings.weight"][:_POSITIONS]
    state = {
        "positions": positions + bert["embeddings.token_type_embeddings.weight"][0],
        "project.weight": torch.eye(width),
        "project.bias": torch.zeros(width),
    }
    for part in ("weight", "bias"):
        state[f"norm.{part}"] = bert[f"embeddings.LayerNorm.{part}"]
        for layer in range(config["num_hidden_layers"]):
            source = f"encoder.layer.{layer}"
            qkv = [bert[f"{source}.attention.self.{role}.{part}"] for role in ("query", "key", "value")]
            state[f"stack.{layer}.qkv.{part}"] = torch.cat(qkv)
            state |= {
                f"stack.{layer}.{ours}.{part}": bert[f"{source}.{its}.{part}"] for ours, its in _BERT_NAMES.items()
            }
    return Encoder.from_state(state)


def _fetch(name: str, file: str) -> Path:
    return Path(name, file) if Path(name).is_dir() else Path(hf_hub_download(name, file))
