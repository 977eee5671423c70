"""The folder in which a run keeps its stages' results, with the recipe that made them."""

import json
from collections.abc import Mapping
from pathlib import Path

from shotgun_dist.errors import ShotgunError
from shotgun_dist.training.context.options import FOR_CALIBRATION

_RECIPE = "recipe.json"


def check_checkpoints(folder: Path, recipe: Mapping[str, object]) -> None:
    """Refuse a folder that holds anything but this same run's checkpoints."""
    if (folder / _RECIPE).exists():
        stored = json.loads((folder / _RECIPE).read_bytes())
        for name, value in recipe.items():
            if stored.get(name) != value and name not in FOR_CALIBRATION:
                raise ShotgunError(f"{folder} is of a run with another {name}. Repeat that, or delete it.")
    elif folder.exists() and any(folder.iterdir()):
        raise ShotgunError(f"{folder} holds other files. Give --checkpoints an empty folder.")


def claim_checkpoints(folder: Path, recipe: Mapping[str, object]) -> None:
    check_checkpoints(folder, recipe)
    if not (folder / _RECIPE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _RECIPE).write_text(json.dumps(recipe))
