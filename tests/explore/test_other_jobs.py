"""Jobs that release 0.1.0 wrote, and jobs in a bucket."""

from collections import Counter

import pytest
from corpus.helpers import annotate, json_lines, rows
from explore.helpers import run, table
from releases.helpers import RELEASE, old_job

from shotgun_dist.explore.quotes import Quote, _with_sentences


@pytest.mark.parametrize("state", ["finished", "unfinished"])
def test_a_job_of_the_first_release(tmp_path, state):
    out, moved = old_job(tmp_path, state), ("--input", RELEASE / "corpus")
    keys = [row["sense_key"] for row in rows(out)]
    counted = table(tmp_path, "senses", out, "--top", 0)
    assert keys and {row["sense_key"]: int(row["count"]) for row in counted} == Counter(keys)
    lines = table(tmp_path, "concordance", out, counted[0]["lemma"], *moved)
    assert lines and all(line["text"].count(".") == 1 and line["text"].endswith(".") for line in lines)
    for ending in ("conllu", "vert", "jsonl", "csv"):
        assert run("export", out, "-o", tmp_path / f"a.{ending}", *moved) == 0
        text = (tmp_path / f"a.{ending}").read_text("utf-8")
        assert all(text.count(key) >= count for key, count in Counter(keys).items())


@pytest.mark.parametrize(
    ("text", "more", "sentence"),
    [
        ("It ran. The dog sat. We left.", 0, "The dog sat."),
        ("  The dog sat", 0, "The dog sat"),
        ("ran. The dog sat. We le", 9, "The dog sat."),
        (" and the dog sat and we le", 9, "… the dog sat and we …"),
    ],
)
def test_sentences_are_found_where_a_job_has_none(text, more, sentence):
    quote = Quote(text, text.index("dog"), text.index("dog") + 3, -more, len(text) + more)
    assert ["".join(found.sentence()) for found in _with_sentences([quote, quote])] == [sentence] * 2


def test_input_job_and_results_in_a_bucket(bucket, tmp_path, capsys):
    bucket.fs.pipe(f"{bucket.name}/in/a.jsonl", json_lines(["The dog barks.", "Dogs sleep."]))
    annotate(f"{bucket.url}/in", f"{bucket.url}/out", storage_options=bucket.options)
    bucket.fs.mv(f"{bucket.name}/in/a.jsonl", f"{bucket.name}/new/a.jsonl")
    options = [f"--storage-option={key}={value}" for key, value in bucket.options.items()]
    out, moved = f"{bucket.url}/out", ("--input", f"{bucket.url}/new")
    assert run("concordance", out, "dog", *options) == 1
    assert f"{bucket.url}/in/a.jsonl has moved" in capsys.readouterr().err
    for command, name, expected in (
        (["senses", out, "dog"], "a.csv", b"dog%1:05:00::"),
        (["concordance", out, "dog", *moved], "b.csv", b"The [[dog]] barks."),
        (["export", out, *moved], "a.conllu", b"# text = The dog barks."),
        (["report", out, *moved], "a.html", b'["The ","dog"," barks."'),
    ):
        assert run(*command, "-o", f"{bucket.url}/{name}", *options) == 0
        written = bucket.fs.cat(f"{bucket.name}/{name}")
        assert expected in written and bucket.options["secret"].encode() not in written
