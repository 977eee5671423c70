"""`train context` from start to finish. Each stage keeps its result, so that a stopped run goes on where it was."""

import json
import logging
import random
import shutil
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from shotgun_dist.errors import ShotgunError
from shotgun_dist.evaluation.gold import GoldDocument
from shotgun_dist.methods.context import FORMAT_VERSION
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.passages import PASSAGE_TOKENS
from shotgun_dist.scoring.pieces import Pieces, save_pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.settings import SIZES
from shotgun_dist.stored import digest_of
from shotgun_dist.training import corpora
from shotgun_dist.training.context.calibrate import calibrate
from shotgun_dist.training.context.device import DEVICE
from shotgun_dist.training.context.distil import Panel, Students, distil
from shotgun_dist.training.context.export import export_encoder
from shotgun_dist.training.context.finetune import Teacher, finetune
from shotgun_dist.training.context.lessons import Lessons, make_lessons, unlabelled_lessons
from shotgun_dist.training.context.loop import Schedule, save_whole
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.pretrained import load_pretrained, load_teacher
from shotgun_dist.training.context.senses import as_passages, read_glosses
from shotgun_dist.training.lexicon import ordered_synsets

log = logging.getLogger(__name__)
_SCALE_BATCHES = 30  # of sample text, from which the int8 scales are taken
_SCALE_PIECES = 1024
_BATCHES = {"cpu": (1024, 1024), "cuda": (4096, 32_768)}  # word pieces a step, of a teacher and of the students


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str
    teachers: tuple[str, ...] = ()  # the encoder itself if none
    epochs: int
    distil_epochs: int
    seed: int
    wordnet_share: float = 1.0  # of WordNet's examples and definitions
    corpus: tuple[Path, ...] = ()  # a unified XML file and its key file; SemCor if none
    development: tuple[Path, ...] = ()
    glosses: tuple[Path, ...] = ()
    texts: tuple[Path, ...] = ()

    def describe(self) -> dict[str, object]:
        """As JSON, with files named by their content. The device decides the size of the batches."""
        names = {"encoder": Path(self.encoder).name, "teachers": [Path(name).name for name in self.teachers]}
        return {
            name: (digest_of(value) if value else None) if isinstance(value, tuple) else value
            for name, value in (asdict(self) | names | {"device": DEVICE.type}).items()
        }


def train_context(recipe: Recipe, folder: Path, checkpoints: Path | None = None) -> None:
    """Checkpoints go to a folder within the model's and are removed at the end, unless a place is given for them."""
    if (folder / "model.json").exists():
        raise ShotgunError(f"{folder} already holds a model. Choose another folder, or delete that one.")
    run = _Run(recipe, folder, checkpoints or folder / "checkpoints")
    run.export(run.students(run.panel()))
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
        texts = [text for path in recipe.texts for text in corpora.plain_text(path)]
        self._pretrained = load_pretrained(recipe.encoder)
        self._teachers = [load_teacher(name, self._pretrained.keys) for name in recipe.teachers]
        log.info("reading the corpora")
        corpus = own or corpora.semcor()
        texts += [] if recipe.corpus else map(corpora.as_text, corpora.masc())
        self.material = Material.gather(corpus, texts, recipe.glosses, recipe.wordnet_share, recipe.seed)
        if not self.material.held_out and not self.development:
            raise ShotgunError("the corpus has too few documents to hold any out. Give --development data.")
        self._claim_checkpoints()
        self._pretrained.save_pieces(folder)
        self._pieces = Pieces(folder)
        sets = {"held out": self.material.held_out, "development": self.development}
        self._tests = {
            name: make_lessons(
                documents, self.material.counts, self._pieces, all_readings=False, counted=name == "held out"
            )
            for name, documents in sets.items()
            if documents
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

    def _labelled(self, teacher: int, epoch: int) -> Lessons:
        documents = self.material.epoch(epoch, random.Random(f"{self.recipe.seed} {teacher} {epoch}"))
        return make_lessons(documents, self.material.counts, self._pieces, length=_length(epoch, self.recipe.epochs))

    def _unlabelled(self, epoch: int) -> Lessons:
        texts = self.material.plain_epoch(epoch, random.Random(f"{self.recipe.seed} distil {epoch}"))
        length = _length(epoch, self.recipe.distil_epochs)
        return unlabelled_lessons(texts, self.material.counts, self._pieces, length=length)

    def panel(self) -> Panel:
        glosses = as_passages(corpora.gloss_texts(ordered_synsets()), self._pieces)
        encoders = self._teachers or [self._pretrained.encoder]
        return Panel([self._teacher(number, encoder.to(DEVICE), glosses) for number, encoder in enumerate(encoders, 1)])

    def _teacher(self, number: int, encoder: Encoder, glosses: Ragged) -> Teacher:
        recipe, path = self.recipe, self.checkpoints / f"glosses-{number}.pt"
        if not path.exists():
            log.info("reading the glosses")
            save_whole(read_glosses(encoder, glosses), path)
        states = torch.load(path, DEVICE, weights_only=True)
        checkpoint = self.checkpoints / f"teacher-{number}.pt"
        schedule = Schedule(recipe.epochs, _BATCHES[DEVICE.type][0], recipe.seed + number, checkpoint)
        lessons_of = partial(self._labelled, number)
        return finetune(encoder, states, glosses if recipe.teachers else None, lessons_of, self._tests, schedule)

    def students(self, panel: Panel) -> Students:
        recipe, checkpoint = self.recipe, self.checkpoints / "students.pt"
        schedule = Schedule(recipe.distil_epochs, _BATCHES[DEVICE.type][1], recipe.seed, checkpoint)
        return distil(self._pretrained.encoder.to(DEVICE), panel, self._unlabelled, self._tests, schedule)

    def export(self, students: Students) -> None:
        log.info("exporting")
        students.cpu()
        save_pieces(self.folder, self._pretrained.keys, students.pieces.weight.numpy(force=True))
        SenseTable.save(self.folder, students.senses.weight.numpy(force=True), self.material.counts)
        lessons = self._unlabelled(0)
        batches = lessons.batches(_SCALE_PIECES, np.random.default_rng(self.recipe.seed))[:_SCALE_BATCHES]
        samples = [(ids, spans) for ids, _, spans in map(lessons.passages.take, batches)]
        for size, encoder in students.encoders.items():
            export_encoder(encoder, samples, self.folder / f"{size}.onnx")


def _length(epoch: int, epochs: int) -> int:
    """Other cuts give the same words other neighbours. The last epoch has those that annotating uses."""
    return PASSAGE_TOKENS - 12 * ((epochs - 1 - epoch) % 3)
