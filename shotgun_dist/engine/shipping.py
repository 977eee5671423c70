"""Getting the pipeline to workers, with the user's model or vectors if they share no disk with the driver."""

import socket
import uuid
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from shotgun_dist.annotator import Pipeline, load_pipeline
from shotgun_dist.annotator.recalling import Recalled
from shotgun_dist.corpus.manifest import differences
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.parts import Publisher
from shotgun_dist.errors import ShotgunError
from shotgun_dist.scoring.frequencies import Frequencies
from shotgun_dist.scoring.vector_files import locate_vectors
from shotgun_dist.settings import Settings


@dataclass(frozen=True)
class Parcel:
    """A file or folder in Ray's object store, which each machine unpacks once."""

    name: str
    files: dict[str, Any]  # A reference to each file's content.
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def pack(cls, path: Path) -> "Parcel":
        import ray

        files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        return cls(path.name, {str(file.relative_to(path.parent)): ray.put(_mapped(file)) for file in files})

    def unpack(self) -> str:
        import ray

        folder = Path(ray.get_runtime_context().get_temp_dir(), "shotgun-dist", self.key)
        folder.parent.mkdir(exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                growing = folder.with_suffix(".tmp")
                for name, content in self.files.items():
                    (growing / name).parent.mkdir(parents=True, exist_ok=True)
                    (growing / name).write_bytes(ray.get(content))
                growing.rename(folder)
        return str(folder / self.name)


@dataclass(frozen=True)
class Shipment:
    """What a worker needs to load the driver's pipeline, and to tell that it has."""

    settings: Settings
    frequencies: Frequencies | None = field(compare=False)
    description: dict[str, Any] = field(compare=False)
    parcels: dict[str, Parcel] = field(compare=False)  # By the setting whose path each replaces.
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    def pipeline(self) -> Pipeline:
        return _unpack(self)


@dataclass(frozen=True)
class Assignment:
    """What a worker needs to do any shard of a job."""

    shipment: Shipment
    options: InputOptions
    publisher: Publisher
    fan_out_words: int
    recalled: Recalled | None
    workers: int | None  # None takes the whole cluster.


def ship(pipeline: Pipeline, parcels: dict[str, Parcel]) -> Shipment:
    return Shipment(pipeline.settings, pipeline.frequencies, pipeline.describe(), parcels)


def pack_files(settings: Settings) -> dict[str, Parcel]:
    paths = settings.paths
    if settings.vectors:
        paths["vectors"] = locate_vectors(str(settings.vectors))  # A gensim model is downloaded once, on the driver.
    return {name: Parcel.pack(path.absolute()) for name, path in paths.items()}


def _mapped(file: Path) -> np.ndarray | bytes:
    """Vectors can be gigabytes, which the driver need not hold."""
    return np.asarray(np.memmap(file, np.uint8, "r")) if file.stat().st_size else b""


@lru_cache(maxsize=1)
def _unpack(shipment: Shipment) -> Pipeline:
    paths: dict[str, Any] = {name: parcel.unpack() for name, parcel in shipment.parcels.items()}
    pipeline = load_pipeline(replace(shipment.settings, **paths)).with_frequencies(shipment.frequencies)
    for name, _, _ in differences(shipment.description, pipeline.describe()):
        raise ShotgunError(
            f"a worker on {socket.gethostname()} would give other senses: its {name.replace('_', ' ')} is not that of "
            "the job. Install the same shotgun-dist everywhere, and change no model or examples while a job runs."
        )
    pipeline.warm_up()
    return pipeline
