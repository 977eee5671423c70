"""F1 on the unified test sets: by set and part of speech, from running text, and with parts of `context` left out.

WSD_DATA=data python benchmarks/accuracy.py [METHOD...]
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from reporting import print_table, save_figures

from shotgun_dist import Annotator
from shotgun_dist.evaluation.answers import answer
from shotgun_dist.evaluation.benchmark import read_benchmark
from shotgun_dist.evaluation.scores import breakdown, calibration_error, credits, score
from shotgun_dist.lexicon import load_lexicon
from shotgun_dist.ragged import offsets_of
from shotgun_dist.settings import METHODS, SIZES
from shotgun_dist.stored import PACKAGED

FOLDER = Path(os.environ.get("WSD_DATA", "data"), "raganato2017", "ALL")
ALL = read_benchmark(FOLDER / "ALL.data.xml", FOLDER / "ALL.gold.key.txt")
THRESHOLDS = (0, 0.5, 0.7, 0.9)
NO_DOCUMENT = {"document": {"passage": 1, "topic": 0, "recurrence": 0, "synonyms": 0}}
NO_SHOTGUN = {"relatedness": 0}
ABLATIONS = {
    "Passage alone": NO_DOCUMENT | NO_SHOTGUN,
    "With the document": NO_SHOTGUN,
    "With Shotgun": NO_DOCUMENT,
    "With both": {},
}


def ablations(size: str) -> Iterator[float]:
    for changes in ABLATIONS.values():
        with tempfile.TemporaryDirectory() as temporary:
            folder = shutil.copytree(PACKAGED / "context", Path(temporary, "model"))
            card = json.loads((folder / "model.json").read_bytes())
            card["sizes"][size] |= changes
            (folder / "model.json").write_text(json.dumps(card))
            yield score(ALL.instances, answer(Annotator(model=folder, size=size).pipeline, ALL.documents).keys).f1


def by_rarity() -> dict[str, np.ndarray]:
    """Which instances have as their best-known right sense the first, another that SemCor shows, or neither."""
    lexicon = load_lexicon()
    senses = lexicon.find_senses([key for instance in ALL.instances for key in instance.keys])
    starts = offsets_of([len(instance.keys) for instance in ALL.instances])[:-1]
    first, seen = (
        np.logical_or.reduceat(of, starts) for of in (lexicon.sense_rank(senses) == 0, lexicon.sense_count[senses] > 0)
    )
    return {"First sense": first, "Another in SemCor": ~first & seen, "Not in SemCor": ~first & ~seen}


def main(methods: Sequence[str]) -> None:
    runs = {
        (method, raw): answer(Annotator(method).pipeline, ALL.documents, raw=raw)
        for method in methods
        for raw in (False, True)
    }
    scores = {run: breakdown(ALL.instances, answers.keys) for run, answers in runs.items()}
    rows = [
        [f"`{method}`" + ", raw" * raw, *(own.f1 for own in found.values())] for (method, raw), found in scores.items()
    ]
    print_table("F1", ["", *scores[methods[0], False]], rows, digits=1)
    save_figures("accuracy", {method: scores[method, False]["all"].f1 for method in methods})

    print_table("What each part adds", ["", *ABLATIONS], ([f"`{size}`", *ablations(size)] for size in SIZES))
    groups = by_rarity()
    rows = [
        [
            f"`{size}`",
            *(100 * credits(ALL.instances, runs[size, False].keys)[group].mean() for group in groups.values()),
        ]
        for size in SIZES
    ]
    print_table(
        "By right sense", ["", *(f"{name} ({group.sum():,})" for name, group in groups.items())], rows, digits=1
    )

    rows = []
    for size in SIZES:
        keys, confidence = runs[size, True]
        kept = (
            score(ALL.instances, {name: keys[name] for name in keys if confidence[name] >= least})
            for least in THRESHOLDS
        )
        cells = (f"{own.precision:.1f} of {100 * own.answered / own.instances:.0f}%" for own in kept)
        rows.append([f"`{size}`", calibration_error(ALL.instances, keys, confidence), *cells])
    print_table(
        "Confidence, raw", ["", "Calibration error", *(f"At least {least}" for least in THRESHOLDS)], rows, digits=3
    )


if __name__ == "__main__":
    main(list(dict.fromkeys([*SIZES, *(sys.argv[1:] or METHODS)])))
