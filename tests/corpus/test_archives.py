import gzip
import lzma
import random
import zipfile

import pytest
from corpus.reading import COMPRESSORS, LINES, TEXTS, parquet, tarred, texts_of, zipped

from shotgun_dist.corpus import archives
from shotgun_dist.corpus.records import Document, PassedOver

PACKERS = {"zip": zipped, "tar": tarred} | {
    f"tar.{end}": lambda files, pack=pack: pack(tarred(files)) for end, pack in COMPRESSORS.items()
}


def inner_names(found, kind):
    return [record.source.partition("::")[2] for record in found if isinstance(record, kind)]


@pytest.mark.parametrize("ending", PACKERS)
def test_an_archive_is_read_like_a_folder(read, ending):
    files = {
        "README.md": "About this corpus.",
        "old.zip": zipped({"a.txt": "A"}),
        "news/a.txt": "A",
        "news/.hidden.txt": "x",
        "__MACOSX/news/a.txt": "x",
        "photo.jpg": "x",
        "_temporary/c.txt": "x",
        "year=2024/b.parquet": parquet({"text": ["B"]}),
    }
    found = read(f"a.{ending}", PACKERS[ending](files), keep_columns=["year"])
    assert [(record.text, record.kept) for record in found if isinstance(record, Document)] == [
        ("A", (None,)),
        ("B", ("2024",)),
    ]
    assert inner_names(found, Document) == ["news/a.txt", "year=2024/b.parquet"]
    assert inner_names(found, PassedOver) == ["README.md", "old.zip", "photo.jpg", "_temporary/c.txt"]
    assert len(found) == 6


@pytest.mark.parametrize("ending", ["zip", "tar.gz"])
def test_format_applies_to_the_files_inside(read, ending):
    data = PACKERS[ending]({"wiki_00": "A\nB"})
    assert "--format" in read(f"a.{ending}", data)[-1].cause
    assert texts_of(read(f"a.{ending}", data, format="lines")) == ["A", "B"]


def test_few_of_many_other_files_are_listed(read):
    found = read("a.zip", zipped({"a.txt": "A", **{f"{number}.jpg": "" for number in range(150)}}))
    assert len(found) == 102 and "50 more" in found[-1].reason


def test_archives_within_archives_up_to_a_depth(read):
    data = zipped({"b.tar.gz": gzip.compress(tarred({"c.zip": zipped({"d.txt": "A"})}))})
    assert inner_names(read("a.zip", data), Document) == ["b.tar.gz::c.zip::d.txt"]
    (rejection,) = read("deep.zip", zipped({"a.zip": data}))
    assert "more than 3 deep" in rejection.cause and rejection.rest_lost


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.zip", lambda data: zipped({"a.jsonl": data})),
        ("a.tar.xz", lambda data: lzma.compress(tarred({"a.jsonl": data}), preset=0)),
        ("a.tar.gz", lambda data: gzip.compress(tarred({"a.bin": data, "b.txt": "B"}))),
        ("a.tar.gz", lambda data: gzip.compress(tarred({f"{number}.txt": data[::10] for number in range(10)}))),
        ("a.zip", lambda data: zipped({"a.jsonl.gz": gzip.compress(data)})),
        ("a.zip", lambda data: zipped({f"{number}.zip": zipped({"a.jsonl": data[::10]}) for number in range(10)})),
    ],
)
def test_an_archive_that_unpacks_too_far_is_refused(read, monkeypatch, name, pack):
    monkeypatch.setattr(archives, "FREE_BYTES", 10**5)
    (rejection,) = read(name, pack(b" " * 4 * 10**6))
    assert "500 times" in rejection.cause and rejection.rest_lost and rejection.needs_option


def test_a_damaged_file_in_a_zip_costs_only_itself(read):
    data = zipped({"a.txt": "first", "b.txt": "second", "c.txt": "third"}, zipfile.ZIP_STORED)
    found = read("a.zip", data.replace(b"second", b"SECOND"))
    assert texts_of(found) == ["first", None, "third"] and found[1].source.endswith("::b.txt")


def test_an_encrypted_file_says_so(read):
    data = bytearray(zipped({"a.txt": "A"}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert "encrypted" in read("a.zip", data)[0].cause


def test_a_damaged_tar_header_does_not_pass_for_the_end(read):
    data = bytearray(tarred({"a.txt": "A", "b.txt": "B"}))
    data[1024] ^= 1
    first, last = read("a.tar", data)
    assert first.text == "A" and last.rest_lost


def test_joined_tars_are_both_read(read):
    assert texts_of(read("a.tar", tarred({"a.txt": "A"}) + tarred({"b.txt": "B"}))) == ["A", "B"]


@pytest.mark.parametrize("ending", PACKERS)
def test_an_archive_that_is_cut_anywhere_says_so(read, ending):
    data = PACKERS[ending]({"a.jsonl": LINES, "b.txt": "B"})
    length = 2048 if ending == "tar" else len(data) - 1
    for cut in [1024 % length, length, *random.Random(0).sample(range(1, length), 15)]:
        found = read(f"a.{ending}", data[:cut])
        texts = list(filter(None, texts_of(found)))
        assert found[-1].rest_lost and texts == [*TEXTS, "B"][: len(texts)]
