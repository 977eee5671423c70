import gzip
import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors

from shotgun_dist.errors import ShotgunError, UsageError
from shotgun_dist.scoring.vector_files import read_vectors

GLOVE = "Bank 9 9\nbank 1 2.5\nBANK 8 8\nParis -1 1e-2\ncafé 0 3\n"
EXPECTED = {"bank": [1, 2.5], "paris": [-1, np.float32(0.01)], "café": [0, 3]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("word2vec.vec", f"5 2\n{GLOVE}".encode()),
        ("windows.txt", f"\ufeff5 2\n{GLOVE}\n".replace("\n", " \r\n").encode()),
        ("tabs.tsv", GLOVE.replace(" ", "\t").encode()),
        ("phrases.txt", f"{GLOVE}. . . 1 2\n".encode()),
        ("glove.txt.gz", gzip.compress(GLOVE.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert {word: vector.tolist() for word, vector in read_vectors(str(tmp_path / name)).items()} == EXPECTED


@pytest.mark.parametrize("name", ["vectors.bin", "vectors.gz", "vectors.txt"])
def test_what_gensim_writes(tmp_path, name):
    model = KeyedVectors(100)
    model.add_vectors([f"w{i}" for i in range(4000)], np.random.default_rng(0).normal(size=(4000, 100)))
    model.save_word2vec_format(str(tmp_path / name), binary=not name.endswith("txt"))
    found = read_vectors(str(tmp_path / name), {"w0", "w2999", "w3999", "absent"})
    assert list(found) == ["w0", "w2999", "w3999"]
    assert np.array_equal(list(found.values()), model[list(found)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither a word2vec header"),
        (b"just some words\n", "neither a word2vec header"),
        (GLOVE.encode("utf-16"), "neither a word2vec header"),
        (b"bank 1 2\nriver 1\n", "line 2 .'river'. lacks 2"),
        (b"bank 1 2\nriver 1 2 3\n", "line 2 .'river'. lacks 2"),
        (b"bank 1 2\nriver 1,5 2\n", "line 2 .'river'. lacks 2"),
        (b"1 2\nbank nan 2\n", "line 2 .'bank'. lacks 2"),
        (b"3 2\nbank 1 2\n", "ends after 1 of the 3"),
        (b"2 2\nbank " + np.float32([1, 2]).tobytes() + b"river \0\0", "ends after 1 of the 2"),
        (b"1 99999\n", "99999 dimensions"),
        (b"PK\x03\x04\x14\0glove.txt 1 2\n", "ZIP archive"),
    ],
)
def test_broken_files_name_the_cause(tmp_path, content, cause):
    (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(ShotgunError, match=cause):
        read_vectors(str(tmp_path / "vectors"))


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst"])
def test_a_damaged_compressed_file_is_named(tmp_path, ending):
    (path := tmp_path / f"vectors.{ending}").write_text(GLOVE, "utf-8")
    with pytest.raises(ShotgunError, match=f"cannot read the vectors in .*{ending}"):
        read_vectors(str(path))


def test_a_download_keeps_off_standard_output_and_fails_with_a_message(monkeypatch, capsys):
    def load(name, return_path):
        print("50% downloaded")
        raise Exception("Checksum comparison failed")

    monkeypatch.setattr("gensim.downloader.load", load)
    with pytest.raises(ShotgunError, match=r"cannot fetch .*Checksum"):
        read_vectors("glove-wiki-gigaword-50")
    assert capsys.readouterr() == ("", "50% downloaded\n")


def test_only_a_model_name_goes_to_gensim(tmp_path, monkeypatch):
    (tmp_path / "fetched.gz").write_bytes(gzip.compress(GLOVE.encode()))
    fetched = {"glove-wiki-gigaword-50": tmp_path / "fetched.gz"}
    monkeypatch.setattr("gensim.downloader.load", lambda name, return_path: fetched[name])
    assert set(read_vectors("glove-wiki-gigaword-50")) == set(EXPECTED)
    with pytest.raises(UsageError, match="is not a file"):
        read_vectors("glove-missing.txt")
    monkeypatch.setitem(sys.modules, "gensim.downloader", None)
    with pytest.raises(ShotgunError, match=r"Install shotgun-dist\[gensim\]"):
        read_vectors("glove-wiki-gigaword-50")
