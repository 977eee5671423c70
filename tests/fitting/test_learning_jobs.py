"""`--frequencies`, through the commands and the Python interface."""

import json
import pickle
import shutil
from itertools import count, product

import pytest
from corpus.helpers import annotate, json_lines, make_texts, rows, write

from shotgun_dist import Annotator, ShotgunError, UsageError
from shotgun_dist.annotator import Pipeline
from shotgun_dist.cli import main
from shotgun_dist.corpus import excerpts
from shotgun_dist.methods.context import Context

DEVICE = "mouse%1:06:00::"
UNCLEAR = "I like this mouse."
COMPUTING = [
    f"{action} the {kind} mouse {purpose}."
    for action, kind, purpose in product(
        ("Click", "Plug in", "Drag", "Install"),
        ("wireless", "optical", "USB", "computer's"),
        ("to move the cursor", "beside the keyboard", "to select an icon on the screen"),
    )
]
TEXTS = [*COMPUTING, UNCLEAR, *make_texts(10), "", "1 2 3"]


def learn(corpus, out, **options):
    return annotate(corpus, out, **{"method": "fast", "top_k": 4, **options})


def senses(out):
    return [{**row, "source": None, "position": None} for row in sorted(rows(out), key=lambda row: row["doc_id"])]


def chance_of_device(found):
    (row,) = (row for row in found if row["lemma"] == "mouse" and row["start_char"] == UNCLEAR.index("mouse"))
    return sum(each["probability"] for each in row["alternatives"] if each["sense_key"] == DEVICE)


def stored(out):
    (file,) = out.glob("_shotgun/frequencies-*.json")
    return file


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write(tmp_path_factory.mktemp("corpus") / "a.jsonl", json_lines(TEXTS))


@pytest.fixture(scope="module")
def job(corpus):
    learn(corpus, corpus.with_name("job"))
    return corpus.with_name("job")


def test_a_corpus_about_computers_makes_an_unclear_mouse_likelier_to_be_a_device(corpus, job, tmp_path):
    summary = learn(corpus, tmp_path / "out", frequencies="builtin")
    learned, builtin = chance_of_device(rows(job)), chance_of_device(rows(tmp_path / "out"))
    assert learned > builtin + 0.03
    assert builtin == chance_of_device(Annotator("fast", top_k=4).annotate(UNCLEAR).to_pylist())
    assert "frequencies" not in summary and summary["annotator"]["settings"]["frequencies"] == "builtin"
    spans = [[(row["doc_id"], row["start_char"]) for row in rows(out)] for out in (job, tmp_path / "out")]
    assert spans[0] == spans[1]


def test_an_annotator_repeats_a_jobs_rows(job):
    annotator = pickle.loads(pickle.dumps(Annotator("fast", top_k=4, frequencies=job)))
    found = [list(row.values())[3:] for row in annotator.annotate(TEXTS).to_pylist()]
    assert found == [list(row.values())[3:] for row in rows(job)]


def test_rows_do_not_depend_on_shards_or_on_the_files_names_and_order(job, tmp_path):
    lines = json_lines(TEXTS).splitlines(keepends=True)
    write(tmp_path / "in" / "z.jsonl", b"".join(lines[:20]))
    write(tmp_path / "in" / "deep" / "b.jsonl", b"".join(lines[20:]))
    learn(tmp_path / "in", tmp_path / "out", shard_words=40)
    assert senses(tmp_path / "out") == senses(job)


def test_each_document_is_encoded_once_if_the_sample_has_it(tmp_path, monkeypatch):
    corpus = write(tmp_path / "a.jsonl", json_lines([*TEXTS, " ".join(COMPUTING)]))
    monkeypatch.setattr(Context, "section_chars", 1000)
    encode, encoded = Context.encode, []
    monkeypatch.setattr(Pipeline, "warm_up", lambda _: None)
    monkeypatch.setattr(Context, "encode", lambda *given: encoded.append(given[3] - given[2]) or encode(*given))
    learn(corpus, tmp_path / "builtin", frequencies="builtin")
    once = sum(encoded)
    learn(corpus, tmp_path / "learned")
    assert 0.9 * once < sum(encoded) - once <= once


def test_long_documents_get_the_rows_that_a_later_job_gives_them(tmp_path, monkeypatch):
    monkeypatch.setattr(Context, "section_chars", 1000)
    german = "Der Hund und die Katze sind nicht mit dem Kind in das Haus gegangen, aber die Bank ist alt. " * 12
    corpus = write(tmp_path / "a.jsonl", json_lines([" ".join([*TEXTS, german, german, *TEXTS]), UNCLEAR]))
    learn(corpus, tmp_path / "out")
    learn(corpus, tmp_path / "again", frequencies=tmp_path / "out")
    assert rows(tmp_path / "out") == rows(tmp_path / "again") != []


def test_sampled_and_other_documents_keep_their_order(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(excerpts, "SAMPLE_CHARS", 1500)
    summary = learn(corpus, tmp_path / "out")
    assert 200 < summary["frequencies"]["sampled_words"] < summary["words"] / 2
    learn(corpus, tmp_path / "again", frequencies=tmp_path / "out")
    for table in ("", "_documents"):
        assert rows(tmp_path / "out" / table) == rows(tmp_path / "again" / table)


@pytest.mark.parametrize("had_stored", [True, False])
def test_a_resumed_job_with_more_files_keeps_to_the_frequencies_of_its_first(corpus, job, tmp_path, had_stored):
    out = shutil.copytree(job, tmp_path / "out")
    next(out.glob("part-*-0*.parquet")).unlink()
    if not had_stored:
        stored(out).unlink()
    more = write(tmp_path / "more.jsonl", json_lines([UNCLEAR, "The cat ate the mouse."] * 2, prefix="more"))
    learn([corpus, more], out)
    assert stored(out).read_bytes() == stored(job).read_bytes()
    assert [row for row in rows(out) if row["doc_id"].startswith("d")] == rows(job)
    assert chance_of_device(row for row in rows(out) if row["doc_id"] == "more0") == chance_of_device(rows(job))


def test_borrowed_frequencies_are_stored_and_part_of_the_settings(job, tmp_path):
    corpus, lender = write(tmp_path / "a.txt", UNCLEAR), shutil.copytree(job, tmp_path / "lender")
    summary = learn(corpus, tmp_path / "out", frequencies=lender)
    assert summary["frequencies"] == json.loads((job / "_summary.json").read_text())["frequencies"]
    shutil.rmtree(lender)
    learn(corpus, tmp_path / "third", frequencies=tmp_path / "out")
    assert chance_of_device(rows(tmp_path / "third")) == chance_of_device(rows(job))
    for other in (None, "builtin"):
        with pytest.raises(ShotgunError, match="begun with frequencies"):
            learn(corpus, tmp_path / "out", frequencies=other)


def test_overwriting_learns_afresh(job, tmp_path):
    out = shutil.copytree(job, tmp_path / "out")
    before = Annotator("fast", frequencies=out).annotate(UNCLEAR)
    assert learn(write(tmp_path / "a.txt", UNCLEAR), out, overwrite=True)["frequencies"]["sampled_words"] == 4
    assert json.loads(stored(out).read_text())["words"] == 4
    assert Annotator("fast", frequencies=out).annotate(UNCLEAR) != before


@pytest.mark.parametrize("text", ["", "1 2 3", "The bank raised its interest rates last spring."])
def test_a_tiny_corpus_keeps_the_built_in_frequencies(tmp_path, text):
    summary = learn(write(tmp_path / "a.jsonl", json_lines([text])), tmp_path / "out")
    shifts = json.loads(stored(tmp_path / "out").read_text())["shifts"].values()
    assert summary["frequencies"]["moved"] == [] and max(map(abs, shifts), default=0) < 0.15


def test_a_document_that_fails_costs_only_itself(job, tmp_path, monkeypatch):
    read = Pipeline.read

    def fail(self, texts, *others, **options):
        if "Poison." in texts:
            raise ValueError("a bug")
        return read(self, texts, *others, **options)

    monkeypatch.setattr(Pipeline, "read", fail)
    assert learn(write(tmp_path / "a.jsonl", json_lines([*TEXTS, "Poison."])), tmp_path / "out")["rejected"] == 1
    assert senses(tmp_path / "out") == senses(job)


def test_a_job_without_frequencies_lends_the_built_in_ones(corpus, tmp_path, caplog):
    annotate(corpus, tmp_path / "out", frequencies="builtin")
    assert Annotator("fast", frequencies=tmp_path / "out").annotate(UNCLEAR) == Annotator("fast").annotate(UNCLEAR)
    assert "has no frequencies of its own" in caplog.text


def test_what_cannot_give_frequencies_is_refused_before_any_work(corpus, job, tmp_path):
    for wrong in ("lern", corpus, tmp_path):
        with pytest.raises(UsageError, match="is no job's folder"):
            learn(corpus, tmp_path / "out", frequencies=wrong)
    with pytest.raises(UsageError, match="does not apply to first-sense"):
        annotate(corpus, tmp_path / "out", frequencies="learn")
    with pytest.raises(UsageError, match="only from a whole corpus"):
        Annotator(frequencies="learn")
    file = stored(lender := shutil.copytree(job, tmp_path / "lender"))
    content = json.loads(file.read_text())
    for change, message in (({"shifts": {"nonsense": 1}}, "is damaged"), ({"format_version": 9}, "format version 9")):
        file.write_text(json.dumps(content | change))
        with pytest.raises(ShotgunError, match=message):
            learn(corpus, tmp_path / "out", frequencies=lender)
    file.unlink()
    with pytest.raises(ShotgunError, match="has not stored its frequencies"):
        learn(corpus, tmp_path / "out", frequencies=lender)
    assert not (tmp_path / "out").exists()


def test_explain_repeats_a_jobs_answer(job, capsys):
    assert main(["explain", UNCLEAR, "--method", "fast", "--frequencies", str(job), "--json"]) == 0
    (expected,) = (row for row in rows(job) if row["doc_id"] == f"d{len(COMPUTING)}" and row["lemma"] == "mouse")
    assert json.loads(capsys.readouterr().out)[-1]["confidence"] == pytest.approx(expected["confidence"], abs=1e-3)


@pytest.mark.parametrize("mode", [[], ["--raw"]])
def test_evaluate_learns_from_the_test_sets_text_only_if_asked(tmp_path, capsys, mode):
    def word(text):
        if text == "mouse":
            return f'<instance id="{next(numbers)}" lemma="mouse" pos="NOUN">mouse</instance>'
        return f"<wf>{text}</wf>"

    def calibration_error(*options):
        files = [str(tmp_path / name) for name in ("set.xml", "set.key")]
        assert main(["evaluate", *files, "--method", "fast", "--json", *mode, *options]) == 0
        return json.loads(capsys.readouterr().out)["calibration_error"]

    numbers, texts = count(), [text.replace(".", " .").split() for text in (*COMPUTING, UNCLEAR)]
    body = "".join(f"<text><sentence>{''.join(map(word, text))}</sentence></text>" for text in texts)
    write(tmp_path / "set.xml", f"<corpus>{body}</corpus>")
    write(tmp_path / "set.key", "".join(f"{number} {DEVICE}\n" for number in range(len(texts))))
    assert (
        calibration_error("--frequencies", "learn")
        != calibration_error()
        == calibration_error("--frequencies", "builtin")
    )


def test_frequencies_are_stored_in_a_bucket_and_borrowed_from_it(corpus, job, bucket, tmp_path):
    learn(corpus, f"{bucket.url}/out", output_storage_options=bucket.options)
    learn(corpus, tmp_path / "out", frequencies=f"{bucket.url}/out", output_storage_options=bucket.options)
    assert rows(tmp_path / "out") == rows(job)
