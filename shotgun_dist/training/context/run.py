"""`train context` from start to finish. Each stage keeps its result, so that a stopped run goes on where it was."""

import json
import logging
import random
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from shotgun_dist.annotator.pipeline import Pipeline
from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import CARD, write_card
from shotgun_dist.methods.context import read_context_card
from shotgun_dist.ragged import Ragged
from shotgun_dist.scoring.exits import network_path
from shotgun_dist.scoring.model import FORMAT_VERSION, ContextModel
from shotgun_dist.scoring.passages import PASSAGE_TOKENS
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.settings import SIZES, Settings
from shotgun_dist.text import Reader
from shotgun_dist.training import corpora
from shotgun_dist.training.context.batch import Batch
from shotgun_dist.training.context.calibrate import Calibration
from shotgun_dist.training.context.device import DEVICE, tensor
from shotgun_dist.training.context.distil import Students, distil
from shotgun_dist.training.context.export import export_student
from shotgun_dist.training.context.finetune import FineTuned, finetune
from shotgun_dist.training.context.loop import Schedule, save_whole
from shotgun_dist.training.context.material import Inputs, Material
from shotgun_dist.training.context.network import Encoder
from shotgun_dist.training.context.options import FOR_CALIBRATION, TrainingOptions
from shotgun_dist.training.context.pretrained import load_pretrained, load_teacher
from shotgun_dist.training.context.screening import screened
from shotgun_dist.training.context.senses import as_passages, read_glosses
from shotgun_dist.training.context.starting import cut_students, load_students
from shotgun_dist.training.context.teachers import Ensemble, Finished, Teacher
from shotgun_dist.training.context.training_set import Emphasis, SetMaker, TrainingSet
from shotgun_dist.training.lexicon import ordered_synsets

log = logging.getLogger(__name__)
_SAMPLE_WORDS = 30_000  # of text by which the students are first fitted, and from which the int8 scales are taken
_SCALE_PIECES = 1024  # at a time
_BATCHES = {"cpu": (1024, 2048), "cuda": (4096, 32_768)}  # word pieces a step, of a teacher and of the students


def train_context(options: TrainingOptions, folder: Path, lexicon: Lexicon, checkpoints: Path | None = None) -> None:
    """Checkpoints go to a folder within the model's and are removed at the end, unless a place is given for them."""
    if (folder / CARD).exists():
        raise ShotgunError(f"{folder} already holds a model. Choose another folder, or delete that one.")
    kind = _Afresh if options.start is None else _Continued
    run = kind(options, folder, checkpoints or folder / "checkpoints", Reader.load(lexicon))
    run.export(run.train())
    log.info("calibrating")
    sizes = {size: asdict(run.calibration(size).fit(size)) for size in SIZES}
    card = {"kind": "context", "format_version": FORMAT_VERSION, "recipe": run.description, "sizes": sizes}
    write_card(folder, card, lexicon)
    if checkpoints is None:
        shutil.rmtree(run.checkpoints)


class _Run:
    """All that does not depend on where the teacher and the students come from."""

    def __init__(self, options: TrainingOptions, folder: Path, checkpoints: Path, reader: Reader) -> None:
        self.options, self.folder, self.checkpoints, self.reader = options, folder, checkpoints, reader
        development = [each for pair in options.development for each in corpora.own_corpus(*pair)]
        treebanks = [each for path in options.treebanks for each in corpora.treebank_capitals(path)]
        own = corpora.own_corpus(*options.corpus) if options.corpus else []
        masc = corpora.own_corpus(*options.masc) if options.masc else []
        texts = [text for path in options.texts for text in corpora.plain_text(path)]
        self.open_sources()
        self.description = options.describe() | {"device": DEVICE.type}
        log.info("reading the corpora")
        corpus, own = (own, []) if own and options.start is None else (corpora.semcor(), own)
        if masc:
            masc = screened(masc, Pipeline.load(Settings(model=options.start), reader.lexicon))
        elif not options.corpus:
            texts += map(corpora.as_text, corpora.masc())
        inputs = Inputs(corpus, own, masc, texts, options.glosses, options.wordnet_share)
        self.material = Material.gather(inputs, reader, options.seed)
        if "corpus" not in self.material.held_out and not development:
            raise ShotgunError("the corpus has too few documents to hold any out. Give --development data.")
        self.held_out = self.material.held_out | {"development": development, "treebanks": treebanks}
        self._claim_checkpoints()
        self.counts, self.recent = self.save_tables()
        self.pieces = Pieces(folder)
        self.maker = SetMaker(reader, self.pieces, self.counts + self.recent)
        self.tests = {
            name: self.maker.make([(Emphasis(counted=name == "corpus"), documents)], only_senses=True)
            for name, documents in self.held_out.items()
            if any(word.keys for document in documents for word in document.words)
        }

    def open_sources(self) -> None:
        """Refuse an unfit model or encoder, before anything slow is done or anything is written."""
        raise NotImplementedError

    def save_tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Put the word pieces into the folder. Gives the old and the recent sense counts."""
        raise NotImplementedError

    def teacher(self) -> Teacher:
        raise NotImplementedError

    def students(self, pieces: Tensor, sample: Batch, taught: Tensor, teacher: Teacher) -> Students:
        raise NotImplementedError

    def _claim_checkpoints(self) -> None:
        stamp = self.checkpoints / "recipe.json"
        if not stamp.exists():
            self.checkpoints.mkdir(parents=True, exist_ok=True)
            if any(self.checkpoints.iterdir()):
                raise ShotgunError(f"{self.checkpoints} holds other files. Give --checkpoints an empty folder.")
            stamp.write_text(json.dumps(self.description))
        stamped = json.loads(stamp.read_bytes())
        changed = [name for name, value in self.description.items() if stamped.get(name) != value]
        if changed := [name for name in changed if name not in FOR_CALIBRATION]:
            raise ShotgunError(f"{self.checkpoints} is of a run with another {changed[0]}. Repeat that, or delete it.")

    def _student_set(self, epoch: int, words: int | None = None) -> TrainingSet:
        """An epoch's text, or about so many words from all through it."""
        seed, epochs = self.options.seed, self.options.distil_epochs
        sources = self.material.student_epoch(epoch, random.Random(f"{seed} distil {epoch}"))
        if words:
            every = 1 + sum(len(document.words) for _, own in sources for document in own) // words
            sources = [(emphasis, own[::every]) for emphasis, own in sources]
        recasing = np.random.default_rng([seed, epoch])
        return self.maker.make(sources, length=passage_length(epoch, epochs), recasing=recasing)

    def train(self) -> Students:
        teacher, options = self.teacher(), self.options
        self._sample = self._student_set(0, _SAMPLE_WORDS)
        sample = Batch(self._sample, np.arange(len(self._sample.passages.pieces.lengths)))
        pieces = tensor(self.pieces.vectors(np.arange(len(self.pieces))))
        students = self.students(pieces, sample, tensor(teacher.label(self._sample)).float(), teacher)
        checkpoint = self.checkpoints / "students.pt"
        schedule = Schedule(options.distil_epochs, _BATCHES[DEVICE.type][1], options.seed, checkpoint)
        distil(students, teacher, self._student_set, self.tests, schedule)
        return students

    def export(self, students: Students) -> None:
        log.info("exporting")
        SenseTable.save(self.folder, students.senses.weight.numpy(force=True), self.counts, self.recent)
        batches = [Batch(self._sample, rows) for rows in self._sample.batches(_SCALE_PIECES, np.random.default_rng(0))]
        for size, student in students.sizes.items():
            export_student(student, map(partial(students.read, student), batches), network_path(self.folder, size))

    def calibration(self, size: str) -> Calibration:
        return Calibration(ContextModel(self.folder, size, self.reader.lexicon), self.reader, self.held_out)


class _Continued(_Run):
    """A finished model is both the teacher and the students' first weights."""

    def open_sources(self) -> None:
        assert self.options.start is not None
        self._start, lexicon = self.options.start, self.reader.lexicon
        card = read_context_card(self._start, lexicon)
        self._version = card["format_version"]
        self._model = ContextModel(self._start, SIZES[0], lexicon, self._version)

    def save_tables(self) -> tuple[np.ndarray, np.ndarray]:
        self.folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._start / "pieces.arrow", self.folder / "pieces.arrow")
        table = self._model.table
        return np.maximum(table.counts, self.material.counts), np.maximum(table.recent, self.material.recent)

    def teacher(self) -> Teacher:
        return Finished(self._model)

    def students(self, pieces: Tensor, sample: Batch, taught: Tensor, teacher: Teacher) -> Students:
        return Students(load_students(self._start, self._version, pieces, sample, taught), pieces, teacher)


class _Afresh(_Run):
    """Pretrained encoders are fine-tuned to be the teacher, and the students are cut from one."""

    def open_sources(self) -> None:
        self._pretrained = load_pretrained(self.options.encoder)
        self._teachers = [load_teacher(name, self._pretrained.keys) for name in self.options.teachers]

    def save_tables(self) -> tuple[np.ndarray, np.ndarray]:
        self._pretrained.save_pieces(self.folder)
        return self.material.counts, self.material.recent

    def teacher(self) -> Teacher:
        glosses = as_passages(corpora.gloss_texts(ordered_synsets()), self.pieces)
        encoders = self._teachers or [self._pretrained.encoder]
        return Ensemble([self._finetune(at, encoder.to(DEVICE), glosses) for at, encoder in enumerate(encoders, 1)])

    def students(self, pieces: Tensor, sample: Batch, taught: Tensor, teacher: Teacher) -> Students:
        return Students(cut_students(self._pretrained.encoder.to(DEVICE), sample, taught), pieces, teacher)

    def _teacher_set(self, number: int, epoch: int) -> TrainingSet:
        sources = self.material.teacher_epoch(epoch, random.Random(f"{self.options.seed} {number} {epoch}"))
        return self.maker.make(sources, only_senses=True, length=passage_length(epoch, self.options.epochs))

    def _finetune(self, number: int, encoder: Encoder, glosses: Ragged) -> FineTuned:
        options, path = self.options, self.checkpoints / f"glosses-{number}.pt"
        if not path.exists():
            log.info("reading the glosses")
            save_whole(read_glosses(encoder, glosses), path)
        states = torch.load(path, DEVICE, weights_only=True)
        checkpoint = self.checkpoints / f"teacher-{number}.pt"
        schedule = Schedule(options.epochs, _BATCHES[DEVICE.type][0], options.seed + number, checkpoint)
        set_of = partial(self._teacher_set, number)
        return finetune(encoder, states, glosses if options.teachers else None, set_of, self.tests, schedule)


def passage_length(epoch: int, epochs: int) -> int:
    """Other cuts give the same words other neighbours. The last epoch has those that annotating uses."""
    return PASSAGE_TOKENS - 12 * ((epochs - 1 - epoch) % 3)
