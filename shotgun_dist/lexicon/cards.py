"""A model's card, `model.json`. It names the lexicon whose row numbers the model's tables hold."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon.wordnet import Lexicon

CARD = "model.json"
# Release 0.1.0 recorded no digest, and had only this lexicon.
_FIRST_LEXICON = "962a14bd45f8a4ceea217204f718eda5695eb62376d434cf1b23430663c29894"


def write_card(folder: Path, card: Mapping[str, Any], lexicon: Lexicon) -> None:
    """Write it after the model's other files, so that a folder with a card is whole."""
    (folder / CARD).write_text(json.dumps({**card, "lexicon": lexicon.digest}, indent=2) + "\n", "utf-8")


def read_card(folder: Path, lexicon: Lexicon) -> dict[str, Any]:
    """The card of a model that was built on this lexicon. With another, the model would give wrong senses."""
    card = parse_card(folder)
    built_on = card.get("lexicon", _FIRST_LEXICON)
    if built_on != lexicon.digest:
        raise ShotgunError(
            f"{folder} was built on another lexicon ({str(built_on)[:12]}, not {lexicon.digest[:12]}). "
            "Train it again, or use the release of shotgun-dist that made it."
        )
    return card


def parse_card(folder: Path) -> dict[str, Any]:
    """The card, whatever its lexicon."""
    try:
        card = json.loads((folder / CARD).read_bytes())
    except (OSError, ValueError):
        card = None
    if not isinstance(card, dict):
        raise ShotgunError(f"{folder} holds no readable {CARD}. Give a folder that `train` has finished.")
    return card
