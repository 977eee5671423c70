import gzip
import json
import os
import random
from itertools import pairwise
from xml.etree import ElementTree

import conllu
import numpy as np
import pytest
from corpus.helpers import annotate, rows, write
from explore.helpers import make_job, read_csv, rewrite, run, table, teach

from shotgun_dist.explore.export import batches, strings
from shotgun_dist.explore.export.tokens import _cut_at

ODD = [
    'He said: "<b>dogs</b> & cats\tbark 😀 at\nthe moon_light." # It\'s over\u2028now.',
    "",
    "She turned it off.\n\nThe interest\nrates fell.",
]
TREEBANK = """\
# newdoc id = first
# sent_id = 1
# text = The dog's interest rates fell.
1	The	the	DET	DT	_	4	det	_	_
2-3	dog's	_	_	_	_	_	_	_	_
2	dog	dog	NOUN	NN	Number=Sing	5	nmod	_	Note=a|Sense=old%1:00:00::
3	's	's	PART	POS	_	2	case	_	Sense=stale|SenseConfidence=1
4	interest	interest	NOUN	NN	_	5	compound	_	_
5	rates	rate	NOUN	NNS	_	6	nsubj	_	_
5.1	did	do	AUX	_	_	_	_	6:aux	_
6	fell	fall	VERB	VBD	_	0	root	_	SpaceAfter=No
7	.	.	PUNCT	.	_	6	punct	_	_

# newdoc id = second
1	A	a	DET	_	_	2	det	_	_
2	zebra/giraffe	x	NOUN	_	_	0	root	_	_

"""


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "_WORDS", 100)
    monkeypatch.setattr(strings, "_ITEMS_AT_ONCE", 17)


def exported(out, file, *options):
    assert run("export", out, "-o", file, *options) == 0
    return file.read_text("utf-8")


def letters(texts):
    return "".join("".join(texts).split())


def test_conllu_has_every_token_and_every_sense(job, tmp_path):
    sentences = conllu.parse(exported(job, tmp_path / "a.conllu"))
    tokens = [token for sentence in sentences for token in sentence]
    texts = [json.loads(line)["text"] for line in (job.parent / "in" / "corpus.jsonl").read_text().splitlines()]
    assert letters(token["form"] for token in tokens) == letters(texts)
    marked = [(at, token) for at, token in enumerate(tokens) if "Sense" in (token["misc"] or {})]
    for (at, token), row in zip(marked, rows(job), strict=True):
        spelled = letters(each["form"] for each in tokens[at : at + int(token["misc"].get("SenseTokens", 1))])
        assert (spelled, token["lemma"], token["upos"]) == (letters(row["text"]), row["lemma"], row["pos"])
        assert token["misc"]["Sense"] == row["sense_key"]
        assert float(token["misc"]["SenseConfidence"]) == pytest.approx(row["confidence"], abs=0.001)
    assert len({sentence.metadata["sent_id"] for sentence in sentences}) == len(sentences) > 180
    assert sentences[3].metadata.items() >= {"newdoc id": "d1", "meta::year": "1999", "sent_id": "2-1"}.items()


def test_conllu_stays_valid_whatever_the_text(tmp_path):
    out = make_job(tmp_path, ODD)
    teach(out, "cats", "cat", "my:a|b c")
    text = exported(out, tmp_path / "a.conllu")
    assert {len(line.split("\t")) for line in text.splitlines() if line and line[0] != "#"} == {10}
    assert "\tSense=my:a\\pb\\sc\n" in text and text.endswith("\n\n") and "\n\n\n" not in text
    for sentence in conllu.parse(text):
        assert [token["id"] for token in sentence] == list(range(1, len(sentence) + 1))
        spaced = (token["form"] + " " * ("SpaceAfter" not in (token["misc"] or {})) for token in sentence)
        assert "".join(spaced).strip() == sentence.metadata["text"]


def test_conllu_input_comes_back_with_nine_columns_untouched(tmp_path):
    annotate(write(tmp_path / "in.conllu", TREEBANK), tmp_path / "out")
    lines = [line.split("\t") for line in exported(tmp_path / "out", tmp_path / "a.conllu").split("\n")]
    assert [line[:9] for line in lines] == [line.split("\t")[:9] for line in TREEBANK.split("\n")]
    assert {line[1]: line[9] for line in lines if line[9:] not in ([], ["_"])} == {
        "dog": "Note=a|Sense=dog%1:05:00::",
        "interest": "Sense=interest_rate%1:21:00::|SenseTokens=2",
        "fell": "SpaceAfter=No|Sense=fall%2:38:03::",
        "zebra/giraffe": "Sense=zebra%1:05:00::,giraffe%1:05:00::",
    }


def test_conllu_and_plain_input_in_one_job(tmp_path):
    files = [write(tmp_path / "a.conllu", TREEBANK), write(tmp_path / "b.csv", "text\nThe dog barks.")]
    annotate(files, tmp_path / "out")
    sentences = conllu.parse(exported(tmp_path / "out", tmp_path / "all.conllu"))
    assert [(sentence[-1]["form"], sentence[-1]["head"]) for sentence in sentences] == [
        (".", 6),
        ("zebra/giraffe", 0),
        (".", None),
    ]
    assert sentences[2][1]["misc"] == {"Sense": "dog%1:05:00::"}


def test_vertical_text_is_well_formed(tmp_path):
    out = make_job(tmp_path, ODD, keep_columns=["year", "id", "text"])
    teach(out, "cats", "cat", "my:<pet>")
    text = exported(out, tmp_path / "a.vert")
    corpus = ElementTree.fromstring(f"<corpus>{text}</corpus>")
    assert corpus[0].attrib == {"id": "d0", "year": "1998", "input_id": "d0", "text": " ".join(ODD[0].split())}
    tokens = [line.split("\t") for line in "".join(corpus.itertext()).split("\n") if line]
    assert letters(token[0] for token in tokens) == letters(ODD) and {len(token) for token in tokens} == {7}
    assert [token[3] for token in tokens if token[3] != "_"] == [row["sense_key"] for row in rows(out)]
    assert ["cats", "cat", "NOUN", "my:<pet>", "_", "_", "_"] in tokens
    assert [line.split("\t")[0] for line in corpus[2].find("s/mwe").text.split("\n") if line] == ["interest", "rates"]


def test_json_lines_have_each_document_with_its_rows(tmp_path, capfdbinary):
    out = make_job(tmp_path, ODD, method="fast", top_k=2, keep_columns=["year", "text"])
    teach(out, "cats", "cat", "my:pet")
    assert run("export", out, "-o", "-", "--format", "jsonl") == run("export", out, "-o", tmp_path / "a.jsonl.gz") == 0
    printed = capfdbinary.readouterr().out
    assert gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()) == printed
    documents = [json.loads(line, parse_float=np.float32) for line in printed.decode().splitlines()]
    assert [(each["text"], each["input_text"], each["year"]) for each in documents] == list(
        zip(ODD, ODD, ("1998", "1999", "2000"), strict=True)
    )
    origin = ("doc_id", "source", "position")
    assert [{name: doc[name] for name in origin} | row for doc in documents for row in doc["annotations"]] == rows(out)


def test_csv_has_the_rows_with_the_kept_columns_and_needs_no_input(tmp_path):
    corpus = write(tmp_path / "a.jsonl", '{"id": "=1+1", "text": "Dogs bark.", "pos": -1, "note": "@a,\\n\\"b"}')
    annotate(corpus, tmp_path / "out", method="fast", top_k=1, keep_columns=["pos", "note"])
    corpus.unlink()
    found = table(tmp_path, "export", tmp_path / "out")
    for cells, row in zip(found, rows(tmp_path / "out"), strict=True):
        assert list(cells) == [*row, "input_pos", "note"]
        assert (cells["doc_id"], cells["input_pos"], cells["note"]) == ("'=1+1", "-1", "'@a,\n\"b")
        assert (cells["sense_key"], np.float32(cells["confidence"])) == (row["sense_key"], row["confidence"])
        assert len(json.loads(cells["alternatives"])) == 1


def test_an_annotation_within_a_token_gets_a_token_of_its_own(tmp_path):
    out = make_job(tmp_path, ["The bulldog barks."])
    rewrite(out, lambda row: {"start_char": 8, "text": "dog"} if row["text"] == "bulldog" else None)
    [sentence] = conllu.parse(exported(out, tmp_path / "a.conllu"))
    assert [(token["form"], token["upos"]) for token in sentence[1:3]] == [("bull", "_"), ("dog", "NOUN")]


def test_any_tokens_can_be_cut_to_any_annotations():
    rng = random.Random(0)

    def spans():
        edges = sorted(rng.sample(range(30), 12))
        return np.array([span for span in pairwise(edges) if rng.random() < 0.6], int).reshape(-1, 2).T

    for _ in range(300):
        tokens, annotations = spans(), spans()
        start, end = _cut_at(*tokens, *annotations)
        assert (start < end).all() and (end[:-1] <= start[1:]).all()
        assert all(((start >= a) & (end <= b)).any() for a, b in annotations.T)
        assert not any(((start < edge) & (edge < end)).any() for edge in annotations.ravel())


@pytest.mark.parametrize("texts", [[], [""]])
def test_a_job_without_annotations(tmp_path, texts):
    out = make_job(tmp_path, texts)
    assert exported(out, tmp_path / "a.conllu") == ""
    assert exported(out, tmp_path / "a.vert").count("</doc>") == len(texts)
    assert exported(out, tmp_path / "a.jsonl").count('"annotations":[]') == len(texts)
    assert exported(out, tmp_path / "a.csv").startswith('"doc_id"') and read_csv(tmp_path / "a.csv") == []
    assert table(tmp_path, "senses", out) == table(tmp_path, "concordance", out, "dog") == []


def test_a_failed_export_harms_nothing(tmp_path, capsys):
    out, corpus = make_job(tmp_path, ["Dogs bark.", "The cats are old."]), tmp_path / "in" / "corpus.jsonl"
    earlier = write(tmp_path / "exports" / "a.conllu", "earlier")
    copy = write(tmp_path / "copy.jsonl", corpus.read_bytes())
    write(corpus, corpus.read_text().replace("cats", "rats"))
    for arguments, message in (
        ([earlier], "corpus.jsonl has changed"),
        ([corpus], "is an input file"),
        ([copy, "--input", copy], "is an input file"),
        ([tmp_path / "a.xml"], "End it in .conllu"),
        ([earlier, "--input", tmp_path / "nowhere"], "found nothing at"),
    ):
        assert run("export", out, "-o", *arguments) != 0
        assert message in capsys.readouterr().err
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "earlier"
    assert "\tcats\t" in exported(out, earlier, "--input", copy)


@pytest.mark.parametrize(("command", "name"), [("export", "a.csv"), ("senses", "a.csv"), ("report", "a.html")])
def test_what_replaces_a_private_file_stays_private(tmp_path, command, name):
    out, target = make_job(tmp_path, ["Dogs bark."]), write(tmp_path / name, "earlier")
    target.chmod(0o600)
    assert run(command, out, "-o", target) == 0
    assert target.stat().st_mode & 0o777 == 0o600 and "dog" in target.read_text("utf-8")


def test_a_link_is_written_through_and_what_is_no_plain_file_is_left_alone(tmp_path, capsys):
    out, real = make_job(tmp_path, ["Dogs bark."]), write(tmp_path / "real.csv", "earlier")
    (tmp_path / "link.csv").symlink_to(real)
    assert exported(out, tmp_path / "link.csv") == real.read_text() != "earlier"
    os.mkfifo(pipe := tmp_path / "pipe")
    for target, message in ((pipe, "a pipe"), (tmp_path, "a folder"), (out / "_summary.json", "the job's summary")):
        assert run("export", out, "-o", target, "--format", "jsonl") == 2
        assert message in capsys.readouterr().err
    assert pipe.is_fifo() and (tmp_path / "link.csv").is_symlink()
