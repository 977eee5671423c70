"""Dotted paths, arrays of records, and the values of kept columns."""

import json
import random
import tracemalloc
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest
from corpus.helpers import write
from corpus.reading import find, parquet, table, texts_of

from shotgun_dist import ShotgunError
from shotgun_dist.corpus import streams
from shotgun_dist.corpus.fields import Names
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import read_file
from shotgun_dist.corpus.sample import check_options

TURNS = [{"role": "user", "content": "A"}, {"role": "tool", "content": None}, {"role": "bot", "content": "B"}]
RECORD = {"Post": {"text": "A", "by": {"name": "Ann"}}, "turns": TURNS, "parts": [["A"], ["B", "C"]], "a.b": "exact"}
RECORD["a"] = {"b": "nested", "c.d": "dotted"}


def in_every_nested_format(record):
    return {
        "a.jsonl": json.dumps(record),
        "a.json": json.dumps([record]),
        "a.parquet": parquet(pa.Table.from_pylist([record])),
    }


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("post.text", "A"),
        ("turns.content", "A\n\nB"),
        ("turns.2.content", "B"),
        ("parts", "A\n\nB\n\nC"),
        ("a.b", "exact"),
        ("a.c.d", "dotted"),
    ],
)
def test_dotted_paths(read, path, text):
    for name, data in in_every_nested_format(RECORD).items():
        (found,) = read(name, data, text_field=path, id_field="post.by.name", keep_columns=["turns.role", "post.x"])
        assert (found.text, found.id, found.kept) == (text, "Ann", ('["user", "tool", "bot"]', None))


@pytest.mark.parametrize(("path", "advice"), [("turns", "'turns.content'"), ("post.body", "'Post.text'")])
def test_a_wrong_path_shows_the_right_ones(read, path, advice):
    for name, data in in_every_nested_format(RECORD).items():
        (rejection,) = read(name, data, text_field=path)
        assert advice in rejection.cause and "--text-field" in rejection.cause


def test_a_list_that_is_not_all_text_is_rejected_whole(read):
    found = read("a.jsonl", '{"text": ["A", 7]}\n{"text": [null]}\n{"text": []}\n{"text": ["A", null]}')
    assert texts_of(found) == [None, None, "", "A"]


def test_a_path_into_a_parquet_map(read):
    column = pa.array([[("body", "A")]], pa.map_(pa.string(), pa.string()))
    assert texts_of(read("a.parquet", parquet({"meta": column}), text_field="meta.body")) == ["A"]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    ("wrapper", "path"),
    [
        ({"tags": ["x"], "data": [{"text": "A"}, {"text": "B"}], "count": 2}, "data"),
        ({"hits": {"total": 2.5, "hits": ["A", "B"]}}, "hits.hits"),
    ],
)
def test_an_array_in_a_wrapper(read, wrapper, path, indent):
    content = json.dumps(wrapper, indent=indent)
    assert f"--records {path}" in read("a.json", content)[0].cause
    found = read("a.json", content + "\n" + content, records=path)
    assert [(record.position, record.text) for record in found] == list(enumerate("ABAB"))
    (rejection,) = read("a.json", content, records="rows")
    assert "--records" in rejection.cause and repr(path.split(".")[0]) in rejection.cause


def test_records_may_lie_in_many_arrays(read):
    articles = [
        {"paragraphs": [{"context": "A"}, {"context": "B"}]},
        {"title": "x"},
        {"paragraphs": [{"context": "C"}]},
    ]
    found = read("a.json", json.dumps({"data": articles}), records="data.paragraphs", text_field="context")
    assert texts_of(found) == ["A", "B", "C"]


def test_a_wrapper_is_streamed(tmp_path):
    items = [{"text": "x" * 1000}] * 5000
    path = write(tmp_path / "a.json", json.dumps({"before": {"items": items}, "data": items}))
    records = read_file(path, InputOptions(records="data"))
    next(read_file(write(tmp_path / "b.json", '["loads the module"]'), InputOptions()))
    tracemalloc.start()
    count, peak = sum(1 for _ in records), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000 and peak < 10**6


def test_a_bad_item_of_an_array_costs_only_itself(read):
    content = rb'["a \ud83d", 7, null, {"text": "raw' + b'\ttab"}, "\xff", [1], "end"]'
    assert texts_of(read("a.json", content)) == ["a \ufffd", None, None, "raw\ttab", None, None, "end"]


@pytest.mark.parametrize("first", ["{oops", '{"text": "cut', '{"text": ', '{"id": 1,'])
def test_json_lines_named_json_outlive_a_bad_first_line(read, first):
    assert texts_of(read("a.json", first + '\n{"text": "A"}' * 3)) == [None, "A", "A", "A"]


@pytest.mark.parametrize("seed", range(20))
def test_any_wrapper_at_any_chunk_size(read, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(streams, "CHUNK_BYTES", rng.randint(1, 30))

    def value(depth):
        plain = [None, True, -1.25e-30, 10**30, '"]}\\é🙂' * 20]
        inner = [value(depth - 1) for _ in range(rng.randrange(3))] if depth else []
        return rng.choice([rng.choice(plain), inner, {f"k{number}": item for number, item in enumerate(inner)}])

    texts = [json.dumps(value(2)) for _ in range(10)]
    items = [{"id": value(0), "text": text, "other": value(2)} for text in texts]
    wrapper = {"pad": "x" * 2**16, "a": value(3), "data": {"b": value(3), "rows": items}, "z": value(3)}
    content = json.dumps(wrapper, indent=rng.choice([None, 1]), ensure_ascii=seed % 2)
    assert texts_of(read("a.json", content, records="data.rows")) == texts


def test_every_time_can_be_kept(read):
    stamp = pa.array([1_700_000_000_123_456_789, 1_700_000_000 * 10**9, None], pa.timestamp("ns"))
    columns = {
        "text": ["A", "B", "C"],
        "stamp": stamp,
        "day": pa.array([-800_000, 0, None], pa.date32()),
        "zoned": [datetime(2024, 5, 1, tzinfo=UTC)] * 3,
        "nested": pa.StructArray.from_arrays([stamp, pa.array([[date(2024, 5, 1)]] * 3)], ["at", "days"]),
    }
    found = read("a.parquet", parquet(columns), keep_columns=["stamp", "day", "zoned", "nested.at"])
    precise, plain, zoned = "2023-11-14 22:13:20.123456789", "2023-11-14 22:13:20", "2024-05-01 00:00:00+00:00"
    assert [record.kept for record in found] == [
        (precise, "-0221-09-04", zoned, precise),
        (plain, "1970-01-01", zoned, plain),
        (None, None, zoned, None),
    ]


def test_sparks_old_timestamps_do_not_overflow(read):
    data = parquet({"text": ["A"], "until": [datetime(9999, 12, 31)]}, use_deprecated_int96_timestamps=True)
    assert read("a.parquet", data, keep_columns=["until"])[0].kept == ("9999-12-31 00:00:00",)


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_a_parquet_cell_that_is_not_utf_8_costs_only_its_row(read, kind):
    assert texts_of(read("a.parquet", parquet({"text": pa.array([b"A", b"\xff", b"B"]).view(kind)}))) == [
        "A",
        None,
        "B",
    ]


def test_names_in_another_case_are_folded_once(read, monkeypatch):
    folded, fold = [], Names.__init__
    monkeypatch.setattr(Names, "__init__", lambda self, names: folded.append(len(names)) or fold(self, names))
    record = {"text": "A", **{f"Column{number}": str(number) for number in range(300)}}
    files = {**in_every_nested_format(record), "a.csv": table(header=record, rows=[record.values()])}
    for name, data in files.items():
        (found,) = read(name, data, keep_columns=[f"COLUMN{number}" for number in range(300)])
        assert found.kept == tuple(map(str, range(300)))
    assert sum(folded) < 10 * 300


def test_a_kept_column_may_be_null_but_not_missing(tmp_path):
    for name, data in in_every_nested_format({"text": "A", "edited": None, "post": {"by": None}}).items():
        files = find(write(tmp_path / "year=__HIVE_DEFAULT_PARTITION__" / name, data)).files
        check_options(files, InputOptions(keep_columns=["edited", "EDITED", "post.by", "year"]))
        for missing in ("edit", "post.at", "edited.at"):
            with pytest.raises(ShotgunError, match=f"has a '{missing}'"):
                check_options(files, InputOptions(keep_columns=["edited", missing]))


@pytest.mark.parametrize("records", [None, "data"])
def test_wrappers_in_json_lines_name_the_options_that_read_them(read, records):
    content = '{"data": [{"text": "A"}]}'
    assert read("a.jsonl", content, records=records)[0].cause.endswith("--format json --records data")
    assert texts_of(read("a.jsonl", content, format="json", records="data")) == ["A"]
