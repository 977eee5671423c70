"""Every method through every interface, on four kinds of text, beside the peers in the same run.

python benchmarks/speed.py              # everything
python benchmarks/speed.py waiting      # or throughput, pieces, cluster
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import psutil
import texts
from reporting import cpu_seconds, peak_mb, print_table, save_figures
from yardstick import nltk_pipeline, yardstick

from shotgun_dist import Annotator, annotate_corpus
from shotgun_dist.engine.local import local_ray
from shotgun_dist.scoring.passages import cut_passages
from shotgun_dist.scoring.pieces import packaged_pieces
from shotgun_dist.settings import METHODS, SIZES

KINDS = {"news": texts.reuters, "reviews": texts.reviews, "tweets": texts.tweets, "novel": texts.novel}
SECONDS = 3  # of work in each cell, roughly
SENTENCE = "The committee turned the offer down after the bank raised its interest rates again last spring."
SAMPLE = Path(__file__).parent.parent / "examples" / "corpus"


def in_new_process(function: Callable, *arguments: object) -> object:
    """So that caches start cold and peak memory is the method's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def samples(words: float) -> dict[str, list[str]]:
    return {kind: read(round(words)) for kind, read in KINDS.items()}


def job(method: str, documents: list[str], folder: str, **options: object) -> Callable[[], object]:
    """The job that takes these documents from JSON Lines to Parquet."""
    corpus = Path(tempfile.mkdtemp(dir=folder), "corpus.jsonl")
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in documents))
    return partial(annotate_corpus, corpus, corpus.with_name("out"), method, progress=False, **options)


def time_method(method: str, kinds: dict[str, list[str]]) -> tuple[list[float], list[float], float]:
    """Words per CPU second of a job and of the API, and the peak memory."""
    annotator, jobs, calls = Annotator(method), [], []
    with tempfile.TemporaryDirectory() as folder:
        job(method, [SENTENCE], folder, workers=1)()
        for documents in kinds.values():
            words = texts.count_words(documents)
            jobs.append(words / cpu_seconds(job(method, documents, folder, workers=1)))
            calls.append(words / cpu_seconds(annotator.annotate, documents))
    return jobs, calls, peak_mb(psutil.Process())


def time_peer(name: str, kinds: dict[str, list[str]]) -> list[float]:
    if name == "NLTK":
        annotate = nltk_pipeline()
    else:
        from nltk import sent_tokenize
        from pywsd import disambiguate
        from pywsd.lesk import simple_lesk

        def annotate(text: str) -> list:
            return [disambiguate(sentence, algorithm=simple_lesk) for sentence in sent_tokenize(text)]

    return [texts.count_words(own) / cpu_seconds(list, map(annotate, own)) for own in kinds.values()]


def throughput() -> None:
    pace = yardstick()
    print(f"The yardstick: {pace:,.0f} words per CPU second.")
    rows, news = [], {"NLTK": 1.0}
    for method in METHODS:
        kinds = samples(SECONDS * Annotator(method).pipeline.words_per_second)
        jobs, calls, memory = in_new_process(time_method, method, kinds)
        news[method] = jobs[0] / pace
        rows.append([f"`{method}`, to Parquet", *(rate / pace for rate in jobs), f"{memory:.0f}"])
        rows.append([f"`{method}`, API", *(rate / pace for rate in calls), ""])
    for name, words in {"NLTK": 40_000, "pywsd": 1_500}.items():
        if find_spec(name.lower()):
            rates = in_new_process(time_peer, name, samples(words))
            news.setdefault(name, rates[0] / pace)
            rows.append([f"{name}, {words:,} words", *(rate / pace for rate in rates), ""])
    print_table("Words per CPU second, as a ratio to the yardstick", ["", *KINDS, "Peak MB"], rows)
    save_figures("speed", news)


def pieces() -> None:
    def microseconds(method: str, documents: list[str]) -> float:
        annotator = Annotator(method)
        annotator.warm_up()
        words = annotator.pipeline.read(documents)
        passages = cut_passages(words.tokens, words.first, words.stop, packaged_pieces())
        return 1e6 * cpu_seconds(annotator.annotate, documents) / len(passages.pieces.values)

    kinds = samples(30_000)
    rows = ([f"`{method}`", *(microseconds(method, own) for own in kinds.values())] for method in SIZES)
    print_table("CPU microseconds per word piece", ["", *KINDS], rows, digits=1)


def cluster() -> None:
    def rate(method: str, documents: list[str]) -> str:
        run, start = job(method, documents, folder), time.perf_counter()
        return f"{run()['words'] / (time.perf_counter() - start):,.0f}"

    def row(method: str) -> list[str]:
        rate(
            method, texts.reviews(round(2 * SECONDS * Annotator(method).pipeline.words_per_second))
        )  # Workers load the method.
        kinds = samples(4 * SECONDS * Annotator(method).pipeline.words_per_second)
        return [f"`{method}`", *(rate(method, own) for own in kinds.values())]

    with tempfile.TemporaryDirectory() as folder, local_ray(2) as ray:
        print_table("Words a second on a running Ray cluster of two workers", ["", *KINDS], ray.call(map, row, METHODS))


def waiting() -> None:
    def seconds(*arguments: object, runs: int = 5, **environment: str) -> float:
        command = [sys.executable, "-m", "shotgun_dist", *map(str, arguments)]
        return median(
            partial(subprocess.run, command, env=os.environ | environment, capture_output=True, check=True), runs
        )

    def median(action: Callable[[], object], runs: int) -> float:
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            action()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    with tempfile.TemporaryDirectory() as folder:
        annotate = ("annotate", SAMPLE, "-o", Path(folder, "out"), "--overwrite")
        rows = [
            ["`--help`", seconds("--help")],
            ["First `annotate`, compiling included", seconds(*annotate, runs=1, NUMBA_CACHE_DIR=f"{folder}/cache")],
            ["`annotate` on the sample corpus", seconds(*annotate)],
            ["The same with `--workers 1`", seconds(*annotate, "--workers", 1)],
        ]
    print_table("Seconds that a command takes", ["", "Seconds"], rows)
    rows = [
        [
            f"`{name}`",
            seconds("explain", SENTENCE, "--method", name, runs=3),
            1000 * median(partial(Annotator(name).annotate, SENTENCE), 101),
        ]
        for name in METHODS
    ]
    print_table("One sentence of 16 words", ["", "`explain`, s", "A loaded `Annotator`, ms"], rows)


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sections = {section.__name__: section for section in (throughput, pieces, waiting, cluster)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("section", nargs="?", choices=sections)
    chosen = parser.parse_args().section
    for name in [chosen] if chosen else sections:
        sections[name]()
