"""The peak memory of a job on one document of the greatest length, for prose and for the worst texts that we know.

python benchmarks/memory.py                                  # every text at full size, in one process
python benchmarks/memory.py prose cut --workers 2            # over Ray: the largest of its processes
python benchmarks/memory.py cut --chars 2000000 --top-k 100  # other options go to `annotate`
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from reporting import peak_mb, print_table
from texts import novel

from shotgun_dist.settings import MAX_DOCUMENT_CHARS

MOST_SENSES = "break cut run play make light clear set take hold draw give call".split()


def repeated(unit: str, chars: int) -> str:
    return unit * (chars // len(unit))


TEXTS: dict[str, Callable[[int], str]] = {
    "prose": lambda chars: novel(chars // 5)[0][:chars],
    "cut": partial(repeated, "cut "),
    "ambiguous": lambda chars: " ".join(random.Random(0).choices(MOST_SENSES, k=chars // 4))[:chars],
    "ox": partial(repeated, "ox "),
    "a": partial(repeated, "a "),
    "stops": partial(repeated, ". "),
    "punctuation": partial(repeated, ".,"),
    "one-token": partial(repeated, "x"),
    "one-address": lambda chars: "@a" + repeated(".a", chars - 2),
    "tags": partial(repeated, "<b>"),
    "damage": partial(repeated, "\x92"),
    "emoji": partial(repeated, "🐂 "),
}


def measure(name: str, chars: int, options: Sequence[str]) -> Sequence[str]:
    with tempfile.TemporaryDirectory() as folder:
        corpus, out, text = Path(folder, "in.jsonl"), Path(folder, "out"), TEXTS[name](chars)
        corpus.write_text(json.dumps({"text": text}, ensure_ascii=False), encoding="utf-8")
        command = [sys.executable, "-m", "shotgun_dist", "annotate", corpus, "-o", out, "--no-language-check"]
        caller = psutil.Popen([*command, "--workers", "1", *options], stdout=subprocess.DEVNULL)
        peak, largest = 0.0, ""
        while caller.poll() is None:
            with suppress(psutil.Error, FileNotFoundError, ProcessLookupError):
                for process in (caller, *caller.children(recursive=True)):
                    if (own := peak_mb(process)) > peak:
                        peak, largest = own, process.name()
                caller.wait(0.2)
        if not (summary := out / "_summary.json").exists() or (totals := json.loads(summary.read_text()))["rejected"]:
            raise SystemExit(f"annotate failed on {name}")
    return name, f"{len(text):,}", f"{totals['annotations']:,}", f"{peak:,.0f}", largest


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*", help=f"default: {', '.join(TEXTS)}")
    parser.add_argument("--chars", type=int, default=MAX_DOCUMENT_CHARS)
    args, others = parser.parse_known_args()
    rows = (measure(name, args.chars, others) for name in args.texts or TEXTS)
    print_table(f"One document {' '.join(others)}", ("Text", "Characters", "Rows", "Peak MB", "Process"), rows)
