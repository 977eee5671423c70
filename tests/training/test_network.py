import numpy as np
import pytest

from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.exits import ExitingEncoder, network_path
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import packaged_pieces
from shotgun_dist.text import Reader

torch = pytest.importorskip("torch", reason="training needs the `train` extra")

from shotgun_dist.training.context.export import export_encoder, export_student  # noqa: E402
from shotgun_dist.training.context.importing import import_encoder, import_student  # noqa: E402
from shotgun_dist.training.context.network import Encoder  # noqa: E402
from shotgun_dist.training.context.pruning import pruned, with_exit  # noqa: E402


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


@pytest.fixture(scope="module")
def text():
    """The table of pieces, some words, their passages, and all those passages' pieces and spans."""
    pieces = packaged_pieces()
    texts = ["Banks lend money.", "Unbelievably, the grand jury gave it up. " * 12, "Rates fell. Exports rose."]
    words = Reader.load(load_lexicon()).read_texts(texts, overlapping=True)
    passages = cut_passages(words.tokens, words.first, words.last + 1, pieces)
    ids, _, spans = passages.take(np.arange(len(passages.word_offsets) - 1))
    return torch.from_numpy(pieces.vectors(np.s_[:])), words, passages, ids, spans


def assert_near(found, expected):
    assert np.linalg.norm(found - np.asarray(expected)) < 0.03 * np.linalg.norm(expected)


@torch.no_grad()
def test_the_exported_graph_computes_what_the_network_does_and_reads_back(tmp_path, text):
    table, _, passages, ids, spans = text
    encoder = random_encoder(0, table)
    export_encoder(encoder, [(ids, spans)], tmp_path / "graph.onnx")
    exported = WordEncoder(tmp_path / "graph.onnx", packaged_pieces()).encode_passages(passages)
    assert_near(exported, encoder(ids, spans))
    assert_near(exported, import_encoder(tmp_path / "graph.onnx", table)(ids, spans))


@torch.no_grad()
def test_so_do_both_exits_of_a_student_whichever_words_go_on(tmp_path, text):
    table, words, passages, ids, spans = text
    student = with_exit(random_encoder(0, table), 1, [1], ids, spans)
    student.early, student.late = torch.nn.Linear(384, 12), torch.nn.Linear(384, 12)
    for added in (student.cases, student.kinds):
        added.normal_(std=0.05)

    def read(network):
        return network.read(table, ids, passages.cases, spans, torch.from_numpy(words.kind))

    def outputs(network):
        reading = read(network)
        return network.early(reading.words), network.late(network.deepen(reading, torch.arange(len(words))))

    def run(doubtful):
        found = np.zeros((len(words), 12), np.float32)

        def judge(rows, given):
            found[rows] = given
            return doubtful[rows]

        ExitingEncoder(tmp_path, "size", packaged_pieces()).run(passages, words.kind, judge)
        return found

    export_student(student, map(read, [student]), network_path(tmp_path, "size"))
    early, late = (run(np.full(len(words), value)) for value in (False, True))
    for network in (student, import_student(network_path(tmp_path, "size"))):
        assert_near(early, outputs(network)[0])
        assert_near(late, outputs(network)[1])
    for seed, share in enumerate((0.02, 0.1, 0.5)):
        doubtful = np.random.default_rng(seed).random(len(words)) < share
        assert np.array_equal(run(doubtful), np.where(doubtful[:, None], late, early))
