"""The sample that a job learns from."""

import gzip
import random

import pytest
from corpus.helpers import json_lines, write

from shotgun_dist.corpus import excerpts
from shotgun_dist.corpus.inputs import find_inputs
from shotgun_dist.corpus.options import InputOptions
from shotgun_dist.corpus.storage import Location

TEXTS = [f"Document {number} says little." for number in range(4000)]


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(excerpts, "SAMPLE_CHARS", 10_000)
    monkeypatch.setattr(excerpts, "_EXCERPT_CHARS", 200)
    monkeypatch.setattr(excerpts, "_TASK_BYTES", 20_000)


@pytest.fixture
def little_reading(monkeypatch):
    monkeypatch.setattr(excerpts, "_READ_BYTES", 2**15)
    monkeypatch.setattr(excerpts, "_BLOCK_BYTES", 2**10)
    monkeypatch.setattr(excerpts, "_OPENING_BYTES", 0)


def visits(folder, options):
    files = find_inputs([Location.parse(folder)], Location.parse(folder.with_name("out")), options).files
    return excerpts.plan_visits(files, options)


def sample(folder, **options):
    options = InputOptions(**options)
    found = excerpts.sample_texts(excerpts.draw_excerpts(group, options) for group in visits(folder, options))
    return found.documents + found.excerpts


def quarters(texts):
    """The share of the texts that comes from each quarter of TEXTS."""
    found = [int(text.split()[1]) // 1000 for text in texts]
    return [found.count(quarter) / len(found) for quarter in range(4)]


def test_the_sample_is_bounded_and_even_however_the_documents_are_filed(tmp_path):
    write(tmp_path / "one" / "a.jsonl", json_lines(TEXTS))
    shuffled = random.Random(0).sample(TEXTS, len(TEXTS))
    write(tmp_path / "many" / "x.jsonl.gz", gzip.compress(json_lines(shuffled[:1500])))
    write(tmp_path / "many" / "y.csv", "text\n" + "\n".join(shuffled[1500:]))
    write(tmp_path / "many" / "z.jsonl", json_lines(TEXTS[:900]) + b"no record\n")  # Repeats count once.
    found = sample(tmp_path / "one")
    assert found == sample(tmp_path / "many")
    assert 10_000 <= sum(map(len, found)) < 10_030
    assert quarters(found) == pytest.approx([0.25] * 4, abs=0.08)


def test_a_long_document_is_whole_if_it_fits_and_else_in_excerpts_of_sentences(tmp_path):
    short, long = " ".join(TEXTS[:100]), " ".join(TEXTS)
    assert sample(write(tmp_path / "short.txt", short)) == [short]
    found = sample(write(tmp_path / "long.txt", long))
    assert all(len(text) <= 200 and text.endswith("little.") and text in long for text in found)
    assert min(quarters(found)) > 0.1


def test_only_the_documents_within_a_limit_are_sampled(tmp_path):
    write(tmp_path / "in" / "a.jsonl", json_lines(TEXTS[:3]))
    write(tmp_path / "in" / "b.jsonl", json_lines(TEXTS[3:]))
    assert sorted(sample(tmp_path / "in", limit=5)) == TEXTS[:5]


@pytest.mark.usefixtures("little_reading")
def test_a_large_input_is_read_in_part_whatever_its_files_are_called(tmp_path):
    for folder, names in (("first", "abcd"), ("second", "zyxw")):
        for quarter, name in enumerate(names):
            write(tmp_path / folder / f"{name}.jsonl", json_lines(TEXTS[quarter * 1000 :][:1000]))
    blocks = [len(visit.blocks) for group in visits(tmp_path / "first", InputOptions()) for visit in group]
    assert 28 <= sum(blocks) <= 36
    assert sample(tmp_path / "first") == sample(tmp_path / "second")
    assert quarters(sample(tmp_path / "first")) == pytest.approx([0.25] * 4, abs=0.1)


@pytest.mark.usefixtures("little_reading")
def test_a_large_file_that_cannot_be_split_is_sampled_to_its_end_and_no_more_densely(tmp_path):
    write(tmp_path / "in" / "a.jsonl.gz", gzip.compress(json_lines(TEXTS[:2000]), compresslevel=0))
    write(tmp_path / "in" / "b.jsonl", json_lines(TEXTS[2000:]))
    assert quarters(sample(tmp_path / "in")) == pytest.approx([0.25] * 4, abs=0.1)


@pytest.mark.usefixtures("little_reading")
def test_many_files_of_one_size_still_give_a_sample(tmp_path):
    for number, text in enumerate(TEXTS[1000:1200]):
        write(tmp_path / "in" / f"{number}.txt", text + " " * 900 + "End.")
    assert sum(map(len, sample(tmp_path / "in"))) >= 10_000
