"""A tiny model that `train context` of 0.1.0 wrote, with the answers that it gave then."""

import json
import shutil
from pathlib import Path

import pytest

from shotgun_dist import Annotator


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    shutil.unpack_archive(Path(__file__).parent / "0.1.0" / "context.tar.xz", folder, filter="data")
    return folder


@pytest.mark.parametrize("size", ["context", "fast"])
def test_it_gives_the_same_answers_with_lemmas_given(model, size):
    before = json.loads((model / "answers.json").read_bytes())
    now = Annotator(model=model, size=size).annotate_tagged(before["documents"]).to_pydict()
    assert now["sense_key"] == before[size]["sense_key"]
    assert now["confidence"] == pytest.approx(before[size]["confidence"], abs=0.01)


def test_on_raw_text_it_takes_the_words_that_the_rules_choose(model):
    texts = ["The bank was red.", "Two banks were green, so Ann turned the interest rate down."]
    rows, by_rule = (annotator.annotate(texts) for annotator in (Annotator(model=model), Annotator("first-sense")))
    assert rows["text"] == by_rule["text"]
    assert rows["sense_key"][0].as_py() == "bank%1:04:00::"
