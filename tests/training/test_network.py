import numpy as np
import pytest

from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import packaged_pieces
from shotgun_dist.text import read_texts

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from shotgun_dist.training.context.export import export_encoder  # noqa: E402
from shotgun_dist.training.context.network import Encoder  # noqa: E402
from shotgun_dist.training.context.pruning import pruned  # noqa: E402


def random_encoder(seed, pieces=None):
    torch.manual_seed(seed)
    encoder = Encoder(torch.randn(500, 24) if pieces is None else pieces, 16, 8, [(32, 40), (24, 48)], 12)
    torch.nn.init.normal_(encoder.positions, std=0.05)
    return encoder.requires_grad_(False)


def random_passages(seed, count):
    rng = np.random.default_rng(seed)
    return Ragged.from_lists([rng.integers(500, size=length) for length in rng.integers(1, 120, count)])


@pytest.mark.parametrize("seed", range(4))
def test_a_passage_reads_the_same_alone_and_packed_with_others(seed):
    encoder, passages = random_encoder(seed), random_passages(seed, 30)
    encoder.distances = torch.randn(1, 41) if seed % 2 else None
    alone = torch.cat([encoder.means(passages.take(np.array([row]))) for row in range(30)])
    torch.testing.assert_close(encoder.means(passages), alone)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_finds_the_heads_and_units_that_do_nothing(seed):
    encoder = random_encoder(seed)
    for layer in encoder.layers:
        layer.mix.weight[:, 8:16] = layer.down.weight[:, ::2] = 0
    small = pruned(encoder, [(3, 20), (2, 24), (9, 9)], random_passages(seed, 40))
    assert [(layer.mix.in_features, layer.down.in_features) for layer in small.layers] == [(24, 20), (16, 24)]
    unseen = random_passages(seed + 10, 10)
    torch.testing.assert_close(small.means(unseen), encoder.means(unseen), atol=0.01, rtol=0)


def test_the_exported_graph_computes_what_the_network_does(tmp_path):
    pieces = packaged_pieces()
    encoder = random_encoder(0, torch.from_numpy(pieces.vectors(np.s_[:])))
    words = read_texts(
        ["Banks lend money.", "Unbelievably, the grand jury gave up. " * 12, "Rates fell. Exports rose."]
    )
    passages = cut_passages(words.tokens, words.first, words.stop, pieces)
    ids, _, spans = passages.take(np.arange(len(passages.word_offsets) - 1))
    export_encoder(encoder, [(ids, spans)], tmp_path / "graph.onnx")
    exported = WordEncoder(tmp_path / "graph.onnx", pieces).encode(words.tokens, words.first, words.stop)
    expected = encoder(ids, spans).numpy()
    assert np.linalg.norm(exported - expected) < 0.03 * np.linalg.norm(expected)
