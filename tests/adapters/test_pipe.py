import gzip
import io
import json
import random
import signal
import subprocess
import sys
import threading
from itertools import pairwise

import pytest

from shotgun_dist import Annotator
from shotgun_dist.adapters.pipe import _WAITING_CHARS, _Waiting
from shotgun_dist.annotator import stored_frequencies
from shotgun_dist.cli import main
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.readers import read_pipe
from shotgun_dist.corpus.records import Document
from shotgun_dist.corpus.streams import from_chunks

QUICK = ["--method", "first-sense"]
TEXTS = ["The bank lends money.", "", 'A "café" dog\u2028barks. 🙂', "  ", "Правительство объявило о новой реформе."]


@pytest.fixture
def pipe(monkeypatch, capsysbinary, tmp_path):
    """Runs the command on some bytes. Gives its status, its objects and its messages."""

    def run(data, *options, places=("-", "-o", "-")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = main(["annotate", *places, *options])
        out, err = capsysbinary.readouterr()
        assert not (tmp_path / "-").exists()
        return status, [json.loads(line) for line in out.decode().splitlines()], err.decode()

    monkeypatch.chdir(tmp_path)
    return run


def test_each_line_gets_the_annotators_rows(pipe):
    status, answers, _ = pipe("\n".join(TEXTS).encode(), "--method", "fast", "--top-k", "2")
    assert status == 0 and [answer["text"] for answer in answers] == TEXTS
    assert [answer["status"] for answer in answers[::2]] == ["annotated", "annotated", "not_english"]
    for answer in answers:
        rows = Annotator("fast", top_k=2).annotate(answer["text"]).drop_columns(["doc_id", "source", "position"])
        assert rows.from_pylist(answer["annotations"], rows.schema).equals(rows)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_input_as_people_save_it(pipe, saved):
    _, answers, _ = pipe(saved("\r\n".join(TEXTS) + "\r\n"), *QUICK)
    assert [answer["text"] for answer in answers] == TEXTS


def test_blank_lines_count_once_wherever_the_input_is_cut():
    pick = random.Random(0)
    for _ in range(300):
        data = bytes(pick.choices(b"a \r\n", k=pick.randrange(12)))
        cuts = [0, *sorted(pick.choices(range(12), k=4)), 12]
        stream = from_chunks(data[start:stop] for start, stop in pairwise(cuts))
        assert [each.text.encode() for each in read_pipe(stream, "-", InputOptions())] == data.splitlines()


def test_the_lines_are_those_of_export(pipe, tmp_path):
    kept = dict.fromkeys(["text", "words", "cause", "Status"], 1)
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"body": text, **kept}) + "\n" for text in TEXTS))
    options = [*QUICK, "--text-field", "body", "--keep-columns", ",".join(kept)]
    _, answers, _ = pipe(b"", *options, places=("in.jsonl", "-o", "-"))
    assert main(["annotate", "in.jsonl", "-o", "job", "--workers", "1", *options]) == 0
    assert main(["export", "job", "-o", "out.jsonl"]) == 0
    assert len(answers) == 5 and answers == list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))


def test_a_bad_record_is_answered_in_its_place(pipe):
    data = b'{"id": 7, "text": "Dogs bark."}\n{broken\n\xff\n{"text": "Cats purr."}\n'
    status, answers, messages = pipe(data, *QUICK, "--format", "jsonl")
    assert [answer["doc_id"] for answer in answers] == ["7", None, None, "-:42"]
    assert [len(answer["annotations"]) for answer in answers] == [2, 0, 0, 2]
    assert answers[1]["status"] == "rejected" and "not valid JSON" in answers[1]["cause"]
    assert status == 3 and "not UTF-8" in messages
    assert pipe(data, *QUICK, "--format", "jsonl", "--max-errors", "2")[0] == 0
    assert pipe(b"{broken", *QUICK, "--format", "jsonl")[1][0]["status"] == "rejected"
    assert pipe(gzip.compress(b"Dogs bark.\n" * 9)[:-9], *QUICK, "--max-errors", "9")[0] == 3


def test_an_own_sense_has_null_ids(pipe, tmp_path):
    (tmp_path / "rules.csv").write_text("text,sense\n[[model]],my:ml\n")
    _, [answer], _ = pipe(b"the models", "--method", "fast", "--examples", "rules.csv", "--top-k", "2")
    [row] = answer["annotations"]
    assert (row["sense_key"], row["lemma"], row["synset"], row["ili"]) == ("my:ml", "model", None, None)


def test_an_earlier_job_is_read_with_the_storage_options(pipe, monkeypatch):
    asked = []
    monkeypatch.setattr(stored_frequencies, "frequencies_of_job", lambda job, options, _: asked.append((job, options)))
    assert pipe(b"", "--method", "fast", "--frequencies", "memory://job", "--storage-option", "anon=true")[0] == 0
    assert asked == [("memory://job", {"anon": True})]


def test_no_input_and_a_limit(pipe):
    assert pipe(b"", *QUICK)[:2] == (0, [])
    assert len(pipe(b"Dogs bark.\n" * 9, *QUICK, "--limit", "2")[1]) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("- -o out", "Save standard input to a file"),
        ("- a.txt -o -", "Choose one"),
        ("- -o - --workers 2", "--workers does not apply"),
        ("- -o - --frequencies learn", "learn"),
        ("- -o - --dry-run", "--dry-run does not apply"),
        ("- -o - --text-field body", "Give --format"),
        ("- -o - --no-header", "--no-header does not apply to plain lines"),
        ("- -o - --records data", "--records does not apply to plain lines"),
    ],
)
def test_wrong_usage_is_named(pipe, arguments, message):
    status, answers, messages = pipe(b"Dogs bark.\n", places=arguments.split())
    assert (status, answers) == (2, []) and message in messages


def test_a_missing_file_is_an_error(pipe):
    status, _, messages = pipe(b"", *QUICK, places=("missing.txt", "-o", "-"))
    assert status == 1 and "missing.txt" in messages


def test_waiting_records_are_batched_up_to_a_bound():
    read = threading.Event()

    def records():
        yield from [Document("-", 0, None, "short", ())] * 100
        read.set()
        yield from [Document("-", 0, None, "x" * (_WAITING_CHARS // 2), ())] * 10

    waiting = _Waiting(records())
    read.wait()
    sizes = list(map(len, waiting))
    assert sum(sizes) == 110 and 100 <= sizes[0] <= 102 and max(sizes[1:]) <= 2


@pytest.mark.parametrize(("ending", "status"), [("interrupt", 130), ("reader leaves", 0)])
def test_a_line_is_answered_while_the_input_stays_open(ending, status):
    command = [sys.executable, "-m", "shotgun_dist", "annotate", "-", "-o", "-", *QUICK]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for text in ("a", "", "Dogs bark."):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == text
        if ending == "interrupt":
            process.send_signal(signal.SIGTERM)
        else:
            process.stdout.close()
            process.stdin.write(b"More.\n")
            process.stdin.flush()
        assert process.wait() == status and b"Traceback" not in process.stderr.read()
