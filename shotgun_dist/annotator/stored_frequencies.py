"""The frequencies that a job keeps in its folder."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from shotgun_dist.corpus.output import Output, dump_json, parse_json
from shotgun_dist.corpus.storage import Location
from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.lexicon import Lexicon
from shotgun_dist.scoring.frequencies import Frequencies
from shotgun_dist.settings import BUILTIN, LEARN

log = logging.getLogger(__name__)


def store_frequencies(output: Output, job: str, frequencies: Frequencies, lexicon: Lexicon) -> Frequencies:
    """Gives the job's frequencies: these, unless a twin run has stored its own first."""
    keys = lexicon.sense_keys.take(frequencies.senses).to_pylist()
    shifts = dict(zip(keys, frequencies.shifts.astype(np.float64).round(4).tolist(), strict=True))
    about = {name: getattr(frequencies, name) for name in ("sharpness", "words", "moved")}
    data = dump_json({**about, "shifts": shifts})
    location = output.frequencies(job)
    stored = location.create(data, output.state)
    return frequencies if stored == data else _parse(stored, output, job, lexicon)


def stored_frequencies(output: Output, job: str, lexicon: Lexicon) -> Frequencies | None:
    return None if (data := output.frequencies(job).read()) is None else _parse(data, output, job, lexicon)


def frequencies_of_job(folder: str, storage: Mapping[str, Any] | None, lexicon: Lexicon) -> Frequencies | None:
    """Those that an earlier job annotated with. None stands for the built-in ones."""
    output = Output(Location.parse(folder, storage))
    name, info = output.root.name, output.root.info()
    if not info or info["type"] != "directory" or not (manifest := output.read_json(output.manifest)):
        raise UsageError(f"--frequencies {name} is no job's folder. Give {LEARN}, {BUILTIN} or an earlier output.")
    if manifest["annotator"]["settings"].get("frequencies", BUILTIN) == BUILTIN:
        log.warning("%s has no frequencies of its own, so the built-in ones are used.", name)
        return None
    if (frequencies := stored_frequencies(output, manifest["job"], lexicon)) is None:
        raise ShotgunError(f"the job in {name} has not stored its frequencies. Run `annotate` again to resume it.")
    return frequencies


def _parse(data: bytes, output: Output, job: str, lexicon: Lexicon) -> Frequencies:
    location = output.frequencies(job)
    content = parse_json(data, location)
    try:
        senses = lexicon.find_senses(list(content["shifts"]))
        shifts = np.array(list(content["shifts"].values()), np.float32)
        if (senses >= 0).all() and np.isfinite(shifts).all() and 0 < content["sharpness"] <= 1:
            order = np.argsort(senses)
            return Frequencies(senses[order], shifts[order], content["sharpness"], content["words"], content["moved"])
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise ShotgunError(f"{location.name} is damaged. Restore it, or annotate that job afresh with --overwrite.")
