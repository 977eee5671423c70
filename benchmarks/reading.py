"""Reading alone, in each format: speed, and peak memory for a small file and one ten times as large.

python benchmarks/reading.py [WORDS] [NAME...]
"""

import csv
import gzip
import io
import json
import multiprocessing
import sys
import tarfile
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from reporting import cpu_seconds, peak_mb, print_table

from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, read_piece
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.storage import Location

NAMES = "a.jsonl a.jsonl.gz a.json wrapped.json a.csv a.parquet a.zip a.tar.gz a.wet a.conllu".split()


def write(path: Path, texts: list[str]) -> None:
    records = [{"id": number, "text": text} for number, text in enumerate(texts)]
    match path.name:
        case "a.jsonl" | "a.jsonl.gz":
            data = "".join(json.dumps(record) + "\n" for record in records).encode()
            path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
        case "a.json" | "wrapped.json":
            path.write_text(json.dumps(records if path.stem == "a" else {"data": records}))
        case "a.csv":
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
        case "a.parquet":
            pq.write_table(pa.Table.from_pylist(records), path)
        case "a.zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("a.jsonl", "\n".join(map(json.dumps, records)))
        case "a.tar.gz":  # A file for each document.
            with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as tar:
                for number, data in enumerate(map(str.encode, texts)):
                    info = tarfile.TarInfo(f"{number}.txt")
                    info.size = len(data)
                    tar.addfile(info, io.BytesIO(data))
        case "a.wet":
            record = b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
            path.write_bytes(b"".join(record % (len(data), data) for data in map(str.encode, texts)))
        case "a.conllu":
            with path.open("w", encoding="utf-8") as file:
                for text in texts:
                    rows = (f"{number}\t{word}" + "\t_" * 8 for number, word in enumerate(text.split(), 1))
                    print("# newdoc", *rows, "", sep="\n", file=file)


def read(path: Path) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    options = InputOptions(**{"records": "data"} if path.stem == "wrapped" else {})
    (file,) = find_inputs([Location.parse(path)], Location.parse(path.with_name("out")), options).files
    list(islice(read_piece(Piece(file), options), 1))  # Loads the format's library.

    def read_all() -> None:
        assert all(isinstance(record, Document) for record in read_piece(Piece(file), options))

    return cpu_seconds(read_all), peak_mb(psutil.Process())


def measure(name: str, texts: list[str]) -> tuple[float, float]:
    fresh = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, fresh) as pool:
        write(Path(folder, name), texts)
        return pool.submit(read, Path(folder, name)).result()


def main() -> None:
    from texts import count_words, reuters

    texts = reuters(int(sys.argv[1]) if len(sys.argv) > 1 else 1_300_000)
    rows = []
    for name in sys.argv[2:] or NAMES:
        (_, small), (seconds, large) = measure(name, texts), measure(name, texts * 10)
        rows.append((name, 10 * count_words(texts) / seconds / 1e6, round(small), round(large)))
    print_table("Reading", ["File", "Million words a CPU second", "Peak MB", "Ten times the file"], rows, digits=1)


if __name__ == "__main__":
    main()
