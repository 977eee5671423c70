"""Files as people have them give the clean file's documents, or a rejection that names the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.helpers import json_lines, make_texts, write

from shotgun_dist.corpus import records, text_formats
from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import Piece, read_piece
from shotgun_dist.corpus.records import Document, Rejection
from shotgun_dist.corpus.storage import Location
from shotgun_dist.corpus.streams import zstd

TEXTS = ['She said, "no; never".', "Two lines\nof café talk 🙂", "A\ttab and a | bar."]
EXPECTED = [(f"d{number}", text) for number, text in enumerate(TEXTS)]
OBJECTS = [{"id": name, "text": text} for name, text in EXPECTED]
LINES = json_lines(TEXTS)
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd.compress}


def table(delimiter=",", header=("id", "text"), ending="\n", rows=EXPECTED):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=ending).writerows([header, *rows])
    return out.getvalue()


def parquet(columns, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, **options)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(name, data, **options):
        options = InputOptions(**options)
        place = Location.parse(write(tmp_path / name, data))
        (file,) = find_inputs([place], Location.parse(tmp_path / "out"), options).files
        return list(read_piece(Piece(file), options))

    return read


def texts_of(found):
    return [record.text if isinstance(record, Document) else None for record in found]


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
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_files_documents(read, name):
    assert [(record.doc_id, record.text) for record in read(name, SAME[name])] == EXPECTED


def test_a_text_file_is_read_as_python_reads_it(read):
    assert texts_of(read("a.txt", "\ufeffOne.\r\n\r\nTwo.\r\n")) == ["One.\n\nTwo.\n"]
    found = read("a.txt", "One.\r\n\r\nTwo.\u2028Still two.", format="lines")
    assert [(record.position, record.text) for record in found] == [(0, "One."), (8, "Two.\u2028Still two.")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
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


def test_records_past_the_limits_are_refused(read, monkeypatch):
    (found,) = read("a.txt", "a" * (records.MAX_DOCUMENT_CHARS + 1))
    assert "20,000,000 characters" in found.cause
    monkeypatch.setattr(text_formats, "MAX_RECORD_BYTES", 1000)
    found = read("a.jsonl", json_lines(["a", "b" * 200_000, "c"]))
    assert texts_of(found) == ["a", None, "c"] and found[2].position == len(json_lines(["a", "b" * 200_000]))


@pytest.mark.parametrize("seed", range(20))
def test_random_texts_survive_every_format(read, seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(text_formats, "_CHUNK", rng.randint(1, 40))
    texts = ["".join(rng.choices('ab ,;"\t\n\\[]{}é🙂', k=rng.randrange(60))) for _ in range(30)]
    files = {
        "a.json": json.dumps([{"text": text} for text in texts], indent=rng.choice([None, 1]), ensure_ascii=seed % 2),
        "a.jsonl": json_lines(texts),
        "a.csv": table(rng.choice(",;\t|"), rows=enumerate(texts)),
    }
    for name, data in files.items():
        assert texts_of(read(name, data)) == texts


@pytest.mark.parametrize("name", SAME)
def test_random_damage_gives_only_documents_and_rejections(read, name):
    rng = random.Random(name)
    for _ in range(10):
        data = bytearray(SAME[name].encode() if isinstance(SAME[name], str) else SAME[name])
        data[rng.randrange(len(data))] ^= rng.randrange(1, 256)
        found = read(name, data)
        assert found and len({record.position for record in found}) == len(found)
        pa.array([record.cause if isinstance(record, Rejection) else record.doc_id + record.text for record in found])
