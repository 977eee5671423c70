"""This tree's speed against another release's, in turns on one core.

git worktree add ../old 7bc87eb && python benchmarks/releases.py ../old [METHOD...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import texts
from reporting import print_table

KINDS = {"news": texts.reuters, "science": texts.science, "tweets": texts.tweets}
WORDS = {"context": 20_000, "fast": 60_000, "shotgun2": 5_000, "first-sense": 200_000}
ROUNDS = 3
# Answers each line of texts with the CPU seconds that they took. It uses only what every release has.
TIMER = """
import json, sys, time
from shotgun_dist import Annotator
annotator = Annotator(sys.argv[1])
annotator.annotate("The bank lends money to small firms, and takes their interest rates up.")
for line in sys.stdin:
    texts, start = json.loads(line), time.process_time()
    annotator.annotate(texts)
    print(time.process_time() - start, flush=True)
"""


def start(tree: Path, method: str) -> subprocess.Popen:
    environment = os.environ | {"PYTHONPATH": str(tree.resolve()), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", TIMER, method]
    return subprocess.Popen(
        command, cwd=tree, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def seconds(timer: subprocess.Popen, documents: list[str]) -> float:
    print(json.dumps(documents), file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def row(other: Path, method: str) -> list[str]:
    """Each round has new text, so that no cache helps."""
    cells = []
    with start(other, method) as theirs, start(Path(__file__).parent.parent, method) as ours:
        for read in KINDS.values():
            documents = read(ROUNDS * WORDS[method])
            rounds = [[seconds(timer, documents[at::ROUNDS]) for timer in (theirs, ours)] for at in range(ROUNDS)]
            before, now = map(sum, zip(*rounds, strict=True))
            cells.append(f"{before / now:.2f} ({texts.count_words(documents) / now:,.0f})")
    return [f"`{method}`", *cells]


if __name__ == "__main__":
    rows = (row(Path(sys.argv[1]), method) for method in sys.argv[2:] or WORDS)
    print_table("Times as fast (words per CPU second)", ["", *KINDS], rows)
