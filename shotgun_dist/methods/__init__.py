"""The methods: each is one choice of evidence, relatedness and search."""

from importlib import import_module
from pathlib import Path

from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.lexicon.cards import parse_card
from shotgun_dist.methods.base import Method
from shotgun_dist.options import changed_options
from shotgun_dist.settings import BUILTIN, Settings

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


def find_method(settings: Settings) -> type[Method]:
    """The class that the settings ask for, once they are known to suit it."""
    module, name = _BUILT_IN[settings.name] if settings.model is None else _TRAINED[_kind(Path(settings.model))]
    method: type[Method] = getattr(import_module(f"{__name__}.{module}"), name)
    for option in changed_options(settings):
        is_moot = option.name == "frequencies" and settings.frequencies == BUILTIN
        if not method.takes(option.name) and not is_moot:
            raise UsageError(f"{option.flag} does not apply to {settings.model or settings.name}. Leave it out.")
    return method


def _kind(folder: Path) -> str:
    kind = str(parse_card(folder).get("kind"))
    if kind not in _TRAINED:
        raise ShotgunError(f"{folder} holds a model of the unknown kind {kind!r}. Upgrade shotgun-dist.")
    return kind
