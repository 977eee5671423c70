"""The file: its formats, its bad rows, and the commands that take it or write it."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.helpers import SENTENCES, annotate, json_lines, rows, write
from explore.helpers import make_job, run, table
from teaching.helpers import CLOUD, LENDING_BANK, RIVER_BANK, senses, taught, write_examples

from shotgun_dist import Annotator, ShotgunError, UsageError
from shotgun_dist.teaching import examples as reading
from shotgun_dist.teaching.examples import Examples

GOOD = ("We sat on the [[bank]].", RIVER_BANK)


@pytest.mark.parametrize(
    ("row", "told"),
    [
        (("We sat on the bank.", RIVER_BANK), ["no word is marked", RIVER_BANK, LENDING_BANK]),
        (("We sat on the [bank].", "none"), ["no word is marked"]),
        (("We sat [[...]] there.", "none"), ["hold no word"]),
        (("[[We sat. Then we left]] at last.", "my:x"), ["Mark one term"]),
        (("The [[banks]] lend.", "bank%1:99:00::"), ["not a sense of 'banks'", RIVER_BANK, LENDING_BANK]),
        (("The [[bank]] lends.", "bank.n.99"), ["not a sense of 'bank'", LENDING_BANK]),
        (("The [[bank]] lends.", "dog.n.01"), ["not a sense of 'bank'", LENDING_BANK]),
        (("The [[bank]] lends.", "dog%1:05:00::"), ["a sense of 'dog', not of 'bank'", LENDING_BANK]),
        (("The [[bank]] lends.", "lender"), ["my:bank", LENDING_BANK]),
        (("The [[bank]] lends.", ""), ["no sense beside it", LENDING_BANK]),
        (("The [[bank]] lends.", "my: "), ["no sense beside it"]),
        (("Use [[kubectl]] now.", "tool%1:06:00::"), ["WordNet lacks it"]),
        (("", RIVER_BANK), ["no word is marked"]),
        (("[[dog]]", "my:hound"), ["that in row 2 disagree", "dog%1:05:00::", "dog%1:18:01::"]),
        (("[[dogs]]", "none"), ["that in row 2 disagree"]),
        (("a " * 5000 + "[[bank]]", RIVER_BANK), ["limit of 10,000"]),
    ],
    ids=lambda value: value[0][:24],
)
def test_a_bad_row_is_refused_by_its_number(tmp_path, row, told):
    with pytest.raises(UsageError, match=r"examples\.csv, row 5: ") as caught:
        taught(tmp_path, [("[[dog]]", "dog%1:05:00::"), GOOD, ("", ""), row]).warm_up()
    assert all(part in str(caught.value) for part in told) and str(caught.value).count("examples.csv") == 1


def test_bad_rows_are_refused_together_and_before_any_work(tmp_path, capsys):
    corpus, out = write(tmp_path / "a.jsonl", json_lines(SENTENCES)), tmp_path / "out"
    annotate(corpus, out)
    before, file = rows(out), write_examples(tmp_path, [GOOD, *((f"Row {at}", "none") for at in range(3, 10))])
    assert run("annotate", corpus, "-o", out, "--examples", file, "--overwrite") == 2
    error = capsys.readouterr().err
    assert "row 3:" in error and "row 7:" in error and "2 more" in error and rows(out) == before


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.csv", "", "has no examples"),
        ("a.csv", "text,sense\n", "has no examples"),
        ("a.csv", "sentence,sense\nthe [[dog]],none\n", "columns text and sense"),
        ("a.csv", "text,label\nthe [[dog]],none\n", "columns text and sense"),
        ("a.csv", "text,sense\nthe [[café]],none\n".encode("cp1252"), "UTF-8"),
        ("a.xlsx", b"PK\x03\x04", "such as CSV"),
        ("a.csv", "text,sense\n" + "the [[dog]],none\n" * 11, "limit of 10"),
    ],
)
def test_a_bad_file_is_refused_with_advice_that_applies(tmp_path, monkeypatch, name, content, told):
    monkeypatch.setattr(reading, "MAX_ROWS", 10)
    with pytest.raises(UsageError, match=told) as caught:
        Annotator(examples=write(tmp_path / name, content)).warm_up()
    assert "--" not in str(caught.value)


def test_a_missing_file_and_a_method_without_an_encoder_are_refused(tmp_path):
    with pytest.raises(UsageError, match="is not a file"):
        Annotator(examples=tmp_path / "a.csv").warm_up()
    with pytest.raises(UsageError, match="examples does not apply to first-sense"):
        taught(tmp_path, [GOOD], method="first-sense")


def test_every_format_and_way_of_saving_gives_one_digest(tmp_path):
    plain = [("We sat, as ever, on the [[bank]].", RIVER_BANK), ("-[[café]]", "my:Cafe"), ("[[Spark]]", "none")]
    records = [{"text": text, "sense": sense} for text, sense in plain]
    excel = (
        " Sense ;Text;note\r\n None;[[Spark]] ;\r\n;;\r\nMy:Cafe;'-[[café]];x\r\n" + f"{RIVER_BANK};{plain[0][0]};\r\n"
    )
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    files = [
        tmp_path / "a.parquet",
        write(tmp_path / "a.json", json.dumps(records)),
        write(tmp_path / "a.jsonl.gz", gzip.compress("\n".join(map(json.dumps, records)).encode())),
        write(tmp_path / "a.csv", excel.encode("utf-8-sig")),
        write(tmp_path / "a.tsv", excel.replace(";", "\t").encode("utf-16")),
    ]
    assert {Examples.read(file).digest for file in files} == {Examples.read(write_examples(tmp_path, plain)).digest}
    assert Examples.read(write_examples(tmp_path, plain[1:])).digest != Examples.read(files[0]).digest


def test_a_rule_overrides_examples_with_a_warning_and_a_rule_in_capitals_overrides_it(tmp_path, caplog):
    annotator = taught(tmp_path, [GOOD, ("[[bank]]", "my:any"), ("[[Bank]]", "my:central")], method="fast")
    found = senses(annotator, "We sat on the bank. The Bank met.")
    assert (found["bank"], found["Bank"]) == ("my:any", "my:central")
    assert "row 2: the rule in row 3 overrides" in caplog.text


def test_a_concordance_is_an_examples_file_and_its_corrections_hold(tmp_path):
    texts = [
        *SENTENCES,
        "Banks",
        '=The bank\'s [[own]] rates, "quoted";\nrose. - A bank, 😀 a BANK &amp; a <b>bank</b>.',
        "She turned it off. They're sad, walkin to a goood non-profit.",
    ]
    out = make_job(tmp_path, texts, method="fast")
    lemmas = ("bank", "interest_rate", "turn_off", "be", "walk", "good", "nonprofit", "cafe")
    lines = [line for lemma in lemmas for line in table(tmp_path, "concordance", out, lemma)]
    assert {line["lemma"] for line in lines} == set(lemmas)
    wrong = next(line for line in lines if "river" in line["text"])
    corrected = [(line["text"], "my:shore" if line is wrong else line["sense"]) for line in lines]
    annotate(tmp_path / "in", tmp_path / "again", method="fast", examples=write_examples(tmp_path, corrected))
    found = {(row["doc_id"], str(row["start_char"])): row["sense_key"] for row in rows(tmp_path / "again")}
    assert [found[line["doc_id"], line["start_char"]] for line in lines] == [sense for _, sense in corrected]

    table(tmp_path, "concordance", tmp_path / "again", "bank")  # As it was written, with its other columns.
    assert senses(Annotator("fast", examples=tmp_path / "table.csv"), SENTENCES[1])["bank"] == "my:shore"


def test_examples_change_no_learned_frequency_and_a_job_agrees_with_an_annotator(tmp_path):
    texts = [*SENTENCES, "Rose keeps the Cloud in a pull request.", "kubectl", "Clouds pass, so turn the light off."]
    corpus = write(tmp_path / "a.jsonl", json_lines(texts))
    file = write_examples(tmp_path, [*CLOUD, GOOD, ("[[kubectl]]", "my:k"), ("[[Rose]]", "none"), ("[[turn]]", "my:t")])
    plain = annotate(corpus, tmp_path / "plain", method="fast")["frequencies"]
    assert annotate(corpus, tmp_path / "out", method="fast", examples=file)["frequencies"] == plain
    alone = Annotator("fast", examples=file, frequencies=tmp_path / "plain").annotate(texts)
    assert [(row["sense_key"], row["confidence"]) for row in rows(tmp_path / "out")] == [
        (row["sense_key"], row["confidence"]) for row in alone.to_pylist()
    ]


def test_a_job_keeps_to_its_examples_and_every_command_reads_its_own_senses(tmp_path, capsys):
    file = write_examples(tmp_path, [*CLOUD, ("[[pull request]]", "my:pr")])
    out = make_job(tmp_path, ["I merged two pull requests.", "Clouds bring rain."], method="fast", examples=file)
    again = {"method": "fast", "keep_columns": ["year"]}
    assert annotate(tmp_path / "in", out, examples=file.rename(tmp_path / "moved.csv"), **again)["documents"] == 2
    for other in (write_examples(tmp_path, CLOUD), None):
        with pytest.raises(ShotgunError, match="was begun with examples"):
            annotate(tmp_path / "in", out, examples=other, **again)

    for command in ("senses", "concordance"):
        [line] = table(tmp_path, command, out, "pull requests")
        assert (line["lemma"], line["meaning"]) == ("pull_request", "your own sense: pr")
    for command, name in [
        ("report", "a.html"),
        *(("export", f"a.{end}") for end in ("conllu", "vert", "jsonl", "csv")),
    ]:
        assert run(command, out, "-o", tmp_path / name) == 0 and "my:pr" in (tmp_path / name).read_text("utf-8")
    capsys.readouterr()
    for more in ([], ["--json"], ["--word", "pull request"]):
        assert run("explain", "A pull request.", "--examples", tmp_path / "moved.csv", "--method", "fast", *more) == 0
        assert "my:pr" in capsys.readouterr().out


@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_evaluate_learns_from_examples(tmp_path, capsys, raw):
    words = '<wf lemma="the" pos="DET">The</wf><instance id="d.s.t" lemma="bank" pos="NOUN">bank</instance>'
    data = write(tmp_path / "a.xml", f'<corpus><text id="d"><sentence id="d.s">{words}</sentence></text></corpus>')
    gold = write(tmp_path / "a.key", "d.s.t bank%1:04:00::\n")
    for sense, answers in (("bank%1:04:00::", "d.s.t bank%1:04:00::\n"), ("my:x", "d.s.t my:x\n"), ("none", "")):
        options = ["--examples", write_examples(tmp_path, [("[[bank]]", sense)]), "--predictions", tmp_path / "out.key"]
        assert run("evaluate", data, gold, "--method", "fast", *options, *raw) == 0
        assert (tmp_path / "out.key").read_text() == answers
        assert (capsys.readouterr().out.splitlines()[1].split()[-1] == "100.00") == ("%" in sense)
