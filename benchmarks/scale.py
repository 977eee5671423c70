"""How `annotate` scales: with workers, document length and corpus size, and how fast it schedules shards.

python benchmarks/scale.py                                   # every table, at full size
python benchmarks/scale.py workers                           # two workers against one, start-up included
python benchmarks/scale.py corpus --method fast --words 500000
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
from reporting import peak_mb, print_table
from texts import novel, reuters

from shotgun_dist import Annotator
from shotgun_dist.engine.sizing import BYTES_PER_WORD, default_shard_words, ray_start_seconds
from shotgun_dist.settings import METHODS

CORES_TO_FEED = 2000


@dataclass
class Run:
    """One `shotgun-dist annotate`, watched from outside."""

    seconds: float = 0
    words: int = 0
    driver_mb: float = 0
    worker_mb: float = 0
    driver_cpu: list[tuple[float, float]] = field(default_factory=list)  # The clock, and CPU seconds used by then.
    shards: list[tuple[float, int]] = field(default_factory=list)  # When each was published, and its words.

    def steady(self, workers: int) -> list[tuple[float, int]]:
        """The later shards, published while every worker was warm and had work."""
        if len(shards := self.shards[len(self.shards) // 2 : len(self.shards) - workers]) < 2:
            raise SystemExit("Too few shards for a steady state. Give more --words or --shards.")
        return shards

    def steady_words_per_second(self, workers: int) -> float:
        shards = self.steady(workers)
        return sum(words for _, words in shards[1:]) / (shards[-1][0] - shards[0][0])


def annotate(name: str, content: str, method: str, *options: object, watch: bool = True, on_ray: bool = False) -> Run:
    """Watching takes CPU from the job. With `on_ray` the job is a resumed one, which leaves all to the workers."""
    with tempfile.TemporaryDirectory() as folder:
        corpus, out, run = Path(folder, "in"), Path(folder, "out"), Run()
        corpus.mkdir()
        words = [sys.executable, "-m", "shotgun_dist", "annotate", corpus, "-o", out, "--method", method, *options]
        command = list(map(str, words))
        if on_ray:
            (corpus / "empty.jsonl").touch()
            subprocess.run([*command, "--workers", "1"], stdout=subprocess.DEVNULL, check=True)
        (corpus / name).write_text(content, encoding="utf-8")
        start = time.perf_counter()
        caller = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while caller.poll() is None:
            observe(caller, run)
            with suppress(psutil.TimeoutExpired):
                caller.wait(0.25 if watch else None)
        run.seconds = time.perf_counter() - start
        if not (summary := out / "_summary.json").exists() or json.loads(summary.read_text())["rejected"]:
            raise SystemExit(f"annotate failed with {method}")
        parts = (part for part in (out / "_documents").iterdir() if "schema" not in part.name)
        run.shards = sorted((part.stat().st_mtime, sum(pq.read_table(part)["words"].to_pylist())) for part in parts)
        run.words = sum(words for _, words in run.shards)
    return run


def observe(caller: psutil.Process, run: Run) -> None:
    """The driver is the command's own process and, if it starts Ray, the child that schedules the shards."""
    with suppress(psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
        driver = [caller, *caller.children()]
        run.driver_cpu.append((time.time(), sum(sum(process.cpu_times()[:2]) for process in driver)))
        run.driver_mb = max(run.driver_mb, sum(map(peak_mb, driver)))
        for process in caller.children(recursive=True):
            if process.name().startswith(("ray::do_shard", "ray::read_stream", "ray::call", "ray::reduce", "ray::Doc")):
                run.worker_mb = max(run.worker_mb, peak_mb(process))


def news(words: int) -> str:
    return "".join(json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(reuters(words)))


def ratios(empty: Run, small: Run, large: Run) -> tuple[str, str]:
    """Of the large run's time to the small one's, with start-up and without."""
    whole = f"{large.seconds / small.seconds:.1f}"
    if small.seconds < 1.5 * empty.seconds:
        return whole, "too short to tell"
    return whole, f"{(large.seconds - empty.seconds) / (small.seconds - empty.seconds):.1f}"


def two_workers(args: argparse.Namespace) -> None:
    method, corpus = args.method or "context", news(args.words or 2_600_000)
    Annotator(method).warm_up()
    runs = {workers: annotate("news.jsonl", corpus, method, "--workers", workers, watch=False) for workers in (1, 2)}
    rates = {workers: run.steady_words_per_second(workers) for workers, run in runs.items()}
    print_table(
        f"Workers: one file of {runs[1].words:,} words, {method}",
        ("Workers", "Seconds, start-up included", "Speed-up", "Words a second, steady", "Speed-up, steady"),
        (
            (
                f"{n}",
                f"{run.seconds:.1f}",
                f"{runs[1].seconds / run.seconds:.2f}",
                f"{rates[n]:,.0f}",
                f"{rates[n] / rates[1]:.2f}",
            )
            for n, run in runs.items()
        ),
    )


def long_document(args: argparse.Namespace) -> None:
    words = args.words or 500_000
    texts = [novel(size)[0] for size in (words // 10, words)]

    def row(method: str) -> Sequence[str]:
        Annotator(method).warm_up()
        empty, short, long = (annotate("novel.txt", text, method, "--workers", 1) for text in ("", *texts))
        times = (f"{run.seconds:.1f}" for run in (empty, short, long))
        return method, *times, *ratios(empty, short, long), f"{long.driver_mb:,.0f}"

    sizes = (f"{len(text.split()):,} words, s" for text in texts)
    header = ("Method", "Start-up, s", *sizes, "Ratio", "Ratio without start-up", "Peak MB")
    print_table("One long document, one worker", header, map(row, [args.method] if args.method else METHODS))


def large_corpus(args: argparse.Namespace) -> None:
    method, words = args.method or "fast", args.words or 10_000_000
    Annotator(method).warm_up()
    runs = [annotate("news.jsonl", news(size), method, "--workers", 2, on_ray=True) for size in (1, words // 10, words)]
    print_table(
        f"Ten times the corpus: two workers, {method}",
        ("Words", "Seconds", "Driver's peak MB", "A worker's peak MB"),
        ((f"{run.words:,}", f"{run.seconds:.1f}", f"{run.driver_mb:,.0f}", f"{run.worker_mb:,.0f}") for run in runs),
    )
    print("\nRatio of times: {}; without start-up (the first row): {}.".format(*ratios(*runs)))


def scheduling(args: argparse.Namespace) -> None:
    """Blank lines, so that each task reads, annotates nothing and publishes. That and Ray share the same cores."""
    method = args.method or "context"
    run = annotate(
        "blank.jsonl", "\n" * BYTES_PER_WORD * args.shards, method, "--workers", 2, "--shard-words", 1, on_ray=True
    )
    shards = run.steady(2)
    span = shards[0][0], shards[-1][0]
    clock, used = np.array(run.driver_cpu).T
    cpu = np.diff(np.interp(span, clock, np.maximum.accumulate(used)))[0]  # The child's share goes when it ends.
    rate, speed = (len(shards) - 1) / (span[1] - span[0]), Annotator(method).pipeline.words_per_second
    seconds = default_shard_words(10**10, speed) / speed
    rows = (
        ("Shards a second, with two workers", f"{rate:,.0f}"),
        ("Driver's CPU per shard, ms", f"{1000 * cpu / (len(shards) - 1):.2f}"),
        (f"Seconds in a shard of a large corpus, {method}", f"{seconds:.0f}"),
        (f"Shards a second that {CORES_TO_FEED:,} cores need", f"{CORES_TO_FEED / seconds:,.0f}"),
        ("Cores that the measured rate feeds", f"{rate * seconds:,.0f}"),
        ("Cores that would fill the driver's CPU (an estimate)", f"{seconds * (len(shards) - 1) / cpu:,.0f}"),
    )
    print_table(f"Scheduling: {len(run.shards):,} empty shards", ("", "Value"), rows)


def fan_out(args: argparse.Namespace) -> None:
    """What the default of --fan-out-words rests on: the length from which sharing out a document pays."""
    method = args.method or "context"
    annotator = Annotator(method)
    annotator.warm_up()

    def row(words: int) -> Sequence[str]:
        text = novel(words)[0]
        options = (("--workers", 2, "--fan-out-words", least) for least in (10**9, 1))
        runs = [annotate("novel.txt", text, method, *own, on_ray=True) for own in options]
        return f"{runs[0].words:,}", *(f"{run.seconds:.1f}" for run in runs)

    sizes = (
        [args.words]
        if args.words
        else [round(seconds * annotator.pipeline.words_per_second) for seconds in (5, 10, 20, 60)]
    )
    print_table(
        f"Fan-out: one document, two workers, {method}", ("Words", "Packed, s", "Fanned out, s"), map(row, sizes)
    )


def ray_start(args: argparse.Namespace) -> None:
    """What the default of --workers rests on: an estimate, from Python's speed, of the wait for the workers."""
    method = args.method or "context"
    Annotator(method).warm_up()
    estimate = ray_start_seconds()
    alone, on_ray = (annotate("news.jsonl", news(1), method, "--workers", n, watch=False, on_ray=True) for n in (1, 2))
    rows = [(estimate, on_ray.seconds - alone.seconds)]
    print_table(f"Ray's start: two workers, {method}", ("Estimated, s", "Measured, s"), rows, digits=1)


TABLES = {
    "workers": two_workers,
    "start": ray_start,
    "document": long_document,
    "corpus": large_corpus,
    "scheduling": scheduling,
    "fan-out": fan_out,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", nargs="?", choices=TABLES, help="default: all")
    parser.add_argument("--method", choices=METHODS, help="default: context; fast for corpus; each for document")
    parser.add_argument("--words", type=int, help="the size of the table's largest input")
    parser.add_argument("--shards", type=int, default=3000, help="empty shards to schedule")
    arguments = parser.parse_args()
    for table in [arguments.table] if arguments.table else TABLES:
        TABLES[table](arguments)
