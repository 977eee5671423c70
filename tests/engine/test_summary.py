"""What a job says of input that it did not read as it was given."""

import gzip
import json

import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write
from corpus.reading import zipped

from shotgun_dist import ShotgunError
from shotgun_dist.cli import main
from shotgun_dist.corpus.parts import Publisher


@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", bytes), ("a.jsonl.gz", lambda data: gzip.compress(data, 0))])
@pytest.mark.parametrize("in_place", [False, True])
def test_input_replaced_in_mid_run_stops_the_job_before_its_rows_are_mixed(tmp_path, monkeypatch, name, pack, in_place):
    data, out, publish = json_lines(make_texts(3000)), tmp_path / "out", Publisher.publish
    corpus, other = write(tmp_path / name, pack(data)), write(tmp_path / "other", pack(data.replace(b"bank", b"tank")))
    assert corpus.stat().st_size == other.stat().st_size

    def publish_then_replace(self, shard, parts, **options):
        publish(self, shard, parts, **options)
        if parts.counts["documents"] and other.exists():
            corpus.write_bytes(other.read_bytes()) if in_place else other.replace(corpus)
            other.unlink(missing_ok=True)

    monkeypatch.setattr(Publisher, "publish", publish_then_replace)
    with pytest.raises(ShotgunError, match=f"{name} changed while the job ran"):
        annotate(corpus, out, shard_words=5000)
    assert {row["text"] for row in rows(out)} & {"bank", "tank"} == {"bank"}
    assert not (out / "_summary.json").exists()


def test_files_passed_over_in_an_archive_are_listed_by_every_run(tmp_path, capsys):
    archive, out = write(tmp_path / "a.zip", zipped({"a.txt": "Dogs bark.", "photo.jpg": "x"})), tmp_path / "out"
    for _ in ("a new job", "a finished one"):
        assert main(["annotate", str(archive), "-o", str(out), "--method", "first-sense"]) == 0
        summary = json.loads((out / "_summary.json").read_text())
        [source] = summary["passed_over"]
        assert source.endswith("photo.jpg") and f"Passed over {source}" in capsys.readouterr().err
        assert (summary["documents"], summary["rejected"]) == (1, 0)
