"""Getting the annotator to workers, with the user's model or vectors if they share no disk with the driver."""

import uuid
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import ray
from filelock import FileLock

from shotgun_dist.annotator import Annotator
from shotgun_dist.scoring.vector_files import locate_vectors
from shotgun_dist.settings import Settings


@dataclass(frozen=True)
class Parcel:
    """A file or folder in Ray's object store, which each machine unpacks once."""

    name: str
    files: dict[str, ray.ObjectRef]
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def pack(cls, path: Path) -> "Parcel":
        files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        return cls(path.name, {str(file.relative_to(path.parent)): ray.put(_mapped(file)) for file in files})

    def unpack(self) -> str:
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
class Recipe:
    settings: Settings
    parcels: dict[str, Parcel] = field(default_factory=dict)  # By the setting whose path each replaces.

    def annotator(self) -> Annotator:
        paths: dict[str, Any] = {name: parcel.unpack() for name, parcel in self.parcels.items()}
        return _loaded(replace(self.settings, **paths))


def ship(annotator: Annotator) -> Recipe:
    settings, paths = annotator.settings, {}
    if settings.model:
        paths["model"] = Path(settings.model)
    if settings.vectors:
        paths["vectors"] = locate_vectors(settings.vectors)  # A gensim model is downloaded once, on the driver.
    return Recipe(settings, {name: Parcel.pack(path.absolute()) for name, path in paths.items()})


def _mapped(file: Path) -> np.ndarray | bytes:
    """Vectors can be gigabytes, which the driver need not hold."""
    return np.asarray(np.memmap(file, np.uint8, "r")) if file.stat().st_size else b""


@lru_cache(maxsize=1)
def _loaded(settings: Settings) -> Annotator:
    annotator = Annotator(**asdict(settings))
    annotator.warm_up()
    return annotator
