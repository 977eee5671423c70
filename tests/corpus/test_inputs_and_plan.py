import gzip
import os
import random

import pytest
from corpus.helpers import json_lines, make_texts, write
from corpus.reading import find

from shotgun_dist import ShotgunError
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.plan import Stream, plan_work
from shotgun_dist.corpus.readers import Piece, read_piece
from shotgun_dist.corpus.sample import take_sample

OPTIONS = InputOptions()


def names(paths, root):
    return [os.path.relpath(getattr(path, "source", path), root) for path in paths]


def shards_of(work, done=()):
    return [shard for item in work for shard in (item.shards(OPTIONS, done) if isinstance(item, Stream) else [item])]


def test_hidden_files_and_outputs_are_never_input(tmp_path):
    root = tmp_path / ".cache" / "news [2020]"
    hidden = [".DS_Store", "._a.txt", ".git/b.txt", "out/part-1.parquet"]
    reported = ["old/_shotgun/manifest.json", "old/part-0123456789ab-000000.parquet", "photo.jpg"]
    for name in ["a.txt", "deep/_b.TXT", *hidden, *reported]:
        write(root / name, "x")
    os.mkfifo(root / "pipe.txt")
    for path in (root, f"{root}/", f"{root}/*", f"{root}/**"):
        found = find(path, output=root / "out")
        assert names(found.files, root) == ["a.txt", "deep/_b.TXT"]
        assert names(found.passed_over, root) == [*reported, "pipe.txt"]


def test_a_glob_does_not_reach_into_another_jobs_output(tmp_path):
    for name in ("a.parquet", "old/_shotgun/manifest.json", "old/part-0123456789ab-000000.parquet"):
        write(tmp_path / name, "x")
    assert names(find(f"{tmp_path}/**/*.parquet").files, tmp_path) == ["a.parquet"]


def test_names_are_literal_before_they_are_patterns(tmp_path):
    for name in ("a[1].txt", "a1.txt", "a2.txt"):
        write(tmp_path / name, "x")
    assert names(find(tmp_path / "a[1].txt").files, tmp_path) == ["a[1].txt"]
    assert names(find(tmp_path / "a[12].txt").files, tmp_path) == ["a1.txt", "a2.txt"]


def test_a_file_named_twice_is_read_once(tmp_path):
    write(tmp_path / "in" / "a.txt", "x")
    (tmp_path / "link").symlink_to(tmp_path / "in")
    found = find(tmp_path / "in", tmp_path / "in/../in/a.txt", tmp_path / "link")
    assert names(found.files, tmp_path) == ["in/a.txt"]


def test_linked_files_and_folders_are_followed(tmp_path):
    write(tmp_path / "store" / "blob", "four")
    write(tmp_path / "store" / "more" / "b.txt", "x")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.txt").symlink_to(tmp_path / "store" / "blob")
    (tmp_path / "in" / "more").symlink_to(tmp_path / "store" / "more")
    (tmp_path / "in" / "gone.txt").symlink_to(tmp_path / "gone")
    (tmp_path / "in" / "loop").symlink_to(tmp_path / "in")
    found = find(tmp_path / "in")
    assert names(found.files, tmp_path) == ["in/a.txt", "in/more/b.txt"] and found.files[0].size == 4
    assert names(found.passed_over, tmp_path) == ["in/gone.txt"]


@pytest.mark.parametrize(
    ("name", "message"), [("gone", "found nothing"), ("*.csv", "found nothing"), ("a", "--format")]
)
def test_no_input_is_an_error(tmp_path, name, message):
    write(tmp_path / "a", "x")
    with pytest.raises(ShotgunError, match=message):
        find(tmp_path / name)


@pytest.mark.parametrize("seed", range(30))
def test_shards_hold_every_record_once(tmp_path, seed):
    rng = random.Random(seed)
    for number in range(4):
        lines = [b"", b"bad", *json_lines("é" * rng.randrange(200) for _ in range(rng.randrange(20))).splitlines()]
        rng.shuffle(lines)
        data = rng.choice([b"\n", b"\r\n", b"\r"]).join(lines)
        packed, wide = gzip.compress(data), data.decode().encode("utf-16")
        ending, data = rng.choice([("", data), ("", data), (".gz", packed), ("", packed), ("", wide)])
        write(tmp_path / f"{number}.jsonl{ending}", data)
    files = find(tmp_path).files
    work = plan_work(files, OPTIONS, rng.choice([3, 7, 100, 1000]))
    shards = shards_of(work)
    whole = [record for file in files for record in read_piece(Piece(file), OPTIONS)]
    assert sorted(record for shard in shards for record in shard.read(OPTIONS)) == whole

    every = {shard.name for shard in shards}
    missing = rng.choice(sorted(every))
    assert len(every) == len(shards) and all(item.is_done(every) for item in work)
    unfinished = [item for item in work if not item.is_done(every - {missing})]
    assert [shard.name for shard in shards_of(unfinished, every - {missing})] == [missing]


@pytest.mark.parametrize(("ending", "pack"), [("txt", bytes), ("txt.gz", gzip.compress)])
def test_tiny_files_share_a_shard(tmp_path, ending, pack):
    for number in range(500):
        write(tmp_path / f"{number}.{ending}", pack(b"A short note."))
    assert len(shards_of(plan_work(find(tmp_path).files, OPTIONS, 2**20))) == 1


@pytest.mark.parametrize(("ending", "pack"), [("jsonl", bytes), ("jsonl.gz", gzip.compress)])
def test_a_large_file_is_sized_from_its_start_and_cut_up(tmp_path, ending, pack):
    rng = random.Random(0)
    texts = [" ".join(f"{rng.getrandbits(20):x}" for _ in range(100)) for _ in range(4000)]
    write(tmp_path / "small.jsonl", json_lines(make_texts(1)))
    write(tmp_path / f"large.{ending}", pack(json_lines(texts)))
    files = find(tmp_path).files
    sample = take_sample(files, OPTIONS)
    assert len(sample.documents) < 1000 and sample.words == pytest.approx(400_000, rel=0.35)
    assert len(shards_of(plan_work(files, OPTIONS, 100_000))) >= 24


def test_the_sample_measures_a_long_document_and_keeps_only_its_start(tmp_path):
    sample = take_sample(find(write(tmp_path / "a.txt", "dog " * 1_000_000)).files, OPTIONS)
    assert (sample.words, sample.longest) == (1_000_000, 4_000_000)
    assert 0 < len(sample.documents[0].text) < 2_000_000
