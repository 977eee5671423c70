"""Nothing lost and nothing twice, whatever stops a job on one machine."""

import gzip
import json
import os
import resource
import signal

import pytest
from corpus.helpers import Gate, annotate, json_lines, make_texts, rows, start, write

from shotgun_dist import ShotgunError

TEXTS = make_texts(40)
SMALL = ("--workers", 1, "--shard-words", 200)


@pytest.fixture
def corpus(tmp_path):
    write(tmp_path / "in" / "a.jsonl", json_lines(TEXTS))
    write(tmp_path / "in" / "b.jsonl.gz", gzip.compress(json_lines(TEXTS, "e") + b"bad\n"))
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def stamps(out):
    return {file: file.stat().st_mtime_ns for file in out.rglob("*.parquet") if "schema" not in file.name}


def assert_equals_an_unbroken_run(corpus, out, **options):
    clean = out.with_name("clean")
    summary, stored = annotate(corpus, clean, **options), json.loads((out / "_summary.json").read_text())
    assert {**stored, "shards": 0} == {**summary, "shards": 0}
    for table in ("", "_documents", "_errors"):
        assert rows(out / table) == rows(clean / table)
    assert not list(out.rglob("*.tmp"))


@pytest.mark.parametrize(("name", "pack"), [("c.jsonl", bytes), ("c.jsonl.gz", gzip.compress)])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_job_resumes(corpus, out, tmp_path, name, pack, how):
    gate = Gate(tmp_path)
    write(corpus / name, pack(json_lines([*TEXTS, gate.text, *TEXTS], "f")))
    with start(corpus, "-o", out, *SMALL) as job:
        os.kill(gate.wait(job), how)
        _, errors = job.communicate()
    if how != signal.SIGKILL:
        assert (job.returncode, errors) == (130, "shotgun-dist: interrupted. Run the same command again to resume.\n")
    assert rows(out) and not (out / "_summary.json").exists()
    before = stamps(out)
    annotate(corpus, out)
    assert before.items() < stamps(out).items()
    assert_equals_an_unbroken_run(corpus, out)


def test_a_full_disk_leaves_whole_parts_only(corpus, out):
    write(corpus / "z.txt", " ".join(make_texts(20_000)))

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    annotate(corpus / "a.jsonl", out.with_name("warm"))  # The kernels' cache must not be what fills the disk.
    with start(corpus, "-o", out, *SMALL, preexec_fn=small_disk) as job:
        _, errors = job.communicate()
    assert job.returncode == 1 and "Free some space" in errors and errors.count("\n") == 1
    assert len({row["doc_id"] for row in rows(out)}) == 80 and not list(out.rglob("*.tmp"))
    annotate(corpus, out)
    assert_equals_an_unbroken_run(corpus, out)


@pytest.mark.parametrize("table", ["", "_documents"])
def test_a_lost_part_is_made_again(corpus, out, table):
    annotate(corpus, out, shard_words=200)
    write(out / "_shotgun" / "left.tmp", "half a part")
    for part in sorted((out / table).glob("*-0*.parquet"))[1::3]:
        part.unlink()
    annotate(corpus, out)
    assert_equals_an_unbroken_run(corpus, out)


def test_added_files_are_annotated_and_the_rest_left_alone(corpus, tmp_path):
    out = corpus / "senses"
    annotate(corpus, out)
    before, gate = stamps(out), Gate(tmp_path)
    write(corpus / "0.txt", gate.text)
    with start(corpus, "-o", out, *SMALL) as job:
        gate.wait(job)
        assert not (out / "_summary.json").exists()
        gate.open()
        assert job.wait() == 3
    assert before.items() < stamps(out).items()
    assert len(rows(out / "_documents")) == annotate(corpus, out)["documents"] == 81


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (None, {"method": "fast"}, "method 'first-sense', and this run has 'fast'"),
        (None, {"text_field": "id"}, "text-field 'text', and this run has 'id'"),
        (None, {"limit": 5}, "limit None"),
        (lambda file: file.unlink(), {}, "a.jsonl, which is not in the input"),
        (lambda file: write(file, file.read_bytes().replace(b"bank", b"tank")), {}, "a.jsonl has changed"),
    ],
)
def test_a_changed_job_is_refused_until_overwritten(corpus, out, change, options, message):
    annotate(corpus, out, shard_words=200)
    own = [write(out / name, "mine") for name in ("notes.txt", "part-00000.parquet", "_documents/_mine.parquet")]
    before = stamps(out)
    if change:
        change(corpus / "a.jsonl")
    with pytest.raises(ShotgunError, match=f"{message}.*overwrite=True"):
        annotate(corpus, out, **options)
    assert stamps(out) == before and (out / "_summary.json").exists()
    annotate(corpus, out, overwrite=True, **options)
    for file in own:
        assert file.read_text() == "mine"
        file.unlink()
    assert_equals_an_unbroken_run(corpus, out, **options)


def test_overwrite_deletes_nothing_when_the_new_job_cannot_start(corpus, out):
    annotate(corpus, out)
    before = stamps(out)
    for options in ({"text_field": "body"}, {"method": None, "model": corpus}):
        with pytest.raises(ShotgunError):
            annotate(corpus, out, overwrite=True, **options)
    assert stamps(out) == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_folder_of_other_files_is_no_output(corpus, tmp_path, overwrite):
    theirs = write(tmp_path / "data" / "part-00000.parquet", "mine")
    for output, message in ((theirs.parent, "holds other files"), (theirs, "is a file"), (corpus, "this job's output")):
        with pytest.raises(ShotgunError, match=message):
            annotate(corpus, output, overwrite=overwrite)
    assert list(theirs.parent.iterdir()) == [theirs] and len(list(corpus.iterdir())) == 2


def test_another_format_version_is_refused(corpus, out):
    annotate(corpus, out)
    write(out / "_shotgun" / "manifest.json", '{"format_version": 3}')
    with pytest.raises(ShotgunError, match="format version 3"):
        annotate(corpus, out)


@pytest.mark.parametrize("options", [{}, {"overwrite": True}, {"overwrite": True, "id_field": "text"}])
def test_two_jobs_on_one_output_cannot_corrupt_it(corpus, out, tmp_path, options):
    gate = Gate(tmp_path)
    write(corpus / "c.jsonl", json_lines([*TEXTS, gate.text, *TEXTS], "f"))
    with start(corpus, "-o", out, *SMALL) as first:
        gate.wait(first)
        annotate(corpus, out, shard_words=200, **options)
        gate.open()
        _, errors = first.communicate()
    if "id_field" in options:
        assert first.returncode == 1 and "overwritten by another job" in errors
    else:
        assert first.returncode == 3
    assert_equals_an_unbroken_run(corpus, out, **options)
