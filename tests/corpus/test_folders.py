"""Which files of a folder are the corpus, and a file that changes under a job."""

import gzip
import os
import shutil
import uuid

import pytest
from corpus.helpers import json_lines, make_texts, write
from corpus.reading import find, parquet, read_path, zipped

from shotgun_dist import ShotgunError
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.plan import Stream, plan_work

ROWS = parquet({"text": ["A"]})


def fill(folder, names):
    return [write(folder / name, ROWS) for name in names.split()]


def names(paths):
    return " ".join(getattr(path, "source", path).rpartition("/")[2] for path in paths)


@pytest.mark.parametrize(
    ("present", "read", "options"),
    [
        ("README.md a.conllu a.html a.wet data/a.jsonl old.zip", "a.jsonl", {}),
        ("README.md a.conllu b.md backup.zip c.zip", "a.conllu b.md c.zip", {}),
        ("README.md", "README.md", {}),
        ("LICENSE.txt README.md a.conllu", "a.conllu", {}),
        ("README.txt a.txt", "README.txt a.txt", {}),
        ("README.md a old.zip", "README.md a", {"format": "text"}),
        ("_SUCCESS a.zip", "a.zip", {"format": "jsonl"}),
    ],
)
def test_what_lies_beside_a_corpus_is_passed_over(tmp_path, present, read, options):
    paths = fill(tmp_path, present)
    for place in (tmp_path, f"{tmp_path}/*"):
        found = find(place, **options)
        assert names(found.files) == read and len(found.files) + len(found.passed_over) == len(paths)


def test_naming_a_file_reads_it(tmp_path):
    readme, data, notes, backup = paths = fill(tmp_path, "README.md a.jsonl notes.md backup.zip")
    assert names(find(data, notes).files) == names(find(*paths).files) == "a.jsonl notes.md"
    assert names(find(f"{tmp_path}/*.zip").files) == names(find(backup).files) == "backup.zip"
    found = find(tmp_path, readme)
    assert names(found.files) == "a.jsonl README.md" and names(found.passed_over) == "backup.zip notes.md"


def test_sparks_working_files_are_left_out(tmp_path):
    root = tmp_path / "_temporary"
    fill(root, "_SUCCESS _temporary/0/a.parquet year=1/_tmp.x/b.parquet _posts/c.parquet year=1/d.parquet")
    assert names(find(root).files) == names(find(f"{root}/**/*.parquet").files) == "c.parquet d.parquet"
    assert names(find(*sorted(root.iterdir())).files) == "c.parquet d.parquet"
    assert names(find(root, format="parquet").files) == "c.parquet d.parquet"


def test_partitions_are_columns(tmp_path):
    fill(tmp_path, "id=7/Year=2024/city=New%20York/a.parquet id=7/Year=__HIVE_DEFAULT_PARTITION__/b.parquet")
    write(tmp_path / "id=8/Year=2025/c.jsonl", '{"text": "A", "year": 1999}')
    found = read_path(tmp_path, keep_columns=["year", "city"])
    assert [record.kept for record in found] == [("2024", "New York"), (None, None), ("1999", None)]
    assert [record.id for record in found] == [None] * 3


@pytest.mark.parametrize(
    ("table", "log", "data"),
    [
        ("Delta", "_delta_log/00000000000000000000.json", "year=1/a.parquet"),
        ("Iceberg", "metadata/v2.metadata.json", "data/year=1/a.parquet"),
        ("Hudi", ".hoodie/hoodie.properties", f"year=1/{uuid.UUID(int=1)}-0_1-2-3_20240501120000.parquet"),
    ],
)
def test_a_table_with_a_log_is_refused(tmp_path, table, log, data):
    root = tmp_path / "lake" / "table"
    _, file = fill(root, f"{log} {data}")
    for place in (root.parent, root, file.parent, f"{root}/**/*.parquet"):
        with pytest.raises(ShotgunError, match=f"table is an? {table} table"):
            find(place)
    with pytest.raises(ShotgunError, match=table):
        find(file, shutil.copy(file, file.with_name("b.parquet")))
    assert names(find(file).files) == file.name
    (rejection,) = read_path(write(tmp_path / "a.zip", zipped({data: ROWS, log: "{}"})))
    assert table in rejection.cause


@pytest.mark.parametrize("keep_time", [False, True])
@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.jsonl.gz", lambda data: gzip.compress(data, 0))])
def test_a_file_that_is_replaced_stops_the_job(tmp_path, name, pack, keep_time):
    data, options = json_lines(make_texts(200)), InputOptions()
    path = write(tmp_path / name, pack(data))
    work = plan_work(find(path).files, options, 2000)
    shards = (shard for item in work for shard in (item.shards(options, ()) if isinstance(item, Stream) else [item]))
    assert list(next(shards).read(options))
    other = write(tmp_path / "other", pack(data.replace(b"bank", b"pond")))
    shutil.copystat(path, other) if keep_time else os.utime(other, (1, 1))
    other.replace(path)
    with pytest.raises(ShotgunError, match=f"{name} changed"):
        list(next(shards).read(options))
