"""Small jobs, and ways to run the commands that read them."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
from corpus.helpers import annotate, write

from shotgun_dist.cli import main


def make_job(folder, texts, name="corpus.jsonl", **options):
    """The texts have the ids d0, d1 and so on, and the kept column `year`."""
    records = ({"id": f"d{at}", "text": text, "year": 1998 + at % 3} for at, text in enumerate(texts))
    corpus = write(folder / "in" / name, "".join(json.dumps(record) + "\n" for record in records))
    annotate(corpus, folder / "out", **{"keep_columns": ["year"], **options})
    return folder / "out"


def year(row):
    return str(1998 + int(row["doc_id"][1:]) % 3)


def rewrite(out, change, group_rows=None):
    """Change each annotation of a job in place. `change` gives the columns that are to differ, or None."""
    for part in out.glob("*.parquet"):
        table = pq.read_table(part)
        changed = [row | (change(row) or {}) for row in table.to_pylist()]
        pq.write_table(pa.Table.from_pylist(changed, table.schema), part, row_group_size=group_rows)


def teach(out, text, lemma, label):
    """Give a word the user's own sense, as `--examples` does."""
    own = {"lemma": lemma, "sense_key": label, "synset": None, "synset_name": None, "ili": None, "supersense": None}
    rewrite(out, lambda row: own if row["text"] == text else None)


def run(*arguments):
    return main(list(map(str, arguments)))


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def table(folder, *arguments):
    """The CSV that a command writes."""
    assert run(*arguments, "-o", folder / "table.csv") == 0
    return read_csv(folder / "table.csv")
