"""IMS models for the comparison with the paper, trained once on one core and kept in benchmarks/cache/."""

import json
import shutil
import time
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import reporting

from shotgun_dist.annotator import load_pipeline
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.scoring.ims.context import load_context
from shotgun_dist.settings import Settings
from shotgun_dist.text import Reader
from shotgun_dist.training.glosses import tagged_glosses, wordnet_examples
from shotgun_dist.training.ims.domains import load_domains
from shotgun_dist.training.ims.layers import ImsSettings, train_layers
from shotgun_dist.training.ims.material import prepare
from shotgun_dist.training.ims.model import save_context, save_model
from shotgun_dist.training.semcor import read_semcor

CACHE = reporting.CACHE / "ims"
LEXICON = load_lexicon()
READER = Reader.load(LEXICON)


def trained(settings: ImsSettings, data: Path, vectors: str | None = None) -> Path:
    """The model's folder. Its file `seconds` holds the CPU time that training would take with nothing shared."""
    name = [
        _context_folder(settings.context, vectors).name,
        *settings.semantic,
        *settings.augment,
        *["new"] * settings.new_types,
        str(settings.layers),
    ]
    folder = CACHE / "-".join(name)
    if not (folder / "seconds").exists():
        batches, seconds = _semcor(settings.context, vectors)
        extras = [_extra(source, data) for source in settings.augment if source != "sli"]
        shutil.copytree(_context_folder(settings.context, vectors), folder, dirs_exist_ok=True)
        start = time.process_time()
        embed = load_context(settings.context, folder)
        batches = batches + [batch.embedded(embed) for extra, _ in extras for batch in extra]
        domains = load_domains(LEXICON, data / "wordnet-domains") if "dom" in settings.semantic else None
        save_model(LEXICON, folder, settings, domains, train_layers(LEXICON, batches, settings, domains))
        seconds += sum(spent for _, spent in extras) + time.process_time() - start
        (folder / "seconds").write_text(f"{seconds:.0f}")
    return folder


@contextmanager
def with_layers(folder: Path, layers: int, repeat: bool):
    """A pipeline for the first layers of a model, or for its first one repeated: just what training would give."""
    with TemporaryDirectory() as view:
        for path in folder.glob("*.*"):
            if path.name != "model.json":
                Path(view, path.name).symlink_to(path.absolute())
        card = json.loads((folder / "model.json").read_text()) | {"layers": layers, "repeat": repeat}
        Path(view, "model.json").write_text(json.dumps(card))
        yield load_pipeline(Settings(model=view))


def _context_folder(context: str, vectors: str | None) -> Path:
    return CACHE / (Path(vectors).stem if vectors else context)


@lru_cache(maxsize=1)
def _semcor(context: str, vectors: str | None):
    start = time.process_time()
    corpus = read_semcor(LEXICON)
    folder = _context_folder(context, vectors)
    save_context(LEXICON, folder, context, corpus, vectors)
    embed = load_context(context, folder)
    return [batch.embedded(embed) for batch in prepare(READER, corpus)], time.process_time() - start


@cache
def _extra(source: str, data: Path):
    start = time.process_time()
    gloss_files = sorted(data.glob("wngt*/*.xml*"))
    if source == "glosses" and not gloss_files:
        raise SystemExit(f"{data} has no folder wngt* with tagged glosses. See docs/evaluation.md.")
    documents = wordnet_examples(LEXICON) if source == "examples" else tagged_glosses(LEXICON, gloss_files)
    return prepare(READER, documents, extra=True), time.process_time() - start
