"""Long documents, with sections made short."""

import json
import random
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from corpus.helpers import SENTENCES, annotate, json_lines, make_texts, rows, write

from shotgun_dist import Annotator
from shotgun_dist.annotator import Pipeline
from shotgun_dist.corpus import parts
from shotgun_dist.methods import Method
from shotgun_dist.text import Segmentation
from shotgun_dist.text.sections import cut_sections

SECTION = 2000
PROSE = make_texts(1, sentences=200)[0]
FRENCH = "Nous avons toujours beaucoup aimé les longues promenades pendant les vacances. "
ODDITIES = (
    "Dr. Smith met Mr. Jones of Acme Inc. at noon.",
    "Fish &amp; chips 🐟 cost less.",
    "See <code>the dog. The cat.\n\nThe bird.</code> for more.",
    "It\u00a0won't rain at https://example.org/a.b today!",
)


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(Method, "section_chars", SECTION)


def whole_and_cut(monkeypatch, texts, segmentations=None, **options):
    """`first-sense` looks no further than the sentence, so sections should change nothing."""
    pipeline = Annotator("first-sense", **options).pipeline
    whole = pipeline.annotate_documents(texts, segmentations)
    monkeypatch.setattr(Method, "section_chars", SECTION)
    assert any(map(pipeline.is_long, texts))
    return whole, pipeline.annotate_documents(texts, segmentations)


@pytest.mark.parametrize("seed", range(8))
def test_offsets_and_numbers_run_on_through_the_document(monkeypatch, seed):
    rng = random.Random(seed)
    gaps = rng.choice([[" "], [" ", "  ", "\n"], [" ", " ", " ", "\n\n", "\r\n\r\n   "]])
    long = ["".join(rng.choice(SENTENCES + ODDITIES) + rng.choice(gaps) for _ in range(300)) for _ in range(2)]
    whole, cut = whole_and_cut(monkeypatch, ["", long[0], "", SENTENCES[0], long[1], SENTENCES[1]])
    assert cut == whole and set(cut.annotations["document"].to_pylist()) == {1, 3, 4, 5}


@pytest.mark.parametrize(
    ("ending", "following"),
    [
        ("Dogs bark.\n\nCats purr.\nBirds sing. Fish swim in it", "Cats"),
        ("Dogs bark. Cats purr.\nBirds sing. Fish swim in it", "Birds"),
        ("Dogs bark. Cats like Dr. Brown and Mr. Green in it", "Cats"),
        ("Dogs bark. Cats <!-- purr.\n\nBirds sing. Fish swim", "Cats"),
        ("dogs bark and cats purr and birds sing,fish,swim", "sing"),
    ],
)
def test_the_cut_is_at_the_best_boundary_nearby(ending, following):
    text = f"so on {ending}".rjust(1000) + "s --> ".ljust(1000)
    assert cut_sections(text, None, 1000)[1].start == text.index(following)


@pytest.mark.parametrize("unit", ["cut ", "ox,", "x", ".", " ", "\n", "\0", "🐂", "🐂 dog ", "&amp;", "<b>", "dog-"])
def test_a_text_without_sentences_keeps_its_words(monkeypatch, unit):
    text = unit * (3 * SECTION // len(unit) + 7)
    sections = cut_sections(text, None, SECTION)
    assert "".join(section.text for section in sections) == text
    assert all(SECTION / 3 < len(section.text) <= SECTION for section in sections)
    whole, cut = whole_and_cut(monkeypatch, [text], check_language=False)
    assert cut.documents["words"] == whole.documents["words"]
    found = cut.annotations.to_pylist()
    assert abs(len(found) - len(whole.annotations)) <= len(sections)
    for row in found:
        assert text[row["start_char"] : row["end_char"]] == row["text"]
        assert row["sentence_start"] <= row["start_char"] < row["end_char"] <= row["sentence_end"]


@pytest.mark.parametrize("lines", [30, 90, 500])
def test_a_block_of_markup_stays_one_token_however_long(monkeypatch, lines):
    block = "<script>" + "The dog barks.\n\n" * lines + "</script>"
    whole, cut = whole_and_cut(monkeypatch, [f"{PROSE[:1200]} {block} {PROSE}{block}"])
    columns = ["token", "start_char", "text"]
    assert cut.annotations.select(columns) == whole.annotations.select(columns) and cut.documents == whole.documents
    assert "barks" not in cut.annotations["text"].to_pylist()


@pytest.mark.parametrize("sentence_tokens", [7, 900])
def test_given_tokens_stay_whole_and_keep_their_numbers(monkeypatch, sentence_tokens):
    forms = ["the", "dog. The cat", "saw", "a", "river"] * 400
    starts = np.cumsum([0, *(len(form) + 1 for form in forms[:-1])])
    own = Segmentation(starts, starts + list(map(len, forms)), starts[::sentence_tokens])
    text = " ".join(forms)
    assert {section.start for section in cut_sections(text, own, SECTION)} <= set(starts)
    whole, cut = whole_and_cut(monkeypatch, [text], [own])
    columns = ["sentence", "token", "start_char"]
    assert cut.annotations.select(columns) == whole.annotations.select(columns) and len(cut.annotations) > 1000


@pytest.mark.parametrize(
    ("text", "status"),
    [(FRENCH * 40 + PROSE, "annotated"), (PROSE[:SECTION] + FRENCH * 400, "not_english")],
    ids=["mostly English", "mostly French"],
)
def test_the_language_is_that_of_the_whole(monkeypatch, text, status):
    whole, cut = whole_and_cut(monkeypatch, [text])
    assert cut == whole and cut.documents["status"].to_pylist() == [status]


def test_a_section_has_the_senses_of_a_document_of_its_own(short):
    annotator, columns = Annotator("fast", top_k=3), ["text", "sense_key", "confidence", "alternatives"]
    apart = annotator.annotate([section.text for section in annotator.pipeline.cut(PROSE)])
    assert annotator.annotate(PROSE).select(columns) == apart.select(columns) and len(apart["doc_id"].unique()) > 3


def test_the_papers_methods_take_a_novel_whole():
    assert not Annotator("shotgun1-lesk").pipeline.is_long(PROSE * 200)


def test_a_job_writes_the_annotators_rows_and_one_row_for_the_document(tmp_path, short, monkeypatch):
    monkeypatch.setattr(parts, "_IN_MEMORY_BYTES", 1000)  # The parts then go through temporary files.
    texts = [SENTENCES[0], PROSE, FRENCH * 100, SENTENCES[1]]
    summary = annotate(write(tmp_path / "a.jsonl", json_lines(texts)), tmp_path / "out", keep_columns=["text"])
    expected = Annotator("first-sense").annotate_documents(texts)
    for row, wanted in zip(rows(tmp_path / "out"), expected.annotations.to_pylist(), strict=True):
        assert row["doc_id"] == f"d{wanted.pop('document')}" and row | wanted == row
    documents = rows(tmp_path / "out/_documents")
    for row, wanted, text in zip(documents, expected.documents.to_pylist(), texts, strict=True):
        assert row | wanted | {"text": text} == row
    assert (summary["documents"], summary["annotations"]) == (4, len(expected.annotations))
    assert not list(tmp_path.rglob("*.tmp"))


def test_a_large_part_reaches_a_bucket(tmp_path, bucket, monkeypatch):
    monkeypatch.setattr(parts, "_IN_MEMORY_BYTES", 1000)
    corpus = write(tmp_path / "a.txt", PROSE)
    annotate(corpus, f"{bucket.url}/out", output_storage_options=bucket.options)
    annotate(corpus, tmp_path / "out")
    assert rows(f"{bucket.name}/out", bucket.fs) == rows(tmp_path / "out") != []


@pytest.mark.parametrize("text", [f"poison {PROSE}", f"{PROSE} poison"], ids=["first section", "last section"])
def test_a_section_that_fails_costs_all_of_its_document_and_no_other(tmp_path, short, monkeypatch, text):
    read = Pipeline.read

    def fail(self, texts, *others, **options):
        assert not any("poison" in text for text in texts), "poisoned"
        return read(self, texts, *others, **options)

    monkeypatch.setattr(Pipeline, "read", fail)
    summary = annotate(write(tmp_path / "a.jsonl", json_lines([PROSE, text, SENTENCES[0]])), tmp_path / "out")
    found, [error] = rows(tmp_path / "out"), rows(tmp_path / "out/_errors")
    assert {row["doc_id"] for row in found} == {"d0", "d2"} and "poisoned" in error["cause"]
    assert len(found) == summary["annotations"] == len(Annotator("first-sense").annotate([PROSE, SENTENCES[0]]))


def test_memory_follows_the_section_and_not_the_document(monkeypatch):
    monkeypatch.setattr(Method, "section_chars", 10_000)
    pipeline = Annotator("first-sense").pipeline
    pipeline.warm_up()

    def peak(text):
        tracemalloc.start()
        try:
            assert sum(len(piece.annotations) for piece in pipeline.annotate_sections(text, None)) > len(text) / 5
            return tracemalloc.get_traced_memory()[1] - len(text)  # The sections are a copy of the text.
        finally:
            tracemalloc.stop()

    assert peak("dog " * 50_000) < 1.5 * peak("dog " * 5_000)


def test_a_long_id_is_not_copied_for_every_row(tmp_path):
    name, pool = "x" * 100_000, pa.default_memory_pool()
    corpus = write(tmp_path / "a.jsonl", json.dumps({"id": name, "text": PROSE}))
    before = pool.total_bytes_allocated()
    summary = annotate(corpus, tmp_path / "out")
    assert pool.total_bytes_allocated() - before < summary["annotations"] * len(name) / 4
    assert pq.read_table(tmp_path / "out", columns=["doc_id"])["doc_id"].unique() == pa.array([name])
