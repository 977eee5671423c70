"""The commands that read a job, on an output of 10 million rows.

python benchmarks/exploring.py                   # everything
python benchmarks/exploring.py senses report     # the commands with these names

The job is a million words of news and reviews, annotated with `fast` and then repeated under other file names, so
its parts are of a real job's size and its input is really read. It is kept in benchmarks/cache.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import texts
from reporting import CACHE, print_table

from shotgun_dist import annotate_corpus
from shotgun_dist.corpus.parts import _writer

ROWS = 10_000_000
SHARD_WORDS = 200_000
COMMANDS = (
    "senses interest",
    "senses rates --by year --min-confidence 0.7",
    "senses",
    "concordance interest",
    "concordance interest --limit 0 -o a.csv",
    "report -o a.html",
    "export -o a.conllu",
    "export -o a.vert",
    "export -o a.jsonl",
    "export -o a.csv",
)


def make_job(folder: Path, shard_words: int) -> None:
    documents = [*texts.reuters(700_000), *texts.reviews(300_000)]
    corpus, small, out = folder / "corpus.jsonl", folder / "small", folder / "out"
    records = ({"id": at, "text": text, "year": 1985 + at % 10} for at, text in enumerate(documents))
    corpus.write_text("".join(json.dumps(record) + "\n" for record in records))
    summary = annotate_corpus(corpus, small, "fast", workers=1, keep_columns=["year"], shard_words=shard_words)
    copies = [shutil.copy(corpus, folder / f"{at}.jsonl") for at in range(math.ceil(ROWS / summary["annotations"]))]
    shutil.copytree(small, out, ignore=shutil.ignore_patterns("part-*-0*"), dirs_exist_ok=True)
    for part in small.glob("**/part-*-0*.parquet"):
        stem, _, shard = part.stem.rpartition("-")
        for at, copy in enumerate(copies):
            name = f"{stem}-{at * summary['shards'] + int(shard):06}.parquet"
            copy_part(part, out / part.relative_to(small).with_name(name), str(copy))
    plan = json.loads((out / "_shotgun" / "plan-00000.json").read_bytes())
    plan["files"] = [[str(copy), copy.stat().st_size, str(copy.stat().st_mtime)] for copy in copies]
    (out / "_shotgun" / "plan-00000.json").write_text(json.dumps(plan))
    summary |= {name: summary[name] * len(copies) for name in ("documents", "words", "annotations", "files", "shards")}
    (out / "_summary.json").write_text(json.dumps(summary))
    (folder / "ready").touch()


def copy_part(part: Path, target: Path, source: str) -> None:
    file = pq.ParquetFile(part)
    with pa.OSFile(str(target), "wb") as sink, _writer(sink, file.schema_arrow) as writer:
        for group in map(file.read_row_group, range(file.num_row_groups)):
            renamed = pc.if_else(pc.is_valid(group["source"]), source, None)
            writer.write_table(group.set_column(group.schema.get_field_index("source"), "source", renamed))


def measure(folder: Path, commands: list[str]) -> Iterator[list[object]]:
    """Each in a new process, so that starting Python and importing count."""
    for command in commands:
        name, *options = command.split()
        start = time.perf_counter()
        arguments = [sys.executable, "-m", "shotgun_dist", name, "out", *options]
        process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, written = time.perf_counter() - start, folder / options[-1] if "-o" in options else None
        if status:
            sys.exit(f"`{command}` failed")
        size = written.stat().st_size / 1e6 if written else ""
        yield [f"`{command}`", seconds, usage.ru_utime + usage.ru_stime, round(usage.ru_maxrss / 1e3), size]
        if written:
            written.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="COMMAND")
    parser.add_argument("--shard-words", type=int, default=SHARD_WORDS)
    args = parser.parse_args()
    folder = CACHE.resolve() / f"exploring-{args.shard_words}"
    if not (folder / "ready").exists():
        folder.mkdir(parents=True, exist_ok=True)
        make_job(folder, args.shard_words)
        # A child's peak memory starts from its parent's, so measure from a process that has annotated nothing.
        os.execv(sys.executable, [sys.executable, *sys.argv])
    summary = json.loads((folder / "out" / "_summary.json").read_bytes())
    print_table(
        f"{summary['annotations']:,} rows in {summary['shards']:,} parts",
        ["Command", "Seconds", "CPU seconds", "Peak MB", "MB written"],
        measure(folder, [command for command in COMMANDS if not args.names or command.split()[0] in args.names]),
        digits=1,
    )


if __name__ == "__main__":
    main()
