"""`train context` from start to finish. Each stage keeps its result, so that a stopped run goes on where it was."""

import json
import logging
import random
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.methods.context import FORMAT_VERSION
from shotgun_dist.scoring.encoder import WordEncoder
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.settings import SIZES
from shotgun_dist.stored import digest_of
from shotgun_dist.training import corpora
from shotgun_dist.training.context.calibrate import calibrate
from shotgun_dist.training.context.distil import distil, teach, unlabelled_lessons
from shotgun_dist.training.context.export import export_encoder
from shotgun_dist.training.context.finetune import BATCH_PIECES, Quiz, finetune
from shotgun_dist.training.context.glosses import embed_texts, gloss_texts
from shotgun_dist.training.context.lessons import Lessons, make_lessons
from shotgun_dist.training.context.loop import Schedule, save_whole
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.pretrained import load_pretrained

log = logging.getLogger(__name__)
_SCALE_BATCHES = 30  # of sample text, from which the int8 scales are taken
_DISTIL_ROUNDS = 2  # epochs' worth of material that the teacher reads


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str
    epochs: int
    distil_epochs: int
    seed: int
    wordnet_share: float = 1.0  # of WordNet's examples and definitions
    corpus: tuple[Path, ...] = ()  # a unified XML file and its key file; SemCor if none
    development: tuple[Path, ...] = ()
    glosses: tuple[Path, ...] = ()

    def describe(self) -> dict[str, object]:
        """As JSON, with files named by their content."""
        settings = asdict(self) | {"encoder": Path(self.encoder).name}
        return {
            name: (digest_of(value) if value else None) if isinstance(value, tuple) else value
            for name, value in settings.items()
        }


def train_context(recipe: Recipe, folder: Path, checkpoints: Path | None = None) -> None:
    """Checkpoints go to a folder within the model's and are removed at the end, unless a place is given for them."""
    if (folder / "model.json").exists():
        raise ShotgunError(f"{folder} already holds a model. Choose another folder, or delete that one.")
    run = _Run(recipe, folder, checkpoints or folder / "checkpoints")
    teacher, senses = run.teacher()
    SenseTable.save(folder, senses.numpy(), run.material.counts)
    run.export(teacher, SIZES[0])
    run.export(run.student(teacher, senses), SIZES[1])
    log.info("calibrating")
    sizes = {size: calibrate(folder, size, run.material.held_out, run.development)._asdict() for size in SIZES}
    card = {"kind": "context", "format_version": FORMAT_VERSION, "recipe": recipe.describe(), "sizes": sizes}
    (folder / "model.json").write_text(json.dumps(card, indent=2) + "\n")
    if checkpoints is None:
        shutil.rmtree(run.checkpoints)


class _Run:
    def __init__(self, recipe: Recipe, folder: Path, checkpoints: Path) -> None:
        self.recipe, self.folder, self.checkpoints = recipe, folder, checkpoints
        self.development: list[GoldDocument] = corpora.own_corpus(*recipe.development) if recipe.development else []
        own = corpora.own_corpus(*recipe.corpus) if recipe.corpus else []
        self._pretrained = load_pretrained(recipe.encoder, folder)
        log.info("reading the corpora")
        corpus = own or corpora.semcor()
        self._unlabelled = [] if recipe.corpus else corpora.masc()
        self.material = Material.gather(corpus, recipe.glosses, recipe.wordnet_share, recipe.seed)
        if not self.material.held_out and not self.development:
            raise ShotgunError("the corpus has too few documents to hold any out. Give --development data.")
        self._claim_checkpoints()
        self._pieces = Pieces(folder)
        sets = {"held out": self.material.held_out, "development": self.development}
        self._tests = {
            name: self._lessons(documents, all_readings=False) for name, documents in sets.items() if documents
        }

    def _claim_checkpoints(self) -> None:
        stamp, settings = self.checkpoints / "recipe.json", self.recipe.describe()
        if not stamp.exists():
            self.checkpoints.mkdir(parents=True, exist_ok=True)
            if any(self.checkpoints.iterdir()):
                raise ShotgunError(f"{self.checkpoints} holds other files. Give --checkpoints an empty folder.")
            stamp.write_text(json.dumps(settings))
        if changed := [name for name, value in json.loads(stamp.read_bytes()).items() if settings[name] != value]:
            raise ShotgunError(f"{self.checkpoints} is of a run with another {changed[0]}. Repeat that, or delete it.")

    def _lessons(self, documents: list[GoldDocument], all_readings: bool = True) -> Lessons:
        return make_lessons(documents, self.material.counts, self._pieces, all_readings=all_readings)

    def _kept(self, name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        path = self.checkpoints / f"{name}.pt"
        if not path.exists():
            log.info("computing the %s", name)
            save_whole(torch.from_numpy(make()), path)
        return torch.load(path, weights_only=True).numpy()

    def teacher(self) -> tuple[Encoder, Tensor]:
        encoder, recipe = self._pretrained, self.recipe
        glosses = self._kept("glosses", lambda: embed_texts(gloss_texts(), encoder, self._pieces))
        schedule = Schedule(recipe.epochs, recipe.seed, self.checkpoints / "context.pt")
        return encoder, torch.from_numpy(finetune(encoder, glosses, self.material, self._tests, self._pieces, schedule))

    def student(self, teacher: Encoder, senses: Tensor) -> Encoder:
        lessons = unlabelled_lessons(self.material, self._unlabelled, self._pieces, _DISTIL_ROUNDS, self.recipe.seed)
        taught = self._kept(
            "targets", lambda: teach(WordEncoder(self.folder / f"{SIZES[0]}.onnx", self._pieces), lessons)
        )
        schedule = Schedule(self.recipe.distil_epochs, self.recipe.seed, self.checkpoints / "fast.pt")
        return distil(teacher, senses, lessons, taught, self._tests, self._pieces, schedule)

    def export(self, encoder: Encoder, size: str) -> None:
        log.info("exporting %s", size)
        lessons = self._lessons(self.material.epoch(0, random.Random(self.recipe.seed)))
        batches = lessons.batches(BATCH_PIECES, np.random.default_rng(self.recipe.seed))[:_SCALE_BATCHES]
        export_encoder(
            encoder, (Quiz(lessons, rows, self._pieces).inputs for rows in batches), self.folder / f"{size}.onnx"
        )
