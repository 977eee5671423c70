"""Whole jobs in one process: the output's contract, and the command line."""

import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write

from shotgun_dist import Annotator, ShotgunError
from shotgun_dist.annotator import Pipeline
from shotgun_dist.cli import main

TEXTS = make_texts(40)


@pytest.fixture
def corpus(tmp_path):
    return write(tmp_path / "in" / "a.jsonl", json_lines(TEXTS))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def command(out, capsys):
    def run(*arguments):
        status = main(["annotate", "-o", str(out), "--method", "first-sense", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_the_output_holds_the_annotators_rows(corpus, out):
    summary = annotate(corpus, out, shard_words=200)
    expected = Annotator("first-sense").annotate_documents(TEXTS).annotations.to_pylist()
    data, found = corpus.read_bytes(), rows(out)
    assert len(found) == len(expected) > 400
    for row, wanted in zip(found, expected, strict=True):
        record = json.loads(data[row.pop("position") :].partition(b"\n")[0])
        assert row.pop("doc_id") == record["id"] == f"d{wanted.pop('document')}"
        assert row.pop("source") == str(corpus)
        assert row == wanted and record["text"][row["start_char"] : row["end_char"]] == row["text"]
    assert duckdb.execute("select count(*) from read_parquet(?)", [f"{out}/*.parquet"]).fetchall() == [(len(found),)]
    assert summary == json.loads((out / "_summary.json").read_text())
    counts = [summary[name] for name in ("documents", "words", "annotations", "rejected", "fanned_out")]
    assert counts == [40, len(" ".join(TEXTS).split()), len(found), 0, 0] and summary["shards"] > 3
    metadata = pq.read_schema(next(out.glob("*.parquet"))).metadata
    assert (metadata[b"format_version"], metadata[b"method"]) == (b"2", b"first-sense")


def test_every_document_has_a_row_with_its_kept_columns(tmp_path, out):
    records = [
        {"text": "Dogs bark.", "year": 2020, "source": "web", "tags": ["a", 1.5]},
        {"text": "", "year": "unknown"},
    ]
    corpus = write(tmp_path / "a.json", json.dumps(records))
    summary = annotate(corpus, out, keep_columns=["year", "source", "tags"])
    assert summary["statuses"] == {"annotated": 1, "no_content_words": 1}
    assert [tuple(row.values()) for row in rows(out / "_documents")] == [
        (f"{corpus}:0", str(corpus), 0, 2, 2, "annotated", "2020", "web", '["a", 1.5]'),
        (f"{corpus}:1", str(corpus), 1, 0, 0, "no_content_words", "unknown", None, None),
    ]
    assert "input_source" in rows(out / "_documents")[0]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.json"])
def test_a_job_without_annotations_still_has_the_schema(tmp_path, out, name):
    assert annotate(write(tmp_path / name, ""), out)["documents"] == 0
    assert "sense_key" in pq.read_table(out).column_names
    assert pq.read_table(out / "_errors").column_names == ["source", "position", "cause", "rest_lost"]


def test_rejected_records_are_listed_and_set_the_exit_status(corpus, out, command):
    bad = write(corpus.with_name("b.jsonl"), b"{oops\n" + json_lines(TEXTS) + b"{oops\n")
    status, printed, errors = command(corpus.parent)
    assert status == 3 and "Annotations:" in printed and f"{bad}, position 0: the line is not valid JSON" in errors
    assert [(row["source"], row["rest_lost"]) for row in rows(out / "_errors")] == [(str(bad), False)] * 2
    assert len(rows(out / "_documents")) == 80 and "Cut short" not in errors
    assert [command(corpus.parent, "--max-errors", most)[0] for most in (1, 2)] == [3, 0]


def test_a_file_cut_short_is_told_apart_and_never_forgiven(corpus, out, command):
    archive = write(corpus.with_name("b.jsonl.gz"), gzip.compress(b"{oops\n" + json_lines(TEXTS))[:-20])
    for _ in ("a new job", "a finished one"):
        status, _, errors = command(corpus.parent, "--max-errors", 100)
        *_, heading, detail = errors.splitlines()
        assert status == 3 and "the rest of 1 file is lost" in heading and detail.startswith(f"  {archive}: ")
    assert list(json.loads((out / "_summary.json").read_text())["files_cut_short"]) == [str(archive)]
    assert [row["rest_lost"] for row in rows(out / "_errors")] == [False, True]
    assert len(rows(out / "_documents")) > 60


def test_a_clean_run_off_a_terminal_is_quiet_and_needs_no_ray(corpus, out):
    script = "import sys; from shotgun_dist.cli import main; print(main(sys.argv[1:]), 'ray' in sys.modules)"
    arguments = ["annotate", corpus, "-o", out, "--method", "first-sense"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.stderr == "" and done.stdout.endswith("0 False\n")


def test_the_progress_bar_shows_speed_and_time_left(corpus, out, capsys):
    annotate(corpus, out, progress=True)
    assert " words/s]" in capsys.readouterr().err


def test_passed_over_files_are_reported(corpus, out, command):
    photo = write(corpus.with_name("photo.jpg"), "x")
    assert f"Passed over {photo}" in command(corpus.parent)[2]
    assert list(json.loads((out / "_summary.json").read_text())["passed_over"]) == [str(photo)]


def test_limit_takes_the_first_documents_across_files(corpus, out):
    write(corpus.with_name("b.jsonl.gz"), gzip.compress(json_lines(TEXTS, "e")))
    annotate(corpus.parent, out, limit=43, shard_words=200)
    assert [row["doc_id"] for row in rows(out / "_documents")] == [*(f"d{n}" for n in range(40)), "e0", "e1", "e2"]


def test_a_dry_run_estimates_and_writes_nothing(tmp_path, out, command):
    corpus = write(tmp_path / "a.jsonl", json_lines(make_texts(8000)))
    plan = annotate(corpus, out, dry_run=True)
    status, printed, _ = command(corpus, "--dry-run")
    assert status == 0 and "Estimated time" in printed and not out.exists()
    assert plan["estimated_words"] == pytest.approx(annotate(corpus, out)["words"], rel=0.15)
    assert plan["estimated_output_bytes"] == pytest.approx(
        sum(f.stat().st_size for f in out.rglob("*.parquet")), rel=0.4
    )
    assert annotate(corpus, out, dry_run=True)["estimated_words"] == 0
    assert annotate(corpus, out, dry_run=True, overwrite=True)["estimated_words"] == plan["estimated_words"]
    assert (out / "_summary.json").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--text-field", "body"], 1, "a.jsonl, position 0: there is no field 'body' (found: 'id', 'text')"),
        (["--id-field", "url"], 1, "'url'. Check --id-field"),
        (["--keep-columns", "id,yaer"], 1, "'yaer'. Check --keep-columns"),
        (["--encoding", "klingon"], 2, "unknown --encoding"),
        (["--workers", "0"], 2, "--workers is 0"),
        (["--limit", "-1"], 2, "--limit is -1"),
        (["--window", "500"], 2, "from 2 to 10"),
        (["--storage-option", "s3cret"], 2, "KEY=VALUE"),
        (["--address", "127.0.0.1:1"], 1, "cannot join Ray at 127.0.0.1:1"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(corpus, out, command, arguments, status, message):
    found, _, errors = command(corpus, *arguments)
    assert found == status and message in errors and errors.count("\n") == 1 and not out.exists()


def test_the_documented_queries_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", "year,text\n2020,The bank lends money.\nbad\n")
    annotate("a.csv", "senses", keep_columns=["year"])
    queries = re.findall("```sql(.*?)```", (Path(__file__).parents[2] / "docs/output.md").read_text(), re.DOTALL)
    assert [duckdb.connect().sql(query).fetchall()[0][2] for query in queries] == [1, 1, 1]


def fail_on(monkeypatch, word, error):
    real = Pipeline.annotate_documents

    def annotate_documents(self, texts, segmentations=None):
        if any(word in text for text in texts):
            raise error
        return real(self, texts, segmentations)

    monkeypatch.setattr(Pipeline, "annotate_documents", annotate_documents)


def test_a_document_that_raises_costs_only_itself(tmp_path, out, monkeypatch):
    fail_on(monkeypatch, "poison", IndexError("out of range"))
    summary = annotate(write(tmp_path / "a.jsonl", json_lines([*TEXTS, "poison", *TEXTS])), out)
    assert (summary["documents"], summary["rejected"]) == (80, 1)
    assert "IndexError: out of range" in rows(out / "_errors")[0]["cause"]


def test_a_fault_that_every_text_meets_stops_the_job(corpus, out, monkeypatch):
    monkeypatch.setattr(Pipeline, "warm_up", lambda self: None)
    fail_on(monkeypatch, "", MemoryError())
    with pytest.raises(ShotgunError, match="no text can be annotated"):
        annotate(corpus, out)
    assert rows(out / "_errors") == []


def test_an_interrupt_inside_a_kernel_rejects_nothing(tmp_path, out, monkeypatch):
    error = SystemError("returned a result with an exception set")
    error.__cause__ = KeyboardInterrupt()
    fail_on(monkeypatch, "poison", error)
    with pytest.raises(KeyboardInterrupt):
        annotate(write(tmp_path / "a.txt", "poison"), out)
