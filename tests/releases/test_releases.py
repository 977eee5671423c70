"""What another release stored opens whole, and no job gets two kinds of senses."""

import json
from contextlib import contextmanager

import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write
from releases.helpers import RELEASE, old_job, restore_input

from shotgun_dist import Annotator, ShotgunError, stored
from shotgun_dist.cli import main
from shotgun_dist.corpus.manifest import planned_files
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.output import ANNOTATIONS, Output
from shotgun_dist.corpus.storage import Location
from shotgun_dist.text import TaggedWord

FINISHED_WITH = {"method": "fast", "top_k": 2, "keep_columns": ["year"]}


@contextmanager
def unchanged(folder):
    def contents():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before = contents()
    yield
    assert contents() == before


def test_a_job_of_version_1_opens_whole():
    output = Output(Location.parse(RELEASE / "finished", None))
    manifest, summary = output.read_json(output.manifest), output.read_json(output.summary)
    job, shards = manifest["job"], output.done(manifest["job"])
    assert InputOptions(**manifest["input"]) == InputOptions(keep_columns=["year"])
    assert [size for _, size, _ in planned_files(output)] == [413, 118]
    assert sum(len(batch) for shard in shards for batch in output.batches(ANNOTATIONS, job, shard)) == 37
    assert sum(counts["annotations"] for _, counts in output.counts(job, shards)) == summary["annotations"] == 37
    assert [(rejection.position, rejection.rest_lost) for rejection in output.rejections(job)] == [(253, False)]


def test_an_unfinished_job_of_version_1_is_refused_and_left_readable(tmp_path, capsys):
    job = old_job(tmp_path, "unfinished")
    command = ["annotate", str(restore_input(job)), "-o", str(job), "--method", "first-sense", "--max-errors", "1"]
    with unchanged(job):
        assert main(command) == 1
    errors = capsys.readouterr().err
    assert "begun by shotgun-dist 0.1.0" in errors and "--overwrite" in errors
    assert {row["doc_id"] for row in rows(job)} == {"r1", "r2"}
    assert main([*command, "--overwrite"]) == 0
    assert len(rows(job / "_documents")) == 6 and "sentence_end" in rows(job)[0]


def test_a_finished_job_of_version_1_is_left_as_it_is(tmp_path):
    job = old_job(tmp_path, "finished")
    corpus = restore_input(job)
    with unchanged(job):
        summary = annotate(corpus, job, **FINISHED_WITH)
        assert (summary["annotations"], summary["files_cut_short"]) == (37, {})
        for other in ({"top_k": 3}, {"check_language": False}, {"quoting": "standard"}):
            with pytest.raises(ShotgunError, match="Use the same settings"):
                annotate(corpus, job, **FINISHED_WITH | other)
        write(corpus / "new.txt", "Dogs bark.")
        with pytest.raises(ShotgunError, match=r"begun by shotgun-dist 0\.1\.0.*overwrite=True"):
            annotate(corpus, job, **FINISHED_WITH)


def test_an_ims_model_of_version_1_gives_the_senses_that_it_learned():
    table = Annotator(model=RELEASE / "ims").annotate("The bank lends money. We fished from the bank of the river.")
    found = [key for key in table["sense_key"].to_pylist() if key.startswith("bank%")]
    assert found == ["bank%1:14:00::", "bank%1:17:01::"]


def test_an_ims_model_of_version_1_keeps_its_plain_sum_of_word_vectors():
    pipeline = Annotator(model=RELEASE / "ims-embeddings").pipeline
    sentence = [*map(TaggedWord, ["The", "kopeks", "kopeks"]), TaggedWord("bank", "bank", "NOUN")]
    words, _ = pipeline.reader.read_tagged([[sentence]])
    assert pipeline.weigh(words).evidence[:2] == pytest.approx([-0.7179, 0.7179], abs=1e-3)  # as 0.1.0 gave them


@pytest.mark.parametrize(
    ("method", "section", "name"),
    [
        *(("first-sense", "digests", name) for name in ("lexicon", "text_model", "code")),
        ("fast", "settings", "model"),
        ("shotgun1-embeddings", "settings", "model"),
    ],
)
def test_a_job_is_not_resumed_by_an_installation_that_differs(tmp_path, method, section, name):
    corpus, job = write(tmp_path / "a.jsonl", json_lines(make_texts(6))), tmp_path / "out"
    summary = annotate(corpus, job, method=method, shard_words=50)
    manifest = json.loads((file := job / "_shotgun/manifest.json").read_text())
    assert len(manifest["annotator"][section][name]) == 64
    manifest["annotator"][section][name] = "0" * 64
    file.write_text(json.dumps(manifest))
    with unchanged(job):
        assert annotate(corpus, job, method=method) == summary
    next(job.glob("part-*-0*.parquet")).unlink()
    with unchanged(job), pytest.raises(ShotgunError, match=f"differs in its {name.replace('_', ' ')},"):
        annotate(corpus, job, method=method)


def test_the_codes_digest_covers_what_decides_rows_whatever_its_line_endings(tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "PACKAGED", tmp_path / "data")

    def digest_with(name, code):
        write(tmp_path / name, code)
        return stored.code_digest.__wrapped__()

    first = digest_with("text/tags.py", "a = 1\n")
    assert digest_with("text/tags.py", "a = 1\r\n") == digest_with("report/page.py", "b = 2\n") == first
    assert len({first, digest_with("text/tags.py", "a = 2\n"), digest_with("corpus/plan.py", "c = 3\n")}) == 3
