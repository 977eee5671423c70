"""The options of `train context`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shotgun_dist.stored import digest_of
from shotgun_dist.training.written import written_files

FOR_CALIBRATION = ("development", "treebanks", "spot_checks")  # These may change while a run's checkpoints are kept.


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """A corpus is a unified XML file and its key file."""

    start: Path | None  # a finished model to go on from; without one, the next three apply
    encoder: str
    teachers: tuple[str, ...] = ()  # the encoder itself if none
    epochs: int
    distil_epochs: int
    seed: int
    wordnet_share: float = 1.0  # of all that is learned from, but for `corpus`
    corpus: Sequence[Path] = ()
    masc: Sequence[Path] = ()
    development: Sequence[Sequence[Path]] = ()
    treebanks: Sequence[Path] = ()
    spot_checks: Sequence[Path] = ()  # a file of labels, and the folder of their corpora
    glosses: Sequence[Path] = ()
    texts: Sequence[Path] = ()

    def describe(self) -> dict[str, object]:
        """As JSON, with files named by their content."""
        origin: dict[str, object] = {
            "encoder": Path(self.encoder).name,
            "teachers": [Path(name).name for name in self.teachers],
            "epochs": self.epochs,
        }
        if self.start is not None:
            origin = {"start": digest_of(sorted(path for path in self.start.iterdir() if path.is_file()))}
        files = {
            "corpus": self.corpus,
            "masc": self.masc,
            "development": [path for pair in self.development for path in pair],
            "treebanks": self.treebanks,
            "spot_checks": self.spot_checks[:1],
            "glosses": self.glosses,
            "texts": self.texts,
            "sentences": written_files(),
        }
        numbers = {"distil_epochs": self.distil_epochs, "seed": self.seed, "wordnet_share": self.wordnet_share}
        return origin | numbers | {name: digest_of(paths) if paths else None for name, paths in files.items()}
