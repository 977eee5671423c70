"""Files as people have them give the clean file's documents, or a rejection that names the cause."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import random
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.helpers import json_lines, make_texts, write
from corpus.reading import (
    COMPRESSORS,
    EXPECTED,
    LINES,
    OBJECTS,
    TEXTS,
    encoded,
    parquet,
    table,
    tarred,
    texts_of,
    zipped,
)

from shotgun_dist.corpus import streams
from shotgun_dist.corpus.formats import lines
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import read_file, read_pipe
from shotgun_dist.corpus.records import Document, PassedOver
from shotgun_dist.settings import MAX_DOCUMENT_CHARS

SAME = {
    "clean.jsonl": LINES,
    "UPPER [1] (copy).NDJSON": LINES,
    "bom.jsonl": b"\xef\xbb\xbf" + LINES,
    "crlf.jsonl": LINES.replace(b"\n", b"\r\n"),
    "cr.jsonl": LINES.replace(b"\n", b"\r"),
    "blank.jsonl": b"\n \n" + LINES.replace(b"\n", b"\n\n").rstrip(),
    "case.jsonl": LINES.replace(b'"text"', b'"Text"').replace(b'"id"', b'"ID"'),
    "nan.jsonl": LINES.replace(b"}", b', "score": NaN}'),
    "lines.json": LINES,
    "c4-train.00000-of-01024.json.gz": gzip.compress(LINES),
    "array.json": json.dumps(OBJECTS),
    "indented.JSON": "\ufeff\r\n" + json.dumps(OBJECTS, indent=2).replace("\n", "\r\n"),
    "jq.json": "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
    "array.json.XZ": lzma.compress(json.dumps(OBJECTS).encode()),
    **{f"members.jsonl.{end}": pack(LINES[:30]) + pack(LINES[30:]) for end, pack in COMPRESSORS.items()},
    "clean.csv": table(),
    "excel.CSV": "\ufeff" + table(";", ending="\r\n") + ";\r\n;\r\n",
    "title.csv": "Survey of text, 2020\n\n,\n" + table(),
    "hint.csv": "sep=;\n" + table(";"),
    "case.csv": table(header=(" Id", "TEXT ")),
    "joined.csv": table(rows=EXPECTED[:1]) + "\n" + table(rows=EXPECTED[1:]),
    "margin.csv": table(header=("", "id", "text", ""), rows=[("", *row) for row in EXPECTED]),
    "clean.tsv": table("\t"),
    "table.tsv.bz2": bz2.compress(table("\t").encode()),
    "clean.parquet": parquet({"id": ["d0", "d1", "d2"], "text": TEXTS}, row_group_size=2),
    "binary.parquet": parquet({"Id": ["d0", "d1", "d2"], "Text": [text.encode() for text in TEXTS]}),
    "large.parquet": parquet({"id": ["d0", "d1", "d2"], "text": pa.array(TEXTS, pa.large_binary())}),
    "pandas.parquet.gzip": parquet({"id": ["d0", "d1", "d2"], "text": TEXTS}, compression="gzip"),
    "whole.parquet.gz": gzip.compress(parquet({"id": ["d0", "d1", "d2"], "text": TEXTS})),
    "content-encoding.jsonl": gzip.compress(LINES),
    **{
        f"padded.jsonl.{end}": (pack(LINES[:30]) + bytes(8) + pack(LINES[30:]) + bytes(4))
        for end, pack in COMPRESSORS.items()
    },
    "excel-unicode.tsv": table("\t").encode("utf-16"),
    "big-endian.jsonl": codecs.BOM_UTF16_BE + LINES.decode().encode("utf-16-be"),
    "powershell.json": json.dumps(OBJECTS, indent=1, ensure_ascii=False).encode("utf-16"),
    "hanging.json": "\n".join(json.dumps(item).replace(', "text"', ',\n "text"') for item in OBJECTS),
    "nan.json": json.dumps([{**item, "score": float("nan")} for item in OBJECTS]),
    "marks.csv": "\ufeff" + table(rows=EXPECTED[:1]) + "\ufeff" + table(rows=EXPECTED[1:]),
    "table.csv.zip": zipped({"table.csv": table(), "__MACOSX/._table.csv": "\0\5"}),
    "lines.tgz": gzip.compress(tarred({"./a/lines.jsonl.xz": lzma.compress(LINES)})),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_files_documents(read, name):
    assert [(record.doc_id, record.text) for record in read(name, SAME[name])] == EXPECTED


def test_a_text_file_is_read_as_python_reads_it(read):
    assert texts_of(read("a.txt", "\ufeffOne.\r\n\r\nTwo.\r\n")) == ["One.\n\nTwo.\n"]
    found = read("a.txt", "One.\r\n\r\nTwo.\u2028Still two.", format="lines")
    assert [(record.position, record.text) for record in found] == [(0, "One."), (8, "Two.\u2028Still two.")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "café"), ("a.csv", "text\ncafé"), ("a.jsonl", '{"text": "café"}\n'), ("a.json", '[{"text": "café"}]')],
)
def test_another_encoding_needs_its_option(read, name, content, encoding):
    found = read(name, content.encode(encoding))
    assert found and all("--encoding" in record.cause and name in record.source for record in found)
    assert texts_of(read(name, content.encode(encoding), encoding=encoding)) == ["café"]


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.csv", "Title\nid,body\n1,x"), ("a.jsonl", '{"id": 1, "body": "x"}'), ("a.parquet", parquet({"body": ["x"]}))],
    ids=["csv", "jsonl", "parquet"],
)
def test_a_missing_text_column_names_the_others(read, name, data):
    (rejection,) = read(name, data)
    assert "'body'" in rejection.cause and "--text-field" in rejection.cause
    assert texts_of(read(name, data, text_field="body")) == ["x"]


@pytest.mark.parametrize("header", ["text,text", "Text,TEXT"])
def test_two_text_columns_are_not_guessed_between(read, header):
    (rejection,) = read("a.csv", f"{header}\na,b\n")
    assert "--text-field" in rejection.cause


def test_ids_stay_as_given(read, tmp_path):
    given = ["0", "123456789012345678901234567890", "1.10", '"007"', "null", '""']
    found = read("a.jsonl", '{"text": ""}\n' + "".join(f'{{"id": {value}, "text": ""}}\n' for value in given))
    made = [f"{tmp_path}/a.jsonl:{record.position}" for record in found]
    assert [record.doc_id for record in found] == [made[0], *given[:3], "007", *made[5:]]


@pytest.mark.parametrize(
    "bad",
    [b"{oops", b"[1]", b"7", b'{"text": null}', b'{"text": 5}', b"{}", b'{"text": "\xff"}', b"[" * 100_000],
    ids=range(8),
)
def test_a_bad_line_costs_only_itself(read, bad):
    found = read("a.jsonl", LINES + bad + b"\n" + LINES)
    assert texts_of(found) == [*TEXTS, None, *TEXTS]
    assert found[3].position == len(LINES)


def test_a_stray_nul_is_only_a_character(read):
    assert texts_of(read("a.csv", "text\nA fixed width.\0\n")) == ["A fixed width.\0"]


def test_half_an_emoji_keeps_the_offsets(read):
    assert texts_of(read("a.jsonl", r'{"text": "a \ud83d b"}')) == ["a \ufffd b"]


@pytest.mark.parametrize("bad", ['2,"never closed', "2,one,too many", "2", '2,"a" b'])
@pytest.mark.parametrize("last", ["last", '"last"'])
def test_a_bad_row_costs_only_itself(read, bad, last):
    found = read("a.csv", f"id,text\n1,first\n{bad}\n3,third\n4,{last}\n")
    assert texts_of(found) == ["first", None, "third", "last"]
    assert [record.position for record in found] == [0, 1, 2, 3]


def test_files_written_without_quoting(read):
    assert texts_of(read("a.tsv", 'id\ttext\n1\t"No," he said\n2\t"open\n3\tend\n')) == [
        '"No," he said',
        '"open',
        "end",
    ]
    assert texts_of(read("a.csv", 'text\nyes, and no\n"a ""b"""\n')) == ["yes, and no", 'a "b"']


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_truncated_archive_keeps_what_came_before(read, ending):
    pack = COMPRESSORS[ending]
    *kept, last = read(f"a.jsonl.{ending}", pack(LINES) + pack(json_lines(make_texts(50)))[:-40])
    assert texts_of(kept)[:3] == TEXTS and all(texts_of(kept))
    assert "cut short" in last.cause


@pytest.mark.parametrize("cut", [1, 10])
def test_a_truncated_array_is_noticed(read, cut):
    assert texts_of(read("a.json", json.dumps(OBJECTS)[:-cut])) == [*TEXTS[: 3 if cut == 1 else 2], None]


def test_a_damaged_row_group_costs_only_its_rows(read):
    data = bytearray(parquet({"text": TEXTS}, row_group_size=1, use_dictionary=False))
    start = pq.read_metadata(io.BytesIO(data)).row_group(1).column(0).data_page_offset
    data[start : start + 8] = b"\xff" * 8
    found = read("a.parquet", data)
    assert texts_of(found) == [TEXTS[0], None, TEXTS[2]] and found[2].position == 2
    assert found[1].rest_lost


def test_records_past_the_limits_are_refused(read, monkeypatch):
    (found,) = read("a.txt", "a" * (MAX_DOCUMENT_CHARS + 1))
    assert "20,000,000 characters" in found.cause
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 1000)
    found = read("a.jsonl", json_lines(["a", "b" * 200_000, "c"]))
    assert texts_of(found) == ["a", None, "c"] and found[2].position == len(json_lines(["a", "b" * 200_000]))


@pytest.mark.parametrize("seed", range(20))
def test_random_texts_survive_every_format(read, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(streams, "CHUNK_BYTES", rng.randint(1, 40))
    texts = ["".join(rng.choices('ab ,;"\t\n\\[]{}é🙂', k=rng.randrange(60))) for _ in range(30)]
    files = {
        "a.json": json.dumps([{"text": text} for text in texts], indent=rng.choice([None, 1]), ensure_ascii=seed % 2),
        "a.jsonl": json_lines(texts),
        "a.csv": table(rng.choice(",;\t|"), rows=enumerate(texts)),
    }
    for name, data in files.items():
        assert texts_of(read(name, data, quoting="standard")) == texts


@pytest.mark.parametrize("name", SAME)
def test_random_damage_gives_only_documents_and_rejections(read, name):
    rng = random.Random(name)
    for _ in range(10):
        data = bytearray(encoded(SAME[name]))
        data[rng.randrange(len(data))] ^= rng.randrange(1, 256)
        found = [record for record in read(name, data) if not isinstance(record, PassedOver)]
        assert found and len({(record.source, record.position) for record in found}) == len(found)
        pa.array([record.doc_id + record.text if isinstance(record, Document) else record.cause for record in found])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "café"}\n{"text": "@"}\n{"text": "end"}\n'),
        ("a.json", '[{"text": "café"}, {"text": "@"}, {"text": "end"}]'),
        ("a.csv", "text\ncafé\n@\nend\n"),
    ],
)
@pytest.mark.parametrize(("encoding", "bad"), [("cp1252", b"\x81"), ("utf-16-le", b"\x00\xd8"), ("utf-8", b"\xe9")])
def test_a_byte_outside_the_encoding_costs_only_its_record(read, name, content, encoding, bad):
    found = read(name, content.encode(encoding).replace("@".encode(encoding), bad), encoding=encoding)
    assert texts_of(found) == ["café", None, "end"]
    assert "--encoding" in found[1].cause and not found[1].rest_lost


def test_a_mark_overrules_the_encoding(read):
    for marked in ("utf-8-sig", "utf-16"):
        assert texts_of(read("a.txt", "café".encode(marked), encoding="cp1252")) == ["café"]


def test_offsets_count_a_mark_of_utf_8(read):
    assert [record.position for record in read("a.txt", "\ufeffa\nb", format="lines")] == [0, 5]


def test_lines_ended_by_cr_are_each_within_the_limit(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 1000)
    texts = make_texts(2000)
    assert texts_of(read("a.jsonl", json_lines(texts).replace(b"\n", b"\r"))) == texts


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_damaged_second_member_is_noticed(read, ending):
    pack = COMPRESSORS[ending]
    *kept, last = read(f"a.jsonl.{ending}", pack(LINES) + b"x" + pack(LINES)[1:])
    assert texts_of(kept) == TEXTS and last.rest_lost


@pytest.mark.parametrize("name", ["clean.csv", "clean.tsv", "array.json", "lines.json"])
def test_a_reader_that_looks_ahead_keeps_what_came_before_the_damage(read, name):
    *kept, last = read(f"{name}.gz", gzip.compress(encoded(SAME[name])) + gzip.compress(b"x")[:10])
    assert texts_of(kept) == TEXTS and last.rest_lost and "cut short" in last.cause


@pytest.mark.parametrize("name", ["clean.csv", "array.json", "lines.json"])
def test_a_reader_that_is_left_before_the_damage_says_nothing_of_it(tmp_path, name, monkeypatch):
    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    records = read_file(write(tmp_path / f"{name}.gz", gzip.compress(encoded(SAME[name]))[:-5]), InputOptions())
    assert next(records).text == TEXTS[0]
    records.close()
    assert not printed


@pytest.mark.parametrize(("form", "line"), [(None, "café\n"), ("lines", "café\r"), ("jsonl", '{"text": "café"}\r\n')])
def test_a_pipes_lines_come_out_as_they_arrive(form, line):
    out, into = os.pipe()
    with os.fdopen(out, "rb") as reader, os.fdopen(into, "wb", buffering=0) as writer:
        found = read_pipe(reader, "-", InputOptions(format=form))
        for _ in range(3):
            writer.write(line.encode())
            assert next(found).text == "café"
        writer.close()
        assert not list(found)
