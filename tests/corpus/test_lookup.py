import gzip
import json
import random

import pytest
from corpus.helpers import json_lines, write
from corpus.reading import parquet, read_path, table, tarred, zipped

from shotgun_dist import ShotgunError
from shotgun_dist.corpus.lookup import Finder
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.storage import Location

TEXTS = [f"Document {number}. " * 40 for number in range(600)]
MEMBERS = {"a.jsonl": json_lines(TEXTS[:300]), "b.txt": "B", "c.parquet": parquet({"text": TEXTS[300:]})}
FILES = {
    "a.jsonl": json_lines(TEXTS),
    "wide.jsonl": json_lines(TEXTS).decode().encode("utf-16"),
    "a.jsonl.gz": gzip.compress(json_lines(TEXTS)),
    "a.json": json.dumps(TEXTS),
    "a.csv": table(rows=enumerate(TEXTS)),
    "a.parquet": parquet({"text": TEXTS}, row_group_size=280),
    "a::b.zip": zipped(MEMBERS),
    "a.tar.gz": gzip.compress(tarred({"inner.zip": zipped(MEMBERS)})),
}


@pytest.mark.parametrize("name", FILES)
def test_finds_any_documents_in_any_order(tmp_path, name):
    documents, rng = read_path(write(tmp_path / name, FILES[name])), random.Random(name)
    with Finder(InputOptions()) as finder:
        for _ in range(8):
            source = rng.choice(documents).source
            own = [document for document in documents if document.source == source]
            wanted = rng.sample(own, min(len(own), rng.randint(1, 4)))
            positions = [document.position for document in wanted] + rng.choice([[], [10**9]])
            assert list(finder.documents(source, positions)) == sorted(wanted)
        assert list(finder.documents(source)) == own


@pytest.mark.parametrize("name", FILES)
def test_the_jobs_own_order_costs_one_pass(tmp_path, name, monkeypatch):
    documents = read_path(write(tmp_path / name, FILES[name]))
    opened, open_file = [], Location.open
    monkeypatch.setattr(Location, "open", lambda *arguments: opened.append(1) or open_file(*arguments))
    with Finder(InputOptions()) as finder:
        assert [next(finder.documents(document.source, [document.position])) for document in documents] == documents
    assert len(opened) == 1


def test_a_file_that_is_gone_is_named(tmp_path):
    with pytest.raises(ShotgunError, match=r"gone\.zip"):
        list(Finder(InputOptions()).documents(f"{tmp_path}/gone.zip::a.txt", [0]))


@pytest.mark.parametrize(
    ("name", "data", "numbers"),
    [
        ("a.csv", '\nTitle\n\n"first\nseen",text\n1,"Two\nlines"\n\n2,too,many\n3,C', [5, 7, 8]),
        ("a.zip", zipped({"a.tsv": "id\ttext\n1\tA\n\n2\tB".encode("utf-16")}), [2, 4]),
        ("a.jsonl", '\ufeff{"text": "é"}\r\n\r\nbad\r{"text": "B"}', [1, 3, 4]),
        ("a.json", '{"text": "A"}\n{"text": "B"}', [1, 2]),
        ("a.parquet", parquet({"text": ["A", None]}), [1, 2]),
    ],
    ids=range(5),
)
def test_rows_are_numbered_as_people_see_them(tmp_path, name, data, numbers):
    records = read_path(write(tmp_path / name, data))
    with Finder(InputOptions()) as finder:
        assert [finder.row_number(record.source, record.position) for record in records] == numbers
