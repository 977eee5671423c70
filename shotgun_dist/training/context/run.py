"""`train context` from start to finish. Each stage keeps its result, so that a stopped run goes on where it was."""

import logging
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.lexicon.cards import CARD, write_card
from shotgun_dist.scoring.exits import network_path
from shotgun_dist.scoring.model import FORMAT_VERSION, ContextModel
from shotgun_dist.scoring.pieces import Pieces
from shotgun_dist.scoring.sense_table import SenseTable
from shotgun_dist.settings import SIZES
from shotgun_dist.text import Reader
from shotgun_dist.training.context.batch import Batch
from shotgun_dist.training.context.calibrate import Calibration
from shotgun_dist.training.context.checkpoints import check_checkpoints, claim_checkpoints
from shotgun_dist.training.context.device import DEVICE, tensor
from shotgun_dist.training.context.distil import Students, distil
from shotgun_dist.training.context.epochs import Epochs
from shotgun_dist.training.context.export import export_student
from shotgun_dist.training.context.inputs import read_inputs
from shotgun_dist.training.context.loop import Schedule
from shotgun_dist.training.context.material import Material
from shotgun_dist.training.context.options import TrainingOptions
from shotgun_dist.training.context.origins import FromEncoders, FromModel, Origin
from shotgun_dist.training.context.spot_checks import SpotChecks
from shotgun_dist.training.context.teachers import Teacher
from shotgun_dist.training.context.training_set import SetMaker, TrainingSet

log = logging.getLogger(__name__)
_SAMPLE_WORDS = 30_000  # of text by which the students are first fitted, and from which the int8 scales are taken
_SCALE_PIECES = 1024  # at a time
_STUDENT_BATCH = {"cpu": 2048, "cuda": 32_768}  # word pieces a step


def train_context(options: TrainingOptions, folder: Path, lexicon: Lexicon, checkpoints: Path | None = None) -> None:
    """Checkpoints go to a folder within the model's and are removed at the end, unless a place is given for them."""
    _check_output(folder, options.start)
    work = checkpoints or folder / "checkpoints"
    origin = FromModel(options.start, lexicon) if options.start else FromEncoders(options, lexicon, work)
    recipe = options.describe() | {"device": DEVICE.type}
    check_checkpoints(work, recipe)
    checks = SpotChecks.read(*options.spot_checks) if options.spot_checks else None
    reader = Reader.load(lexicon)
    material = Material.gather(read_inputs(options, lexicon), reader, options.seed)

    claim_checkpoints(work, recipe)  # only now, so that a refused command leaves nothing behind
    origin.save_pieces(folder)
    pieces, (counts, recent) = Pieces(folder), origin.counts(material)
    epochs = Epochs(material, SetMaker(reader, pieces, counts + recent), options)
    teacher = origin.teacher(epochs, pieces)
    sample = epochs.for_students(0, _SAMPLE_WORDS)
    students = _first_students(origin, teacher, pieces, sample, np.bincount(lexicon.sense_synset, counts + recent))
    schedule = Schedule(options.distil_epochs, _STUDENT_BATCH[DEVICE.type], options.seed, work / "students.pt")
    distil(students, teacher, epochs.for_students, epochs.tests, schedule)

    log.info("exporting")
    SenseTable.save(folder, students.senses.weight.numpy(force=True), counts, recent)
    _export(students, sample, folder)

    sizes = origin.mixes  # Held-out SemCor alone would fit them worse than they were.
    if sizes is None or options.development or options.treebanks or checks:
        log.info("calibrating")
        models = {size: ContextModel(folder, size, lexicon) for size in SIZES}
        sizes = {size: asdict(Calibration(models[size], reader, material.held_out).fit(size, checks)) for size in SIZES}
    write_card(folder, {"kind": "context", "format_version": FORMAT_VERSION, "recipe": recipe, "sizes": sizes}, lexicon)
    if checkpoints is None:
        shutil.rmtree(work)


def _check_output(folder: Path, start: Path | None) -> None:
    if start and folder.resolve() == start.resolve():
        raise ShotgunError(f"{folder} is the model to go on from, which stays as it is. Give -o a new folder.")
    if (folder / CARD).exists():
        raise ShotgunError(f"{folder} already holds a model. Choose another folder, or delete that one.")
    if folder.is_file():
        raise ShotgunError(f"{folder} is a file. Give a folder for the model.")


def _first_students(
    origin: Origin, teacher: Teacher, pieces: Pieces, sample: TrainingSet, counts: np.ndarray
) -> Students:
    vectors = tensor(pieces.vectors(np.arange(len(pieces))))
    whole = Batch(sample, np.arange(len(sample.passages.pieces.lengths)))
    taught = tensor(teacher.label(sample)).float()
    return Students(origin.students(vectors, whole, taught), vectors, teacher, tensor(counts).float())


def _export(students: Students, sample: TrainingSet, folder: Path) -> None:
    batches = [Batch(sample, rows) for rows in sample.batches(_SCALE_PIECES, np.random.default_rng(0))]
    for size, student in students.sizes.items():
        export_student(student, map(partial(students.read, student), batches), network_path(folder, size))
