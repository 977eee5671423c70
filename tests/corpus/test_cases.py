"""The small files beside the evaluation data that each stand for a kind of file, through a whole job."""

import pytest
from corpus.helpers import annotate, rows
from corpus.reading import read_path, texts_of

from shotgun_dist import ShotgunError

A, B = "The baker sold a loaf.", "A horse crossed the field."
C, D = "The child found a coin.", "Our roof leaks in winter."
PAIRS = [f"{A}\n\n{B}", f"{C}\n\n{D}"]
READ = {
    "titled.csv": ({}, [A, B]),
    "dialogue.tsv": ({"quoting": "none"}, [f'"{A}', B, f'{C}"']),
    "quoted.tsv": ({}, [f'{A}\nIt was "fresh".', B]),
    "no-header.tsv": ({"no_header": True, "text_field": "2"}, [A, B, C]),
    "backslash.csv": ({"quoting": "backslash"}, ['He called it "sturdy", but the chair broke.', B]),
    "line-break-in-header.csv": ({}, [A, B]),
    "excel-unicode.txt": ({"format": "tsv"}, [A, B]),
    "object.jsonl": ({"text_field": "post.text"}, [A, B]),
    "chat.jsonl": ({"text_field": "messages.content"}, PAIRS),
    "paragraphs.jsonl": ({}, PAIRS),
    "strings.json": ({}, [A, B]),
    "wrapped.json": ({"records": "data"}, [A, B]),
    "table.csv.zip": ({}, [A, B]),
    "notes.tar.gz": ({}, [A, B]),
    "pages.warc.wet.gz": ({}, [A, B]),
    "tiny.conllu": ({}, [A]),
}


@pytest.fixture
def cases(wsd_data):
    return wsd_data.parent / "cases" / "files"


@pytest.mark.parametrize("name", READ)
def test_gives_the_right_documents(cases, tmp_path, name):
    options, texts = READ[name]
    found = read_path(cases / name, **options)
    assert [text.strip() for text in texts_of(found)] == texts
    summary = annotate(cases / name, tmp_path, **options)
    assert (summary["documents"], summary["rejected"]) == (len(texts), 0)
    text_of = {document.doc_id: document.text for document in found}
    words = rows(tmp_path)
    assert {row["doc_id"] for row in words} == set(text_of)
    assert all(text_of[row["doc_id"]][row["start_char"] : row["end_char"]] == row["text"] for row in words)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cell-says-text.csv", "'id', 'type', 'body'.*text.field"),
        ("dialogue.tsv", "quoting"),
        ("no-header.tsv", "no.header"),
        ("object.jsonl", "post.text"),
        ("wrapped.json", "records.*data"),
    ],
)
def test_is_refused_without_its_option(cases, tmp_path, name, message):
    with pytest.raises(ShotgunError, match=message):
        annotate(cases / name, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_row_with_backslashes_names_the_option(cases):
    assert "--quoting backslash" in read_path(cases / "backslash.csv")[0].cause
