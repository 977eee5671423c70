"""One declaration gives an option its flag, its keyword and its check."""

import inspect
import json
import signal
from pathlib import Path

import numpy as np
import pytest
from corpus.helpers import annotate, rows, write

from shotgun_dist import Annotator, ShotgunError, UsageError, annotate_corpus
from shotgun_dist.cli import build_parser, main
from shotgun_dist.cli.options import parsed_options
from shotgun_dist.engine.options import JobArguments

FRENCH = "Le gouvernement a annoncé une nouvelle réforme des retraites, et la table ronde aura lieu dans une semaine."


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(Path("a.jsonl"), json.dumps({"text": FRENCH}))


def test_signatures_show_every_keyword():
    annotator, job = inspect.signature(Annotator).parameters, inspect.signature(annotate_corpus).parameters
    assert [name for name, each in job.items() if each.kind != each.KEYWORD_ONLY] == ["inputs", "output", "method"]
    assert [name for name, each in annotator.items() if each.kind != each.KEYWORD_ONLY] == ["method"]
    assert annotator["top_k"].annotation == int | None and job["text_field"].default == "text"
    assert annotator.keys() < job.keys()


def test_flags_and_keywords_come_to_the_same():
    def parsed(flags):
        args = build_parser().parse_args(["annotate", "in", "-o", "out", *flags.split()])
        return JobArguments(args.inputs, args.output, **parsed_options(args, JobArguments))

    assert parsed("") == JobArguments("in", "out")
    flags = "-n 3 --no-language-check --no-header --keep-columns a,b --keep-columns a,c --storage-option anon=true"
    keywords = {"window": 3, "check_language": False, "no_header": True, "keep_columns": ["a", "b", "c"]}
    assert parsed(flags) == JobArguments("in", "out", storage_options={"anon": True}, **keywords)


def test_the_language_check_can_be_turned_off_and_is_part_of_the_job(corpus):
    assert annotate(corpus, "checked")["statuses"] == {"not_english": 1}
    summary = annotate(corpus, "out", check_language=False, limit=np.int64(5))
    assert summary["annotator"]["settings"]["check_language"] is False and summary["input"]["limit"] == 5
    assert "table" in [row["text"] for row in rows("out")]
    with pytest.raises(ShotgunError, match="Use the same settings"):
        annotate(corpus, "out", limit=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"worker": 2}, "there is no option worker. Did you mean workers?"),
        ({"workers": True}, "workers is True. Give a whole number of at least 1."),
        ({"overwrite": "no"}, "overwrite is 'no'. Give True or False."),
        ({"text_field": None}, "text_field is None. Give a string."),
        ({"keep_columns": [1]}, "keep_columns is [1]. Give a list of names."),
        ({"storage_options": "secret=X"}, "storage_options is of type str. Give a dict."),
        ({"method": "context", "size": "fast"}, "size applies only to model. Use method='fast'."),
        ({"id_field": "url"}, "Check id_field."),
    ],
)
def test_errors_in_python_name_keywords(corpus, options, message):
    with pytest.raises(ShotgunError) as raised:
        annotate(corpus, "out", **options)
    assert str(raised.value).endswith(message) and "--" not in str(raised.value)


@pytest.mark.parametrize("arguments", [(5, "out"), (["a.jsonl", None], "out"), ("a.jsonl", None), ("a.jsonl",)])
def test_wrong_places_are_wrong_usage(corpus, arguments):
    with pytest.raises(UsageError):
        annotate_corpus(*arguments)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("annotate a.jsonl -o out --storage-opton secret=hush", "unknown option --storage-opton."),
        ("annotate a.jsonl -o out --storage-opton=secret=hush", "unknown option --storage-opton."),
        ("annotate --storage-opton secret=hush a.jsonl -o out", "unknown option --storage-opton."),
        ("annotate a.jsonl -o out --secret hush", "unknown option --secret."),
        ("annotate a.jsonl -o out --storage-option secret hush", "KEY=VALUE"),
        ("annotate a.jsonl -o out --storage-option key=a secret=hush", "belongs to no option"),
        ("annotate --storage-option key=a secret=hush a.jsonl -o out", "repeat --storage-option"),
        ("annotate --storage-option key=a secret=**hush a.jsonl -o out", "repeat --storage-option"),
        ("annotate a.jsonl -o out --s=secret=hush", "ambiguous option: --s could"),
        ("annotate a.jsonl -o out --size secret=hush", "invalid choice: 'secret=...'"),
        ("--storage-option secret=hush'n annotate a.jsonl -o out", "invalid choice: 'secret=...'"),
        ("report out -o a.html --storage-opton secret=hush", "unknown option --storage-opton."),
    ],
)
def test_a_mistyped_option_keeps_its_value_off_the_screen(corpus, capsys, line, message):
    assert main(line.split()) == 2
    errors = capsys.readouterr().err
    assert message in errors and "hush" not in errors


@pytest.mark.parametrize(("name", "export"), [("out.csv", "csv"), ("OUT.JSONL", "jsonl"), ("out.tsv.gz", "csv")])
def test_an_output_named_like_a_file_is_refused(corpus, capsys, name, export):
    assert main(["annotate", str(corpus), "-o", name, "--method", "first-sense"]) == 2
    errors = capsys.readouterr().err
    assert "a folder of Parquet files" in errors and f"export senses -o senses.{export}" in errors
    assert not Path(name).exists()


def test_a_folder_may_have_any_name(corpus):
    Path("out.csv").mkdir()
    assert [annotate(corpus, name)["documents"] for name in ("out.csv", "out.parquet", "out.v2")] == [1, 1, 1]


def test_the_callers_signal_handler_comes_back():
    before = signal.getsignal(signal.SIGTERM)
    assert main(["explain", "dog", "--method", "first-sense"]) == 0
    assert signal.getsignal(signal.SIGTERM) == before
