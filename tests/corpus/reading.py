"""Small files in each format, and ways to read them as a job does."""

import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
from corpus.helpers import json_lines

from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, read_piece
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.storage import Location
from shotgun_dist.corpus.streams import zstd

TEXTS = ['She said, "no; never".', "Two lines\nof café talk 🙂", "A\ttab and a | bar."]
EXPECTED = [(f"d{number}", text) for number, text in enumerate(TEXTS)]
OBJECTS = [{"id": name, "text": text} for name, text in EXPECTED]
LINES = json_lines(TEXTS)
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


def table(delimiter=",", header=("id", "text"), ending="\n", rows=EXPECTED, **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=ending, **dialect).writerows([header, *rows])
    return out.getvalue()


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


def encoded(data):
    return data.encode() if isinstance(data, str) else data


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(encoded(data))
            archive.addfile(info, io.BytesIO(encoded(data)))
    return out.getvalue()


def find(*paths, output="/nowhere", **options):
    return find_inputs([Location.parse(path) for path in paths], Location.parse(output), InputOptions(**options))


def read_path(path, **options):
    files = find(path, **options).files
    return [record for file in files for record in read_piece(Piece(file), InputOptions(**options))]


def texts_of(found):
    return [record.text if isinstance(record, Document) else None for record in found]
