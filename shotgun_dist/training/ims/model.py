"""Trains a model and writes its folder."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from shotgun_dist.engine.parallel import parallel_map
from shotgun_dist.engine.sizing import usable_cores
from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import CARD, write_card
from shotgun_dist.methods.ims import FORMAT_VERSION
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.ims.classifiers import Classifiers
from shotgun_dist.scoring.ims.context import ENCODER_FILE, WEIGHTS_FILE, load_context
from shotgun_dist.scoring.vector_files import read_vectors
from shotgun_dist.stored import digest_of, save_columns
from shotgun_dist.text import Reader
from shotgun_dist.training.ims.layers import ImsSettings, train_layers
from shotgun_dist.training.ims.material import UNKNOWN, prepare, sample_tokens
from shotgun_dist.training.ims.vectors import save_default_vectors, save_given_vectors, save_word_weights

log = logging.getLogger(__name__)

_MODEL_FILES = (
    "layer-*-features.arrow",
    "layer-*-senses.arrow",
    "domains.arrow",
    "pieces.arrow",
    ENCODER_FILE,
    WEIGHTS_FILE,
)
_COUNTED_SENTENCES = 5000  # enough to tell how common the common words are
_INSTANCES_PER_WORKER = 25_000  # Fewer are fitted sooner than a worker starts.
_MOST_WORKERS = 8


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """A folder whose files take the place of the model in `output`, but only if training succeeds."""
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".training-", dir=output) as name:
        yield Path(name)
        (output / CARD).unlink(missing_ok=True)
        for old in [path for pattern in _MODEL_FILES for path in output.glob(pattern)]:
            old.unlink()
        for path in sorted(Path(name).iterdir(), key=lambda path: path.name == CARD):
            path.replace(output / path.name)


def train_ims(
    lexicon: Lexicon,
    folder: Path,
    settings: ImsSettings,
    corpus: Sequence[GoldDocument],
    extra: Sequence[GoldDocument],
    domains: Ragged | None,
    workers: int | None,
) -> None:
    """`folder` already holds what `save_context` writes. `extra` is the examples and glosses."""
    log.info("reading the annotated text")
    reader, embed = Reader.load(lexicon), load_context(settings.context, folder)
    batches = [batch.embedded(embed) for batch in prepare(reader, corpus) + prepare(reader, extra, extra=True)]
    log.info("fitting a classifier per word type")
    instances = sum(int(np.count_nonzero(batch.gold != UNKNOWN)) for batch in batches)
    workers = workers or max(1, min(usable_cores(), _MOST_WORKERS, instances // _INSTANCES_PER_WORKER))
    with parallel_map(workers) as mapper:
        save_model(lexicon, folder, settings, domains, train_layers(lexicon, batches, settings, domains, mapper))


def save_context(
    lexicon: Lexicon, folder: Path, kind: str, corpus: Sequence[GoldDocument], source: str | None = None
) -> None:
    """Write what makes context vectors: word vectors from `source` or the default ones, or the encoder `source`."""
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "encoder":
        try:
            from shotgun_dist.training.ims.encoder import save_encoder
        except ModuleNotFoundError as error:
            raise ShotgunError(f"--context encoder needs {error.name}. Install shotgun-dist[train].") from None
        save_encoder(folder, source, corpus)
    elif kind == "embeddings":
        if source:
            save_given_vectors(folder, read_vectors(source))
        else:
            save_default_vectors(folder, lexicon)
        save_word_weights(folder, sample_tokens(corpus, _COUNTED_SENTENCES))


def save_model(
    lexicon: Lexicon, folder: Path, settings: ImsSettings, domains: Ragged | None, layers: Iterable[Classifiers]
) -> None:
    for number, layer in enumerate(layers, 1):
        layer.save(folder, number)
    if domains is not None:
        save_columns(folder / "domains.arrow", {"domains": pa.ListArray.from_arrays(*domains)})
    digest = digest_of(path for path in sorted(folder.iterdir()) if path.suffix in (".arrow", ".onnx"))
    card = {"kind": "ims", "format_version": FORMAT_VERSION, **asdict(settings), "digest": digest}
    write_card(folder, card, lexicon)
