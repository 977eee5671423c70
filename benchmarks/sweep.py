"""Each format and each way of fitting, through each way of running a job, on one sentence and on a large input.

python benchmarks/sweep.py [WORDS]
"""

import html
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import reading
import texts
from reporting import print_table
from speed import SENTENCE

from shotgun_dist import annotate_corpus
from shotgun_dist.engine.local import local_ray

WORDS = 1_000_000  # for the formats, with `first-sense`. Fitting gets a fifth of that, with `fast`.
EXAMPLES = Path(__file__).parent.parent / "examples" / "fixes.csv"
ONE_DOCUMENT = {
    "a.txt": lambda paragraphs: "\n\n".join(paragraphs).encode("utf-16"),
    "a.md": lambda paragraphs: "\n\n# Next\n\n".join(paragraphs).encode(),
    "a.html": lambda paragraphs: "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs).encode(),
}

Job = tuple[Path, dict[str, object]]  # its input and options


def write(folder: Path, name: str, documents: list[str]) -> Path:
    path = Path(tempfile.mkdtemp(dir=folder), name)
    if name in ONE_DOCUMENT:
        path.write_bytes(ONE_DOCUMENT[name](documents))
    else:
        reading.write(path, documents)
    return path


def cases(folder: Path, words: int) -> Iterator[tuple[str, list[Job]]]:
    """Each with its job for one sentence, and its large one."""
    news, less = texts.reuters(words), texts.reuters(words // 5)
    for name in (*reading.NAMES, *ONE_DOCUMENT):
        options = {"method": "first-sense", **({"records": "data"} if name == "wrapped.json" else {})}
        yield f"`{name}`", [(write(folder, name, documents), options) for documents in ([SENTENCE], news)]
    files = [write(folder, "a.jsonl", documents) for documents in ([SENTENCE], less)]
    annotate_corpus(files[1], folder / "earlier", "fast", workers=1)
    for name, options in {
        "`--frequencies builtin`": {"frequencies": "builtin"},
        "`--frequencies learn`": {},
        "`--frequencies JOB`": {"frequencies": folder / "earlier"},
        "`--examples`, and learning": {"examples": EXAMPLES},
    }.items():
        yield name, [(file, {"method": "fast", **options}) for file in files]


def by_command(file: Path, options: dict[str, object]) -> None:
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "shotgun_dist", "annotate", file, "-o", file.with_name("out"), *flags]
    subprocess.run([*command, "--overwrite", "--workers=1"], capture_output=True, check=True)


def in_python(file: Path, options: dict[str, object], workers: int | None = 1) -> None:
    annotate_corpus(file, file.with_name("out"), overwrite=True, progress=False, workers=workers, **options)


def on_ray(file: Path, options: dict[str, object]) -> None:
    in_python(file, options, workers=None)


def seconds(run: Callable[..., None], jobs: list[Job]) -> Iterator[float]:
    """After one run to load what they need, where that lasts."""
    if run is not by_command:
        run(*jobs[0])
    for job in jobs:
        start = time.perf_counter()
        run(*job)
        yield time.perf_counter() - start


def main(words: int) -> None:
    with tempfile.TemporaryDirectory() as folder, local_ray(2) as ray:
        rows = [
            [name, *seconds(by_command, jobs), *seconds(in_python, jobs), *ray.call(seconds, on_ray, jobs)]
            for name, jobs in cases(Path(folder), words)
        ]
    header = [f"{way}: {size}" for way in ("Command", "Python", "Ray") for size in ("a sentence", "large")]
    print_table("Seconds that a job takes", ["", *header], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else WORDS)
