"""The spaCy component and the pipe beside `Annotator`, and `lesk` beside NLTK's.

python benchmarks/adapters.py throughput
python benchmarks/adapters.py lesk $WSD_DATA/raganato2017/ALL
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import psutil
import texts
from nltk import wsd
from reporting import cpu_seconds, print_table

import shotgun_dist
from shotgun_dist import Annotator
from shotgun_dist.evaluation.gold import read_unified

LETTERS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}
SENTENCE = "The committee turned the offer down after the bank raised its interest rates again last spring."
KINDS = {"news": texts.reuters, "tweets": texts.tweets}


class Pipe:
    """The real command, as a running child."""

    def __init__(self, method: str) -> None:
        command = [sys.executable, "-m", "shotgun_dist", "annotate", "-", "-o", "-", "--method", method]
        self.process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.answers = io.BufferedReader(self.process.stdout.raw, 2**20)

    def send(self, lines: list[str]) -> None:
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.stdin.flush()

    def cpu_seconds(self, lines: list[str]) -> float:
        before = sum(self.process.cpu_times()[:2])
        with ThreadPoolExecutor(1) as writer:
            writer.submit(self.send, lines)
            deque(islice(self.answers, len(lines)), 0)
        return sum(self.process.cpu_times()[:2]) - before

    def wait_for_one(self) -> float:
        start = time.perf_counter()
        self.send([SENTENCE])
        self.answers.readline()
        return time.perf_counter() - start


def throughput(methods: list[str], words: int, rounds: int) -> None:
    """Each interface in turn, several times over, so that all meet the same noise."""
    import spacy

    rows, waits = [], []
    for method in methods:
        annotator, nlp, pipe = Annotator(method), spacy.blank("en"), Pipe(method)
        component = nlp.add_pipe("shotgun_dist", config={"method": method})
        with pipe.process:
            for kind, read in KINDS.items():
                lines = [" ".join(text.split()) for text in read(words)]
                docs = list(map(nlp.make_doc, lines))
                clocks = [
                    partial(cpu_seconds, annotator.annotate, lines),
                    lambda: cpu_seconds(list, component.pipe(docs)),  # noqa: B023
                    lambda: cpu_seconds(list, nlp.pipe(lines)),  # noqa: B023
                    partial(pipe.cpu_seconds, lines),
                ]
                _, *timed = [[clock() for clock in clocks] for _ in range(1 + rounds)]  # The first round warms up.
                own, *others = map(min, zip(*timed, strict=True))
                rate = f"{texts.count_words(lines) / own:,.0f}"
                rows.append([f"`{method}`, {kind}", rate, *(own / seconds for seconds in others)])
            waits.append([f"`{method}`", 1000 * statistics.median(pipe.wait_for_one() for _ in range(101))])
    header = ["", "`Annotator`, words per CPU second", "The component", "With spaCy's tokenizer", "The pipe"]
    print_table("Throughput as a share of `Annotator`'s", header, rows)
    print_table("From writing one sentence to the pipe until its answer", ["", "ms"], waits, digits=1)


def lesk(stem: Path) -> None:
    """A call for each instance, with its sentence's tokens, its lemma and its part of speech."""
    documents = read_unified(Path(f"{stem}.data.xml"), Path(f"{stem}.gold.key.txt"))
    calls = [
        ([token.text for token in sentence], word)
        for document in documents
        for sentence in document.sentences
        for word in sentence
        if word.keys
    ]

    def score(function: Callable) -> list[float]:
        function(SENTENCE.split(), "bank")
        start = time.process_time()
        found = [function(tokens, word.lemma, LETTERS[word.pos]) for tokens, word in calls]
        seconds = time.process_time() - start
        right = sum(
            synset is not None and any(lemma.key() in word.keys for lemma in synset.lemmas())
            for synset, (_, word) in zip(found, calls, strict=True)
        )
        answered = sum(synset is not None for synset in found)
        return [200 * right / (answered + len(calls)), 100 * answered / len(calls), 1000 * seconds / len(calls)]

    rows = [["`nltk.wsd.lesk`", *score(wsd.lesk)], ["`shotgun_dist.lesk`", *score(shotgun_dist.lesk)]]
    print_table(f"{stem.name}, {len(calls):,} instances", ["", "F1", "Answered, %", "CPU ms a call"], rows, digits=1)


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    sections = parser.add_subparsers(required=True)
    speed = sections.add_parser("throughput")
    speed.add_argument("--methods", nargs="+", default=["context", "fast"])
    speed.add_argument("--words", type=int, default=100_000)
    speed.add_argument("--rounds", type=int, default=3)
    speed.set_defaults(run=throughput)
    accuracy = sections.add_parser("lesk")
    accuracy.add_argument("stem", type=Path, help="a test set's path, without .data.xml")
    accuracy.set_defaults(run=lesk)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
