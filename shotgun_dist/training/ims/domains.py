"""The domains of each synset, for the `dom` feature."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from shotgun_dist.errors import ShotgunError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.ragged import Ragged

NO_DOMAIN = "factotum"
_MAP_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_LABEL_LINE = re.compile(r"\d{8}-[nvasr]( [\w+-]+)+")
_MAP_LINE = re.compile(r"\d{8}( \d{8} \d+(\.\d*)?(e-\d+)?)+( [mp])?")
_LAYOUT = "The folder must hold wn-domains-3.2-20070223 and wn-map/wn20-30.{noun,verb,adj,adv}."


def load_domains(lexicon: Lexicon, folder: Path | None) -> Ragged:
    """WordNet Domains from a folder or, without one, WordNet's own topic domains."""
    if folder is None:
        return lexicon.related["topic_domains"]
    labelled = sorted(folder.glob("wn-domains-3*"))
    if not labelled:
        raise ShotgunError(f"{folder} does not hold WordNet Domains. {_LAYOUT}")
    successors = _successors(folder / "wn-map")
    labels: defaultdict[str | None, set[str]] = defaultdict(set)
    for synset, *names in _fields(labelled[0], _LABEL_LINE, "a synset such as 00001740-n and its domains"):
        labels[successors.get(synset.replace("-s", "-a"))] |= set(map(str.lower, names)) - {NO_DOMAIN}
    numbers = {name: number for number, name in enumerate(sorted(set().union(*labels.values())))}
    return Ragged.from_lists([sorted(numbers[name] for name in labels[key]) for key in lexicon.synset_ids.tolist()])


def _successors(folder: Path) -> dict[str, str]:
    """WordNet Domains labels WordNet 2.0. Each of its synsets goes to the heaviest of its targets in 3.0."""
    successors = {}
    for letter, suffix in _MAP_FILES.items():
        for old, *rest in _fields(folder / f"wn20-30.{suffix}", _MAP_LINE, "an offset, then offsets with weights"):
            new, _ = max(zip(rest[::2], rest[1::2], strict=False), key=lambda target: float(target[1]))
            successors[f"{old}-{letter}"] = f"{new}-{letter}"
    return successors


def _fields(path: Path, form: re.Pattern[str], expected: str) -> Iterator[list[str]]:
    if not path.is_file() or not path.stat().st_size:
        raise ShotgunError(f"{path} is missing or empty. {_LAYOUT}")
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if fields := line.split():
            if not form.fullmatch(" ".join(fields)):
                raise ShotgunError(f"{path}, line {number}: expected {expected}, in UTF-8. Copy the file again.")
            yield fields
