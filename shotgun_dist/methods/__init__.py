"""The methods: each is one choice of evidence, relatedness and search."""

import json
import threading
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.methods.base import Method
from shotgun_dist.settings import Settings, flag

# Imported on first use, since some bring ONNX Runtime or scikit-learn with them.
_BUILT_IN = {
    "context": ("context", "Context"),
    "fast": ("context", "Context"),
    "shotgun2": ("paper", "Shotgun2"),
    "shotgun1-embeddings": ("paper", "Shotgun1Embeddings"),
    "shotgun1-lesk": ("paper", "Shotgun1Lesk"),
    "first-sense": ("first_sense", "FirstSense"),
}
_TRAINED = {"context": ("context", "Context"), "ims": ("ims", "Ims")}
_loading = threading.Lock()


def find_method(settings: Settings) -> type[Method]:
    """The class that the settings ask for, once they are known to suit it."""
    module, name = _BUILT_IN[settings.name] if settings.model is None else _TRAINED[_kind(Path(settings.model))]
    method = getattr(import_module(f"{__name__}.{module}"), name)
    for option, value in asdict(settings).items():
        if value is not None and option not in ("method", "model", *method.options):
            raise UsageError(f"{flag(option)} does not apply to {settings.model or settings.name}. Leave it out.")
    return method


def load_method(settings: Settings) -> Method:
    """Loaded once per process, and again if a file that the settings name has changed."""
    name = f"{settings.model}/model.json" if settings.model else settings.vectors
    changed = Path(name).stat().st_mtime_ns if name and Path(name).is_file() else None
    with _loading:
        return _load(settings, changed)


@lru_cache(maxsize=4)
def _load(settings: Settings, _changed: int | None) -> Method:
    return find_method(settings)(settings)


def _kind(folder: Path) -> str:
    try:
        kind = json.loads((folder / "model.json").read_bytes())["kind"]
    except (OSError, ValueError, KeyError, TypeError):
        raise ShotgunError(f"{folder} holds no readable model.json. Give a folder that `train` has finished.") from None
    if kind not in _TRAINED:
        raise ShotgunError(f"{folder} holds a model of the unknown kind {kind!r}. Upgrade shotgun-dist.")
    return kind
